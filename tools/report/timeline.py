# SPDX-License-Identifier: GPL-2.0
"""Throughput, cwnd, RTT and loss over time."""
from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import units
from canvas import COLOURS, Canvas, scale_axis
from markup import Markup, note
from results import P50, Node, Series, group, name_apart

POINTS_MAX = 500
PLOTS_MAX = 8

Line = list[tuple[float, float]]


@dataclass(frozen=True)
class Step:
    start: float
    span: float
    value: float


@dataclass(frozen=True)
class Panel:
    title: str
    side: str
    of: Callable[[Node], float | None]
    unit_names: Sequence[str]
    step: int = 1000


def loss_in(figures: Node) -> float | None:
    lost, count = figures["lost"].number, figures["datagrams"].number
    if lost is None or count is None or lost + count <= 0:
        return None
    return 100 * lost / (lost + count)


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
    return TRIPS if series.headline is P50 else RECEIVED if series.first["receiver"] else SENT


def line_of(direction: Node, panel: Panel) -> Line:
    samples = [interval[panel.side] for interval in direction["intervals"]]
    period = statistics.median_high([sample["elapsed_ns"].number or 0 for sample in samples] or [0])
    # A sink may wait on after both ends' last datagram, which is no part of the run.
    end = max(direction[side]["elapsed_ns"].number or 0 for side in ("sender", "receiver"))
    steps = []
    for sample in samples:
        start, span = sample["start_ns"].number, sample["elapsed_ns"].number
        value = panel.of(sample)
        if start is None or start >= (end or math.inf) or not span or value is None:
            continue
        # A rate over a run's last few milliseconds would only be noise.
        if span >= period / 10:
            steps.append(Step(start, span, value))
    stride = math.ceil(len(steps) / POINTS_MAX) or 1
    line = []
    for part in (steps[i:i + stride] for i in range(0, len(steps), stride)):
        span = sum(step.span for step in part)
        mean = sum(step.value * step.span for step in part) / span
        # A long interval is level, and not a slope from the one before it.
        if span > 2 * stride * period:
            line.append(((part[0].start + stride * period) / 1e9, mean))
        line.append(((part[-1].start + part[-1].span) / 1e9, mean))
    return line


def lines_of(series: Series, panel: Panel) -> list[Line]:
    """The typical run's comes last, to be drawn on top."""
    typical = series.typical
    others = [direction for direction in series["repeats"] if direction.value is not typical.value]
    return [line_of(direction, panel) for direction in [*others, typical]]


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
    if any(each.runs > 1 for each in series):
        shared += (". " if shared else "") + "The median run is bold, and its repeats are faint."
    return canvas.render(", ".join(panel.title for panel in panels) + " over time", shared)


def draw(series: Sequence[Series]) -> list[Markup]:
    timed = [each for each in series if len(line_of(each.typical, rate_panel(each))) > 1]
    apart = len(timed) > len(COLOURS)
    groups = group(timed, lambda each: (rate_panel(each), apart and each["file"].text))
    batches = [members[i:i + len(COLOURS)] for members in groups.values()
               for i in range(0, len(members), len(COLOURS))]
    parts = [plot(batch) for batch in batches[:PLOTS_MAX]]
    left_out = sum(map(len, batches[PLOTS_MAX:]))
    if left_out:
        parts.append(note(f"{left_out:,} more are not drawn; report on fewer files to see them."))
    return parts
