"""Forks and backups copy a session's history into another archive, where it must not count again."""

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

from afteraction.session import Session

if TYPE_CHECKING:
    import sqlite3


class CopiedHistory:
    """Remembers the events of the sessions given so far. The first archive to hold an event keeps it."""

    def __init__(self, *, across_sessions_only: bool = False, keys_in_memory: int = 400_000) -> None:
        self._owners: dict[int, str] = {}  # by the key's hash, which is much smaller than the key
        self._across_sessions_only, self._keys_in_memory = across_sessions_only, keys_in_memory
        self._disk: sqlite3.Connection | None = None

    def drop_from(self, session: Session) -> None:
        def is_copy(key: str) -> bool:
            owner = self._owner(hash(key))
            return owner is not None and not (self._across_sessions_only and owner == session.id)

        keys = [hash(event.key) for event in session.events if event.key]
        if self._disk or not self._owners.keys().isdisjoint(keys):  # most sessions copy nothing
            drop_copies(session, is_copy)
            keys = [hash(event.key) for event in session.events if event.key]
        self._owners.update(dict.fromkeys(keys, session.id))
        if len(self._owners) > self._keys_in_memory:
            self._spill()

    def _owner(self, key: int) -> str | None:
        if key in self._owners or self._disk is None:
            return self._owners.get(key)
        row = self._disk.execute("SELECT session FROM owners WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def _spill(self) -> None:
        """Move the keys to a temporary database, so that memory stays bounded however many sessions there are."""
        if self._disk is None:
            import sqlite3

            self._disk = sqlite3.connect("", check_same_thread=False)  # deleted when closed
            weakref.finalize(self, self._disk.close)
            self._disk.execute("CREATE TABLE owners (key INTEGER PRIMARY KEY, session TEXT)")
        with self._disk:
            self._disk.executemany("INSERT OR REPLACE INTO owners VALUES (?, ?)", sorted(self._owners.items()))
        self._owners.clear()


def drop_copies(session: Session, is_copy: Callable[[str], bool]) -> None:
    kept, copied = [], False
    for event in session.events:
        if event.key:  # an event without a key goes the way of the one before it
            copied = is_copy(event.key)
        if not copied:
            kept.append(event)
    if dropped := len(session.events) - len(kept):
        session.warnings["copied_events_skipped"] += dropped
    session.events = kept
