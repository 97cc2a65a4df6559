# SPDX-License-Identifier: GPL-2.0
"""HTML in which text stays text: only tag() makes markup, and it escapes all else."""
from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Union

from units import printable

# A longer table is folded away, so that it does not bury the rest of the page.
ROWS_IN_SIGHT = 32


@dataclass(frozen=True)
class Markup:
    source: str


Content = Union[Markup, str]


def join(parts: Iterable[Content]) -> Markup:
    return Markup("".join(part.source if isinstance(part, Markup) else html.escape(printable(part))
                          for part in parts))


def tag(name: str, *children: Content, **attributes: str) -> Markup:
    """An attribute's name may end in "_", as "class_" must."""
    opening = name + "".join(f' {key.rstrip("_")}="{html.escape(printable(value))}"'
                             for key, value in attributes.items())
    if name == "img":
        return Markup(f"<{opening}>")
    ending = "\n" if name in ("tr", "p", "li", "figure", "section") else ""
    return Markup(f"<{opening}>{join(children).source}</{name}>{ending}")


def note(text: str) -> Markup:
    return tag("p", text, class_="note")


def frame(head: Sequence[Markup], rows: Sequence[Markup], kind: str = "") -> Markup:
    whole = tag("div", tag("table", tag("thead", *head), tag("tbody", *rows), class_=kind),
                class_="scroll")
    if len(rows) <= ROWS_IN_SIGHT:
        return whole
    return tag("details", tag("summary", f"Show all {len(rows):,} rows"), whole)


def table(titles: Sequence[str], rows: Sequence[Sequence[Content]],
          figures: range = range(0)) -> Markup:
    """The columns in @figures are set to the right.  Empty columns are left out."""
    used = [i for i in range(len(titles)) if any(row[i] for row in rows)]

    def line(cell: str, row: Sequence[Content]) -> Markup:
        return tag("tr", *(tag(cell, row[i], class_="figure") if i in figures else tag(cell, row[i])
                           for i in used))

    return frame([line("th", titles)], [line("td", row) for row in rows])
