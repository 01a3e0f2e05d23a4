"""Copilot's own database of sessions, which lies beside the folder of logs."""

import contextlib
from pathlib import Path

from afteraction import SessionBuilder
from afteraction.builder import parse_time
from afteraction.usage import total


def read_store(log: Path, builder: SessionBuilder) -> None:
    """Take the session's times from the database, and say if its ledger disagrees with the log."""
    sessions_folder = log.absolute().parent.parent
    database = sessions_folder.parent / "session-store.db"
    if sessions_folder.name != "session-state" or not database.is_file():
        return
    import sqlite3

    session = builder.session
    # Tables differ by release. The log alone is enough, so whatever cannot be read is passed over.
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=1)) as store,
    ):
        if times := store.execute("SELECT created_at, updated_at FROM sessions WHERE id = ?", [session.id]).fetchone():
            session.started, session.ended = map(parse_time, times)
        query = "SELECT SUM(input_tokens), SUM(total_nano_aiu) FROM assistant_usage_events WHERE session_id = ?"
        in_ledger = store.execute(query, [session.id]).fetchone()
        in_log = (total(session.model_calls, "input_tokens").value, total(session.model_calls, "nano_aiu").value)
        if any(theirs and theirs > (ours or 0) for theirs, ours in zip(in_ledger, in_log, strict=True)):
            builder.usage_missing("session_store_has_more_usage")
