# SPDX-License-Identifier: GPL-2.0
"""Packet rates and sizes, and a row for each queue and each stream."""
from __future__ import annotations

from collections.abc import Sequence

import units
from markup import Content, Markup, note, table
from results import Measure, Series, names_of
from tables import bar, shown


def tenths(value: float) -> str:
    return f"{value:.1f}"


MEASURES = (
    Measure("tx packets/s", "sender_packets_per_second", units.count),
    Measure("rx packets/s", "receiver_packets_per_second", units.count),
    Measure("sender's packets per interrupt", "sender_packets_per_interrupt", tenths),
    Measure("receiver's packets per interrupt", "receiver_packets_per_interrupt", tenths),
    Measure("bytes per GSO packet", "gso_packet_bytes", units.count),
    Measure("bytes per tx packet", "sender_packet_bytes", units.count),
    Measure("bytes per GRO packet", "gro_packet_bytes", units.count),
    Measure("busiest tx queue", "sender_busiest_queue_percent", units.percent),
    Measure("busiest rx queue", "receiver_busiest_queue_percent", units.percent),
    Measure("slowest stream", "slowest_stream_bits_per_second", units.bits),
)


def queue_rows(series: Series) -> list[list[Content]]:
    rows: list[list[Content]] = []
    for side, kind in (("sender", "tx"), ("receiver", "rx")):
        for device in series.typical[side]["facts"]["devices"]:
            queues = [queue for queue in device["queues"] if queue["type"].text == kind]
            total = sum(queue["packets"].number or 0 for queue in queues)
            for queue in queues if queues[1:] and total else []:
                share = 100 * (queue["packets"].number or 0) / total
                rows.append([side, f"{device['name'].text} {kind}-{queue['id'].text}",
                             shown(queue["packets"].number, units.count),
                             shown(queue["bytes"].number, units.count),
                             units.percent(share), bar(share)])
    return rows


def stream_rows(series: Series) -> list[list[Content]]:
    rates = [rate.number for rate in series.typical["stream_bits_per_second"]]
    total = sum(rate or 0 for rate in rates) or 1
    return [[str(index), units.bits(rate), units.percent(100 * rate / total),
             bar(100 * rate / total)] for index, rate in enumerate(rates) if rate is not None]


def draw(series: Sequence[Series]) -> list[Markup]:
    medians: list[list[Content]] = []
    queues: list[list[Content]] = []
    streams: list[list[Content]] = []
    for name, each in zip(names_of(series), series):
        cells = [shown(each.median(measure), measure.show) for measure in MEASURES]
        medians += [[name, *cells]] if any(cells) else []
        queues += [["" if i else name, *row] for i, row in enumerate(queue_rows(each))]
        streams += [["" if i else name, *row] for i, row in enumerate(stream_rows(each))]
    parts = []
    if medians:
        parts.append(table(["test", *(measure.title for measure in MEASURES)], medians,
                           range(1, 1 + len(MEASURES))))
    if queues:
        parts += [note("The queues that the data could take:"),
                  table(["median run of", "end", "queue", "packets", "bytes", "share", ""], queues,
                        range(3, 6))]
    if streams:
        parts += [note("The streams:"),
                  table(["median run of", "stream", "throughput", "share", ""], streams,
                        range(1, 4))]
    return parts
