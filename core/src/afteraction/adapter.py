"""The contract for a log format."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from afteraction.files import COMPRESSED_SUFFIXES

if TYPE_CHECKING:
    from afteraction.builder import SessionBuilder
    from afteraction.logs import Log


class Reader(Protocol):
    def read(self, log: Log) -> None:
        """Report each record to the builder. Called again if another format's records come in between."""


class Adapter(ABC):
    """Knows one format: how to tell it, where its files live and how it counts usage."""

    name: str
    revision = 1  # raise it when the same log would give other events
    source_format = ""  # what metrics call the format, if not `name`
    measurement_scope = "model calls of the main agent and its subagents within the selected time window"

    @abstractmethod
    def recognises(self, record: Mapping[str, Any]) -> bool:
        """Whether this record can only be of this format."""

    @abstractmethod
    def reader(self, builder: SessionBuilder) -> Reader:
        """A reader for one session."""

    def roots(self) -> Iterable[Path]:
        """The folders where this user's tool may keep sessions. They need not exist."""
        return ()

    def companions(self, path: Path) -> Iterable[Path]:
        """The other files of the archive, if `path` is a main log of this format. They are not sessions themselves.

        This is asked about every file found, before its format is known, so it must be quick.
        """
        return ()

    def companion_search(self) -> Callable[[Path], Iterable[Path]]:
        """`companions` for one search of the disk. Override this instead, to list a folder once and remember it."""
        return self.companions

    def forked_at(self, path: Path) -> float:
        """When `path` was made as a copy of another session's history, or 0. Like `companions`, it must be quick.

        Forks are read after their parents, so that copied history counts where it happened.
        """
        return 0


def path_inside(folder: Path, reference: str | Path) -> Path | None:
    """The file that an archive refers to, compressed or not, unless it is missing or outside the archive's folder."""
    try:
        candidates = (folder / f"{reference}{suffix}" for suffix in ("", *COMPRESSED_SUFFIXES))
        if not (file := next(filter(Path.is_file, candidates), None)):
            return None
        path = Path(os.path.realpath(file))
        return path if path.is_relative_to(os.path.realpath(folder)) else None
    except (OSError, ValueError):  # too long for a path, or holding a NUL
        return None
