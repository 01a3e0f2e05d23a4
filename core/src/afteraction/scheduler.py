"""Runs classifiers over a session's units, each unit as soon as its own inputs are known."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

import attrs

from afteraction.classifier import Classifier
from afteraction.results import Judgment, Row
from afteraction.units import Turn, Unit

Judging = Callable[[Classifier, Unit], Awaitable[Judgment]]
_JUDGMENT_FIELDS = [field.name for field in attrs.fields(Judgment)]


class Scheduler:
    def __init__(self, turns: Sequence[Turn], classifiers: Sequence[Classifier], judge: Judging) -> None:
        self._turns, self._classifiers, self._judge = turns, classifiers, judge
        self._segmenter = next((each for each in classifiers if each.opens_task), None)
        self._finished: dict[str, list[tuple[Unit, Judgment]]] = {each.name: [] for each in classifiers}
        self._group = asyncio.TaskGroup()
        # For each classifier that others wait for, and each turn: its judgment of the unit there, or None.
        awaited = {name for each in classifiers for name in each.depends_on}
        awaited |= {self._segmenter.name} if self._segmenter else set()
        self._promised: dict[str, dict[int, asyncio.Future[Judgment | None]]] = {
            name: {turn.ordinal: asyncio.Future() for turn in turns} for name in awaited
        }

    async def run(self) -> list[Row]:
        """The rows, by classifier and then by unit, whatever the order in which answers came."""
        async with self._group:
            # Boundaries queue first, because tasks wait for them.
            for classifier in sorted(self._classifiers, key=lambda each: not each.opens_task):
                if not classifier.needs_tasks:
                    for turn in self._turns:
                        self._start(classifier, turn.ordinal, turn.ordinal)
            if any(each.needs_tasks for each in self._classifiers):
                for turn in self._turns:
                    self._group.create_task(self._start_task_at(turn.ordinal))
        return [
            _row(classifier, unit, judgment, position)
            for classifier in self._classifiers
            for position, (unit, judgment) in enumerate(
                sorted(self._finished[classifier.name], key=lambda pair: pair[0].last), 1
            )
        ]

    async def _opens_task(self, ordinal: int) -> bool | None:
        """None if the boundary is unresolved, which leaves the turn in the running task."""
        if ordinal == 1:
            return True
        assert self._segmenter and self._segmenter.opens_task
        judgment = await self._promised[self._segmenter.name][ordinal]
        label, value = self._segmenter.opens_task
        return judgment.labels.get(label) == value if judgment and judgment.status == "success" else None

    async def _start_task_at(self, first: int) -> None:
        opens = await self._opens_task(first)
        for classifier in self._classifiers:
            if classifier.task_openers_only or classifier.scope == "session":
                if opens:
                    self._start(classifier, 1 if classifier.scope == "session" else first, first)
                else:
                    self._fulfil(classifier, first, first, None)
        if not opens:
            return
        last, unresolved = first, 0
        while last < len(self._turns) and not (opens := await self._opens_task(last + 1)):
            last += 1
            unresolved += opens is None
        for classifier in self._classifiers:
            if classifier.scope == "task":
                self._start(classifier, first, last, unresolved)

    def _start(self, classifier: Classifier, first: int, last: int, unresolved: int = 0) -> None:
        self._group.create_task(self._run(classifier, Unit(classifier.scope, self._turns, first, last, unresolved)))

    async def _run(self, classifier: Classifier, unit: Unit) -> None:
        unit.rows = {name: await self._judgments(name, unit) for name in classifier.depends_on}
        judgment = await self._judge(classifier, unit)
        self._finished[classifier.name].append((unit, judgment))
        # A snapshot stands at the turn where it was taken.
        self._fulfil(classifier, unit.last if unit.scope == "session" else unit.first, unit.last, judgment)

    async def _judgments(self, name: str, unit: Unit) -> list[Judgment]:
        found: list[Judgment] = []
        for ordinal in range(unit.first, unit.last + 1):
            judgment = await self._promised[name][ordinal]
            if judgment and not (found and found[-1] is judgment):  # a task's stands at each of its turns
                found.append(judgment)
        return found

    def _fulfil(self, classifier: Classifier, first: int, last: int, judgment: Judgment | None) -> None:
        if promised := self._promised.get(classifier.name):
            for ordinal in range(first, last + 1):
                promised[ordinal].set_result(judgment)


def _row(classifier: Classifier, unit: Unit, judgment: Judgment, position: int) -> Row:
    has_members = unit.scope in ("task", "session")
    return Row(
        classifier=classifier.name,
        classifier_version=classifier.version,
        taxonomy_version=classifier.taxonomy_version,
        scope=unit.scope,
        unit_id=unit.id,
        ordinal=position if unit.scope == "task" else unit.first,
        anchor_event_id=unit.prompt.anchor,
        close_reason=unit.close_reason,
        first_member_ordinal=unit.first if has_members else None,
        last_member_ordinal=unit.last if has_members else None,
        unresolved_boundaries=unit.unresolved_boundaries,
        **{name: getattr(judgment, name) for name in _JUDGMENT_FIELDS},
    )
