"""The records of a labels file, whether it is JSON Lines, a JSON array or CSV."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from afteraction import AfteractionError, ArchiveError, Log
from afteraction.decoding import decode_text
from afteraction.files import read_bytes

# Fields that say what is labelled, by the other names that people give them.
_ALIASES = {"log": "source", "file": "source", "path": "source", "prompt": "user", "index": "turn", "repo": "group"}
_ALIASES |= {"unit_id": "unit", "unitid": "unit", "first_turn": "turn"}
_DELIMITERS = ",;\t"
_LINES_ABOVE_HEADER = 20


class Record(NamedTuple):
    place: str  # the file's name and the line
    fields: dict[str, Any]  # by `plain` names

    def error(self, problem: str) -> AfteractionError:
        return AfteractionError(f"{self.place}: {problem}")

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        if isinstance(value, dict | list):
            raise self.error(f"{name} must be text")
        return "" if value is None else str(value)

    def number(self, name: str) -> int | None:
        text = self.text(name).strip()
        if not (match := re.fullmatch(r"(\d{1,9})(?:[.,]0+)?", text)) and text:
            raise self.error(f"{name} must be a whole number")
        return int(match[1]) if match else None


def plain(name: str) -> str:
    """A name or value without what typing varies: `Not satisfied` is `not_satisfied`."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().replace("-", " ").split()).rstrip(".")


def read_records(path: Path) -> list[Record]:
    try:
        text = decode_text(read_bytes(path))
        records = list(_json_records(path) if text.lstrip().startswith(("{", "[")) else _csv_records(path.name, text))
    except ArchiveError as error:
        raise AfteractionError(f"{path.name}: {error}") from None
    if not records:
        raise AfteractionError(f"{path.name}: holds no labels")
    return records


def _record(place: str, fields: dict[str, Any]) -> Record:
    named = {plain(name): value for name, value in fields.items()}
    return Record(place, {**{_ALIASES[name]: named[name] for name in _ALIASES if name in named}, **named})


def _json_records(path: Path) -> Iterator[Record]:
    log = Log.open(path)
    for fields in log.records(dict[str, Any]):
        # A log may have damaged lines, but labels that are quietly lost would change the scores.
        if log.warnings.keys() - {"nul_padding_skipped"}:
            break
        yield _record(f"{path.name}, record {log.position + 1}", fields)
    else:
        log.position += 1
    if log.warnings.keys() - {"nul_padding_skipped"}:
        raise ArchiveError(f"record {log.position + 1} is not a JSON object in UTF-8")


def _csv_records(name: str, text: str) -> Iterator[Record]:
    lines = io.StringIO(text, newline="").readlines()
    above, delimiter = _find_header(lines)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    rows = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        header = [plain(cell) for cell in next(rows)]
        if repeated := [cell for cell in header if cell and header.count(cell) > 1]:
            raise ArchiveError(f"line {line}: two columns are named {repeated[0]}")
        line = above + rows.line_num + 1
        for row in rows:
            if any(cell.strip() for cell in row[len(header) :]):
                raise ArchiveError(f"line {line}: has more cells than the header")
            cells = {column: cell.strip() for column, cell in zip(header, row, strict=False) if cell.strip()}
            record = _record(f"{name}, line {line}", cells)
            if "\ufffd" in record.text("source") + record.text("user") + record.text("reply"):
                raise record.error('not UTF-8; save the file as "CSV UTF-8"')
            if cells:
                yield record
            line = above + rows.line_num + 1
    except csv.Error as error:
        raise ArchiveError(f"line {line}: not valid CSV ({error})") from None


def _find_header(lines: list[str]) -> tuple[int, str]:
    """Spreadsheets put titles above it, and choose the delimiter by locale."""
    for above, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for delimiter in _DELIMITERS:
            cells = [plain(cell.strip().strip('"')) for cell in line.split(delimiter)]
            if len(cells) > 1 and {_ALIASES.get(cell, cell) for cell in cells} & {"source", "user"}:
                return above, delimiter
    raise ArchiveError("expected JSON Lines, or CSV with a column named `source` (a log) or `user` (a prompt)")
