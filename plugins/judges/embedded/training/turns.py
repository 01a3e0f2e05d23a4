"""Labelled turns, and the examples that the real classifiers make of them."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import attrs
from afteraction import Answer, Classifier, Decline, Turn, Unit
from afteraction_embedded.fitting import Example
from afteraction_learn.labels import read_labels


@attrs.frozen
class Conversation:
    group: str  # its repository; conversations of one group are never on both sides of a test
    turns: Sequence[Turn]
    labels: Sequence[Mapping[str, str]]  # of each turn


def read_turns(path: Path) -> list[Conversation]:
    """JSON Lines of `conversation`, `user`, `reply`, `labels` and optionally `repo`, in order."""
    return [Conversation(each.group, each.turns, [mark.labels for mark in each.marks]) for each in read_labels([path])]


def examples(classifier: Classifier, conversations: Sequence[Conversation]) -> list[Example]:
    found = []
    for conversation in conversations:
        for unit, labels in _units(classifier, conversation):
            wanted = {label: labels[label] for label in classifier.labels if label in labels}
            evidence = classifier.evidence(unit) if wanted else Decline()
            if not isinstance(evidence, Answer | Decline):
                found.append(Example(evidence, wanted, conversation.group))
    return found


def sample(found: Sequence[Example], most: int) -> list[Example]:
    return random.Random(0).sample(found, min(most, len(found)))


def ended_at_rebukes(conversation: Conversation) -> Conversation:
    """As if the user had given up at each annoyed rejection. Labelled tasks run on past those, so few end in one."""
    labels = [dict(each) for each in conversation.labels]
    if any("outcome" in each for each in labels):
        for before, after in pairwise(labels):
            if (after.get("sentiment"), after.get("verdict")) == ("negative", "not_satisfied"):
                before["outcome"], after["boundary"] = "failed", "new_task"
    return attrs.evolve(conversation, labels=labels)


def _units(classifier: Classifier, conversation: Conversation) -> Iterator[tuple[Unit, Mapping[str, str]]]:
    """Tasks follow the labelled boundaries. A task's kind is labelled on its first turn, its outcome on its last."""
    turns, labels, scope = conversation.turns, conversation.labels, classifier.scope
    firsts = [place for place, each in enumerate(labels, 1) if place == 1 or each.get("boundary") == "new_task"]
    if scope == "task":
        for first, end in zip(firsts, [*firsts[1:], len(turns) + 1], strict=True):
            yield Unit(scope, turns, first, end - 1), {**labels[first - 1], **labels[end - 2]}
    elif scope == "session":
        # Nothing labels a snapshot, so it takes the commonest kind among its tasks, where one kind leads.
        for count, first in enumerate(firsts, 1):
            if leading := _leading_kind([labels[place - 1] for place in firsts[:count]]):
                yield Unit(scope, turns, 1, first), leading
    else:
        for place in firsts if classifier.task_openers_only else range(1, len(turns) + 1):
            yield Unit(scope, turns, place, place), labels[place - 1]


def _leading_kind(tasks: Sequence[Mapping[str, str]]) -> Mapping[str, str]:
    leading = {}
    for level in ("l1", "l2"):
        counts = Counter(task[level] for task in tasks if level in task).most_common(2)
        if not counts or (len(counts) == 2 and counts[0][1] == counts[1][1]):
            break
        leading[level] = counts[0][0]
        tasks = [task for task in tasks if task.get(level) == leading[level]]
    return leading
