"""Finding the units of a session that have labels."""

from collections.abc import Mapping, Sequence

import attrs
from afteraction import Classifier, Judgment, Unit
from afteraction.scheduler import Judging, Scheduler

from afteraction_learn.labels import Labelled
from afteraction_learn.records import plain
from afteraction_learn.reference import Reference

_NOT_ASKED = Judgment(status="declined", error_kind="not_asked")


@attrs.frozen
class Case:
    """A unit and its right answer."""

    source: str
    group: str
    unit: Unit
    expected: Mapping[str, str]
    judgment: Judgment | None = None


async def labelled_cases(
    session: Labelled, reference: Reference, needed: Sequence[Classifier], judge: Judging
) -> list[Case]:
    """Tasks follow the labels where those say, so that a judge is not blamed for other boundaries than theirs.

    `judge` gives the remaining boundaries, and the rows of dependencies, as it would in use.
    """
    if not reference.marked:
        return []
    target, turns = reference.classifier, len(session.turns)
    implied = reference.boundaries() if target.needs_tasks else {}
    stated = {each.name: Reference(each, session.marks, turns) for each in needed if each.opens_task}
    units: list[Unit] = []

    async def settle(classifier: Classifier, unit: Unit) -> Judgment:
        if classifier is target:
            units.append(unit)
            return _NOT_ASKED
        if classifier.opens_task:
            label, value = classifier.opens_task
            if labels := stated[classifier.name].expected(unit):
                return Judgment(status="success", labels=labels)
            if unit.first in implied:
                return Judgment(status="success", labels={label: value} if implied[unit.first] else {})
        return await judge(classifier, unit)

    await Scheduler(session.turns, needed, settle).run()
    units.sort(key=lambda unit: unit.last)
    ends = [*(unit.last - 1 for unit in units[1:]), turns]
    return [
        Case(session.source, session.group, unit, expected)
        for unit, until in zip(units, ends, strict=False)
        # The first turn opens a task whatever a judge thinks, so it would only flatter one.
        if not (target.opens_task and unit.first == 1) and (expected := reference.expected(unit, until))
    ]


def on_labels_given(cases: Sequence[Case]) -> list[Case]:
    """A classifier that declares no labels is scored on those that it turned out to give, as it spells them."""
    given = {pair for case in cases if case.judgment for pair in case.judgment.labels.items()}
    names = {plain(label): label for label, _ in given}
    values = {plain(value): value for _, value in given}
    narrowed = (
        {names[name]: values.get(plain(value), plain(value)) for name, value in case.expected.items() if name in names}
        for case in cases
    )
    return [attrs.evolve(case, expected=labels) for case, labels in zip(cases, narrowed, strict=True) if labels]
