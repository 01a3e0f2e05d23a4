"""A log is a sequence of JSON records: from JSON Lines, from one JSON value, or from a caller's array."""

from __future__ import annotations

import contextlib
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

from msgspec import DecodeError, Raw

from afteraction.decoding import (
    InvalidJson,
    Json,
    TooDeep,
    WrongShape,
    as_utf8,
    decode_json,
    decode_leniently,
    decoder_of,
)
from afteraction.errors import ArchiveError
from afteraction.files import plain_name, read_bytes

T = TypeVar("T")

MAX_LINE_BYTES = 256 * 2**20
MAX_EMPTY_LINES = 200_000  # blank or damaged
MAX_ARRAY_COMMAS = 20_000_000
_SALVAGE_ATTEMPTS = 200
_OPENING_BRACE = ord("{")
_OBJECT_START = re.compile(rb'\{"')
_FIRST_LINE = re.compile(rb"\s*([^\n]*)")


class Fields(Mapping[str, Any]):
    """A record's top level. Values are decoded when asked for, so telling a format is cheap."""

    def __init__(self, record: Json) -> None:
        self._values = decode_json(record, dict[str, Raw])

    def __getitem__(self, key: str) -> Any:
        return decode_json(self._values[key])

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


class Log:
    """While `records` is iterated, `position` and `raw` describe the record last yielded, and errors point at it."""

    def __init__(self, elements: Sequence[Json] = (), *, first: int = 0, path: Path | None = None) -> None:
        self.path = path
        self.label = ""  # put before the place in errors, for a file other than the archive's main one
        self.warnings: Counter[str] = Counter()
        self.recognises: Callable[[Mapping[str, Any]], bool] = lambda record: False
        self.position = first
        self.raw: Json = b""
        self.elements = elements
        self._first = first
        self._lines = b""
        self._line_number = 0

    @classmethod
    def open(cls, path: Path) -> Log:
        log, data = cls(path=path), as_utf8(read_bytes(path))
        if data.endswith((b"\0", b"\0\n")):
            data = data.rstrip(b"\0\n")
            log.warnings["nul_padding_skipped"] += 1
        first_line = _FIRST_LINE.match(data)[1]  # type: ignore[index]
        if not first_line or (first_line.startswith(b"{") and _is_json(first_line)):
            log._lines = data
            return log
        if first_line.startswith(b"[") and data.count(b",") > MAX_ARRAY_COMMAS:
            raise ArchiveError(f"over the limit of {MAX_ARRAY_COMMAS:,} values in a JSON array; save it as JSON Lines")
        try:
            log.elements = decode_json(data, list[Raw]) if first_line.startswith(b"[") else [decode_json(data, Raw)]
        except (InvalidJson, WrongShape) as error:
            if plain_name(path).lower().endswith(".json") or b"\n{" not in data:
                raise ArchiveError(str(error)) from None
            log._lines = data  # JSON Lines with a damaged first line
        return log

    def head(self, count: int) -> Iterator[Fields]:
        """The first whole objects, to tell the format by."""
        for record in itertools.islice(self.elements or io.BytesIO(self._lines), count):
            try:
                yield Fields(record)
            except TooDeep as error:
                raise ArchiveError(str(error)) from None
            except (InvalidJson, WrongShape):
                continue

    @overload
    def records(self, shape: type[T], *, lenient: bool = False) -> Iterator[T]: ...
    @overload
    def records(self, shape: Any, *, lenient: bool = False) -> Iterator[Any]: ...
    def records(self, shape: Any, *, lenient: bool = False) -> Iterator[Any]:
        """Each record as `shape`. Damaged lines are counted in `warnings`; a record of another shape is an error.

        With `lenient`, a field of another type is taken as absent instead. Every field of `shape` needs a default.
        """
        self.position = self._first - 1
        for element in self.elements:
            yield self._next(element, shape, lenient)
        decode = decoder_of(shape).decode
        for number, line in enumerate(io.BytesIO(self._lines), 1):
            self._line_number = number
            if len(line) > MAX_LINE_BYTES:
                raise ArchiveError(f"line {self._line_number}: over the limit of {MAX_LINE_BYTES // 2**20} MiB a line")
            try:
                # A line that does not open an object is dealt with below, whatever `shape` would accept.
                record = decode(line if line[0] == _OPENING_BRACE else b"")
            except (DecodeError, ValueError, RecursionError):
                if number - self.position > MAX_EMPTY_LINES:
                    raise ArchiveError(
                        f"line {number}: over the limit of {MAX_EMPTY_LINES:,} blank or damaged lines"
                    ) from None
                for piece in self._whole_records(line):
                    yield self._next(piece, shape, lenient)
            else:
                self.position += 1
                self.raw = line
                yield record

    def _next(self, raw: Json, shape: Any, lenient: bool) -> Any:
        self.position += 1
        self.raw = raw
        return self.decode(raw, shape, lenient=lenient)

    @overload
    def decode(self, raw: Json, shape: type[T], at: str = "", *, lenient: bool = False) -> T: ...
    @overload
    def decode(self, raw: Json, shape: Any = Any, at: str = "", *, lenient: bool = False) -> Any: ...
    def decode(self, raw: Json, shape: Any = Any, at: str = "", *, lenient: bool = False) -> Any:
        """Decode a `msgspec.Raw` part of the current record, which lies at `at`, such as `.data`."""
        try:
            try:
                return decode_json(raw, shape, self.warnings)
            except WrongShape:
                if not lenient:
                    raise
                return decode_leniently(raw, shape, self.warnings)
        except WrongShape as error:
            raise self.error(at + error.path, error.problem) from None
        except InvalidJson:
            raise self.error(at, "missing") from None

    def error(self, at: str, problem: str) -> ArchiveError:
        line = f" (line {self._line_number})" if self._lines else ""
        return ArchiveError(f"{self.label}events[{self.position}]{at}{line}: {problem}")

    def _whole_records(self, line: bytes) -> list[bytes]:
        if b"\0" in line:
            self.warnings["nul_padding_skipped"] += 1
        line = line.replace(b"\0", b"").strip().removeprefix(b"\xef\xbb\xbf")
        if not line:
            return []
        if _is_json(line):
            if line.startswith(b"{"):
                return [line]
            self.warnings["non_object_json_lines_skipped"] += 1
            return []
        # After a crash, the next event is appended to whatever was last written.
        for match in itertools.islice(_OBJECT_START.finditer(line, 1), _SALVAGE_ATTEMPTS):
            before, rest = line[: match.start()], line[match.start() :]
            with contextlib.suppress(InvalidJson, WrongShape):
                if self.recognises(Fields(rest)):
                    self.warnings["events_salvaged"] += 1
                    return [*self._whole_records(before), rest]
        self.warnings["invalid_json_lines_skipped"] += 1
        return []


def _is_json(data: bytes) -> bool:
    try:
        decode_json(data, Raw)
    except InvalidJson:
        return False
    except WrongShape:
        pass  # JSON past a limit, which reading it will report
    return True
