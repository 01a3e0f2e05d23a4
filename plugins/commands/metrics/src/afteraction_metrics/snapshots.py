"""`afteraction snapshot`. Each session has a folder, and each snapshot is a file of `extract`'s JSON in it."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from afteraction import Run
from afteraction.archives import Archive
from afteraction.config import home
from afteraction.reading import read_archive
from afteraction.runs import Window

from afteraction_metrics.documents import Document, Failure, save, stamped
from afteraction_metrics.extraction import Extraction, extract_document, extract_runs
from afteraction_metrics.flags import Selection
from afteraction_metrics.source import Source
from afteraction_metrics.values import parse_window


def take_snapshots(
    selection: Selection, workload: Mapping[str, str], folder: Path | None, source: Source
) -> tuple[Document, list[Failure]]:
    extraction = extract_runs(selection, workload, source)
    if folder:
        _check_outside_logs(folder, selection, extraction, source)
    if not all(run.session_id for run in extraction.runs):
        raise Failure("metrics without a session_id cannot be a session's snapshot")
    folders = [_store(folder) / _folder_name(run) for run in extraction.runs]
    for number, (run, session_folder) in enumerate(zip(extraction.runs, folders, strict=True)):
        document = stamped(extract_document([run]))
        # Names sort by time, and commands that run at once never share one.
        moment = document["generated_at"].replace("-", "").replace(":", "")
        save(session_folder / f"{moment}-{os.getpid()}-{number}.json", document)
    series, failures = _load(dict.fromkeys(folders), parse_window(selection.after, selection.before), source)
    return _document(series, source), extraction.failures + failures


def review_snapshots(selection: Selection, folder: Path | None, source: Source) -> tuple[Document, list[Failure]]:
    if selection.places or selection.recent or selection.contains:
        raise Failure("--saved reads no log, so it takes only --session-id, --after and --before")
    series, failures = _load(sorted(_store(folder).glob("*/")), parse_window(selection.after, selection.before), source)
    if selection.session_ids:
        series = [runs for runs in series if runs[0].session_id in selection.session_ids]
    if not series:
        raise failures[0] if failures else Failure("no such snapshot has been saved", _store(folder))
    return _document(series, source), failures


def _store(folder: Path | None) -> Path:
    return folder or home() / "snapshots"


def _folder_name(run: Run) -> str:
    """A hash, because an id comes from a log and may be anything."""
    return hashlib.sha256(f"{run.source_format} {run.session_id}".encode(errors="replace")).hexdigest()[:32]


def _check_outside_logs(folder: Path, selection: Selection, extraction: Extraction, source: Source) -> None:
    ids = {run.session_id for run in extraction.runs}
    own_folders = [
        each.path.absolute().parent for each in extraction.archives if each.path.absolute().parent.name in ids
    ]
    ancestry = {real := Path(os.path.realpath(folder)), *real.parents}
    if any(Path(os.path.realpath(place)) in ancestry for place in (*selection.places, *own_folders, *source.roots())):
        raise Failure("--snapshot-dir must lie outside the log folders, which their tool may empty", folder)


def _load(folders: Iterable[Path], window: Window, source: Source) -> tuple[list[list[Run]], list[Failure]]:
    """Each session's snapshots, oldest first. One of a wider window would overstate this one."""
    series, failures, adapters = [], [], source.settings.plugins.adapters
    for folder in folders:
        runs = []
        for file in sorted(folder.glob("[0-9]*Z-*.json")):
            reading = read_archive(Archive(file), adapters, keep_text=False)
            if not reading.runs:
                failures.append(Failure(f"a saved snapshot is left out: {' '.join(reading.errors)}", file))
            for run in reading.runs:
                run.label = file.name.partition("-")[0]
            runs += [run for run in reading.runs if window.covers(run.window)]
        if runs:
            series.append(runs)
    return sorted(series, key=lambda runs: runs[0].session_id), failures


def _document(series: Sequence[Sequence[Run]], source: Source) -> Document:
    return {"session_count": len(series), **source.findings("snapshots", series)}
