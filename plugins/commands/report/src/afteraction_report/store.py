"""The SQLite store: a record of each log, and the answers that judges gave. It holds no text from either."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from afteraction import AfteractionError
from afteraction.cli.output import say, warn
from afteraction.decoding import InvalidJson, WrongShape, decode_json, encode_json
from afteraction_task_cost.records import SessionRecord
from msgspec import Struct

FILE_NAME = "store.sqlite"
FORMAT_VERSION = 1
_PATIENCE_SECONDS = 30  # for another run's write
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS archives (path BLOB PRIMARY KEY, entry BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS answers (question BLOB PRIMARY KEY, answer BLOB NOT NULL) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Recipe(Struct, frozen=True, gc=False):
    """Digests of all that decides a session's rows, beside its log."""

    classifiers: str
    judge: str  # its identity, the pinned model, the effort and the allowed models
    models: str | None  # those that the judge's catalog gave; None if it could not be had


class Entry(Struct, omit_defaults=True, gc=False):
    stamp: str  # a digest of the archive's file sizes and times, and of the code that read it
    record: SessionRecord | None = None  # None for a file that is no session
    recipe: Recipe | None = None  # None if a filter left the session out, so that it was not classified
    owned: bytes = b""  # the keys of the events that the record counts
    copied: bytes = b""  # and of those that it leaves to another archive
    signature: str = ""  # tells a moved log whose events have no keys
    first: float | None = None  # the times of its first and last events
    last: float | None = None


class Answered(Struct, omit_defaults=True):
    labels: dict[str, str] = {}
    metrics: dict[str, float] = {}
    probabilities: dict[str, dict[str, float]] = {}
    declined: str | None = None


class Store:
    """Every write is committed at once. If one fails, the run goes on without writing, and says so.

    With no `path` it is empty and keeps nothing.
    """

    def __init__(self, path: Path | None, *, read_only: bool = False) -> None:
        self._path = path
        self._database: sqlite3.Connection | None = None
        self.writable = path is not None and not read_only
        if path and self.writable:
            with self._writing():
                path.parent.mkdir(parents=True, exist_ok=True)
                self._open(path, "mode=rwc")
        if path and not self._database and os.path.exists(path):  # noqa: PTH110 (Path.exists may raise)
            with self._reading():
                try:
                    self._open(path, "mode=ro")
                except sqlite3.OperationalError:  # even a reader writes a file beside the store, unless told not to
                    self._open(path, "immutable=1")

    def _open(self, path: Path, mode: str) -> None:
        database = sqlite3.connect(
            f"{path.absolute().as_uri()}?{mode}", timeout=_PATIENCE_SECONDS, isolation_level=None, uri=True
        )
        try:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise AfteractionError(
                    f"the store {path} has format {version}, from a newer Afteraction than this one, which knows "
                    f"{FORMAT_VERSION}. It is untouched. Upgrade, or pass --no-store"
                )
            if self.writable:
                _use_write_ahead_log(database)
                if not version:
                    database.executescript(_SCHEMA)
            if version or self.writable:
                self._database = database
        finally:
            if self._database is None:
                database.close()

    def close(self) -> None:
        if self._database:
            self._database.close()

    def entries_under(self, root: str) -> dict[str, Entry]:
        """By absolute path: the entry of a file, or those anywhere in a folder."""
        inside = os.fsencode(root.rstrip(os.sep) + os.sep)
        beyond = inside[:-1] + bytes([inside[-1] + 1])
        query = "SELECT path, entry FROM archives WHERE path = ? OR (path >= ? AND path < ?)"
        with self._reading():
            rows = self._database.execute(query, (os.fsencode(root), inside, beyond)) if self._database else ()
            return {os.fsdecode(path): decode_json(entry, Entry) for path, entry in rows}

    def save_entry(self, path: str, entry: Entry, replaces: Sequence[str] = ()) -> None:
        """`replaces` are the paths from which this log was moved."""
        self._write(
            ("INSERT OR REPLACE INTO archives VALUES (?, ?)", (os.fsencode(path), encode_json(entry))),
            *(("DELETE FROM archives WHERE path = ?", (os.fsencode(old),)) for old in replaces),
        )

    def answer(self, question: bytes) -> Answered | None:
        with self._reading():
            query = "SELECT answer FROM answers WHERE question = ?"
            row = self._database.execute(query, (question,)).fetchone() if self._database else None
            return decode_json(row[0], Answered) if row else None

    def save_answer(self, question: bytes, answer: Answered) -> None:
        self._write(("INSERT OR REPLACE INTO answers VALUES (?, ?)", (question, encode_json(answer))))

    def _write(self, *statements: tuple[str, tuple[Any, ...]]) -> None:
        if self._database and self.writable:
            with self._writing(), self._database as database:
                database.execute("BEGIN IMMEDIATE")
                for statement in statements:
                    database.execute(*statement)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if _is_damage(error):
                raise self._damaged(error) from None
            self.writable = False
            cause = error.strerror if isinstance(error, OSError) else error
            warn(f"cannot write the store {self._path}: {cause}.")
            say("What it holds is safe, but the rest of this run will not be saved. AFTERACTION_HOME moves the store.")

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, InvalidJson, WrongShape) as error:
            if isinstance(error, sqlite3.Error) and not _is_damage(error):
                raise AfteractionError(
                    f"cannot read the store {self._path}: {error}. --no-store does without"
                ) from None
            raise self._damaged(error) from None

    def _damaged(self, error: Exception) -> AfteractionError:
        return AfteractionError(
            f"the store {self._path} is damaged ({error}). Restore it from a backup, move it aside to start afresh, "
            "or pass --no-store"
        )


def _is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE


def _use_write_ahead_log(database: sqlite3.Connection) -> None:
    """Commits then outlive a killed process without waiting for the disk, and readers never wait for a writer."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            return
        except sqlite3.OperationalError as error:  # SQLite does not wait when two runs make this switch at once
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
