"""Flags as they were typed."""

from pathlib import Path
from typing import NamedTuple


class Selection(NamedTuple):
    paths: tuple[Path, ...]
    session_dirs: tuple[Path, ...]
    debug_roots: tuple[Path, ...]
    session_ids: tuple[str, ...]
    recent: int | None
    contains: str | None
    after: str | None
    before: str | None

    @property
    def places(self) -> tuple[Path, ...]:
        return (*self.session_dirs, *self.paths, *self.debug_roots)


class Output(NamedTuple):
    file: Path | None
    json_only: bool
    table: bool
