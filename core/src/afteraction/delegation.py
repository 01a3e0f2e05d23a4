"""Subagents that keep logs of their own: finding them, and placing their work in the turn that delegated it."""

import heapq
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from afteraction.decoding import decode_text
from afteraction.errors import ArchiveError
from afteraction.files import read_start

Work = Iterator[float | None]


def opening_text(path: Path, size: int = 4096) -> str:
    """The start of a log, to search while finding archives. Far quicker than parsing."""
    try:
        return decode_text(read_start(path, size) if path.is_file() else b"")
    except ArchiveError:
        return ""  # reading it will say why


def opening_fields(path: Path, *names: str) -> list[str]:
    """Ids from near the start of a log's first record, or "" for each that is not there."""
    line = opening_text(path).lstrip().partition("\n")[0]
    return [match[1] if (match := re.search(rf'"{name}"\s*:\s*"([\w-]+)"', line)) else "" for name in names]


class Delegations:
    """Weaves subagents' logs into the main one.

    Each is a generator that reads its log and, before each instruction that the subagent was given, yields its time.
    The work on that instruction is then read in one piece, however long it ran beside later turns.
    """

    def __init__(self, subagents: Iterable[Work]) -> None:
        self._unstarted = enumerate(subagents)
        self.waiting: list[tuple[float, int, Work]] = []

    def start(self) -> None:
        for number, work in self._unstarted:
            self._advance(number, work)

    def catch_up(self, time: float | None) -> None:
        """Read the work that was delegated before `time`."""
        while time is not None and self.waiting and self.waiting[0][0] < time:
            self._advance(*heapq.heappop(self.waiting)[1:])

    def finish(self) -> None:
        while self.waiting:
            self._advance(*heapq.heappop(self.waiting)[1:])

    def _advance(self, number: int, work: Work) -> None:
        for time in work:
            heapq.heappush(self.waiting, (time or math.inf, number, work))
            break
