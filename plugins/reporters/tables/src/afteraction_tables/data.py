"""Formats for programs: all the findings as JSON, and the tasks as CSV or Parquet."""

import csv
import io
import json
from typing import Any, get_args

import msgspec
from afteraction import AfteractionError
from afteraction.cli.output import printable
from afteraction.findings import Findings
from afteraction_task_cost.tasks import Task

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def render_json(findings: Findings) -> bytes:
    # ASCII, so that a terminal obeys nothing in a name. The standard library indents ten times slower.
    return msgspec.json.format(json.dumps(findings, allow_nan=False).encode(), indent=2) + b"\n"


def _columns(findings: Findings) -> dict[str, tuple[type, list[Any]]]:
    """A type and the values for each field of a task, and for each label."""
    tasks, columns = findings["tasks"], {}
    for field in msgspec.structs.fields(Task):
        if not field.name.endswith("labels"):
            columns[field.name] = (get_args(field.type) or [field.type])[0], [task[field.name] for task in tasks]
    for label in sorted({label for task in tasks for label in task["labels"]}):
        columns[label] = str, [task["labels"].get(label) for task in tasks]
    return columns


def _cell(value: object) -> object:
    """A spreadsheet would run text that looks like a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def render_csv(findings: Findings) -> bytes:
    columns, page = _columns(findings), io.StringIO()
    # Quoted, so that a spreadsheet that splits on semicolons finds no formula inside a name either.
    writer = csv.writer(page, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, columns))
    writer.writerows(zip(*(map(_cell, values) for _, values in columns.values()), strict=True))
    return page.getvalue().encode()


def render_parquet(findings: Findings) -> bytes:
    try:
        import pyarrow  # type: ignore[import-untyped,unused-ignore]
        import pyarrow.parquet  # type: ignore[import-untyped,unused-ignore]
    except ImportError:
        raise AfteractionError("Parquet needs pyarrow: install it, or the extra afteraction[parquet]") from None

    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    try:
        arrays = {name: pyarrow.array(values, types[kind]) for name, (kind, values) in _columns(findings).items()}
    except (OverflowError, pyarrow.ArrowInvalid):
        raise AfteractionError("a log holds a number that is too large for Parquet; use CSV") from None
    page = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(arrays), page)
    return page.getvalue()
