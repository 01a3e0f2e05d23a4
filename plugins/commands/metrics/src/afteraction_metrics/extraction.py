"""`afteraction extract`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from afteraction import Run
from afteraction.archives import Archive
from afteraction.cli.output import say
from afteraction.history import CopiedHistory

from afteraction_metrics.documents import Document, Failure
from afteraction_metrics.flags import Selection
from afteraction_metrics.selecting import select
from afteraction_metrics.source import Source
from afteraction_metrics.values import parse_window, parse_workload


class Extraction(NamedTuple):
    runs: list[Run]
    archives: list[Archive]
    failures: list[Failure]


def extract_document(runs: Sequence[Run]) -> Document:
    return {"session_count": len(runs), "sessions": list(runs)}


def extract_runs(selection: Selection, workload: Mapping[str, str], source: Source) -> Extraction:
    window, overrides = parse_window(selection.after, selection.before), parse_workload(workload)
    archives = select(selection, window, source)
    runs, failures = [], []
    for measured in source.measure(archives, window, CopiedHistory()):
        if measured.failure:
            failures.append(measured.failure)
        elif measured.saved and not measured.archive.named:
            continue  # beside their logs, saved metrics would count them again
        elif measured.saved and window:
            failures.append(Failure("saved metrics cannot be cut to a time window", measured.archive.path))
        else:
            runs += [run.with_workload(overrides) for run in measured.runs]
    if not runs:
        for failure in failures[1:]:
            say(f"Error: {failure}")
        raise failures[0] if failures else Failure(_why_nothing(selection))
    return Extraction(sorted(runs, key=lambda run: run.session_id), archives, failures)


def _why_nothing(selection: Selection) -> str:
    filters = [f"--{name}" for name in ("contains", "after", "before") if getattr(selection, name)]
    return (
        f"no session matches {' and '.join(filters)}" if filters else "found no session that an installed adapter reads"
    )
