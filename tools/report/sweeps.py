# SPDX-License-Identifier: GPL-2.0
"""A measure against the setting that was swept, and against the line rate."""
from __future__ import annotations

import re
from collections.abc import Sequence

import units
from canvas import COLOURS, INK, Axes, Canvas, label, scale_axis
from markup import Markup, note
from results import (DATAGRAMS, LINE_RATE, LOSS, P50, P99, RECEIVED, Measure, Series, group,
                     name_apart)

PLOTS_MAX = 8
TICKS_MAX = 12
LINE_RATE_STYLE = {"linestyle": (0, (4, 3)), "linewidth": 1.1}
NANOSECONDS = {"s": 1e9, "ms": 1e6, "us": 1e3}
UNIT_NAMES: dict[Measure, Sequence[str]] = {
    RECEIVED: units.BITS,
    DATAGRAMS: ("", "thousands", "millions"),
    LOSS: ("%",),
    P50: units.TIMES,
    P99: units.TIMES,
}


def quantity(value: str) -> float | None:
    match = re.fullmatch(r"([1-9][0-9]{0,19})(s|ms|us|ns|pps)?", value)
    return int(match[1]) * NANOSECONDS.get(match[2], 1) if match else None


class Scale:
    """Where each value of the setting goes: by its size, or in a row if any is a word."""

    def __init__(self, name: str, series: Sequence[Series]) -> None:
        self.name = name
        self.sharers = group(series, lambda each: each.sweep[name])
        self.bar_width = min(0.4, 0.8 / max(map(len, self.sharers.values())))
        self.places = {value: quantity(value) or 0 for value in self.sharers}
        self.numeric = all(self.places.values()) and len(self.places) > 1
        if not self.numeric:
            self.places = {value: i for i, value in enumerate(self.places)}

    def place(self, series: Series) -> float:
        """Bars of one value stand side by side."""
        value = series.sweep[self.name]
        offset = self.sharers[value].index(series) - (len(self.sharers[value]) - 1) / 2
        return self.places[value] + (0 if self.numeric else offset * self.bar_width)

    def mark(self, axes: Axes) -> None:
        ticks = sorted(self.places.items(), key=lambda tick: tick[1])
        ticks = ticks[::(len(ticks) - 1) // TICKS_MAX + 1]
        gaps = [b[1] - a[1] for a, b in zip(ticks, ticks[1:])]
        if self.numeric and min(gaps) < sum(gaps) / 15:
            axes.set_xscale("log")
            axes.minorticks_off()
        texts = [label(units.setting(self.name, value), 20) for value, _ in ticks]
        axes.set_xticks([place for _, place in ticks])
        axes.set_xticklabels(texts, rotation=30 if sum(map(len, texts)) > 36 else 0)
        axes.set_xlabel(label(self.name))
        axes.xaxis.grid(self.numeric)
        if not self.numeric:
            axes.set_xlim(-0.6, len(self.places) - 0.4)


def axis_of(series: Sequence[Series]) -> str:
    """The setting with the most values, of those that every point has."""
    names = [name for name in series[0].sweep if all(name in each.sweep for each in series)]
    return max(reversed(names), key=lambda name: len({each.sweep[name] for each in series}),
               default="")


def draw_line(axes: Axes, scale: Scale, line: Sequence[Series], measure: Measure, size: float,
              colour: str) -> None:
    points = sorted((scale.place(each), *(value / size for value in (median, *each.range(measure))))
                    for each in line if (median := each.median(measure)) is not None)
    half = scale.bar_width / 2
    if not points:
        return
    places, medians, lows, highs = zip(*points)
    if measure is LINE_RATE and scale.numeric:
        axes.plot(places, medians, color=colour, **LINE_RATE_STYLE)
    elif measure is LINE_RATE:
        axes.hlines(medians, [x - half for x in places], [x + half for x in places],
                    color=INK, linestyles=[LINE_RATE_STYLE["linestyle"]], linewidth=1.1)
    elif scale.numeric:
        axes.plot(places, medians, color=colour, marker="o", markersize=4, clip_on=False)
        axes.vlines(places, lows, highs, color=colour, linewidth=1)
    else:
        axes.bar(places, medians, 1.8 * half, color=colour)
        axes.vlines(places, lows, highs, color="#1f2328", linewidth=1)


def plot(name: str, lines: Sequence[Sequence[Series]]) -> Markup:
    series = [each for line in lines for each in line]
    scale = Scale(name, series)

    def highest(measure: Measure) -> float:
        return max(each.range(measure)[1] for each in series)

    wanted = [P50, P99] if series[0].headline is P50 else [RECEIVED, DATAGRAMS, LOSS]
    if "size" not in name and name != "length" and DATAGRAMS in wanted:
        wanted.remove(DATAGRAMS)
    measures = [measure for measure in wanted if measure is wanted[0] or highest(measure)]
    canvas = Canvas(1, len(measures), 3.2 if scale.numeric else 2.6)
    for axes, measure in zip(canvas.panels, measures):
        shown = [measure, LINE_RATE] if measure is RECEIVED else [measure]
        most = max(map(highest, shown))
        size = scale_axis(axes.yaxis, measure.title, most, UNIT_NAMES[measure])
        for colour, line in zip(COLOURS, lines):
            for each in shown:
                draw_line(axes, scale, line, each, size, colour)
        scale.mark(axes)
        axes.set_ylim(0, 1.1 * most / size or 1)

    names, caption = name_apart([without(line[0].facets, name) for line in lines])
    for colour, text, line in zip(COLOURS, names if len(lines) > 1 else [], lines):
        canvas.name(text or ", ".join(each.sweep[name] for each in line), colour,
                    linewidth=1.5 if scale.numeric else 6)
    if highest(LINE_RATE):
        canvas.name("the link's ceiling", INK, **LINE_RATE_STYLE)
    if any(each.runs > 1 for each in series):
        caption += (". " if caption else "") + "Medians, with the range of the repeats."
    return canvas.render(f"{measures[0].title} against {name}", caption)


def without(facets: dict[str, str], name: str) -> dict[str, str]:
    """What is left to tell lines apart; a rate for each stream makes the total follow."""
    left_out = (name, "rate") if name in ("streams", "parallel") else (name,)
    return {key: text for key, text in facets.items() if key not in left_out}


def draw(series: Sequence[Series]) -> list[Markup]:
    swept = [each for each in series if each.sweep]
    by_file = group(swept, lambda each: each["file"].text)
    axes = {file: axis_of(members) for file, members in by_file.items()}
    groups = group(swept, lambda each: (axes[each["file"].text], each.headline))
    batches: list[tuple[str, list[list[Series]]]] = []
    for (name, _), members in groups.items():
        lines = list(group(members,
                           lambda each: frozenset(without(each.facets, name).items())).values())
        batches += [(name, lines[i:i + len(COLOURS)])
                    for i in range(0, len(lines), len(COLOURS)) if name]
    parts = [plot(*batch) for batch in batches[:PLOTS_MAX]]
    if batches[PLOTS_MAX:]:
        parts.append(note(f"{units.plural(len(batches) - PLOTS_MAX, 'more plot')} would follow; "
                          "report on fewer files to see them."))
    return parts
