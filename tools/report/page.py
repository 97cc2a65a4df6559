# SPDX-License-Identifier: GPL-2.0
"""The page as a whole.  It has no script, and fetches nothing."""
from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import grids
import latency
import layers
import losses
import packets
import stalls
import qualification
import sweeps
import tables
import timeline
import under_load
import units
from markup import Markup, join, tag
from results import Node, Series, group

FILES_NAMED_MAX = 8
CAUTIONS_MAX = 12
BYPASSES = {
    "sender": "A sender with datapath driver bypassed the firewall, the qdisc and tcpdump.",
    "receiver": "A receiver with datapath driver bypassed the IP firewall and IPsec policy.",
}
HEAD = Markup("""<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
""")


def provenance(document: Node) -> str:
    names = [file["name"].text for file in document["files"]]
    times = [time.text[:16].replace("T", " ") for time in document["started"]]
    runs = int(document["runs"].number or 0)
    qualified = sum(1 for file in document["files"] for _ in file["qualifications"])
    counts = [units.plural(runs, "run")] * (runs > 0 or not qualified)
    counts += [units.plural(qualified, "qualification")] * (qualified > 0)
    text = " and ".join(counts) + " from "
    text += ", ".join(names) if len(names) <= FILES_NAMED_MAX else units.plural(len(names), "file")
    if times:
        text += ", measured " + " to ".join(dict.fromkeys(times)) + " UTC"
    return text + "."


def cautions(document: Node, series: Sequence[Series]) -> Markup:
    lines = []
    for file in document["files"]:
        causes = group(file["failures"], lambda failure: failure["error"].text)
        lines += [f"{file['name'].text}: {units.plural(len(failures), 'test')} failed: {cause}"
                  for cause, failures in causes.items()]
        lines += [f"{file['name'].text}: {error.text}" for error in file["errors"] if not causes]
    if lines[CAUTIONS_MAX:]:
        lines[CAUTIONS_MAX:] = [f"There are {len(lines) - CAUTIONS_MAX:,} more such errors."]
    if cut_short := int(document["cut_short"].number or 0):
        lines.append(f"Left out, because they were cut short: {units.plural(cut_short, 'run')}.")
    if any(each.first["loopback"] for each in series):
        lines.append("Traffic that went over loopback says nothing about any NIC or driver.")
    lines += [text for side, text in BYPASSES.items()
              if any(each.first[side]["bypassed"] for each in series)]
    if not series and not any(file["qualifications"] for file in document["files"]):
        lines.append("There is no complete run to show.")
    return tag("ul", *(tag("li", line) for line in lines), class_="cautions") if lines else join([])


def sections(document: Node, series: Sequence[Series]) -> dict[str, list[Markup]]:
    qualified = {"Qualification": qualification.draw(document)}
    parts = qualified if not series else {
        **qualified,
        "Results": tables.results(series),
        "Under load": under_load.draw(series),
        "Layers": layers.draw(document),
        "Side by side": grids.draw(document),
        "Sweeps": sweeps.draw(series),
        "Over time": timeline.draw(series),
        "Round trips": latency.draw(series),
        "Lost datagrams": losses.draw(series),
        "Stalls": stalls.draw(series),
        "Packets": packets.draw(series),
        "Limits": tables.limits(series),
        "Cost": tables.costs(series),
        "Machines": tables.machines(series),
    }
    return {title: content for title, content in parts.items() if content}


def anchor(title: str) -> str:
    return title.lower().replace(" ", "-")


def render(document: Node) -> str:
    series = [Series(each.value) for each in document["series"]]
    parts = sections(document, series)
    title = document["title"].text or "sockgen report"
    style = Markup(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))
    body = tag(
        "body",
        tag("header", tag("h1", title), tag("p", provenance(document), class_="note"),
            tag("nav", *(tag("a", name, href=f"#{anchor(name)}") for name in parts))),
        cautions(document, series),
        *(tag("section", tag("h2", name), *content, id=anchor(name))
          for name, content in parts.items()),
        tag("footer", f"Made by sockgen {document['sockgen'].text}. Rates are payload, as the "
            "receiver counted it, and figures are medians unless they say otherwise."))
    head = tag("head", HEAD, tag("title", title), tag("style", style))
    return "<!DOCTYPE html>\n" + tag("html", head, body, lang="en").source + "\n"
