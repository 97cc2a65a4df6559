# SPDX-License-Identifier: GPL-2.0
"""Saved runs, as series: the repeats of one measurement."""
from __future__ import annotations

import statistics
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import TypeVar

import units

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

# Nothing that is counted comes near it, and no axis can show it.
ABSURD = 1e30
# Settings that make another test of it, with the values that go without saying
TELLING_SETTINGS = {"protocol": "", "size": "auto", "streams": "1", "rate": "0"}


class UnknownKey(Exception):
    """--by names something that no run has."""


class Node:
    """A place in a document.  A far end wrote much of it, so what does not fit is absent."""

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
    of: Callable[[Node], float | None]
    show: Callable[[float], str]


def received(direction: Node) -> float | None:
    receiver = direction["receiver"]
    return 0 if receiver["bytes"].number == 0 else receiver["bits_per_second"].number


def datagram_rate(direction: Node) -> float | None:
    count, ns = (direction["receiver"][key].number for key in ("datagrams", "elapsed_ns"))
    return 1e9 * count / ns if count is not None and ns and ns >= 1 else None


def loss(direction: Node) -> float | None:
    """A sink that stood alone knows of the lost by their sequence numbers."""
    if direction["sender"]:
        return direction["loss_percent"].number
    lost, count = (direction["receiver"][key].number for key in ("lost", "datagrams"))
    return 100 * lost / (lost + count) if lost is not None and count else None


RECEIVED = Measure("received", received, units.bits)
SENT = Measure("sent", lambda d: d["sender"]["bits_per_second"].number, units.bits)
DATAGRAMS = Measure("datagrams/s", datagram_rate, units.count)
LOSS = Measure("loss", loss, units.percent)
CEILING = Measure("ceiling", lambda d: d["ceiling_bits_per_second"].number, units.bits)
OF_CEILING = Measure("of ceiling", lambda d: d["ceiling_percent"].number, units.percent)
TRIPS = Measure("round trips/s", lambda d: d["latency"]["transactions_per_second"].number,
                units.count)
P50 = Measure("median round trip", lambda d: d["latency"]["p50_ns"].number, units.time)
P99 = Measure("p99", lambda d: d["latency"]["p99_ns"].number, units.time)


@dataclass
class Series:
    run: Node  # the first
    directions: list[Node]

    def values(self, measure: Measure) -> list[float]:
        return [value for value in map(measure.of, self.directions) if value is not None]

    def median(self, measure: Measure) -> float | None:
        values = self.values(measure)
        return statistics.median(values) if values else None

    @property
    def headline(self) -> Measure:
        if self.directions[0]["latency"]:
            return P50
        return RECEIVED if self.directions[0]["receiver"] else SENT

    @property
    def typical(self) -> Node:
        """The run in the middle, by the headline figure."""
        ranked = sorted(self.directions, key=lambda d: self.headline.of(d) or 0)
        return ranked[(len(ranked) - 1) // 2]

    @property
    def sweep(self) -> dict[str, str]:
        return self.run["sweep"].texts

    @property
    def facets(self) -> dict[str, str]:
        return facets_of(self.run, self.directions[0])

    def look_up(self, key: str) -> str:
        """What --by calls @key: a label, a setting, a host, or a fact of one end."""
        direction = self.directions[0]
        side, _, fact = key.partition(".")
        end = direction[side]
        setting = key.replace("-", "_")
        places = [self.run["labels"][key], self.run["sweep"][setting],
                  self.run["settings"][setting], self.run[key], direction[key],
                  end[fact], end["facts"][fact], end["facts"]["devices"][0][fact]]
        return next((place.text for place in places if place.text), "")


def route_of(direction: Node) -> str:
    if direction["to"]:
        return f"{direction['from'].text} → {direction['to'].text}"
    return "sender alone" if direction["sender"] else "sink alone"


def test_of(run: Node) -> dict[str, str]:
    """What was asked for, as words for a name, by what they tell of."""
    sweep = run["sweep"].texts
    asked = {key: run["settings"][key].text for key, usual in TELLING_SETTINGS.items()
             if run["settings"][key].text not in (usual, "")}
    if "frame_size" in sweep or "length" in sweep:
        asked.pop("size", None)
    if "parallel" in sweep:
        asked.pop("streams", None)
    if run["trial"] or "bitrate" in sweep:
        asked.pop("rate", None)
    words = {key: value if key == "protocol" else f"{key}={units.setting(key, value)}"
             for key, value in {**asked, **sweep}.items()}
    if run["settings"]["role"].text == "request":
        words["role"] = "round trips"
    if run["trial"]:
        words["trial"] = "lossless search"
    return words


def datapaths_of(run: Node, direction: Node) -> dict[str, str]:
    """Each end's, unless it goes without saying, or the sweep already tells it."""
    if run["sweep"].texts.keys() & {"datapath", "peer_datapath", "engine"}:
        return {}
    return {f"{side} datapath": f"{side} datapath={name}" for side in ("sender", "receiver")
            if (name := direction[side]["datapath"].text) not in ("", "socket")}


def facets_of(run: Node, direction: Node) -> dict[str, str]:
    labels = {f"label {key}": f"{key}={value}" for key, value in run["labels"].texts.items()
              if run["sweep"][key].text != value}
    return {"file name": run["file"].text, **labels, **test_of(run),
            **datapaths_of(run, direction), "route": route_of(direction)}


def group(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def counts(run: Node) -> bool:
    """Is it a result: not cut short, and not a mere step of a search?"""
    return bool(run["complete"]) and (not run["trial"] or bool(run["trial"]["best"]))


def series_of(runs: Iterable[Node]) -> list[Series]:
    pairs = ((run, direction) for run in runs for direction in run["directions"])
    groups = group(pairs, lambda pair: frozenset(facets_of(*pair).items()))
    return [Series(pairs[0][0], [direction for _, direction in pairs])
            for pairs in groups.values()]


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
