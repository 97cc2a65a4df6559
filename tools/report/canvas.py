# SPDX-License-Identifier: GPL-2.0
"""What all the plots share: their look, their legends, and their way into the page."""
from __future__ import annotations

import base64
import io
import logging
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import units
from markup import Markup, tag

Axes = Any

# Told apart with any kind of colour vision
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#555555")
INK = "#57606a"
WIDTH_INCHES = 10.0
LABEL_MAX = 56

matplotlib.rcdefaults()
matplotlib.rcParams.update({
    "axes.axisbelow": True,
    "axes.edgecolor": "#afb8c1",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9.5,
    "grid.color": "#eaeef2",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "sockgen",
    "xtick.color": INK,
    "ytick.color": INK,
})
# The browser draws the text, so it is no matter which glyphs matplotlib's font lacks.
warnings.filterwarnings("ignore", "Glyph .* missing")
logging.getLogger("matplotlib").setLevel(logging.ERROR)


def label(text: str, most: int = LABEL_MAX) -> str:
    """To matplotlib, "$" begins mathematics, and a leading "_" hides a legend's entry."""
    if len(text) > most:
        text = text[:most // 2 - 1] + "…" + text[-(most // 2):]
    text = units.printable(text).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


class Canvas:
    def __init__(self, rows: int, columns: int, height_inches: float) -> None:
        self.figure = Figure(figsize=(WIDTH_INCHES, height_inches))
        self.panels: list[Axes] = list(
            self.figure.subplots(rows, columns, sharex=rows > 1, squeeze=False).flat)
        self.entries: list[Any] = []

    def name(self, text: str, colour: str, **style: Any) -> None:
        """Add an entry to the legend."""
        self.entries.append(Line2D([], [], color=colour, label=label(text), **style))

    def render(self, description: str, caption: str) -> Markup:
        """As an image, it can be saved by itself, and nothing in it can run."""
        self.figure.tight_layout(pad=0.6, h_pad=1.2, w_pad=2.5)
        self.figure.align_ylabels()
        if self.entries:
            longest = max(len(entry.get_label()) for entry in self.entries)
            self.figure.legend(handles=self.entries, loc="lower center", bbox_to_anchor=(0.5, 1),
                               ncol=min(len(self.entries), max(125 // (longest + 8), 1)))
        image = io.BytesIO()
        self.figure.savefig(image, format="svg", bbox_inches="tight",
                            metadata={"Date": None, "Creator": None})
        # A reader without matplotlib's font gets a like one, not the browser's serif.
        drawing = image.getvalue().replace(b"'DejaVu Sans'", b"'DejaVu Sans', Verdana, sans-serif")
        source = "data:image/svg+xml;base64," + base64.b64encode(drawing).decode()
        heading = description[0].upper() + description[1:]
        return tag("figure", tag("figcaption", heading, tag("small", caption)),
                   tag("img", src=source, alt=description))


def scale_axis(axis: Any, title: str, most: float, names: Sequence[str], step: int = 1000) -> float:
    """Name the unit that suits values up to @most, and return its size."""
    size, name = units.unit_for(most, names, step)
    axis.set_label_text(f"{title}, {name}" if name else title)
    return size
