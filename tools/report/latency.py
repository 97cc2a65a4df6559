# SPDX-License-Identifier: GPL-2.0
"""The distribution of round-trip times."""
from __future__ import annotations

import math
from collections.abc import Sequence

from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

import units
from canvas import COLOURS, Axes, Canvas
from markup import Markup, table
from results import Series, name_apart, names_of

BINS = 90
NINES_MAX = 8
PLOTS_MAX = 4
MARKS = {"min": "min_ns", "p50": "p50_ns", "p90": "p90_ns", "p99": "p99_ns", "p99.9": "p999_ns",
         "max": "max_ns"}

# From and to in nanoseconds, and how many round trips took that long
Bucket = tuple[float, float, float]


def buckets_of(series: Series) -> list[Bucket]:
    """A log scale has no 0, and a bucket ends after its last nanosecond."""
    numbers = ([part.number or 0 for part in bucket] for bucket in series["latency"]["histogram"])
    return [(max(start, 1), max(end, 1) + 1, count) for start, end, count in numbers]


def mark_times(axis: Axes, decades: float) -> None:
    axis.set_major_locator(LogLocator(subs=(1,) if decades > 2.5 else (1, 2, 5) if decades > 0.8
                                      else (1, 1.5, 2, 3, 4, 5, 7)))
    axis.set_major_formatter(FuncFormatter(short_time))
    axis.set_minor_formatter(NullFormatter())


def short_time(ns: float, _position: int) -> str:
    size, name = units.unit_for(ns, units.TIMES)
    return f"{ns / size:g} {name}"


def draw_shape(axes: Axes, buckets: Sequence[Bucket], span: tuple[float, float],
               colour: str) -> None:
    """A bucket is shared between the bins that it overlaps, or they would show a comb."""
    ratio = math.log(span[1] / span[0]) / BINS
    total = sum(count for _, _, count in buckets)
    shares = [0.0] * BINS
    for start, end, count in buckets:
        first, last = (math.log(ns / span[0]) / ratio for ns in (start, end))
        last = max(last, first + 1e-9)
        for i in range(int(first), min(int(last) + 1, BINS)):
            shares[i] += 100 * count / total * (min(last, i + 1) - max(first, i)) / (last - first)
    middles = [span[0] * math.exp((i + 0.5) * ratio) for i in range(BINS)]
    axes.fill_between(middles, shares, step="mid", color=colour, alpha=0.15, linewidth=0)
    axes.step(middles, shares, where="mid", color=colour, linewidth=1.2)


def draw_tail(axes: Axes, buckets: Sequence[Bucket], colour: str) -> float:
    """The x axis counts nines: 2 is the 99th percentile.  Returns how far it reaches."""
    total = left = sum(count for _, _, count in buckets)
    nines, times = [0.0], [buckets[0][0]]
    for _, end, count in buckets:
        left -= count
        nines.append(math.log10(total / max(left, 1)))
        times.append(end)
    axes.step(nines, times, where="pre", color=colour, linewidth=1.5)
    return nines[-1]


def plot(series: Sequence[Series]) -> Markup:
    buckets = [buckets_of(each) for each in series]
    span = (min(each[0][0] for each in buckets) / 1.25,
            max(end for each in buckets for _, end, _ in each) * 1.25)
    canvas = Canvas(1, 2, 3.3)
    shape, tail = canvas.panels
    reach = 1.0
    for colour, each in zip(COLOURS, buckets):
        draw_shape(shape, each, span, colour)
        reach = max(reach, draw_tail(tail, each, colour))
    shape.set(xscale="log", xlim=span, xlabel="round trip", ylabel="share of round trips, %")
    shape.set_ylim(bottom=0)
    tail.set(yscale="log", ylim=span, xlabel="percentile")
    ticks = {0.0: "0", math.log10(2): "50"}
    for nines in range(1, min(int(reach), NINES_MAX) + 1):
        ticks[nines] = f"{100 - 10**(2 - nines):.{max(nines - 2, 0)}f}"
    tail.set_xticks(list(ticks))
    tail.set_xticklabels(list(ticks.values()))
    tail.set_xlim(left=0)
    for axis in (shape.xaxis, tail.yaxis):
        mark_times(axis, math.log10(span[1] / span[0]))

    names, shared = name_apart([each.facets for each in series])
    for colour, name in zip(COLOURS, names if len(series) > 1 else []):
        canvas.name(name, colour)
    if any(each.runs > 1 for each in series):
        shared += (". " if shared else "") + "The round trips of all repeats together."
    return canvas.render("distribution of round-trip times", shared)


def phases(series: Series) -> list[Series]:
    """A test under load has two distributions."""
    if not series["idle_latency"]:
        return [series]
    return [Series({"runs": series.runs, "latency": series[key].value,
                    "facets": {**series.facets, "load": name}})
            for key, name in (("idle_latency", "idle"), ("latency", "under load"))]


def draw(series: Sequence[Series]) -> list[Markup]:
    timed = [phase for each in series for phase in phases(each) if buckets_of(phase)]
    if not timed:
        return []
    starts = range(0, len(timed), len(COLOURS))[:PLOTS_MAX]
    rows = [[name, units.count(each["latency"]["transactions"].number or 0),
             *("" if (ns := each["latency"][key].number) is None else units.time(ns)
               for key in MARKS.values())] for name, each in zip(names_of(timed), timed)]
    return [*(plot(timed[i:i + len(COLOURS)]) for i in starts),
            table(["medians of", "round trips", *MARKS], rows, range(1, 8))]
