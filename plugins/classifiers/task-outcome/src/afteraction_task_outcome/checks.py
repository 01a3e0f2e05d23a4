"""What a task's last tests, builds and runs reported, and whether that still holds."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from afteraction.session import ToolCall

from afteraction_task_outcome import reports
from afteraction_task_outcome.commands import Purpose, changes_code, only_reads, purpose_of

_MOST_COMMANDS = 60  # looked at, from the end


class Check(NamedTuple):
    call: ToolCall
    purpose: Purpose
    passed: bool
    stale: bool  # code changed after it


def last_checks(calls: Sequence[ToolCall]) -> dict[Purpose, Check]:
    """The last one of each purpose that has a result, the latest first."""
    found: dict[Purpose, Check] = {}
    stale, looked_at = False, 0
    for call in reversed(calls):
        if call.denied:
            continue
        if call.output or call.exit_code is not None or (call.command and call.ok is not None):
            looked_at += 1
            if result := _result(call.command, call.output, call.exit_code, call.ok):
                found.setdefault(result[0], Check(call, *result, stale))
        # Whatever came before the last tests is old news.
        if "tests" in found or looked_at == _MOST_COMMANDS:
            break
        stale = stale or changes_code(call)
    return found


@functools.lru_cache(maxsize=2048)  # a task is read twice: for its evidence, and for its row
def _result(command: str, output: str, exit_code: int | None, ok: bool | None) -> tuple[Purpose, bool] | None:
    purpose = purpose_of(command)
    # What was printed comes first: a pipe hides the exit code, and a script or a later poll hides the runner's name.
    if "git stash" not in command and (purpose or (reports.may_report_tests(output) and not only_reads(command))):
        if reports.TESTS_FAILED.search(output):
            return "tests", False
        if reports.TESTS_PASSED.search(output) and not (purpose and reports.BROKEN.search(output)):
            return "tests", True
    if purpose is None or reports.DID_NOT_RUN.search(output):
        return None
    if exit_code == 0 and "|" not in command and ";" not in command:
        return purpose, True
    if reports.CRASHED.search(output) or (purpose != "run" and reports.BROKEN.search(output)):
        return purpose, False
    if exit_code or ok is False:
        return None if "grep" in command else (purpose, False)  # grep fails when it finds no error
    if purpose == "tests" and not reports.BUILT.search(output):
        return None
    return purpose, True
