"""Joining labels to the units of their sessions, and getting a judge's answers for those."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import attrs
from afteraction import Adapter, AfteractionError, ArchiveError, Classifier, Judgment, Turn, Unit
from afteraction.analysis import Request, blocked
from afteraction.archives import find_archives
from afteraction.asking import Asker
from afteraction.batch import for_each
from afteraction.cli.budgeted import BudgetedRun
from afteraction.cli.options import Budget
from afteraction.cli.output import progress, say, warn
from afteraction.planning import plan
from afteraction.reading import read_archive
from afteraction.units import split_turns

from afteraction_learn.cases import Case, labelled_cases, on_labels_given
from afteraction_learn.labels import Labelled, read_labels
from afteraction_learn.reference import Reference, label_names, placed

Cases = dict[str, list[Case]]  # by classifier


class Study:
    def __init__(
        self, files: Sequence[Path], logs: Path | None, names: Sequence[str], request: Request, budget: Budget
    ) -> None:
        self.judge = request.judge.name if request.judge else None
        self.skipped: list[dict[str, str]] = []
        self._sessions = read_labels(files, logs)
        self._judging, self._at_once = BudgetedRun(request, budget), budget.max_concurrent_archives
        self._plugins, self._names = request.plugins, names
        self._classifiers = [self._plugins.classifier(name) for name in dict.fromkeys(names)] or self._labelled()
        self._needed = plan(self._plugins, [each.name for each in self._classifiers])

    def _labelled(self) -> list[Classifier]:
        """The classifiers that the labels are for. One from a cloned repository must be named, as everywhere."""
        marks = [mark for session in self._sessions for mark in session.marks]
        found, taken = [], set[str]()
        # Labels that a task and a session both have, such as the kind of work, are the task's.
        for classifier in sorted(plan(self._plugins), key=lambda each: each.scope == "session"):
            is_named = any(mark.classifier == classifier.name for mark in marks)
            names = {name for mark in marks for name in label_names(classifier, mark, selected=False)}
            if is_named or names - taken or not classifier.labels:
                found.append(classifier)
                taken |= names
        for classifier in self._plugins.all("classifier"):
            if classifier.by_name_only and any(label_names(classifier, mark, selected=False) for mark in marks):
                warn(f"{classifier.name} has labels too, but runs only with --classifier {classifier.name}")
        return found

    def run(self, *, ask: bool) -> Cases:
        # A mistake in the labels should show before any call is paid for.
        sessions = [each for each in map(self._load, self._sessions) if each]
        for session in sessions:
            for classifier in self._needed:
                self._reference(classifier, session)
        cases: Cases = {classifier.name: [] for classifier in self._classifiers}
        self._judging.expect(len(sessions))
        with progress("Judging" if ask else "Reading", len(sessions)) as advance:

            def deliver(_: Labelled, found: Cases) -> None:
                for name, each in found.items():
                    cases[name] += each
                advance()

            async def work() -> None:
                try:
                    await for_each(iter(sessions), lambda each: self._cases(each, ask), deliver, at_once=self._at_once)
                finally:
                    await self._judging.close()

            asyncio.run(work())
        if self._judging.stopped:
            say(f"Stopped early: {self._judging.stopped}")
        for classifier in self._classifiers:
            if ask and not classifier.labels:
                cases[classifier.name] = on_labels_given(cases[classifier.name])
        return self._require(cases)

    def print_dry_run(self) -> None:
        self._judging.print_dry_run(len(self._sessions) - len(self.skipped))

    def _load(self, session: Labelled) -> Labelled | None:
        if session.path is None or not session.marks:
            return session
        try:
            turns = _read_turns(session.path, session.fingerprint, self._plugins.adapters)
        except ArchiveError as error:
            warn(f"skipped {session.source}: {error}")
            self.skipped.append({"source": session.source, "reason": str(error)})
            return None
        group = session.group or session.source
        return attrs.evolve(session, turns=turns, marks=placed(session.marks, turns), group=group)

    def _reference(self, classifier: Classifier, session: Labelled) -> Reference:
        return Reference(classifier, session.marks, len(session.turns), selected=[classifier.name] == [*self._names])

    async def _cases(self, session: Labelled, ask: bool) -> Cases:
        request = self._judging.request
        asker = Asker(request.model_policy(), request.max_concurrent_requests)
        segmenters = {each.name for each in self._needed if each.opens_task}
        asked: dict[tuple[str, int, int], asyncio.Task[Judgment]] = {}

        async def judge(classifier: Classifier, unit: Unit) -> Judgment:
            if unfinished := blocked(unit, segmenters):
                return unfinished
            key = (classifier.name, unit.first, unit.last)
            if key not in asked:
                asked[key] = asyncio.create_task(asker.judge(classifier, unit))
            return await asked[key]

        async def cases_of(classifier: Classifier) -> list[Case]:
            reference = self._reference(classifier, session)
            cases = await labelled_cases(session, reference, plan(self._plugins, [classifier.name]), judge)
            if not ask:
                return cases
            judgments = await asyncio.gather(*(judge(classifier, case.unit) for case in cases))
            return [attrs.evolve(case, judgment=each) for case, each in zip(cases, judgments, strict=True)]

        found = await asyncio.gather(*map(cases_of, self._classifiers))
        warn(*sorted(asker.notices))
        return {classifier.name: cases for classifier, cases in zip(self._classifiers, found, strict=True)}

    def _require(self, cases: Cases) -> Cases:
        if self.skipped and len(self.skipped) == sum(bool(session.marks) for session in self._sessions):
            raise AfteractionError("none of the labelled logs could be used; if they have moved, say where with --logs")
        for name in self._names:
            if not cases[name]:
                wanted = " or ".join(self._plugins.classifier(name).labels) or "one of its labels"
                raise AfteractionError(f"no unit has a label for {name}; expected a column or field named {wanted}")
        if not any(cases.values()):
            raise AfteractionError("no label belongs to a classifier that runs by default; name one with --classifier")
        return {name: each for name, each in cases.items() if each}


def _read_turns(path: Path, fingerprint: str, adapters: Sequence[Adapter]) -> list[Turn]:
    if path.is_dir():
        raise ArchiveError("is a folder; name the log in it")
    reading = read_archive(find_archives([path], adapters)[0], adapters, fingerprint=bool(fingerprint))
    if not reading.session:
        raise ArchiveError("; ".join(reading.errors))
    if reading.fingerprint != fingerprint:
        raise ArchiveError("has changed since it was labelled")
    return split_turns(reading.session)
