# SPDX-License-Identifier: GPL-2.0
"""One thing against another: hosts, drivers, or labels."""
from __future__ import annotations

import units
from markup import Markup, frame, tag
from results import LOSS, P50, Node, Series, group, name_apart


def cell(pooled: Series | None, best: float, failed: bool) -> Markup:
    """The nearer to the best of its table, the darker."""
    value = pooled.median(pooled.headline) if pooled else None
    if not pooled or value is None:
        return tag("td", "failed", class_="failed") if failed else tag("td", "–", class_="none")
    share = min(value, best) / max(value, best) if best else 0
    remarks = [units.plural(pooled.runs, "run")] if pooled.runs > 1 else []
    if lost := pooled.median(LOSS):
        remarks.append(f"{units.percent(lost)} lost")
    return tag("td", pooled.headline.show(value), tag("small", ", ".join(remarks)),
               style=f"background: rgba(0, 114, 178, {0.04 + 0.3 * share**2:.2f})")


def grid(pivot: Node, caption: str) -> Markup:
    keys = [key.text for key in pivot["keys"]]
    placed = [((each["row"].text, each["column"].text), each) for each in pivot["cells"]]
    cells = {where: Series(each.value) for where, each in placed if not each["failed"]}
    dead = {where for where, each in placed if each["failed"]}
    rows, columns = (list(dict.fromkeys(where[i] for where, _ in placed)) for i in (0, 1))
    columns.sort(key=lambda name: rows.index(name) if name in rows else len(rows))
    measure = next(iter(cells.values())).headline
    values = [value for each in cells.values() if (value := each.median(measure)) is not None]
    best = min(values, default=0) if measure is P50 else max(values, default=0)

    head = tag("tr", tag("th", " ╲ ".join(keys)),
               *(tag("th", name or ("(none)" if keys[1:] else measure.title)) for name in columns))
    body = [tag("tr", tag("th", row or "(none)"),
                *(cell(cells.get((row, column)), best, (row, column) in dead)
                  for column in columns)) for row in rows]
    return tag("figure", tag("figcaption", measure.title.capitalize(), tag("small", caption)),
               frame([head], body, "grid"))


def draw(document: Node) -> list[Markup]:
    parts = []
    alike = group(document["pivots"], lambda pivot: tuple(key.text for key in pivot["keys"]))
    for pivots in alike.values():
        names, shared = name_apart([pivot["facets"].texts for pivot in pivots])
        parts += [grid(pivot, ", ".join(filter(None, (name, shared))))
                  for name, pivot in zip(names, pivots)]
    return parts
