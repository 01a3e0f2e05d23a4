"""From events or files to a session."""

from __future__ import annotations

import hashlib
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from attrs import Factory, define
from msgspec import Raw

from afteraction.adapter import Adapter
from afteraction.archives import Archive
from afteraction.builder import SessionBuilder
from afteraction.decoding import InvalidJson, TooDeep, WrongShape, encode_json
from afteraction.errors import ArchiveError, describe_crash
from afteraction.logs import Fields, Log
from afteraction.session import Session

if TYPE_CHECKING:
    from afteraction.runs import Run

_RECORDS_TO_TELL_A_FORMAT = 50
_KNOWN_FORMATS = {
    "afteraction-atif": {"steps"},
    "afteraction-copilot-cli": {"type", "data", "id"},
    "afteraction-claude-code": {"type", "sessionId"},
    "afteraction-codex": {"type", "payload"},
    "afteraction-vscode": {"spanId", "attrs"},
    "afteraction-run-metrics": {"primary_model", "cost"},
}
# These may have comments, which would make them pass for damaged logs.
_SETTINGS_FILE = re.compile(
    r"(?:[jt]sconfig.*|settings|keybindings|launch|tasks|extensions|mcp|\.?devcontainer|\.eslintrc)\.json"
)


class UnknownFormat(ArchiveError):
    """No installed adapter recognises the log."""


@define
class Reading:
    """A session, or the errors that prevented one. A file that is no log, met in a folder, has neither."""

    archive: Archive | None = None
    session: Session | None = None
    errors: list[str] = Factory(list)
    fingerprint: str = ""
    input_bytes: int = 0
    runs: list[Run] = Factory(list)  # saved metrics, which are no session


def read_events(events: Sequence[Any], adapters: Sequence[Adapter]) -> Reading:
    if not isinstance(events, list | tuple):
        return Reading(errors=["events: expected an array; put a single document in a list"])
    try:
        log = Log([event if isinstance(event, Raw) else encode_json(event) for event in events])
    except (TypeError, ValueError, RecursionError):
        return Reading(errors=["events: not JSON data, or nested too deeply"])
    return _read(Reading(), log, adapters, keep_text=True, fingerprint=True)


def read_archive(
    archive: Archive, adapters: Sequence[Adapter], *, keep_text: bool = True, fingerprint: bool = False
) -> Reading:
    try:
        log = Log.open(archive.path)
    except ArchiveError as error:
        is_other_file = not archive.named and _SETTINGS_FILE.fullmatch(archive.path.name)
        return Reading(archive, errors=[] if is_other_file else [str(error)])
    except MemoryError:
        return Reading(archive, errors=["does not fit in the memory that is left"])
    return _read(Reading(archive), log, adapters, keep_text=keep_text, fingerprint=fingerprint)


def _read(reading: Reading, log: Log, adapters: Sequence[Adapter], *, keep_text: bool, fingerprint: bool) -> Reading:
    builder = SessionBuilder(keep_text=keep_text, strict=fingerprint)
    builder.companions = reading.archive.companions if reading.archive else ()
    try:
        runs = list(_runs(log, adapters))
        used = {adapter.name: adapter for adapter, _ in runs}
        readers = {name: adapter.reader(builder) for name, adapter in used.items()}
        for adapter, run in runs:
            run.recognises = adapter.recognises
            builder.logs.append(run)
            builder.session.format = builder.session.format or adapter.name
            readers[adapter.name].read(run)
        if builder.runs:
            reading.runs = builder.runs
            raise UnknownFormat("holds metrics and no conversation; `afteraction analyze` reads it")
        session = builder.finish()
        if fingerprint:
            reading.fingerprint, reading.input_bytes = _fingerprint(builder.logs, list(used.values()))
        if log.path and not session.id:  # a hash, because ids are printed where paths must not be
            session.id = hashlib.sha256(bytes(log.path.absolute())).hexdigest()[:16]
        reading.session = session
    except UnknownFormat as error:
        if reading.archive is None or reading.archive.named:
            reading.errors.append(str(error))
    except (ArchiveError, TooDeep) as error:
        reading.errors.append(str(error))
    except Exception as error:  # one adapter's bug costs only this archive
        reading.errors.append(f"an adapter raised {describe_crash(error)}")
    return reading


def _runs(log: Log, adapters: Sequence[Adapter]) -> Iterator[tuple[Adapter, Log]]:
    """Give each stretch of an array to the adapter that recognises it. JSON Lines hold one format."""
    head = log.head(_RECORDS_TO_TELL_A_FORMAT)
    current = next((adapter for record in head for adapter in adapters if adapter.recognises(record)), None)
    if current is None:
        if log.elements or log.path:
            raise _unknown_format(log, adapters)
        return
    if len(log.elements) <= 1:
        yield current, log
        return

    def owner(position: int) -> Adapter:
        """An element that nobody recognises stays with the format around it, which may ignore or refuse it."""
        nonlocal current
        assert current
        try:
            record = Fields(log.elements[position])
        except (InvalidJson, WrongShape):
            raise ArchiveError(f"events[{position}]: expected an object") from None
        current = next((adapter for adapter in (current, *adapters) if adapter.recognises(record)), current)
        return current

    for adapter, stretch in itertools.groupby(range(len(log.elements)), owner):
        positions = list(stretch)
        run = Log(log.elements[positions[0] : positions[-1] + 1], first=positions[0], path=log.path)
        run.warnings, log.warnings = log.warnings, run.warnings  # the file's own warnings are counted once
        yield adapter, run


def _unknown_format(log: Log, adapters: Sequence[Adapter]) -> UnknownFormat:
    records = list(log.head(_RECORDS_TO_TELL_A_FORMAT))
    if not records:
        return UnknownFormat("holds no JSON object" if log.path else "events[0]: expected an object")
    installed = ", ".join(sorted(adapter.name for adapter in adapters)) or "none"
    likely = [name for name, keys in _KNOWN_FORMATS.items() if any(keys <= set(record) for record in records)]
    advice = f"the plugin {likely[0]} might read it" if likely else "another format needs an adapter plugin"
    return UnknownFormat(f"events[0]: no installed adapter ({installed}) knows this format; {advice}")


def _fingerprint(logs: Sequence[Log], adapters: Sequence[Adapter]) -> tuple[str, int]:
    """The SHA-256 of the events as one canonical JSON array plus the adapters' revisions, and that array's size."""
    digest, size, separator = hashlib.sha256(b"["), 2, b""
    for log in logs:
        for record in log.records(Any):
            canonical = encode_json(record, sort_keys=True)
            digest.update(separator)
            digest.update(canonical)
            size += len(separator) + len(canonical)
            separator = b","
    digest.update(b"]" + "".join(f"\n{adapter.name} {adapter.revision}" for adapter in adapters).encode())
    return digest.hexdigest(), size
