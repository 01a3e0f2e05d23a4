"""The command's flags."""

import re
import time
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import click
from afteraction.cli.options import with_budget, with_judge, with_settings, with_workers
from afteraction.cli.times import iso_spelling

_DAY = 86400


class Options(NamedTuple):
    paths: tuple[Path, ...]
    since: float | None
    until: float | None
    agents: tuple[str, ...]
    models: tuple[str, ...]
    projects: tuple[str, ...]
    by: tuple[str, ...]
    gates: tuple[str, ...]
    format: str | None
    output: Path | None
    classifiers: tuple[str, ...]
    no_store: bool
    no_history: bool
    reread: bool
    example: bool


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    from afteraction.builder import parse_time

    if ago := re.fullmatch(r"(\d{1,5})([hdw])", text):
        return max(1, time.time() - int(ago[1]) * {"h": 3600, "d": _DAY, "w": 7 * _DAY}[ago[2]])
    text = iso_spelling(text)
    moment = parse_time(text)
    if moment is None:
        raise click.BadParameter("expected a date or time such as 2026-03-01 or 2026-03-01T09:00Z, or 12h, 7d or 4w")
    try:
        date.fromisoformat(text)
    except ValueError:
        return moment
    return moment + _DAY if option.name == "until" else moment  # a last day counts whole


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option("--since", metavar="WHEN", callback=_moment, help="Tasks begun from this date or time (UTC), or 7d, 4w.")
@click.option("--until", metavar="WHEN", callback=_moment, help="Tasks begun up to this date, or before this time.")
@click.option("--agent", "agents", multiple=True, metavar="GLOB", help="Only this agent. Repeatable.")
@click.option("--agent-model", "models", multiple=True, metavar="GLOB", help="Only work by this model. Repeatable.")
@click.option("--project", "projects", multiple=True, metavar="GLOB", help="Only this project. Repeatable.")
@click.option(
    "--by",
    multiple=True,
    metavar="NAME,...",
    help="Group by agent, model, kind, area, demand, project, job, week or CLASSIFIER.LABEL.  [default: agent,model]",
)
@click.option(
    "--gate",
    "gates",
    multiple=True,
    metavar="SESSION[#TASK]=FILE",
    help="Verify a session, named by its id or its log, or one task of it. Repeatable.",
)
@click.option("--format", metavar="NAME", help="terminal, html, json, markdown, csv, parquet or a plugin's.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Write to this file, whose suffix implies the format.",
)
@click.option("--classifier", "classifiers", multiple=True, metavar="NAME", help="Only this and what it needs.")
@click.option("--no-store", is_flag=True, help="Neither use the store nor add to it.")
@click.option("--no-history", is_flag=True, help="Leave out stored sessions whose logs are gone.")
@click.option("--reread", is_flag=True, help="Read unchanged logs again. Stored answers are still used.")
@click.option("--example", is_flag=True, help="Report on synthetic sessions, to see what a report looks like.")
@with_judge
@with_budget(retries=3)
@with_workers
@with_settings
def report(**values: Any) -> None:
    """Tell what the agents did, whether it worked and what a success cost.

    With no PATHS, this reads your own sessions, from every agent that has an adapter. The exit status is 1 if a file
    that you named cannot be read or a row is unfinished.
    """
    from afteraction_report.run import run

    options = Options(**{name: values.pop(name) for name in Options._fields})
    if not run(options, **values):
        raise SystemExit(1)
