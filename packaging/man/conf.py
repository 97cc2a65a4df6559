# SPDX-License-Identifier: GPL-2.0
"""Sphinx's settings for the man pages, which are Documentation/ and --help in another form."""
import re
import subprocess
from pathlib import Path
from typing import Any

TOOLS = Path(__file__).resolve().parents[2] / "tools"
PAGES = {
    "tool": ("sockgen", 1, "generate and measure network traffic"),
    "serve": ("sockgen-serve", 1, "the sockgen server and its control protocol"),
    "results": ("sockgen-results", 1, "run sweeps and matrices, and save, compare and plot results"),
    "dialects": ("sockgen-dialects", 1, "use sockgen in place of ttcp, nttcp, lmbench and iperf3"),
    "configfs": ("sockgen", 4, "the configfs interface of the sockgen module"),
    "datapaths": ("sockgen-datapaths", 7, "send and receive UDP below the socket layer"),
    "accounting": ("sockgen-figures", 7, "sockgen's statistics and how they are measured"),
    "faults": ("sockgen-faults", 7, "detect stalls and data corruption"),
    "queues": ("sockgen-queues", 7, "packet rates and sizes, queues, and stall snapshots"),
    "latency": ("sockgen-latency", 7, "measure the delay that bulk traffic adds"),
    "connections": ("sockgen-connections", 7, "measure the TCP connection rate"),
    "transports": ("sockgen-transports", 7, "send and receive MPTCP and SCTP"),
    "settings": ("sockgen-settings", 7, "record, change and compare the settings of a NIC"),
    "awkward": ("sockgen-awkward", 7, "several sizes, odd fragments and checksum edges"),
    "drops": ("sockgen-drops", 7, "the kernel's reasons for dropping packets"),
    "qualify": ("sockgen-qualify", 1, "put a NIC driver through what breaks drivers"),
    "reading": ("sockgen-reading", 7, "bottleneck, line rate, drops and host counters"),
}


def ask(program: str, *arguments: str, status: int = 0) -> str:
    done = subprocess.run([TOOLS / program, *arguments], capture_output=True, text=True)
    if done.returncode != status:
        raise RuntimeError(f"{program} {' '.join(arguments)}: status {done.returncode}")
    return done.stdout or done.stderr


def section(title: str, body: str) -> str:
    return f"\n{title}\n{'=' * len(title)}\n\n{body}\n"


def reference(document: str) -> str:
    return "**{}**\\ ({})".format(*PAGES[document])


def read_helps() -> dict[str, str]:
    listing = ask("sockgen", "--help").split("\nCommands:\n")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines()]
    return {command: ask("sockgen", command, "--help") for command in commands}


def synopsis(helps: dict[str, str]) -> str:
    usages = [*helps.values(), ask("sockgen-bisect", status=255)]
    lines = [usage.splitlines()[0].removeprefix("usage: ") for usage in usages]
    return section("Synopsis", "\n".join(f"| ``{line.strip()}``" for line in lines))


def options(helps: dict[str, str]) -> str:
    """Each option once, under the commands that take it"""
    takers: dict[tuple[str, str], list[str]] = {}
    for command, text in helps.items():
        for option in re.findall(r"^  (-[^ ,]+(?:, --\S+)?(?: [A-Z]\S*)?) +(.*)", text, re.M):
            takers.setdefault(option, []).append(command)
    groups: dict[str, str] = {}
    for (form, meaning), commands in takers.items():
        title = "For " + ", ".join(commands) if len(commands) < len(helps) else "For all"
        # The backslash keeps a meaning such as "--streams" from being read as markup.
        groups[title] = groups.get(title, "") + f"``{form}``\n    \\ {meaning}\n"
    return section("Options", "Defaults are in parentheses.\n\n" + "\n".join(
        f"{title}\n{'-' * len(title)}\n\n{body}" for title, body in groups.items()))


def adapt(app: Any, document: str, source: list[str]) -> None:
    if document not in PAGES:
        return
    title = re.search(r"^=+\n.+\n=+\n", source[0], re.M)
    assert title, f"{document} has no title"
    before, after = "", ""
    if document == "tool":
        helps = read_helps()
        before, after = synopsis(helps), options(helps)
    body = re.sub(r":doc:`(\w+)`",
                  lambda link: reference(link[1]) if link[1] in PAGES
                  else f"*Documentation/{link[1]}.rst*", source[0][title.end():])
    others = ", ".join(reference(other) for other in PAGES if other != document)
    source[0] = (title[0] + before + section("Description", body) + after +
                 section("See also", others))


def drop_column_rules(app: Any, failure: Any) -> None:
    """groff cannot draw them in a table that runs over a page's end."""
    for page in Path(app.outdir).glob("*.[1-9]"):
        page.write_text(re.sub(r"^[|l]+\.$", lambda line: line[0].replace("|", " ").lstrip(),
                               page.read_text(), flags=re.M))


def leave_words_whole(app: Any, failure: Any) -> None:
    """Hyphenation would split the names of keys, and tables are too narrow to justify."""
    for page in Path(app.outdir).glob("*.[1-9]"):
        page.write_text(re.sub(r"^\.TH .*$", r"\g<0>\n.nh\n.ad l", page.read_text(), flags=re.M))


def setup(app: Any) -> None:
    app.connect("build-finished", drop_column_rules)
    app.connect("build-finished", leave_words_whole)
    app.connect("source-read", adapt)


project = "sockgen"
version = ask("sockgen", "--version").split()[1]
today_fmt = "%Y-%m-%d"
# Two hyphens begin an option.
smartquotes = False
man_pages = [(document, name, summary, [], number)
             for document, (name, number, summary) in PAGES.items()]
