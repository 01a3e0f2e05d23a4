"""Printing and saving what a command found. Paths go to standard error, and never into the JSON."""

import contextlib
import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from afteraction import AfteractionError, Run
from afteraction.cli.output import say
from afteraction.decoding import encode_json
from afteraction.errors import FileError
from afteraction.files import write_atomically
from afteraction.runs import SCHEMA_VERSION

from afteraction_metrics.flags import Output

Document = Mapping[str, Any]
_NOT_ASCII = re.compile("[^\x00-\x7e]+")


class Failure(AfteractionError):
    """`cause` may go into the JSON. `place`, a path or other private text, is for the terminal alone."""

    def __init__(self, cause: str, place: Path | str | None = None) -> None:
        super().__init__(cause if place is None else f"{place}: {cause}")
        self.cause = cause


def stamped(body: Document, status: str = "PASS") -> Document:
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"status": status, "schema_version": SCHEMA_VERSION, "generated_at": now, **body}


def json_pieces(document: Document) -> Iterator[bytes]:
    """Indented JSON, a list's item at a time, so that many sessions need little memory."""
    for index, (key, value) in enumerate(document.items()):
        yield (b",\n  " if index else b"{\n  ") + _indented(key, 1) + b": "
        if isinstance(value, list) and value:
            for position, item in enumerate(value):
                yield (b",\n    " if position else b"[\n    ") + _indented(item, 2)
            yield b"\n  ]"
        else:
            yield _indented(value, 1)
    yield b"\n}\n"


def _indented(value: Any, depth: int) -> bytes:
    text = msgspec.json.format(encode_json(value.to_json() if isinstance(value, Run) else value), indent=2)
    if not text.isascii():  # escaped, so that a terminal obeys no name
        text = _NOT_ASCII.sub(lambda match: json.dumps(match[0])[1:-1], text.decode()).encode()
    return text.replace(b"\n", b"\n" + b"  " * depth)


def save(path: Path, document: Document) -> None:
    try:
        write_atomically(path, json_pieces(document))
    except OSError as error:
        raise Failure(f"the JSON cannot be written: {error.strerror}", path) from None
    except FileError as error:
        raise Failure(f"the JSON cannot be written: {error.problem}", path) from None


def _wants_table(output: Output) -> bool:
    return not output.json_only and (output.table or sys.stdout.isatty())


def publish(output: Output, command: str, body: Document, failures: Sequence[Failure] = ()) -> None:
    """With `failures`, what could be read is still given, and the exit status is 1."""
    errors = {"errors": [failure.cause for failure in failures]} if failures else {}
    document = stamped({**body, **errors}, "PARTIAL" if failures else "PASS")
    if output.file:
        save(output.file, document)
    if _wants_table(output):
        from afteraction_metrics.tables import show

        show(command, document)
    else:
        sys.stdout.buffer.writelines(json_pieces(document))
    for failure in failures:
        say(f"Error: {failure}")
    if failures:
        raise SystemExit(1)


@contextlib.contextmanager
def failures_as_json(output: Output) -> Iterator[None]:
    """A script that reads the JSON learns of a failure there too. `--output-json` keeps its last good content."""
    try:
        yield
    except AfteractionError as error:
        if not _wants_table(output):
            cause = error.cause if isinstance(error, Failure) else "see standard error"
            sys.stdout.buffer.writelines(json_pieces(stamped({"error": cause}, "FAIL")))
        raise
