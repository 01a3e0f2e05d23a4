"""The labels of one session, as the right answers for a classifier's units."""

import bisect
from collections.abc import Mapping, Sequence

import attrs
from afteraction import AfteractionError, Classifier, Turn, Unit

from afteraction_learn.labels import Mark
from afteraction_learn.records import plain

_ANY_LABEL = "label"  # a column that stands for a classifier's only label
_SPREADSHEET_VALUES = {"true": "yes", "false": "no", "y": "yes", "n": "no"}


def label_names(classifier: Classifier, mark: Mark, *, selected: bool) -> dict[str, str]:
    """Each of the classifier's labels that the mark has, and the name under which it has it."""
    if mark.classifier and plain(mark.classifier) != plain(classifier.name):
        return {}
    spellings = ((label, plain(name)) for label in classifier.labels for name in (f"{classifier.name}.{label}", label))
    found = {label: name for label, name in spellings if name in mark.labels}
    if not found and len(classifier.labels) == 1:
        others = [plain(classifier.name), *([_ANY_LABEL] if selected or mark.classifier else [])]
        found = {label: name for label in classifier.labels for name in reversed(others) if name in mark.labels}
    return found


def expected_by(classifier: Classifier, mark: Mark, *, selected: bool = False) -> dict[str, str]:
    if not classifier.labels:  # it needs no judge and declares nothing, so only its answers show its labels
        return dict(mark.labels) if plain(mark.classifier) in ("", plain(classifier.name)) else {}
    expected = {}
    for label, name in label_names(classifier, mark, selected=selected).items():
        allowed, given = classifier.labels[label], mark.labels[name]
        spellings = {plain(value): value for value in allowed}
        tried = (plain(given), _SPREADSHEET_VALUES.get(plain(given)), plain(given).removesuffix(".0"))
        value = given if given in allowed else next((spellings[each] for each in tried if each in spellings), None)
        if value is not None:
            expected[label] = value
        elif given.strip():
            raise AfteractionError(f"{mark.place}: {label} is {given[:40]!r}; it must be one of {', '.join(allowed)}")
    return expected


def placed(marks: Sequence[Mark], turns: Sequence[Turn]) -> list[Mark]:
    """The marks, each with a turn that the session has."""
    by_anchor = {turn.prompt.anchor: turn.ordinal for turn in turns}
    found = []
    for mark in marks:
        if mark.turn and mark.anchor in by_anchor and (shift := by_anchor[mark.anchor] - mark.turn):
            mark = attrs.evolve(mark, turn=mark.turn + shift, last_turn=mark.last_turn and mark.last_turn + shift)
        if (mark.last_turn or mark.turn or 1) > len(turns):
            raise AfteractionError(f"{mark.place}: the log has only {len(turns)} turns")
        found.append(mark)
    return found


class Reference:
    """What the marks of a session say to one classifier."""

    def __init__(self, classifier: Classifier, marks: Sequence[Mark], turns: int, *, selected: bool = False) -> None:
        self.classifier, self._turns = classifier, turns
        expected = ((mark, expected_by(classifier, mark, selected=selected)) for mark in marks)
        self.marked = [(mark, labels) for mark, labels in expected if labels]
        self._by_turn: dict[int, list[tuple[Mark, dict[str, str]]]] = {}
        for mark, labels in self.marked:
            self._by_turn.setdefault(self._turn_of(mark), []).append((mark, labels))
        self._marked_turns = sorted(self._by_turn)

    def _turn_of(self, mark: Mark) -> int:
        scope = self.classifier.scope
        if scope == "session":
            return mark.last_turn or mark.turn or self._turns
        if not mark.turn and scope != "task" and self._turns > 1 and not self.classifier.task_openers_only:
            raise AfteractionError(f"{mark.place}: needs a `turn`, as the log has {self._turns}")
        return mark.turn or 1

    def boundaries(self) -> dict[int, bool]:
        """For the turns that the marks themselves settle, whether each opens a task."""
        opens: dict[int, bool] = {}
        for mark, _ in self.marked:
            if self.classifier.scope == "task":
                last = mark.last_turn if mark.turn else self._turns
                if last:
                    opens |= dict.fromkeys(range((mark.turn or 1) + 1, last + 1), False) | {last + 1: True}
                if mark.turn and mark.opens_task:
                    opens[mark.turn] = True
            elif mark.turn:
                opens[self._turn_of(mark)] = True
        return opens

    def expected(self, unit: Unit, until: int | None = None) -> Mapping[str, str]:
        """The right answer, if any. A snapshot stands for the turns from its last `until` the next one's."""
        first, last = (unit.last, until or unit.last) if unit.scope == "session" else (unit.first, unit.last)
        within = self._marked_turns[
            bisect.bisect_left(self._marked_turns, first) : bisect.bisect(self._marked_turns, last)
        ]
        expected: dict[str, str] = {}
        for turn in within:
            at_turn: dict[str, str] = {}
            for mark, labels in self._by_turn[turn]:
                for label, value in labels.items():
                    if at_turn.setdefault(label, value) != value and label in self.classifier.labels:
                        raise AfteractionError(f"{mark.place}: {label} contradicts an earlier label for this unit")
            expected |= at_turn  # a task is where its latest label left it
        return expected
