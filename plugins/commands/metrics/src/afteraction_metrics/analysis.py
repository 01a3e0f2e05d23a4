"""`afteraction analyze`."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from afteraction import AfteractionError, Run
from afteraction.files import plain_name, read_json
from afteraction.history import CopiedHistory
from afteraction.runs import Window
from msgspec.structs import replace

from afteraction_metrics.documents import Document, Failure
from afteraction_metrics.manifest import Entry, read_manifest
from afteraction_metrics.source import Measured, Source
from afteraction_metrics.values import parse_weights, parse_workload


def analyze_runs(
    paths: Sequence[Path], manifest: Path | None, weights: str | None, workload: Mapping[str, str], source: Source
) -> Document:
    if not paths and manifest is None:
        raise Failure("name the metrics to analyze, such as the output of `afteraction extract`, or a --manifest")
    options = {"weights": None if weights is None else parse_weights(weights)}
    overrides = parse_workload(workload)
    entries = [Entry(path, {}) for path in dict.fromkeys(paths)] + (read_manifest(manifest) if manifest else [])
    runs = _with_distinct_labels(list(_runs(entries, overrides, source)))
    mode = "single-session" if len(runs) == 1 else "multi-session-comparison"
    return {"analysis_mode": mode, "run_count": len(runs), **source.findings("runs", runs, **options)}


def _runs(entries: Sequence[Entry], overrides: Mapping[str, Any], source: Source) -> Iterator[Run]:
    # Files named together are searched together, so that a subagent's log is found to be part of its session.
    named = source.find(entry.path for entry in entries if not entry.where)
    groups = [(Entry(Path(), {}), named)] if not entries[0].where else []
    groups += [(entry, source.find([entry.path])) for entry in entries if entry.where]
    archives = list(dict.fromkeys(archive for _, group in groups for archive in group))
    history = CopiedHistory(across_sessions_only=any(entry.where for entry in entries))
    results = {each.archive: each for each in source.measure(archives, Window(), history)}
    for entry, group in groups:
        runs = [run for archive in group for run in _labelled(results[archive], entry)]
        runs = [run for run in runs if entry.session_id in ("", run.session_id)]
        if not runs:
            cause = "no session has this session_id" if entry.session_id else "found no metrics and no session"
            raise Failure(f"{entry.where}: {cause}" if entry.where else cause)
        for number, run in enumerate(runs, 1):
            label = _numbered(entry.label, number, len(runs)) if entry.label else run.label
            yield replace(run.with_workload({**overrides, **entry.workload}), label=label, evidence=entry.evidence)


def _numbered(name: str, number: int, among: int) -> str:
    return name if among == 1 else f"{name}:{number}"


def _labelled(measured: Measured, entry: Entry) -> list[Run]:
    """Saved metrics go by their file's name, which their owner chose, and logs by their session's id."""
    path, runs = measured.archive.path, measured.runs
    if measured.failure:
        place = f"{entry.where}.metrics_path: " if entry.where else ""
        cause = "this is a manifest; pass it with --manifest" if _is_manifest(path) else measured.failure.cause
        raise Failure(place + cause, path)
    name = Path(plain_name(path)).stem
    return [
        replace(run, label=_numbered(name, number, len(runs)) if measured.saved else run.session_id)
        for number, run in enumerate(runs, 1)
    ]


def _is_manifest(path: Path) -> bool:
    with contextlib.suppress(AfteractionError):
        return "runs" in read_json(path, dict[str, Any])
    return False


def _with_distinct_labels(runs: list[Run]) -> list[Run]:
    """Winners and outliers are given by label, so each must name one run."""
    taken, uses = {run.label for run in runs}, Counter[str]()
    for run in runs:
        name = run.label
        uses[name] += 1
        if uses[name] > 1:
            while (label := f"{name} ({uses[name]})") in taken:
                uses[name] += 1
            run.label = label
    return runs
