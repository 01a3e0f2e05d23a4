"""What a labels file says: which sessions, and which labels on which of their turns."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from afteraction import AfteractionError, Result, SessionBuilder, Turn
from afteraction.session import Stop
from afteraction.units import split_turns
from attrs import Factory, define, frozen

from afteraction_learn.records import Record, plain, read_records

_UNIT_ID = re.compile(r"(prompt|turn|task|session)[-_](\d{1,9})")


@frozen(kw_only=True)
class Mark:
    """Labels on a turn, or on the task or snapshot in which it lies."""

    place: str
    labels: Mapping[str, str]
    classifier: str = ""  # without it, the labels are for any classifier that has their names
    turn: int | None = None  # without it, they are for the whole session
    last_turn: int | None = None
    opens_task: bool = False
    anchor: str | None = None  # outranks `turn`, which shifts when a fork's copied history is dropped


@define(kw_only=True)
class Labelled:
    """One session: a log, or turns whose text is in the labels file."""

    source: str
    group: str  # sessions of one group are never on both sides of a test
    path: Path | None = None
    fingerprint: str = ""
    turns: Sequence[Turn] = ()
    marks: list[Mark] = Factory(list)


def read_labels(paths: Sequence[Path], logs: Path | None = None) -> list[Labelled]:
    by_log: dict[str, Labelled] = {}
    conversations: list[Labelled] = []
    for path in dict.fromkeys(paths):
        with_text: dict[str, list[Record]] = {}
        for record in read_records(path):
            if _holds_its_turn(record):
                with_text.setdefault(record.text("conversation") or record.place, []).append(record)
            elif source := record.text("source"):
                log = _locate(source, [logs] if logs else [path.parent, Path()])
                labelled = Labelled(source=source, group=record.text("group"), path=log)
                _add(record, by_log.setdefault(os.path.realpath(log), labelled))
            else:
                raise record.error("needs `source`, the path of a log, or `user`, the text of a prompt")
        conversations += [_conversation(name, records) for name, records in with_text.items()]
    return [*by_log.values(), *conversations]


def _holds_its_turn(record: Record) -> bool:
    """A sheet that points at logs may quote their prompts, for its reader."""
    return "user" in record.fields and ("conversation" in record.fields or "source" not in record.fields)


def _locate(source: str, folders: Sequence[Path]) -> Path:
    """Labels travel between machines, so either kind of slash will do."""
    source = source.replace("\0", "")
    candidates = [folder / spelling for spelling in (source, source.replace("\\", "/")) for folder in folders]
    return next((each for each in candidates if os.path.isfile(each)), candidates[0])  # noqa: PTH113  (never raises)


def _add(record: Record, labelled: Labelled) -> None:
    if isinstance(record.fields.get("result"), dict):
        try:
            result = Result.from_json(record.fields["result"])
        except AfteractionError as error:
            raise record.error(str(error).replace("previousResult", "result")) from None
        labelled.fingerprint = result.trajectory_fingerprint
        labelled.marks += _rows_as_marks(result, record.place)
        return
    turn, opens_task = record.number("turn"), False
    if turn is None and (unit := record.text("unit")):
        if not (match := _UNIT_ID.fullmatch(plain(unit))):
            raise record.error("unit must be a row's unitId, such as prompt-3 or task-1")
        turn, opens_task = None if match[1] == "session" else int(match[2]), match[1] == "task"
    last_turn = record.number("last_turn")
    if turn == 0 or (last_turn is not None and not (turn and turn <= last_turn)):
        raise record.error("turn counts from 1, and last_turn cannot come before it")
    labelled.marks.append(_mark(record, turn=turn, last_turn=last_turn, opens_task=opens_task or bool(last_turn)))


def _rows_as_marks(result: Result, place: str) -> Iterator[Mark]:
    for row in result.classifications:
        if row.status == "success":
            first = row.first_member_ordinal or row.ordinal
            # `interpret` may have moved one of the judge's labels into the metrics.
            counts = {name: str(value) for name, value in row.metrics.items() if isinstance(value, int)}
            yield Mark(
                place=place,
                labels={plain(name): value for name, value in {**counts, **row.labels}.items()},
                classifier=row.classifier,
                turn=first,
                last_turn=row.last_member_ordinal,
                opens_task=row.scope == "task",
                anchor=row.anchor_event_id,
            )


def _mark(record: Record, **where: Any) -> Mark:
    nested = record.fields.get("labels")
    values = nested if isinstance(nested, dict) else record.fields
    labels = {plain(name): str(value) for name, value in values.items() if isinstance(value, str | int | float)}
    return Mark(place=record.place, labels=labels, classifier=record.text("classifier"), **where)


def _conversation(name: str, records: list[Record]) -> Labelled:
    if all(record.number("turn") is not None for record in records):  # a spreadsheet may have been sorted
        records = sorted(records, key=lambda record: record.number("turn") or 0)
    builder = SessionBuilder()
    for record in records:
        if not record.text("user").strip():
            raise record.error("user is blank")
        builder.prompt(record.text("user"), "prompt")
        if record.text("reply").strip():
            builder.reply(record.text("reply"))
            builder.end_with_reply()
        else:
            builder.add(Stop())
    return Labelled(
        source=name,
        group=records[0].text("group") or name,
        turns=split_turns(builder.finish()),
        marks=[_mark(record, turn=turn) for turn, record in enumerate(records, 1)],
    )
