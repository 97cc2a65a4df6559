# SPDX-License-Identifier: GPL-2.0
"""The longest stall of each series, and what the snapshots of it show."""
from __future__ import annotations

from collections.abc import Sequence

import units
from markup import Content, Markup, note, table, tag
from results import Node, Series, names_of
from tables import SIDES, shown

STALLS_MAX = 16
STOPPERS = {"bql": "stopped by BQL", "driver": "stopped by the driver",
            "qdisc": "held by its qdisc"}


def state_of(queue: Node) -> str:
    words = [STOPPERS.get(queue["stopped_by"].text, ""), "completed nothing" * bool(queue["hung"]),
             "link down" * (queue["link_up"].value is False)]
    return ", ".join(filter(None, words))


def queue_rows(side: str, snapshot: Node) -> list[list[Content]]:
    """A device has a row of its own, and so has each queue that was not idle."""
    keys = ("bql_inflight_bytes", "bql_limit_bytes", "backlog_packets", "tx_timeouts")
    rows: list[list[Content]] = []
    for device in snapshot["devices"]:
        name = device["name"].text
        parts = [(f"{name}, qdisc {device['qdisc'].text}", device)]
        parts += [(f"{name} tx-{queue['id'].text}", queue) for queue in device["queues"]
                  if any(queue[key] for key in keys if key != "bql_limit_bytes")]
        rows += [[side, title, state_of(part),
                  *(shown(part[key].number, units.count) for key in keys)]
                 for title, part in parts]
    return rows


def log_of(side: str, log: Node) -> list[Markup]:
    if log["error"]:
        return [note(f"The {side}'s kernel log: {log['error'].text}.")]
    lines = [tag("div", f"[{(line['time_ns'].number or 0) / 1e9:.6f}] {line['text'].text}")
             for line in log["lines"]]
    if not lines:
        return []
    partly = " (in part)" if log["left_out"] or log["overwritten"] else ""
    return [note(f"The {side}'s kernel log{partly}:"), tag("pre", *lines, class_="scroll")]


def stall(name: str, direction: Node) -> list[Markup]:
    start = shown(direction["stall_start_ns"].number, lambda ns: f", beginning at {ns / 1e9:.2f} s")
    length = units.time(direction["longest_stall_ns"].number or 0)
    parts = [tag("p", f"{name}: stalled for {length}{start}.")]
    snapshots = {side: direction[side]["facts"]["stall"] for side in SIDES}
    if rows := [row for side, each in snapshots.items() for row in queue_rows(side, each)]:
        parts.append(table(["end", "queue", "state", "BQL bytes in flight", "BQL limit",
                            "backlog packets", "transmit timeouts"], rows, range(3, 7)))
    return parts + [part for side, each in snapshots.items() for part in log_of(side, each["log"])]


def draw(series: Sequence[Series]) -> list[Markup]:
    stalled = [(name, each["stalled"]) for name, each in zip(names_of(series), series)
               if each["stalled"]]
    parts = [part for name, direction in stalled[:STALLS_MAX] for part in stall(name, direction)]
    if stalled[STALLS_MAX:]:
        parts.append(note(f"{len(stalled) - STALLS_MAX:,} more tests stalled."))
    return parts
