# SPDX-License-Identifier: GPL-2.0
"""The cases of each qualification, as `qualify` has saved them."""
from __future__ import annotations

import units
from markup import Content, Markup, join, note, table, tag
from results import Node


def evidence(case: Node) -> Content:
    if case["result"].text != "fail":
        return case["detail"].text
    lines = [case["detail"].text, f"Expected: {case['expected'].text}", f"Seen: {case['seen'].text}",
             *(f"Kernel: {line.text}" for line in case["log"])]
    return join([*(tag("div", line) for line in lines if line), tag("code", case["repeat"].text)])


def row(case: Node) -> list[Content]:
    result, outage = case["result"].text, case["outage_ns"].number
    return [case["name"].text, tag("strong", "FAIL") if result == "fail" else result,
            "" if outage is None else units.time(outage), evidence(case)]


def draw_one(name: str, qualification: Node) -> list[Markup]:
    cases = list(qualification["cases"])
    results = [case["result"].text for case in cases]
    unfinished = int(qualification["planned"].number or 0) - len(cases)
    labels = "".join(f", {key}={value}" for key, value in qualification["labels"].texts.items())
    return [
        note(f"{name}: {qualification['device'].text} ({qualification['driver'].text}, Linux "
             f"{qualification['kernel'].text}) against {qualification['peer'].text}{labels}. "
             f"{results.count('pass')} passed, {results.count('fail')} failed, "
             f"{results.count('skip')} skipped"
             + (f", and {unfinished} were not reached." if unfinished > 0 else ".")),
        table(["case", "result", "outage", "evidence"], [row(case) for case in cases], range(2, 3)),
        *(note(f"Note: {each.text}") for each in qualification["notes"])]


def draw(document: Node) -> list[Markup]:
    return [part for file in document["files"] for qualification in file["qualifications"]
            for part in draw_one(file["name"].text, qualification)]
