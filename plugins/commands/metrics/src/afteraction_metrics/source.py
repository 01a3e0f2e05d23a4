"""Where runs come from: logs and saved metrics, through the installed adapters."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from afteraction import Run
from afteraction.archives import Archive, find_archives
from afteraction.cli.options import Workers
from afteraction.cli.output import progress, warn
from afteraction.config import Settings
from afteraction.decoding import encode_json
from afteraction.errors import describe_crash
from afteraction.history import CopiedHistory
from afteraction.measuring import measure
from afteraction.reading import Reading, read_archive
from afteraction.runs import Window

from afteraction_metrics.documents import Failure


class Measured(NamedTuple):
    archive: Archive
    runs: Sequence[Run] = ()
    saved: bool = False  # read from a file of metrics, not measured from a log
    failure: Failure | None = None


class Source(NamedTuple):
    settings: Settings
    workers: Workers

    def find(self, paths: Iterable[Path]) -> list[Archive]:
        paths = list(paths)
        for path in paths:
            if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises where a folder is closed to us)
                raise Failure("a file or folder that was named does not exist", path)
        return find_archives(paths, self.settings.plugins.adapters)

    def protect_from(self, output: Path | None, inputs: Iterable[Path | None] = ()) -> None:
        """A slip such as `--output-json *.jsonl` must cost nobody a log."""
        if output and os.path.isfile(output):  # noqa: PTH113 (Path.is_file raises where a folder is closed to us)
            is_input = os.path.realpath(output) in (os.path.realpath(path) for path in inputs if path)
            if is_input or read_archive(Archive(output), self.settings.plugins.adapters, keep_text=False).session:
                raise Failure("--output-json names a log or an input; choose another file", output)

    def roots(self) -> list[Path]:
        return [root for adapter in self.settings.plugins.adapters for root in adapter.roots()]

    def read(self, archives: Sequence[Archive], *, keep_text: bool = False) -> Generator[Reading]:
        with progress("Reading", len(archives)) as advance:
            for reading in self.workers.read(archives, self.settings, keep_text=keep_text):
                advance()
                yield reading

    def measure(self, archives: Sequence[Archive], window: Window, history: CopiedHistory) -> Iterator[Measured]:
        """One result for each archive. A copy of an earlier session, or one outside the window, has no run."""
        adapters = {adapter.name: adapter for adapter in self.settings.plugins.adapters}
        seen: set[str] = set()
        for archive, reading in zip(archives, self.read(archives), strict=True):
            session = reading.session
            if reading.runs:
                yield Measured(archive, reading.runs, saved=True)
            elif session is None:
                yield Measured(archive, failure=Failure(reading.errors[0], archive.path) if reading.errors else None)
            else:
                history.drop_from(session)
                is_copy = session.id in seen and session.warnings["copied_events_skipped"] and not session.model_calls
                is_outside = window and not any(window.holds(event.time) for event in session.events)
                seen.add(session.id)
                yield Measured(
                    archive, [] if is_copy or is_outside else [measure(session, adapters[session.format], window)]
                )

    def findings(self, kind: str, inputs: Sequence[Any], **options: Any) -> dict[str, Any]:
        """What every analyzer that reads `kind` finds, as one object."""
        found: dict[str, Any] = {}
        analyzers = [analyzer for analyzer in self.settings.plugins.all("analyzer") if analyzer.reads == kind]
        if not analyzers:
            raise Failure(f"no installed analyzer reads {kind}")
        for analyzer in analyzers:
            try:
                findings = dict(analyzer.analyze(inputs, **options))
                encode_json(findings)
            except Exception as error:  # one plugin's bug costs only its own findings
                warn(f"the analyzer {analyzer.name!r} raised {describe_crash(error)}")
                found.setdefault("failed_analyzers", []).append(analyzer.name)
                continue
            if clashes := findings.keys() & found.keys():
                raise Failure(f"two analyzers give {min(clashes)!r}; disable {analyzer.name!r} or the other")
            found |= findings
        return found
