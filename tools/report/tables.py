# SPDX-License-Identifier: GPL-2.0
"""The page's lists: results, bottlenecks, costs and hosts."""
from __future__ import annotations

from collections.abc import Callable, Sequence

import units
from markup import Content, Markup, join, note, table, tag
from results import (CONNECT_P50, CONNECT_P99, CONNECTIONS, DATAGRAMS, LOSS, OF_LINE_RATE, P50,
                     P99, SENT, TRIPS, Measure, Node, Series, group, name_apart, names_of)

SIDES = {"sender": "from", "receiver": "to"}
OF_CONNECTIONS = (CONNECTIONS, CONNECT_P50, CONNECT_P99)


def shown(value: float | None, show: Callable[[float], str]) -> str:
    return "" if value is None else show(value)


def bar(percent: float) -> Markup:
    return tag("span", tag("span", style=f"width: {min(percent, 100):.1f}%"), class_="bar")


def results(series: Sequence[Series]) -> list[Markup]:
    """Streams and round trips have few columns in common."""
    kinds = group(series, lambda each: each.headline is P50)
    return [part for members in kinds.values() for part in results_of_a_kind(members)]


def results_of_a_kind(series: Sequence[Series]) -> list[Markup]:
    def median(each: Series, measure: Measure) -> str:
        return shown(each.median(measure), measure.show)

    streams = series[0].headline is not P50
    fastest = max(each.median(each.headline) or 0 for each in series) or 1
    # A column's bars have one scale, and beside "of ceiling" it must be that.
    by_line_rate = any(each.median(OF_LINE_RATE) is not None for each in series)
    rows: list[list[Content]] = []
    for name, each in zip(names_of(series), series):
        measure = each.headline
        ranged = each.runs > 1 and each.median(measure) is not None
        percent = (each.median(OF_LINE_RATE) if by_line_rate
                   else 100 * (each.median(measure) or 0) / fastest)
        rows.append([
            name,
            median(each, measure) + " sent" * (measure is SENT) if streams else "",
            bar(percent) if streams and series[1:] and percent is not None else "",
            median(each, OF_LINE_RATE),
            median(each, DATAGRAMS) if streams else "",
            median(each, LOSS), median(each, TRIPS), median(each, P50), median(each, P99),
            *(median(each, column) for column in OF_CONNECTIONS),
            str(each.runs),
            " to ".join(map(measure.show, each.range(measure))) if ranged else "",
        ])
    titles = ["test", "received", "" if by_line_rate else "of the fastest", OF_LINE_RATE.title,
              DATAGRAMS.title, LOSS.title, TRIPS.title, "p50", P99.title,
              *(column.title for column in OF_CONNECTIONS), "runs", "range"]
    shared = name_apart([each.facets for each in series])[1] if series[1:] else ""
    return [note(f"All: {shared}." if shared else ""), table(titles, rows, range(1, len(titles)))]


def limits(series: Sequence[Series]) -> list[Markup]:
    """What limits a search's trial is only the rate that the search chose."""
    judged = [each for each in series if each.typical["limit"] and not each["searched"]]
    if not judged:
        return []
    rows: list[list[Content]] = []
    advised = set()
    for name, each in zip(names_of(judged), judged):
        limit = each.typical["limit"]
        advice = limit["advice"].text
        rows.append([name, tag("code", limit["cause"].text),
                     join([limit["evidence"].text,
                           tag("small", "" if advice in advised else advice)])])
        advised.add(advice)
    return [table(["median run of", "limit", "evidence"], rows)]


def costs(series: Sequence[Series]) -> list[Markup]:
    def seconds(ns: float) -> str:
        return f"{ns / 1e9:.3f}"

    columns: dict[str, tuple[str, Callable[[float], str]]] = {
        "bytes": ("bytes", units.count),
        "real s": ("elapsed_ns", seconds),
        "worker CPU s": ("worker_cpu_ns", seconds),
        "machine CPU s": ("host_cpu_ns", seconds),
        "per real s": ("bits_per_second", units.bits),
        "per CPU s": ("bits_per_cpu_second", units.bits),
        "calls": ("calls", units.count),
    }
    rows = []
    for name, each in zip(names_of(series), series):
        direction = each.typical
        for i, side in enumerate(side for side in SIDES if direction[side]):
            end = direction[side]
            rows.append(["" if i else name, side, end["engine"].text, end["datapath"].text,
                         *(shown(end[key].number, show) for key, show in columns.values())])
    return [table(["median run of", "end", "engine", "datapath", *columns], rows,
                  range(4, 4 + len(columns)))]


def machine(name: str, end: Node, device: Node) -> tuple[str, ...]:
    facts = end["facts"]
    driver = [(device["driver"] or end["driver"]).text, device["driver_version"].text]
    kernel = (facts["kernel"] or end["kernel"]).text
    link = [shown(device["speed_bits_per_second"].number, units.bits),
            device["duplex"].text and f"{device['duplex'].text} duplex"]
    # An in-tree driver gives the kernel's version as its own.
    return (name, (device["name"] or end["device"]).text,
            " ".join(word for word in driver if word and not kernel.startswith(word)),
            ", ".join(filter(None, link)), device["mtu"].text, device["qdisc"].text, kernel,
            facts["cpu_model"].text)


def machines(series: Sequence[Series]) -> list[Markup]:
    seen: list[tuple[tuple[str, ...], str]] = []
    for each in series:
        direction = each.first
        rows = [machine(direction[key].text or side, end, end["facts"]["devices"][0])
                for side, key in SIDES.items() if (end := direction[side])]
        rows += [machine(f"{observer['name'].text} (observed)", observer, device)
                 for observer in direction["observers"] for device in observer["facts"]["devices"]]
        seen += [(row, each["file"].text) for row in rows]
    files = {file for _, file in seen}
    listed = []
    for row, uses in group(seen, lambda use: use[0]).items():
        used_in = dict.fromkeys(file for _, file in uses)
        listed.append([*row, "" if len(used_in) == len(files) else ", ".join(used_in)])
    return [table(["host", "device", "driver", "link", "MTU", "qdisc", "kernel", "CPU", "only in"],
                  listed)]
