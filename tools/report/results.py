# SPDX-License-Identifier: GPL-2.0
"""The series that sockgen has finished, and their names."""
from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import TypeVar

import units

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

# Nothing that is counted comes near it, and no axis can show it.
ABSURD = 1e30


class Node:
    """A place in a document.  What was not measured, or cannot be drawn, is absent."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __getitem__(self, key: str | int) -> Node:
        if isinstance(self.value, dict):
            return Node(self.value.get(key))
        if isinstance(self.value, list) and isinstance(key, int) and key < len(self.value):
            return Node(self.value[key])
        return Node(None)

    def __iter__(self) -> Iterator[Node]:
        return map(Node, self.value if isinstance(self.value, list) else [])

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def number(self) -> float | None:
        if isinstance(self.value, (int, float)) and not isinstance(self.value, bool):
            return self.value if 0 <= self.value < ABSURD else None
        return None

    @property
    def signed(self) -> float | None:
        if isinstance(self.value, (int, float)) and -ABSURD < self.value < 0:
            return self.value
        return self.number

    @property
    def text(self) -> str:
        if self.number is not None:
            return f"{self.number:.15g}"
        return self.value if isinstance(self.value, str) else ""

    @property
    def texts(self) -> dict[str, str]:
        keys = self.value if isinstance(self.value, dict) else {}
        return {key: self[key].text for key in keys}


@dataclass(frozen=True)
class Measure:
    title: str
    key: str
    show: Callable[[float], str]


RECEIVED = Measure("received", "bits_per_second", units.bits)
SENT = Measure("sent", "offered_bits_per_second", units.bits)
DATAGRAMS = Measure("datagrams/s", "datagrams_per_second", units.count)
LOSS = Measure("loss", "loss_percent", units.percent)
LINE_RATE = Measure("ceiling", "ceiling_bits_per_second", units.bits)
OF_LINE_RATE = Measure("of ceiling", "ceiling_percent", units.percent)
TRIPS = Measure("round trips/s", "transactions_per_second", units.count)
CONNECTIONS = Measure("connections/s", "connections_per_second", units.count)
CONNECT_P50 = Measure("connect p50", "connect_p50_ns", units.time)
CONNECT_P99 = Measure("connect p99", "connect_p99_ns", units.time)
P50 = Measure("median round trip", "p50_ns", units.time)
P99 = Measure("p99", "p99_ns", units.time)
IDLE_P50 = Measure("idle p50", "idle_p50_ns", units.time)
LOAD = Measure("load out", "load_bits_per_second", units.bits)
LOAD_BACK = Measure("load back", "reverse_load_bits_per_second", units.bits)


class Series(Node):
    """The repeats of one measurement, or a cell that pools several series."""

    def median(self, measure: Measure) -> float | None:
        return self[measure.key]["median"].number

    def range(self, measure: Measure) -> tuple[float, float]:
        return self[measure.key]["min"].number or 0, self[measure.key]["max"].number or 0

    @property
    def runs(self) -> int:
        return int(self["runs"].number or 0)

    @property
    def headline(self) -> Measure:
        return next(each for each in (P50, RECEIVED, SENT) if each.key == self["headline"].text)

    @property
    def first(self) -> Node:
        return self["repeats"][0]

    @property
    def typical(self) -> Node:
        """The run in the middle, by the headline measure."""
        return self["repeats"][int(self["typical"].number or 0)]

    @property
    def sweep(self) -> dict[str, str]:
        return self["sweep"].texts

    @property
    def facets(self) -> dict[str, str]:
        return self["facets"].texts


def group(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def name_apart(facets: Sequence[dict[str, str]]) -> tuple[list[str], str]:
    """A name for each, from what sets it apart; and one for what they all share."""
    keys = list(dict.fromkeys(key for each in facets for key in each))
    keys.sort(key=lambda key: (key == "route", not key.startswith(("file ", "label "))))
    varying = [key for key in keys if len({each.get(key) for each in facets}) > 1]
    telling = [key for key in varying if key != "file name"]
    # A file's name is the last resort, and its folder the very last.
    files = {each.get("file name", "") for each in facets}
    short = {path: PurePath(path).stem for path in files}
    if len(set(short.values())) < len(files):
        short = {path: path for path in files}
    if len({tuple(each.get(key) for key in telling) for each in facets}) < len(facets):
        telling = varying
    names = [", ".join(short[each[key]] if key == "file name" else each[key]
                       for key in telling if key in each) for each in facets]
    shared = ", ".join(facets[0][key] for key in keys if key not in varying and key != "file name")
    return names, shared


def names_of(series: Sequence[Series]) -> list[str]:
    names, shared = name_apart([each.facets for each in series])
    return [name or shared for name in names]
