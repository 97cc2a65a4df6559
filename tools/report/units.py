# SPDX-License-Identifier: GPL-2.0
"""Figures and names as people read them, in the words that sockgen prints."""
from __future__ import annotations

import re
from collections.abc import Sequence

BITS = ("bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s")
BYTES = ("B", "KiB", "MiB", "GiB", "TiB")
TIMES = ("ns", "µs", "ms", "s")
# Controls, those that turn text round among them, and what XML forbids
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def unit_for(value: float, names: Sequence[str], step: int = 1000) -> tuple[float, str]:
    """The largest unit that leaves a whole part: its size and its name."""
    power = 0
    while power + 1 < len(names) and value >= (step - 0.5) * step**power:
        power += 1
    return float(step**power), names[power]


def scaled(value: float, names: Sequence[str], step: int = 1000) -> str:
    size, name = unit_for(value, names, step)
    value /= size
    decimals = 0 if size == 1 or value >= 99.95 else 1 if value >= 9.995 else 2
    return f"{value:.{decimals}f} {name}"


def bits(value: float) -> str:
    return scaled(value, BITS)


def size(value: float) -> str:
    return scaled(value, BYTES, 1024)


def time(ns: float) -> str:
    return scaled(ns, TIMES)


def count(value: float) -> str:
    return f"{value:,.0f}"


def percent(value: float) -> str:
    return f"{value:.3g}%"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def setting(name: str, value: str) -> str:
    """A rate is kept in bits, and shown as it could be typed: 100M."""
    match = re.fullmatch(r"([1-9][0-9]*?)((?:000){1,4})(pps)?", value)
    if name not in ("rate", "bitrate", "load:rate") or not match:
        return value
    return match[1] + " kMGT"[len(match[2]) // 3] + (match[3] or "")


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", text)
