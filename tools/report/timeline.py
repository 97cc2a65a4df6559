# SPDX-License-Identifier: GPL-2.0
"""Rate, window, RTT and loss over time."""
from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import units
from canvas import COLOURS, Canvas, scale_axis
from markup import Markup, note
from results import Node, Series, group, name_apart

POINTS_MAX = 500
REPEATS_MAX = 9
PLOTS_MAX = 8

Line = list[tuple[float, float]]


@dataclass(frozen=True)
class Panel:
    title: str
    side: str
    of: Callable[[Node], float | None]
    unit_names: Sequence[str]
    step: int = 1000


def loss_in(figures: Node) -> float | None:
    lost, count = figures["lost"].number, figures["datagrams"].number
    return 100 * lost / (lost + count) if lost is not None and count else None


RECEIVED = Panel("received", "receiver", lambda f: f["bits_per_second"].number, units.BITS)
SENT = Panel("sent", "sender", lambda f: f["bits_per_second"].number, units.BITS)
TRIPS = Panel("round trips/s", "sender", lambda f: f["transactions_per_second"].number, ("",))
DETAILS = (
    Panel("window", "sender", lambda f: f["cwnd_bytes"].number, units.BYTES, 1024),
    Panel("CCID 3 allows", "sender", lambda f: f["ccid3_allowed_bits_per_second"].number,
          units.BITS),
    Panel("RTT", "sender", lambda f: f["rtt_ns"].number or None, units.TIMES),
    Panel("loss", "receiver", loss_in, ("%",)),
)


def rate_panel(series: Series) -> Panel:
    direction = series.directions[0]
    return TRIPS if direction["latency"] else RECEIVED if direction["receiver"] else SENT


def line_of(direction: Node, panel: Panel) -> Line:
    samples = [interval[panel.side] for interval in direction["intervals"]]
    period = max((sample["elapsed_ns"].number or 0 for sample in samples), default=0)
    # A sink may wait on after its last datagram, which is no part of the run.
    end = direction[panel.side]["elapsed_ns"].number or math.inf
    line = []
    for sample in samples:
        start, span = sample["start_ns"].number, sample["elapsed_ns"].number
        value = panel.of(sample)
        # A rate over a run's last few milliseconds would only be noise.
        if start is not None and start < end and span and span >= period / 10 and value is not None:
            line.append(((start + span) / 1e9, value))
    stride = math.ceil(len(line) / POINTS_MAX) or 1
    parts = (line[i:i + stride] for i in range(0, len(line), stride))
    return [(part[-1][0], statistics.fmean(value for _, value in part)) for part in parts]


def lines_of(series: Series, panel: Panel) -> list[Line]:
    """The typical run's comes last, to be drawn on top."""
    typical = series.typical
    others = [direction for direction in series.directions if direction is not typical]
    return [line_of(direction, panel) for direction in others[:REPEATS_MAX] + [typical]]


def highest(lines: Sequence[Sequence[Line]]) -> float:
    return max((value for each in lines for line in each for _, value in line), default=0)


def plot(series: Sequence[Series]) -> Markup:
    rate = rate_panel(series[0])
    lines = {panel: [lines_of(each, panel) for each in series] for panel in (rate, *DETAILS)}
    panels = [panel for panel in lines if panel is rate or highest(lines[panel])]
    canvas = Canvas(len(panels), 1, 1.0 + 1.55 * len(panels))
    for axes, panel in zip(canvas.panels, panels):
        most = highest(lines[panel])
        size = scale_axis(axes.yaxis, panel.title, most, panel.unit_names, panel.step)
        for colour, repeats in zip(COLOURS, lines[panel]):
            for line in repeats:
                bold = line is repeats[-1]
                axes.plot([time for time, _ in line], [value / size for _, value in line],
                          color=colour, linewidth=1.5 if bold else 0.8, alpha=1 if bold else 0.3,
                          marker="." if bold and len(line) < 30 else "")
        axes.set_ylim(0, 1.1 * most / size or 1)
    canvas.panels[-1].set_xlim(left=0)
    canvas.panels[-1].set_xlabel("seconds")

    names, shared = name_apart([each.facets for each in series])
    for colour, name in zip(COLOURS, names if len(series) > 1 else []):
        canvas.name(name, colour)
    if any(len(each.directions) > 1 for each in series):
        shared += (". " if shared else "") + "The median run is bold, and its repeats are faint."
    return canvas.render(", ".join(panel.title for panel in panels) + " over time", shared)


def draw(series: Sequence[Series]) -> list[Markup]:
    timed = [each for each in series if len(line_of(each.typical, rate_panel(each))) > 1]
    apart = len(timed) > len(COLOURS)
    groups = group(timed, lambda each: (rate_panel(each), apart and each.run["file"].text))
    batches = [members[i:i + len(COLOURS)] for members in groups.values()
               for i in range(0, len(members), len(COLOURS))]
    parts = [plot(batch) for batch in batches[:PLOTS_MAX]]
    left_out = sum(map(len, batches[PLOTS_MAX:]))
    if left_out:
        parts.append(note(f"{left_out:,} more are not drawn; report on fewer files to see them."))
    return parts
