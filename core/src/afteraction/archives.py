"""Finding archives: the sets of files that make one conversation."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from attrs import frozen

from afteraction.adapter import Adapter
from afteraction.files import COMPRESSED_SUFFIXES

_LOG_SUFFIXES = tuple(
    plain + packed for plain in (".json", ".jsonl", ".ndjson") for packed in ("", *COMPRESSED_SUFFIXES)
)
_SKIPPED_FOLDERS = {".git", ".venv", "node_modules", "__MACOSX"}


@frozen
class Archive:
    path: Path
    companions: tuple[Path, ...] = ()
    named: bool = True  # given by the user, so it is an error if no adapter knows it

    @property
    def size(self) -> int:
        try:
            return sum(path.stat().st_size for path in (self.path, *self.companions))
        except OSError:
            return 0  # reading it will say why


def find_archives(paths: Iterable[Path], adapters: Sequence[Adapter]) -> list[Archive]:
    """Every file that may be a main log, once, in the order given and by name within a folder. Forks come last."""
    found: dict[str, tuple[Path, bool]] = {}
    for path in paths:
        for file, real, named in _walk(path) if path.is_dir() else [(path, os.path.realpath(path), True)]:
            found.setdefault(real, (file, named))
    searches = [adapter.companion_search() for adapter in adapters]
    archives = {
        real: Archive(file, tuple(other for search in searches for other in search(file)), named)
        for real, (file, named) in found.items()
    }
    members = {real: {os.path.realpath(other) for other in each.companions} for real, each in archives.items()}
    referred = set[str]().union(*members.values())
    absorbed: set[str] = set()
    # Files that nothing refers to go first, so that of a reference cycle exactly one file remains.
    for real in sorted(archives, key=referred.__contains__):
        if real not in absorbed:
            absorbed |= members[real] - {real}
    mains = [archive for real, archive in archives.items() if real not in absorbed]
    return sorted(mains, key=lambda archive: max((each.forked_at(archive.path) for each in adapters), default=0))


def _walk(root: Path) -> Iterator[tuple[Path, str, bool]]:
    visited: set[str] = set()
    unreadable: list[OSError] = []
    for folder, subfolders, names in os.walk(root, followlinks=True, onerror=unreadable.append):
        real_folder = os.path.realpath(folder)
        if real_folder in visited:  # a symlink loop, or a second way in
            subfolders.clear()
            continue
        visited.add(real_folder)
        subfolders[:] = sorted(set(subfolders) - _SKIPPED_FOLDERS)
        for name in sorted(names):
            if name.lower().endswith(_LOG_SUFFIXES) and not name.startswith("._"):
                file = Path(folder, name)
                if file.is_file():
                    yield file, os.path.realpath(file) if file.is_symlink() else real_folder + os.sep + name, False
    for error in unreadable:  # reading each will report it
        yield Path(error.filename), error.filename, True
