"""Faults that a user can mend. The command prints them without a traceback."""

import traceback
from pathlib import Path


class AfteractionError(Exception):
    """Its message names the cause and the place."""


class ArchiveError(AfteractionError):
    """A log cannot be read. The message names the place and never quotes the log."""


class FileError(AfteractionError):
    """A file cannot be read or written. `problem` alone is for output that must hold no path."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(place, problem)
        self.problem = problem

    def __str__(self) -> str:
        return ": ".join(self.args)


def describe_crash(error: BaseException) -> str:
    """Say what a plugin raised and where, but not its message, which may quote an archive."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
