# SPDX-License-Identifier: GPL-2.0
"""Drop accounting: where the lost datagrams went."""
from __future__ import annotations

from collections.abc import Sequence

import units
from canvas import Canvas, label
from markup import Markup, note, table
from results import Series, names_of

BARS_MAX = 16
# In the order of the path
PLACES = {
    "sender_stack": ("sender's stack", "#332288"),
    "sender_queue": ("sender's queue", "#56b4e9"),
    "sender_device": ("sender's device", "#0072b2"),
    "network": ("network", "#d55e00"),
    "receiver_device": ("receiver's device", "#009e73"),
    "reassembly": ("reassembly", "#e69f00"),
    "receiver_stack": ("receiver's stack", "#882255"),
    "receiver_socket": ("receiver's socket", "#cc79a7"),
    "unattributed": ("unattributed", "#afb8c1"),
}


class Account:
    """The drops in all the runs of a series."""

    def __init__(self, name: str, series: Series) -> None:
        self.name = name
        self.sent = series["sent"].number or 0
        self.places = {place: series["drops"][place].number or 0 for place in PLACES}
        self.lost = sum(self.places.values())

    def percent(self, count: float) -> float:
        return 100 * count / max(self.sent, self.lost)


def plot(accounts: Sequence[Account]) -> Markup:
    canvas = Canvas(1, 1, 0.8 + 0.34 * len(accounts))
    axes = canvas.panels[0]
    reached = [0.0] * len(accounts)
    for place, (title, colour) in PLACES.items():
        shares = [account.percent(account.places[place]) for account in accounts]
        if any(shares):
            axes.barh(range(len(accounts)), shares, 0.62, left=reached, color=colour)
            canvas.name(title, colour, linewidth=6)
            reached = [start + share for start, share in zip(reached, shares)]
    axes.set_yticks(range(len(accounts)))
    axes.set_yticklabels([label(account.name) for account in accounts])
    axes.set(xlabel="lost, % of the datagrams sent", xlim=(0, 1.05 * max(reached)),
             ylim=(len(accounts) - 0.4, -0.6))
    axes.yaxis.grid(False)
    return canvas.render("lost datagrams by place", "")


def by_place(series: Sequence[Series]) -> list[Markup]:
    accounted = [each for each in series if each["drops"]]
    if not accounted:
        return []
    accounts = [each for each in map(Account, names_of(accounted), accounted) if each.lost >= 1]
    if not accounts:
        return [note("No datagram was lost.")]
    rows = [[account.name, units.count(account.sent), units.count(account.lost),
             *(units.count(count) if count else "" for count in account.places.values())]
            for account in accounts]
    titles = ["all runs of", "sent", "lost", *(title for title, _ in PLACES.values())]
    if len(accounts) > BARS_MAX:
        accounts = sorted(accounts, key=lambda account: -account.percent(account.lost))[:BARS_MAX]
    return [plot(accounts), table(titles, rows, range(1, len(titles)))]


def by_reason(series: Sequence[Series]) -> list[Markup]:
    rows = [[name, reason, units.count(each["drop_reasons"][reason].number or 0)]
            for name, each in zip(names_of(series), series)
            for reason in each["drop_reasons"].texts]
    return [table(["all runs of", "the kernel's drop reason", "packets"], rows, range(2, 3))] if rows else []


def draw(series: Sequence[Series]) -> list[Markup]:
    return by_place(series) + by_reason(series)
