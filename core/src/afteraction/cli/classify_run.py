"""One run of `afteraction classify` over files and folders."""

import asyncio
import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from afteraction.analysis import Request, analyse
from afteraction.batch import for_each
from afteraction.cli.budgeted import BudgetedRun
from afteraction.cli.options import Budget
from afteraction.cli.output import print_json_line, progress, say, warn
from afteraction.errors import AfteractionError, ArchiveError
from afteraction.history import CopiedHistory
from afteraction.logs import Log
from afteraction.reading import Reading
from afteraction.results import Result
from afteraction.session import warnings_json

_ANY_SOURCE = ""


def read_previous(path: Path) -> dict[str, Any]:
    """Results by the real path of their source. A bare result, as the Python API gives, has no source."""
    try:
        log = Log.open(path)
        lines = list(log.records(dict[str, Any]))
    except ArchiveError as error:
        raise AfteractionError(f"{path}: {error}") from None
    if not lines or not all("result" in line or "classifications" in line for line in lines):
        raise AfteractionError(f"{path}: not the output of `afteraction classify`")
    if damaged := log.warnings["invalid_json_lines_skipped"]:
        warn(f"{path}: {damaged} of its lines are damaged, so their logs are classified afresh")
    return {
        os.path.realpath(str(line["source"])) if "source" in line else _ANY_SOURCE: line.get("result", line)
        for line in lines
    }


class ClassifyRun:
    def __init__(self, request: Request, budget: Budget, previous: dict[str, Any]) -> None:
        self._budget, self._previous = budget, previous
        # Logs that were moved are found by their content.
        self._previous_by_fingerprint = {
            str(result.get("trajectoryFingerprint")): result for result in previous.values() if isinstance(result, dict)
        }
        self._judging = BudgetedRun(request, budget)
        self._counts: Counter[str] = Counter()
        self._segmenters = {classifier.name for classifier in request.plan() if classifier.opens_task}
        self._delivered: set[str] = set()

    def run(self, readings: Iterator[Reading], total: int) -> bool:
        """Whether everything was read and answered."""
        self._judging.expect(total)
        # Reading the first starts the workers, which is much quicker before there are threads.
        readings = itertools.chain(list(itertools.islice(readings, 1)), readings)
        try:
            with progress("Classifying", total) as advance:
                asyncio.run(self._run(self._sessions(readings, advance), advance))
        except KeyboardInterrupt:
            self._pass_on_unreached()
            raise
        counts, stopped = self._counts, self._judging.stopped
        if self._budget.dry_run:
            self._judging.print_dry_run(counts["archives"])
        if not counts["archives"]:
            raise AfteractionError(f"found no session that an installed adapter reads ({total} JSON files looked at)")
        if stopped:
            say(f"Stopped early: {stopped}")
        if (stopped or counts["unfinished"]) and not self._budget.dry_run:
            self._say_how_to_continue()
        return not (stopped or counts["invalid"] or counts["unfinished"])

    def _say_how_to_continue(self) -> None:
        counts = self._counts
        flags = ["--previous THIS_OUTPUT"]
        flags += ["--retry-boundaries"] if counts["unresolved"] else []
        flags += ["--retries 3"] if counts["retryable"] and not self._budget.retries else []
        later = ", and later logs may not be started" if self._judging.stopped and not self._previous else ""
        say(f"{counts['unfinished']} rows are unfinished{later}. To continue, run this again with {' '.join(flags)}")

    def _pass_on_unreached(self) -> None:
        """The output of a retry holds every row already paid for, so that it can be retried in turn."""
        for source, result in self._previous.items():
            if source != _ANY_SOURCE and source not in self._delivered and not self._budget.dry_run:
                print_json_line({"source": source, "result": result, "warnings": []})

    def _sessions(self, readings: Iterator[Reading], advance: Callable[[], None]) -> Iterator[Reading]:
        # The same session given twice gets its rows twice, as asked. A fork does not repeat its parent's.
        history = CopiedHistory(across_sessions_only=True)
        for reading in readings:
            if reading.session:
                history.drop_from(reading.session)
            if reading.session or reading.errors:
                yield reading
            else:
                advance()

    async def _run(self, readings: Iterator[Reading], advance: Callable[[], None]) -> None:
        def deliver(reading: Reading, result: Result) -> None:
            self._deliver(reading, result)
            advance()

        try:
            await for_each(
                readings,
                lambda reading: analyse(reading, self._judging.request, self._previous_result(reading)),
                deliver,
                at_once=self._budget.max_concurrent_archives,
                # A retry goes on, asking nothing, so that its output still holds every row already paid for.
                stopped=lambda: self._judging.stopped and not self._previous,
            )
        finally:
            await self._judging.close()

    def _previous_result(self, reading: Reading) -> Any:
        assert reading.archive
        if not self._previous:
            return None
        result = (
            self._previous.get(os.path.realpath(reading.archive.path))
            or self._previous_by_fingerprint.get(reading.fingerprint)
            or self._previous.get(_ANY_SOURCE)
        )
        # A log that was invalid or only validated then has no rows to keep, and starts afresh.
        return None if isinstance(result, dict) and result.get("classifications") == [] else result

    def _deliver(self, reading: Reading, result: Result) -> None:
        assert reading.archive
        source = str(reading.archive.path)
        self._delivered.add(os.path.realpath(source))
        unfinished = [row for row in result.classifications if row.unfinished]
        self._counts.update(
            archives=1,
            invalid=not result.validation.valid,
            unfinished=len(unfinished),
            unresolved=sum(row.classifier in self._segmenters for row in unfinished),
            retryable=sum(bool(row.retryable) for row in unfinished),
        )
        if not self._budget.dry_run:
            warnings = warnings_json(reading.session.warnings) if reading.session else []
            print_json_line({"source": source, "result": result.to_json(), "warnings": warnings})
        for error in result.validation.errors:
            say(f"Error: {source}: {error}")
        warn(*result.notices or ())
