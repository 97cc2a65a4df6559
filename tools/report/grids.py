# SPDX-License-Identifier: GPL-2.0
"""One thing against another: hosts, drivers, or labels."""
from __future__ import annotations

from collections.abc import Sequence

import units
from markup import Markup, frame, tag
from results import LOSS, P50, Node, Series, UnknownKey, group, name_apart, test_of

HOSTS = ("from", "to")
DRIVERS = ("sender.driver", "receiver.driver")


def cell(pooled: Series | None, best: float, failed: bool) -> Markup:
    """The nearer to the best of its table, the darker."""
    value = pooled.median(pooled.headline) if pooled else None
    if not pooled or value is None:
        return tag("td", "failed", class_="failed") if failed else tag("td", "–", class_="none")
    share = min(value, best) / max(value, best) if best else 0
    remarks = [units.plural(len(pooled.directions), "run")] if len(pooled.directions) > 1 else []
    if lost := pooled.median(LOSS):
        remarks.append(f"{units.percent(lost)} lost")
    return tag("td", pooled.headline.show(value), tag("small", ", ".join(remarks)),
               style=f"background: rgba(0, 114, 178, {0.04 + 0.3 * share**2:.2f})")


def grid(series: Sequence[Series], keys: Sequence[str], caption: str,
         failed: Sequence[tuple[str, str]]) -> Markup:
    def place(each: Series) -> tuple[str, str]:
        return each.look_up(keys[0]), each.look_up(keys[1]) if keys[1:] else ""

    cells = {where: Series(members[0].run, [d for each in members for d in each.directions])
             for where, members in group(series, place).items()}
    dead = set(failed)
    rows, columns = (list(dict.fromkeys(where[i] for where in [*cells, *failed])) for i in (0, 1))
    columns.sort(key=lambda name: rows.index(name) if name in rows else len(rows))
    measure = series[0].headline
    values = [value for each in cells.values() if (value := each.median(measure)) is not None]
    best = min(values, default=0) if measure is P50 else max(values, default=0)

    head = tag("tr", tag("th", " ╲ ".join(keys)),
               *(tag("th", name or ("(none)" if keys[1:] else measure.title)) for name in columns))
    body = [tag("tr", tag("th", row or "(none)"),
                *(cell(cells.get((row, column)), best, (row, column) in dead)
                  for column in columns)) for row in rows]
    return tag("figure", tag("figcaption", measure.title.capitalize(), tag("small", caption)),
               frame([head], body, "grid"))


def grids(series: Sequence[Series], keys: Sequence[str], files: Node) -> list[Markup]:
    """A table for each kind of test; hosts' also for each file, which may be A and B."""
    by_hosts = tuple(keys) == HOSTS

    def kind(each: Series) -> tuple[tuple[str, str], ...]:
        words = dict(each.facets if by_hosts else test_of(each.run), route="")
        if each.directions[0]["reverse"] and not by_hosts:
            words["route"] = "reverse"
        return tuple((key, text) for key, text in words.items() if text and key not in keys)

    def failed(each: Series) -> list[tuple[str, str]]:
        return [(failure["from"].text, failure["to"].text) for file in files
                if by_hosts and file["name"].text == each.run["file"].text
                for failure in file["failures"]
                if failure["to"] and failure["sweep"].texts == each.sweep]

    kinds = {words: members for words, members in group(series, kind).items()
             if failed(members[0]) or
             len({tuple(map(each.look_up, keys)) for each in members}) > 1}
    if not kinds:
        return []
    names, shared = name_apart([dict(words) for words in kinds])
    return [grid(members, keys, ", ".join(filter(None, (name, shared))), failed(members[0]))
            for name, members in zip(names, kinds.values())]


def draw(series: Sequence[Series], document: Node) -> list[Markup]:
    labels = list(dict.fromkeys(key for each in series for key in each.run["labels"].texts))
    chosen = [key.strip() for key in document["by"].text.split(",") if key.strip()]
    if len(chosen) > 2:
        raise UnknownKey("--by takes one name for the rows, and one for the columns")
    for key in chosen:
        if not any(each.look_up(key) for each in series):
            raise UnknownKey(f"--by: no run has '{key[:40]}'; try from, to, sender.driver, a "
                             f"setting, or a label ({', '.join(labels) or 'there are none'})")
    if chosen:
        return grids(series, chosen, document["files"]) or [grid(series, chosen, "all runs", [])]
    varying = [key for key in labels if len({each.look_up(key) for each in series} - {""}) > 1]
    labelled = [each for each in series if any(map(each.look_up, varying[:2]))]
    paired = [each for each in series if each.look_up("to")]
    return [*grids(paired, HOSTS, document["files"]),
            *grids(labelled, varying[:2], document["files"]),
            *grids([each for each in paired if any(map(each.look_up, DRIVERS))], DRIVERS,
                   document["files"])]
