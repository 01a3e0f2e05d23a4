"""Which stored records still hold, which logs must be read, and which archive counts an event that several hold.

Among logs that exist, the first to hold an event counts it, as in every command, so a store changes no total. The
records of deleted logs cannot be redone, so they claim their events before all others.
"""

import os
from array import array
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from afteraction import Adapter, Classifier, Session
from afteraction.archives import Archive
from afteraction.history import drop_copies
from afteraction.plugins import runtime_version
from afteraction.reading import Reading
from afteraction_task_cost.attribution import stable_key, summarise
from afteraction_task_cost.prices import price_list
from afteraction_task_cost.records import REVISION, SessionRecord
from afteraction_task_cost.tasks import Selection
from msgspec import structs

from afteraction_report.judges import digest
from afteraction_report.store import Entry, Recipe

Read = Callable[[Sequence[Archive]], Generator[Reading]]


class Fresh(NamedTuple):
    """A log that was just read. Its entry is yet to be saved, and to get its record if `to_classify`."""

    path: str
    entry: Entry
    reading: Reading
    replaces: Sequence[str] = ()
    to_classify: bool = False


def absolute(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (a deleted link can no longer be resolved)


class Inventory:
    def __init__(
        self,
        archives: Sequence[Archive],
        stored: dict[str, Entry],
        *,
        adapters: Sequence[Adapter],
        classifiers: Sequence[Classifier],
        recipe: Recipe,
        selection: Selection,
        history: bool,
        reread: bool,
    ) -> None:
        self.records: dict[str, SessionRecord] = {}  # by absolute path
        self.skipped: list[dict[str, str]] = []
        self.named_unreadable = False
        self.sessions_found = 0
        self._stored, self._classifiers, self._recipe = stored, classifiers, recipe
        self._selection, self._history = selection, history
        self._claimed: set[int] = set()
        self._gone: dict[str, list[str]] = defaultdict(list)  # paths, by session id and by signature

        reader = digest([(each.name, each.revision) for each in adapters], REVISION, price_list(), runtime_version())
        self._archives = [(absolute(archive.path), archive, _stamp(archive, reader)) for archive in archives]
        self._due = {
            path: archive for path, archive, stamp in self._archives if reread or self._is_due(path, archive, stamp)
        }
        if history:
            missing = stored.keys() - {path for path, _, _ in self._archives}
            for path in sorted(missing, key=lambda path: (-len(stored[path].owned), path)):
                if not os.path.lexists(path):
                    self._recall(path)

    @property
    def due(self) -> int:
        return len(self._due)

    def _is_due(self, path: str, archive: Archive, stamp: str) -> bool:
        entry = self._stored.get(path)
        if entry is None or entry.stamp != stamp:
            return True
        if entry.record is None:
            return archive.named  # to say why it is no session
        if not self._selection.may_keep(entry.record, entry.first, entry.last):
            return False
        current = entry.recipe and entry.recipe.classifiers == self._recipe.classifiers and self._same_judge(entry)
        return not current or entry.record.unfinished > 0

    def _same_judge(self, entry: Entry) -> bool:
        now, then = self._recipe, entry.recipe
        return then is not None and then.judge == now.judge and now.models in (None, then.models)

    def read(self, read: Read) -> Iterator[Fresh]:
        """Go through the archives in order, taking what the store has and reading the rest."""
        readings = read(list(self._due.values()))
        try:
            for path, archive, stamp in self._archives:
                if path in self._due:
                    yield from self._take(path, stamp, next(readings))
                elif not self._reuse(path, archive):
                    yield from self._take(path, stamp, next(read([archive])))
        finally:
            readings.close()

    def _reuse(self, path: str, archive: Archive) -> bool:
        """False if the archive's share of copied history is no longer what its record counts."""
        entry = self._stored[path]
        if entry.record:
            owned = array("Q", entry.owned)
            if not (self._claimed.isdisjoint(owned) and self._claimed.issuperset(array("Q", entry.copied))):
                return False
            self._claimed.update(owned)
            self.include(path, entry.record, str(archive.path))
        return True

    def include(self, path: str, record: SessionRecord, source: str) -> None:
        self.sessions_found += 1
        if record.tasks:
            self.records[path] = structs.replace(record, source=_text(source))
        elif "copied_events_skipped" in record.warnings:
            self._skip(source, "duplicate", "another log holds all of its work")
        else:
            self._skip(source, "empty", "it has no prompt and no model call")

    def _skip(self, source: str, reason: str, detail: str) -> None:
        self.skipped.append({"source": _text(source), "reason": reason, "detail": detail})

    def _take(self, path: str, stamp: str, reading: Reading) -> Iterator[Fresh]:
        assert reading.archive
        session, before = reading.session, self._stored.get(path)
        if session is None:
            if reading.errors:
                self._skip(str(reading.archive.path), "unreadable", "; ".join(reading.errors))
                self.named_unreadable |= reading.archive.named
            if before and before.record:  # a log that was damaged must not take its history with it
                if self._history:
                    self._recall(path)
            elif not reading.errors:
                yield Fresh(path, Entry(stamp), reading)
            return
        keys = {event.key: stable_key(event.key) for event in session.events if event.key}
        held = set(keys.values())
        signature = "" if keys else _signature(session)
        replaces = self._moved_from(session.id, held) if keys else self._renamed_from(signature, is_new=not before)
        copied = held & self._claimed
        drop_copies(session, lambda key: keys[key] in copied)
        self._claimed |= held
        times = [event.time for event in session.events if event.time] + ([session.started] if session.started else [])
        entry = Entry(
            stamp,
            owned=array("Q", sorted(held - copied)).tobytes(),
            copied=array("Q", copied).tobytes(),
            signature=signature,
            first=min(times, default=None),
            last=max(times, default=None),
        )
        wanted = True
        if self._selection != Selection():  # nobody should pay to classify what a filter leaves out
            entry.record = summarise(session)
            wanted = self._selection.may_keep(entry.record, entry.first, entry.last)
        if not wanted and before and before.recipe and (before.owned, before.signature) == (entry.owned, signature):
            # The events are the same, so the labels stay for history. A report that wants the log reads it again.
            entry.record, entry.recipe = before.record, structs.replace(before.recipe, classifiers="")
        yield Fresh(path, entry, reading, replaces, wanted)

    def _recall(self, path: str) -> None:
        """Count the record of a log that can no longer be read."""
        entry = self._stored[path]
        if entry.record is None:
            return
        # Two reports on different folders may each have stored the same history.
        tasks = [task for task in entry.record.tasks if task.key not in self._claimed]
        self._claimed.update(array("Q", entry.owned))
        self._gone[entry.signature or entry.record.id].append(path)
        if tasks:
            self.include(path, structs.replace(entry.record, tasks=tasks, log_deleted=True), path)
            self.records[path].outdated = self._outdated(entry, entry.record)

    def _outdated(self, entry: Entry, record: SessionRecord) -> list[str]:
        if not any(task.first_turn for task in record.tasks):
            return []  # there was nothing to classify
        names = record.coverage.keys() - {each.name for each in self._classifiers}
        for classifier in self._classifiers:  # each comes after those that it depends on
            rows = record.coverage.get(classifier.name)
            stale = rows is None or rows.version != classifier.version or (rows.models and not self._same_judge(entry))
            if stale or names.intersection(classifier.depends_on):
                names.add(classifier.name)
        return sorted(names)

    def _moved_from(self, session_id: str, held: set[int]) -> list[str]:
        """The deleted logs that this one continues under another name, as when Codex archives or compresses one."""
        paths = [
            path for path in self._gone.get(session_id, ()) if held.issuperset(array("Q", self._stored[path].owned))
        ]
        for path in paths:
            self._claimed.difference_update(array("Q", self._stored[path].owned))
            self._gone[session_id].remove(path)
            self.records.pop(path, None)
        return paths

    def _renamed_from(self, signature: str, *, is_new: bool) -> list[str]:
        if not (is_new and self._gone.get(signature)):
            return []
        path = self._gone[signature].pop()
        self.records.pop(path, None)
        return [path]


def _stamp(archive: Archive, reader: str) -> str:
    """Taken before reading, so that a log that grows meanwhile is read again. The change time cannot be set back."""
    try:
        files = [path.stat() for path in (archive.path, *archive.companions)]
    except OSError:
        return "unreadable"
    return digest(reader, [(file.st_size, file.st_mtime_ns, file.st_ctime_ns) for file in files])


def _signature(session: Session) -> str:
    trial = session.trial and (session.trial.task, session.trial.reward)
    # Enough to tell sessions apart, and no text.
    shapes = [
        (event.time, len(getattr(event, "text", "")), getattr(event, "input_tokens", None)) for event in session.events
    ]
    return digest(session.agent, session.model, trial, shapes)


def _text(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
