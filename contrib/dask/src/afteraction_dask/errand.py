"""What a worker is given: some work, and the means to tell that it sees the caller's files."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from afteraction.archives import Archive
from attrs import evolve, frozen

T = TypeVar("T")
Stamp = tuple[int, int] | None


def stamp(path: Path) -> Stamp:
    """A file's size and modification time, or None if it cannot be read."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) if os.access(path, os.R_OK) else None


@frozen
class OtherFile:
    """What the worker finds at `path` is not what the caller found."""

    path: Path
    problem: str


@frozen
class Errand(Generic[T]):
    work: Callable[[list[Archive]], T]
    batch: list[Archive]
    stamps: dict[Path, Stamp]

    @staticmethod
    def of(work: Callable[[list[Archive]], T], batch: list[Archive]) -> Errand[T]:
        """With absolute paths, as a worker has its own working directory."""
        batch = [
            evolve(each, path=each.path.absolute(), companions=tuple(map(Path.absolute, each.companions)))
            for each in batch
        ]
        return Errand(work, batch, {path: stamp(path) for each in batch for path in (each.path, *each.companions)})

    def __call__(self) -> T | OtherFile:
        for path, expected in self.stamps.items():
            if (found := stamp(path)) != expected:
                return OtherFile(path, "has another version of" if found else "cannot read")
        return self.work(self.batch)
