# SPDX-License-Identifier: GPL-2.0
"""The delay that a load adds, beside the throughput that the load reached."""
from __future__ import annotations

from collections.abc import Sequence

import units
from canvas import COLOURS, INK, Canvas, label, scale_axis
from markup import Markup, table
from results import IDLE_P50, LOAD, LOAD_BACK, P50, P99, Series, names_of

BARS_MAX = 24
COLUMNS = (IDLE_P50, P50, P99, LOAD, LOAD_BACK)


def added_delay(series: Series) -> str:
    """A busy host can be quicker than one that has to wake up."""
    ns = series["added_p50_ns"]["median"].signed
    return "" if ns is None else ("−" if ns < 0 else "+") + units.time(abs(ns))


def plot(series: Sequence[Series], names: Sequence[str]) -> Markup:
    canvas = Canvas(1, 2, 0.9 + 0.45 * len(series))
    panels = (("median round trip", units.TIMES, {IDLE_P50: ("idle", INK),
                                                  P50: ("under load", COLOURS[1])}),
              ("load", units.BITS, {LOAD: (LOAD.title, COLOURS[0]),
                                    LOAD_BACK: (LOAD_BACK.title, COLOURS[2])}))
    for axes, (title, unit_names, styles) in zip(canvas.panels, panels):
        shown = [measure for measure in styles if any(each.median(measure) for each in series)]
        most = max(each.range(measure)[1] for each in series for measure in styles)
        size = scale_axis(axes.xaxis, title, most, unit_names)
        for i, measure in enumerate(shown):
            name, colour = styles[measure]
            places = [row + 0.36 * (i - (len(shown) - 1) / 2) for row in range(len(series))]
            lows, highs = ([each.range(measure)[end] / size for each in series] for end in (0, 1))
            axes.barh(places, [(each.median(measure) or 0) / size for each in series], 0.34,
                      color=colour)
            axes.hlines(places, lows, highs, color="#1f2328", linewidth=1)
            canvas.name(name, colour, linewidth=6)
        axes.set_yticks(range(len(series)))
        axes.set_yticklabels([label(name, 40) if axes is canvas.panels[0] else "" for name in names])
        axes.set_ylim(len(series) - 0.4, -0.6)
        axes.set_xlim(left=0)
        axes.yaxis.grid(False)
    ranged = any(each.runs > 1 for each in series)
    return canvas.render("latency and throughput under load",
                         "Medians, with the range of the repeats." if ranged else "")


def draw(series: Sequence[Series]) -> list[Markup]:
    loaded = [each for each in series if added_delay(each)]
    if not loaded:
        return []
    names = names_of(loaded)
    rows = [[name, added_delay(each),
             *("" if (value := each.median(measure)) is None else measure.show(value)
               for measure in COLUMNS)] for name, each in zip(names, loaded)]
    titles = ["test", "added delay", "idle p50", "loaded p50", "loaded p99", LOAD.title,
              LOAD_BACK.title]
    return [plot(loaded[:BARS_MAX], names[:BARS_MAX]), table(titles, rows, range(1, len(titles)))]
