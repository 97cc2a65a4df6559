# SPDX-License-Identifier: GPL-2.0
"""What a UDP packet costs at each layer, as `compare -u` has worked it out."""
from __future__ import annotations

import units
from markup import Markup, note, table
from results import ABSURD, Node

SIDES = ("sender", "receiver")
COSTS = {"sender": "sender", "receiver": "receiver", "both": "both ends"}
ONE_MACHINE = ("Both ends are one machine, so only their workers' time can be told apart. Softirq "
               "work counts for whichever worker it interrupts, and an ip or driver receiver does "
               "all its work there. The time of both ends is for each packet sent.")
TWO_MACHINES = ("Each end's time is its whole host's, softirq included, for each packet that it "
                "sent or received.")
SPINS = "At a set rate or the NIC's limit, a driver sender's time includes waiting."


def median(spread: Node) -> str:
    value = spread["median"].number
    return "" if value is None else units.count(value)


def added(end: Node) -> str:
    """Unlike a count, it can be negative."""
    value = end["added_ns_per_packet"].value
    return f"{value:+,.0f}" if isinstance(value, (int, float)) and abs(value) < ABSURD else ""


def cells(layer: Node, one_machine: bool) -> list[str]:
    return [layer["layer"].text,
            *(median(layer[side]["packets_per_second"]) for side in SIDES),
            *(text for side in COSTS
              for text in (median(layer[side]["cpu_ns_per_packet"]), added(layer[side]))),
            *(median(layer[side]["worker_ns_per_packet"]) if one_machine else "" for side in SIDES)]


def reason(layer: Node, side: str) -> str:
    end = layer[side]
    outcome = (f"the {side} fell back to the {end['engine'].text} engine, datapath "
               f"{end['datapath'].text}" if layer["runs"] else f"left out, because of the {side}")
    return f"{layer['layer'].text}: {outcome}: {end['reason'].text}"


def draw_one(name: str, comparison: Node) -> list[Markup]:
    one_machine, layers = bool(comparison["one_machine"]), comparison["layers"]
    titles = ["layer", "sent pps", "received pps",
              *(text for title in COSTS.values() for text in (f"{title}, ns", "adds")),
              *(f"{side}'s workers, ns" for side in SIDES)]
    remarks = [ONE_MACHINE if one_machine else TWO_MACHINES]
    remarks += [SPINS] * any(layer["sender"]["datapath"].text == "driver" for layer in layers)
    remarks += [reason(layer, side) for layer in layers for side in SIDES if layer[side]["reason"]]
    return [note(f"{name}: CPU time for each packet, and what each layer adds to the one below."),
            table(titles, [cells(layer, one_machine) for layer in layers if layer["runs"]],
                  range(1, len(titles))),
            *map(note, remarks)]


def draw(document: Node) -> list[Markup]:
    return [part for file in document["files"] for comparison in file["comparisons"]
            if comparison["layers"] for part in draw_one(file["name"].text, comparison)]
