"""Checking what the user asked for, before anything is spent."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click
from afteraction import AfteractionError, Plugins, Reporter
from afteraction.cli.output import warn
from afteraction.planning import MissingDependency, plan
from afteraction.quality import read_gate
from afteraction_task_cost.findings import DEFAULT_GROUPING
from afteraction_task_cost.groups import DIMENSIONS
from afteraction_task_cost.records import SessionRecord

from afteraction_report.inventory import absolute

_NOT_FOR_A_TERMINAL = ("html", "parquet")


def reporter_for(name: str | None, output: Path | None, plugins: Plugins) -> Reporter:
    if name is None and output:
        suffixes = {each.suffix: each.name for each in plugins.all("reporter") if each.suffix}
        name = suffixes.get(output.suffix.lower())
        if name is None:
            raise click.UsageError(f"pass --format, or end the name of the output in one of {', '.join(suffixes)}")
    reporter = plugins.reporter(name or "terminal")
    if reporter.name in _NOT_FOR_A_TERMINAL and not output and sys.stdout.isatty():
        raise click.UsageError(f"this format needs a file, as in -o report{reporter.suffix}")
    return reporter


def grouping(given: Sequence[str], plugins: Plugins) -> list[str]:
    """A classifier's name alone stands for its first label."""
    by = []
    for name in [name.strip() for names in given for name in names.split(",")] or DEFAULT_GROUPING:
        classifier, _, label = name.partition(".")
        if name not in DIMENSIONS:
            if classifier not in plugins.offers("classifier"):
                known = ", ".join([*DIMENSIONS, *(f"{each}.LABEL" for each in plugins.offers("classifier"))])
                raise click.UsageError(f"--by: {name!r} is none of {known}")
            label = label or next(iter(plugins.classifier(classifier).labels), "")
            if not label:
                raise click.UsageError(f"--by: name one of the classifier's labels, as in {classifier}.LABEL")
            name = f"{classifier}.{label}"
        by.append(name)
    return list(dict.fromkeys(by))


def classifiers_for(selected: Sequence[str], by: Sequence[str], plugins: Plugins) -> list[str]:
    """Those selected, or else all that can run, and those whose labels are grouped on."""
    names = list(selected)
    for classifier in () if selected else plugins.all("classifier"):
        if not classifier.by_name_only:
            try:
                plan(plugins, [classifier.name])
                names.append(classifier.name)
            except MissingDependency as error:
                warn(str(error))
    names = list(dict.fromkeys([*names, *(name.partition(".")[0] for name in by if "." in name)]))
    if selected and not any(classifier.opens_task for classifier in plan(plugins, names)):
        warn("no classifier that was selected splits tasks, so each session counts as one task")
    return names


class Gate(NamedTuple):
    session: str
    task: int  # 0 for the whole session
    passed: bool


def read_gates(given: Sequence[str]) -> list[Gate]:
    gates = []
    for text in given:
        target, _, file = text.rpartition("=")
        if not (target and file):
            raise click.UsageError(f"--gate: expected SESSION=FILE or SESSION#TASK=FILE, not {text!r}")
        session, mark, number = target.rpartition("#")
        is_task = bool(mark) and number.isdecimal() and int(number) > 0
        passed = read_gate(Path(os.path.expanduser(file)))  # noqa: PTH111 (a shell leaves ~ after = alone)
        gates.append(Gate(session, int(number), passed) if is_task else Gate(target, 0, passed))
    return gates


def apply_gates(gates: Sequence[Gate], records: dict[str, SessionRecord]) -> None:
    """Several gates on one thing must all pass."""
    for gate in gates:
        by_path = records.get(absolute(Path(gate.session)))
        matches = [by_path] if by_path else [record for record in records.values() if record.id == gate.session]
        if len(matches) != 1:
            found = (
                f"{len(matches)} sessions have this id; name the log" if matches else "no session has this id or log"
            )
            raise AfteractionError(f"--gate {gate.session}: {found}")
        record = matches[0]
        if gate.task > len(record.tasks):
            raise AfteractionError(f"--gate {gate.session}#{gate.task}: its last task is number {len(record.tasks)}")
        record.gates = record.gates | {gate.task: gate.passed and record.gates.get(gate.task, True)}
        if 0 in record.gates and len(record.gates) > 1:
            raise AfteractionError(f"--gate {gate.session}: give gates for the session or for its tasks, not both")
