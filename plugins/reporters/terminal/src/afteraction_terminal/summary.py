"""The summary. It shows as many groups as the screen has room for, and says how many it left out."""

import bisect
import functools
import io
import itertools
import os
import shutil
import sys
from collections.abc import Iterator, Sequence

from afteraction.cli.output import printable
from afteraction.findings import Findings
from afteraction_task_cost import wording
from afteraction_task_cost.wording import Figures
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

_HEADINGS = {
    "verified": "Verified by a reward or gate",
    "judged": "Judged by reaction or checks",
    "claimed": "Claimed by the agent alone",
}
_OUTCOMES = {
    "succeeded": ("█", "green"),
    "partially_succeeded": ("▒", "yellow"),
    "failed": ("░", "red"),
    "abandoned": ("·", "dim"),
}
_BAR_WIDTH = 10
_WIDE = 112  # from here on there is room for the outcome bars and for frustration
_LABEL_WIDTH = 7
# Groups of each kind of evidence and notes of each topic, longest first. Groups give way first, and then lesser notes.
_LAYOUTS = (*((groups, 9) for groups in (20, 14, 10, 8, 6, 5, 4, 3)), (3, 2), (3, 1), (2, 1), (1, 1), (0, 1))
Cells = list[Text]


def render(findings: Findings) -> str:
    width, height = shutil.get_terminal_size((80, 36))
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    page = io.StringIO()
    console = Console(file=page, width=min(max(width, 60), 130), color_system="standard" if colour else None)
    lines_of = functools.cache(lambda layout: list(_lines(findings, console, *layout)))
    fitting = bisect.bisect(_LAYOUTS, False, hi=len(_LAYOUTS) - 1, key=lambda layout: len(lines_of(layout)) < height)
    for line in lines_of(_LAYOUTS[fitting]):
        line.rstrip()
        console.print(line, no_wrap=True, overflow="ellipsis")
    return page.getvalue()


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)


def _lines(findings: Findings, console: Console, groups: int, notes: int) -> Iterator[Text]:
    totals = findings["totals"]
    if findings["synthetic"]:
        yield Text("Synthetic sessions: the agents, models and figures are made up.", "yellow")
    if not totals["tasks"]:
        yield Text("No task matches the filters." if findings["filters"] else "The sessions hold no task.", "bold")
    else:
        spend = "cost unknown" if totals["usd"] is None else f"{wording.spent(totals)} spent"
        yield _text(f"{wording.scope(findings)}: {spend}", "bold")
        if any(kind["key"]["kind"] for kind in findings["kinds"]):
            yield _labelled("Work", _fitting(wording.work(findings), console.width - _LABEL_WIDTH))
        if spending := wording.spending(findings):
            yield _labelled("Spent", _fitting(spending, console.width - _LABEL_WIDTH))
        if totals["frustration"]:
            yield _labelled(
                "Mood", f"the user was frustrated in {wording.rate(totals['frustration'])} of the tasks they answered"
            )
        yield Text()
        yield from _table(findings, console, groups)
    yield Text()
    hidden, rough = 0, any(wording.is_rough(findings, evidence) for evidence in totals["success"])
    for topic, its_notes in itertools.groupby(findings["notes"], lambda note: note["topic"]):
        texts = [note["text"] for note in its_notes]
        hidden += len(texts[notes:])
        for number, line in enumerate(_text(" ".join(texts[:notes])).wrap(console, console.width - _LABEL_WIDTH)):
            yield _labelled("" if number else topic.title() + ("*" if topic == "judge" and rough else ""), line.plain)
    more = f"{wording.count(hidden, 'more note')}, charts" if hidden else "Charts"
    yield Text(f"{more} and every task: add -o report.html", "dim")


def _labelled(label: str, words: str) -> Text:
    return Text.assemble((label.ljust(_LABEL_WIDTH), "bold"), printable(words))


def _fitting(items: Sequence[str], width: int) -> str:
    for shown in range(min(len(items), 20), 0, -1):
        line = ", ".join([*items[:shown], *([f"{len(items) - shown} more"] if shown < len(items) else [])])
        if cell_len(line) <= width:
            break
    return line


def _table(findings: Findings, console: Console, limit: int) -> Iterator[Text]:
    """A row for each kind of evidence, and under it the groups that have such evidence."""
    totals, wide = findings["totals"], console.width >= _WIDE
    titles = ["Did it work?", "tasks", *(["█ok ▒part ░no"] if wide else []), "ok", "95% CI", "$/success", "95% CI", "n"]
    rows: list[Cells | Text] = [[Text(title, "dim") for title in (*titles, *(["frustrated"] if wide else []))]]
    for evidence, whole in totals["success"].items():
        rough = "*" if wording.is_rough(findings, evidence) else ""
        rows.append(_row(Text.assemble((_HEADINGS[evidence], "bold"), (rough, "yellow")), whole, wide))
        having = [group for group in findings["groups"] if evidence in group["success"]]
        if findings["by"][0] == "week":
            having.reverse()
        else:
            having.sort(key=lambda group: -group["success"][evidence]["tasks"])
        # Where room is short, it goes to the groups that have more than a claim.
        shown = [] if evidence == "claimed" and limit < 4 and len(totals["success"]) > 1 else having[:limit]
        for group in shown:
            rows.append(_row(_text(f"  {group['name']}"), group["success"][evidence], wide))
        remarks = [f"{wording.count(len(having) - len(shown), 'more group')}."] if shown and having[limit:] else []
        remarks += [each["text"] for each in findings["comparisons"] if each["evidence"] == evidence]
        if remarks:
            rows += [Text("  ") + line for line in _text(" ".join(remarks), "cyan").wrap(console, console.width - 2)]
    if (rest := totals["no_verdict"])["tasks"]:
        spend = "" if rest["usd"] is None else f", {wording.money(rest['usd'])} spent"
        rows.append([Text.assemble(("No verdict", "bold"), spend), Text(f"{rest['tasks']:,}")])
    yield from _aligned(rows, console.width)


def _row(name: Text, stratum: Figures, wide: bool) -> Cells:
    rate, cost = stratum["rate"], stratum["usd_per_success"]
    return [
        name,
        Text(f"{stratum['tasks']:,}"),
        *([_bar(stratum)] if wide else []),
        Text(wording.percent(rate["value"]), "bold"),
        Text(wording.span(rate, wording.percent), "dim"),
        Text(wording.per_success(cost), "bold"),
        Text(wording.span(cost, wording.money), "dim"),
        Text(f"{cost['n']:,}", "dim"),
        *([Text(wording.rate(stratum["frustration"]))] if wide else []),
    ]


def _bar(stratum: Figures) -> Text:
    bar, seen = Text(), 0
    for outcome, (mark, style) in _OUTCOMES.items():
        seen += stratum["outcomes"][outcome]
        bar.append(mark * (round(_BAR_WIDTH * seen / stratum["tasks"]) - len(bar)), style)
    return bar


def _aligned(rows: Sequence[Cells | Text], width: int) -> Iterator[Text]:
    """Figures keep their width, and names take what is left. A bare text spans the table."""
    columns = itertools.zip_longest(*(row for row in rows if isinstance(row, list)), fillvalue=Text())
    longest_name, *widths = [max(cell.cell_len for cell in column) for column in columns]
    gap = 2 if longest_name + sum(widths) + 2 * len(widths) <= width else 1
    room = max(12, min(longest_name, width - sum(widths) - gap * len(widths)))
    for row in rows:
        if isinstance(row, Text):
            yield row
            continue
        name = row[0].copy()
        if name.cell_len > room:  # models differ at the end of their names, and agents at the start
            name = Text.assemble(name[: room // 3], "…", name[len(name) - (room - room // 3 - 1) :])
        name.truncate(room, overflow="ellipsis", pad=True)
        padded = (Text(" " * (gap + size - cell.cell_len)) + cell for cell, size in zip(row[1:], widths, strict=False))
        yield Text.assemble(name, *padded)
