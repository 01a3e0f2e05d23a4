"""The report for a pull request or a wiki: every group, and no single tasks."""

import re
from collections.abc import Iterable, Iterator, Sequence

from afteraction.cli.output import printable
from afteraction.findings import Findings
from afteraction_task_cost import wording
from afteraction_task_cost.wording import Figures

# Markup, and what GitHub turns into a link, a mention, an emoji or a formula.
_SPECIAL = re.compile(r"[\\`*\[\]|&~#@!<>]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|\$(?!\d)")


def _text(words: object) -> str:
    entities = {"<": "&lt;", ">": "&gt;"}
    return _SPECIAL.sub(lambda match: entities.get(match[0], f"\\{match[0]}"), printable(str(words)))


def _table(titles: Sequence[str], rows: Iterable[Sequence[object]], *, names: int = 1) -> str:
    lines = [map(_text, titles), ["---"] * names + ["---:"] * (len(titles) - names), *(map(_text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def render(findings: Findings) -> str:
    return "\n\n".join(_blocks(findings)) + "\n"


def _blocks(findings: Findings) -> Iterator[str]:
    totals = findings["totals"]
    yield "# Agent report"
    if findings["synthetic"]:
        yield "Synthetic sessions: the agents, models and figures are made up."
    yield f"{wording.scope(findings)}. Spent: {wording.spent(totals)}. Ranges are 95% intervals."
    for evidence, whole in totals["success"].items():
        yield f"## {evidence.title()} {wording.EVIDENCE_MEANS[evidence]}"
        strata = [
            (each["name"], each["success"][evidence]) for each in findings["groups"] if evidence in each["success"]
        ]
        yield _table(
            ["Group", "Succeeded", "In part", "Failed", "Abandoned", "Success rate", "Cost per success"],
            (_outcomes(name, stratum) for name, stratum in [("All", whole), *strata]),
        )
        for comparison in findings["comparisons"]:
            if comparison["evidence"] == evidence:
                yield f"**Comparison.** {_text(comparison['text'])}"
                if comparison["pairs"]:
                    yield _table(
                        ["First", "Second", "Shared tasks", "First's lead in success", "First's cost per success"],
                        (
                            [pair["first"], pair["second"], pair["tasks"], *wording.pair(pair).values()]
                            for pair in comparison["pairs"]
                        ),
                        names=2,
                    )
    for title, groups in (("Groups", findings["groups"]), ("Kinds of work", findings["kinds"])):
        if groups:
            yield f"## {title}"
            yield _table(["Name", "Tasks", "No verdict", "Spent", "Frustration"], map(_spending, groups))
    yield "## Notes"
    yield "\n".join(f"- {note['topic'].title()}: {_text(note['text'])}" for note in findings["notes"])


def _outcomes(name: str, stratum: Figures) -> list[object]:
    return [
        name,
        *stratum["outcomes"].values(),
        wording.rate(stratum["rate"]),
        wording.cost(stratum["usd_per_success"]),
    ]


def _spending(group: Figures) -> list[object]:
    unjudged = group["no_verdict"]["tasks"]
    return [group["name"], group["tasks"], unjudged, wording.spent(group), wording.rate(group["frustration"])]
