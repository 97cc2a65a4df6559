# SPDX-License-Identifier: GPL-2.0
"""The ledger: where the lost datagrams went."""
from __future__ import annotations

from collections.abc import Sequence

import units
from canvas import Canvas, label
from markup import Markup, note, table
from results import Series, names_of

BARS_MAX = 16
# In the order of the path
PLACES = {
    "sender_queue": ("sender's queue", "#56b4e9"),
    "sender_device": ("sender's device", "#0072b2"),
    "network": ("network", "#d55e00"),
    "receiver_device": ("receiver's device", "#009e73"),
    "reassembly": ("reassembly", "#e69f00"),
    "receiver_socket": ("receiver's socket", "#cc79a7"),
    "unattributed": ("unattributed", "#afb8c1"),
}


class Ledger:
    """Summed over the runs of a series."""

    def __init__(self, name: str, series: Series) -> None:
        self.name = name
        self.sent = sum(each["sender"]["datagrams"].number or 0 for each in series.directions)
        self.places = {place: sum(each["losses"][place].number or 0 for each in series.directions)
                       for place in PLACES}
        self.lost = sum(self.places.values())

    def percent(self, count: float) -> float:
        return 100 * count / max(self.sent, self.lost)


def plot(ledgers: Sequence[Ledger]) -> Markup:
    canvas = Canvas(1, 1, 0.8 + 0.34 * len(ledgers))
    axes = canvas.panels[0]
    reached = [0.0] * len(ledgers)
    for place, (title, colour) in PLACES.items():
        shares = [ledger.percent(ledger.places[place]) for ledger in ledgers]
        if any(shares):
            axes.barh(range(len(ledgers)), shares, 0.62, left=reached, color=colour)
            canvas.name(title, colour, linewidth=6)
            reached = [start + share for start, share in zip(reached, shares)]
    axes.set_yticks(range(len(ledgers)))
    axes.set_yticklabels([label(ledger.name) for ledger in ledgers])
    axes.set(xlabel="lost, % of the datagrams sent", xlim=(0, 1.05 * max(reached)),
             ylim=(len(ledgers) - 0.4, -0.6))
    axes.yaxis.grid(False)
    return canvas.render("lost datagrams by place", "")


def draw(series: Sequence[Series]) -> list[Markup]:
    accounted = [each for each in series if each.directions[0]["losses"]]
    if not accounted:
        return []
    ledgers = [ledger for ledger in map(Ledger, names_of(accounted), accounted) if ledger.lost >= 1]
    if not ledgers:
        return [note("No datagram was lost.")]
    rows = [[ledger.name, units.count(ledger.sent), units.count(ledger.lost),
             *(units.count(count) if count else "" for count in ledger.places.values())]
            for ledger in ledgers]
    titles = ["all runs of", "sent", "lost", *(title for title, _ in PLACES.values())]
    if len(ledgers) > BARS_MAX:
        ledgers = sorted(ledgers, key=lambda ledger: -ledger.percent(ledger.lost))[:BARS_MAX]
    return [plot(ledgers), table(titles, rows, range(1, len(titles)))]
