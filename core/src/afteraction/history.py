"""Forks and backups copy a session's history into another archive, where it must not count again."""

from afteraction.session import Session


class CopiedHistory:
    """Remembers the events of the sessions given so far. The first archive to hold an event keeps it."""

    def __init__(self, *, across_sessions_only: bool = False) -> None:
        self._owners: dict[int, str] = {}  # by the key's hash, which is much smaller than the key
        self._across_sessions_only = across_sessions_only

    def drop_from(self, session: Session) -> None:
        kept, copied = [], False
        for event in session.events:
            if event.key:  # an event without a key goes the way of the one before it
                owner = self._owners.get(hash(event.key))
                copied = owner is not None and not (self._across_sessions_only and owner == session.id)
            if not copied:
                kept.append(event)
        if dropped := len(session.events) - len(kept):
            session.warnings["copied_events_skipped"] += dropped
        session.events = kept
        self._owners.update((hash(event.key), session.id) for event in kept if event.key)
