"""The commands and their flags. Every command of the shell loads this file, so the work is imported on use."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from afteraction.cli.options import Command, Workers, bundle, with_settings, with_workers
from afteraction.config import Settings

from afteraction_metrics.flags import Output, Selection

_PATH = click.Path(path_type=Path, readable=False)


def _repeatable(flag: str, name: str, help: str, **options: Any) -> Callable[[Command], Command]:
    return click.option(flag, name, multiple=True, help=f"{help} Repeatable.", **options)


with_selection = bundle(
    "selection",
    Selection,
    paths=click.argument("paths", nargs=-1, type=_PATH),
    session_dirs=_repeatable("--session-dir", "session_dirs", "The folder of one session.", type=_PATH),
    debug_roots=_repeatable("--debug-root", "debug_roots", "A folder of sessions.", type=_PATH),
    session_ids=_repeatable("--session-id", "session_ids", "Only this session.", metavar="ID"),
    recent=click.option("--recent", type=click.IntRange(1), metavar="N", help="Only the N last active sessions."),
    contains=click.option("--contains", help="Only sessions whose first request holds this. Never printed."),
    after=click.option("--after", metavar="TIME", help="Only events from then on: ISO 8601 or epoch milliseconds."),
    before=click.option("--before", metavar="TIME", help="Only events that start by then. UTC unless it has a zone."),
)
with_workload = bundle(
    "workload",
    lambda **fields: {name: value for name, value in fields.items() if value is not None},
    unit_count=click.option("--unit-count", metavar="N", help="How many units of work each run did."),
    unit_name=click.option("--unit-name", help="What a unit is, such as question or file."),
    task_kind=click.option("--task-kind", help="The kind of work, such as review."),
    revision=click.option("--revision", help="A commit or content hash of what was worked on."),
    workflow_version=click.option("--workflow-version", help="The version of the prompts or workflow."),
    rubric_version=click.option("--rubric-version", help="The version of the rubric."),
)
with_output = bundle(
    "output",
    lambda strict_exit_codes, **flags: Output(**flags),
    file=click.option("--output-json", "file", type=_PATH, help="Also write the JSON to this file, atomically."),
    json_only=click.option("--json-only", is_flag=True, help="Print JSON on a terminal too."),
    table=click.option("--table", is_flag=True, help="Print the table into a pipe too."),
    strict_exit_codes=click.option("--strict-exit-codes", is_flag=True, help="Exit with 1 on failure. Always on."),
)


@click.command()
@with_selection
@with_workload
@with_output
@with_workers
@with_settings
def extract(
    selection: Selection, workload: dict[str, str], output: Output, workers: Workers, settings: Settings
) -> None:
    """Measure the tokens, cost, time and errors of sessions.

    Reads logs of any installed format; with no path, this user's own. Prints a table on a terminal and JSON
    elsewhere. Neither holds a prompt, a reply, a tool's arguments or a path.
    """
    from afteraction_metrics.documents import failures_as_json, publish
    from afteraction_metrics.extraction import extract_document, extract_runs
    from afteraction_metrics.source import Source

    with failures_as_json(output):
        source = Source(settings, workers)
        source.protect_from(output.file, selection.places)
        extraction = extract_runs(selection, workload, source)
        publish(output, "extract", extract_document(extraction.runs), extraction.failures)


@click.command()
@click.argument("paths", nargs=-1, type=_PATH)
@click.option("--manifest", type=_PATH, help="A JSON file that lists runs with their labels, workloads and gates.")
@click.option("--weights", help='Also rank by a weighted score: {"cost":2,"time":1}, cost=2,time=1 or a JSON file.')
@with_workload
@with_output
@with_workers
@with_settings
def analyze(
    paths: tuple[Path, ...],
    manifest: Path | None,
    weights: str | None,
    workload: dict[str, str],
    output: Output,
    workers: Workers,
    settings: Settings,
) -> None:
    """Summarise one run, or compare several.

    Reads the output of `extract`, single-run metrics such as Detailed Review's, or logs.
    """
    from afteraction_metrics.analysis import analyze_runs
    from afteraction_metrics.documents import failures_as_json, publish
    from afteraction_metrics.source import Source

    with failures_as_json(output):
        source = Source(settings, workers)
        source.protect_from(output.file, (*paths, manifest))
        publish(output, "analyze", analyze_runs(paths, manifest, weights, workload, source))


@click.command()
@with_selection
@click.option("--snapshot-dir", type=_PATH, help="Where snapshots are kept. Default: snapshots/ in AFTERACTION_HOME.")
@click.option("--saved", is_flag=True, help="Read no log and save nothing: report on the snapshots already kept.")
@with_workload
@with_output
@with_workers
@with_settings
def snapshot(
    selection: Selection,
    snapshot_dir: Path | None,
    saved: bool,
    workload: dict[str, str],
    output: Output,
    workers: Workers,
    settings: Settings,
) -> None:
    """Save a live session's metrics, and bound its usage so far.

    A log that is compacted forgets earlier calls. Run this now and then: the lower bound never falls.
    """
    from afteraction_metrics.documents import failures_as_json, publish
    from afteraction_metrics.snapshots import review_snapshots, take_snapshots
    from afteraction_metrics.source import Source

    with failures_as_json(output):
        source = Source(settings, workers)
        source.protect_from(output.file, selection.places)
        if saved:
            publish(output, "snapshot", *review_snapshots(selection, snapshot_dir, source))
        else:
            publish(output, "snapshot", *take_snapshots(selection, workload, snapshot_dir, source))
