"""A classifier is data and pure functions. It does no I/O and knows no judge."""

from __future__ import annotations

import functools
import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, get_args

from attrs import Factory, evolve, field, frozen

from afteraction.decoding import encode_json
from afteraction.evidence import Evidence, default_evidence
from afteraction.units import Scope, Unit

MIN_KAPPA = 0.4  # the usual lower end of moderate agreement; answers that agree less with labels are rough


@frozen(kw_only=True)
class TokenUsage:
    input_tokens: int | None = None  # cached ones included
    output_tokens: int | None = None
    cached_input_tokens: int | None = None


@frozen
class Answer:
    """From a judge, or from a classifier that can tell without one."""

    labels: Mapping[str, str]
    metrics: Mapping[str, float] = Factory(dict)  # `confidence`, from 0 to 1, and the classifier's `estimates`
    probabilities: Mapping[str, Mapping[str, float]] = Factory(dict)  # by label and value, if the judge has them
    usage: TokenUsage = TokenUsage()
    text_truncated: bool = False  # for a local answer; a judge's is worked out from the evidence


@frozen
class Decline:
    """There is no answer, and asking again would not give one."""

    reason: str = "nothing_to_classify"
    advice: str = ""  # from a judge: what the user can do about it, in words that quote no archive


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _label_values(labels: Mapping[str, Iterable[str]]) -> Mapping[str, tuple[str, ...]]:
    if not isinstance(labels, Mapping):
        raise TypeError('labels must give each label its values, as in {"polite": ["yes", "no"]}')
    return {label: _names(values) for label, values in labels.items()}


@frozen(kw_only=True, eq=False)
class Classifier:
    name: str
    scope: Scope
    question: str = ""  # the judge's instructions
    labels: Mapping[str, tuple[str, ...]] = field(factory=dict, converter=_label_values)  # what a judge may answer
    estimates: tuple[str, ...] = field(default=(), converter=_names)  # probabilities to ask for, beside `confidence`
    evidence: Callable[[Unit], Evidence | Answer | Decline] = default_evidence
    interpret: Callable[[Answer, Unit], Answer] | None = None  # turns a judge's answer into the row's
    revision: int = 1  # raise it when `evidence` or `interpret` changes
    taxonomy_version: str | None = None
    depends_on: tuple[str, ...] = field(default=(), converter=_names)  # their judgments arrive in `unit.rows`
    task_openers_only: bool = False  # of prompts or turns, only those that open a task
    opens_task: tuple[str, str] | None = None  # the label and value that make this the classifier that splits tasks
    when_unsure: Mapping[str, str] | None = None  # what a judge answers in place of declining as `low_confidence`
    compatible_models: tuple[str, ...] = field(default=("*",), converter=_names)  # glob patterns
    by_name_only: bool = False  # left out unless selected

    def __attrs_post_init__(self) -> None:
        problem = None
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", self.name):
            problem = "a name is up to 64 letters, digits, _ and -"
        elif self.scope not in get_args(Scope):
            problem = f"scope must be one of {', '.join(get_args(Scope))}"
        elif self.evidence is default_evidence and not (self.question and self.labels):
            problem = "it needs a question and labels"
        elif not all(values and all(isinstance(value, str) for value in values) for values in self.labels.values()):
            problem = "each label needs a list of strings"
        elif self.labels.keys() & {"confidence", *self.estimates}:
            problem = "a label cannot be named `confidence` or after an estimate"
        elif self.opens_task and (self.scope != "turn" or self.task_openers_only):
            problem = "to split tasks it must see every turn"
        elif self.task_openers_only and self.scope in ("task", "session"):
            problem = "task_openers_only is for the scopes prompt and turn"
        if problem:
            raise ValueError(f"classifier {self.name!r}: {problem}")

    @property
    def needs_tasks(self) -> bool:
        return self.task_openers_only or self.scope in ("task", "session")

    @functools.cached_property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of an answer: closed, with every property required, as strict modes demand."""
        properties: dict[str, Any] = {key: {"type": "string", "enum": list(each)} for key, each in self.labels.items()}
        properties |= {name: {"type": "number"} for name in (*self.estimates, "confidence")}
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

    @functools.cached_property
    def version(self) -> int:
        return zlib.crc32(encode_json([self.question, self.schema, self.revision, self.scope]))

    def accepts(self, answer: Answer) -> bool:
        """Whether a judge kept to the schema, so that none of its own words can reach a row."""
        return (
            answer.labels.keys() == self.labels.keys()
            and all(value in self.labels[label] for label, value in answer.labels.items())
            and answer.metrics.keys() <= {"confidence", *self.estimates}
            and all(type(value) in (int, float) and 0 <= value <= 1 for value in answer.metrics.values())
        )


def with_confidence_label(answer: Answer, unit: Unit) -> Answer:
    """An `interpret` that gives the confidence as a label too: high, medium or low."""
    confidence = answer.metrics.get("confidence", 0)
    level = "high" if confidence >= 0.85 else "medium" if confidence >= 0.65 else "low"
    return evolve(answer, labels={**answer.labels, "confidence": level})
