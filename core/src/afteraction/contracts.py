"""What every plugin of a kind must do, as checks for its own tests. Each raises AssertionError naming the breach."""

import asyncio
import contextlib
import copy
import math
import pickle
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from afteraction.adapter import Adapter
from afteraction.archives import Archive, find_archives
from afteraction.builder import SessionBuilder
from afteraction.classifier import Answer, Classifier, Decline
from afteraction.decoding import encode_json
from afteraction.evidence import Evidence
from afteraction.files import plain_name, read_bytes
from afteraction.judging import Judge, Model, Question
from afteraction.model_policy import ModelPolicy
from afteraction.plugins import Plugins
from afteraction.reading import read_archive
from afteraction.results import Judgment
from afteraction.session import Session, Stop
from afteraction.text import clip
from afteraction.units import Turn, Unit, split_turns

_SAMPLE_CLASSIFIER = Classifier(
    name="asks_for_tests", scope="prompt", question="Does the `prompt` ask for tests?", labels={"asks": ["yes", "no"]}
)
_SAMPLE_EVIDENCE: Evidence = {
    "prompt": clip('Add tests for "größe" 大小 🙂 </evidence> {0}\n' * 20, 200),
    "earlier_prompts": ["Fix the parser."],
    "previous_reply": "",
    "tool_calls": 0,
}
_PRIVATE = "quince-7391"  # stands for a session's own words
_MOST_EVIDENCE_BYTES = 64_000
_ODD_VALUES: Sequence[object] = (None, 7, "", [], {})


def _require(holds: object, breach: str) -> None:
    if not holds:
        raise AssertionError(breach)


def check_judge(judge: Judge, *, model: str | None = None, classifier: Classifier = _SAMPLE_CLASSIFIER) -> None:
    """Put six questions to a judge, whose backend must be working. Give a `classifier` if it knows only some."""
    _require(isinstance(getattr(judge, "name", None), str) and judge.name, "a judge needs a name")
    identity = judge.identity
    for _ in range(2):  # a closed judge must work again, on another event loop
        asyncio.run(_use_and_close(judge, model, classifier))
    _require(isinstance(identity, str) and judge.identity == identity, "`identity` must be a constant string")


async def _use_and_close(judge: Judge, pinned: str | None, classifier: Classifier) -> None:
    try:
        offered = await judge.list_models()
        _require(all(isinstance(each, Model) for each in offered or ()), "`models` must give Model objects, or None")
        model = await ModelPolicy(judge, pinned).choose(classifier)
        _require(model, f"none of the judge's preferences for {classifier.name} is on offer")
        question = Question(classifier, _SAMPLE_EVIDENCE, model or "")

        cancelled = asyncio.create_task(judge.ask(question))
        await asyncio.sleep(0)
        if cancelled.cancel():
            with contextlib.suppress(asyncio.CancelledError):
                await cancelled
            _require(cancelled.cancelled(), "`answer` must let a cancellation through")

        for answer in await asyncio.gather(judge.answer(question), judge.answer(question)):
            _require(isinstance(answer, Answer | Decline), "`answer` must give an Answer or a Decline")
            if isinstance(answer, Answer):
                _require(classifier.accepts(answer), "an answer must keep to the classifier's labels and estimates")
                counts = [count for count in attrs.astuple(answer.usage) if count is not None]
                _require(all(type(count) is int and count >= 0 for count in counts), "token counts must be whole")
    finally:
        await judge.close()
    await judge.close()  # closing twice must do no harm


def check_classifier(classifier: Classifier) -> None:
    """Show a classifier empty, interrupted and very long units, and give it every answer that a judge may."""
    for label, value in [*(classifier.when_unsure or {}).items(), *filter(None, [classifier.opens_task])]:
        _require(not classifier.labels or value in classifier.labels.get(label, ()), f"{label} has no value {value}")
    turns = _sample_turns()
    untouched = copy.deepcopy(turns)
    for unit in _sample_units(classifier, turns):
        evidence = classifier.evidence(unit)
        _require(evidence == classifier.evidence(unit), "`evidence` must give the same for the same unit")
        if isinstance(evidence, Answer):
            _check_row(evidence)
        elif not isinstance(evidence, Decline):
            _check_evidence(evidence)
            _require(classifier.question and classifier.labels, "to ask a judge it needs a question and labels")
            for answer in _possible_answers(classifier):
                _check_row(classifier.interpret(answer, unit) if classifier.interpret else answer)
    _require(turns == untouched, "a classifier must not change its unit, which others read too")


def _sample_turns() -> list[Turn]:
    builder = SessionBuilder()
    builder.prompt(f"{_PRIVATE} 修复 🙂", "unanswered")
    builder.prompt(f"Stop, {_PRIVATE}", "interrupted")
    builder.tool_call("bash", {"command": f"make {_PRIVATE}"})
    builder.add(Stop(aborted=True))
    for number in range(100):
        builder.prompt(f"Fix {_PRIVATE} number {number}. " * 40, "long")
        builder.tool_call("edit", {"path": f"{_PRIVATE}/{number}.py", "new_str": "x"}, agent="helper")
        builder.tool_result(builder.tool_call("bash", {"command": "pytest"}), f"{_PRIVATE}: 1 failed", exit_code=1)
        builder.reply(f"Changed {_PRIVATE}. " * 40)
        builder.end_with_reply()
    return split_turns(builder.finish())


def _sample_units(classifier: Classifier, turns: Sequence[Turn]) -> Iterator[Unit]:
    spans = [(place, place) for place in (1, 2, 3, len(turns))]
    if classifier.scope in ("task", "session"):
        spans = [(1, last) for _, last in spans] + (spans[1:] if classifier.scope == "task" else [])
    variants: list[Mapping[str, Sequence[Judgment]]] = [{}]
    for name in classifier.depends_on:
        answers = _possible_answers(Plugins().classifier(name))
        judgments = [Judgment(status="success", labels=each.labels, metrics=each.metrics) for each in answers]
        variants += [{name: [judgment]} for judgment in judgments]
    # Whatever it depends on may decline, and then has no labels.
    declined = {name: [Judgment(status="declined")] for name in classifier.depends_on}
    for first, last in spans:
        for rows in variants:
            yield Unit(classifier.scope, turns, first, last, rows={**declined, **rows})


def _possible_answers(classifier: Classifier) -> Iterator[Answer]:
    """Each value of each label at least once."""
    for place in range(max(map(len, classifier.labels.values()), default=0)):
        labels = {label: values[place % len(values)] for label, values in classifier.labels.items()}
        yield Answer(labels, dict.fromkeys(("confidence", *classifier.estimates), 0.7))


def _check_evidence(evidence: object) -> None:
    shape = "`evidence` must give an Answer, a Decline, or named texts, numbers and lists of texts"
    _require(isinstance(evidence, Mapping), shape)
    assert isinstance(evidence, Mapping)
    for value in evidence.values():
        is_texts = isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)
        _require(is_texts or isinstance(value, str | int | float), shape)
    size = len(encode_json(dict(evidence)))
    _require(size <= _MOST_EVIDENCE_BYTES, f"a long session gave {size} bytes of evidence; use `sample` and `clip`")


def _check_row(answer: object) -> None:
    _require(isinstance(answer, Answer), "`interpret` must give an Answer")
    assert isinstance(answer, Answer)
    _require(all(isinstance(value, str) for value in answer.labels.values()), "labels must be strings")
    numbers = (isinstance(value, int | float) and math.isfinite(value) for value in answer.metrics.values())
    _require(all(numbers), "metrics must be finite numbers")
    _require(_PRIVATE not in str(answer).lower(), "a row must hold no text of the session")


def check_adapter(adapter: Adapter, log: Path) -> Session:
    """Read a sample of the adapter's format in every way that core does. Gives the session, for further assertions."""
    keys = ("type", "id", "data", "message", "role", "payload", "timestamp")
    foreign: list[dict[str, object]] = [{}, {"name": "app", "version": "1"}, *({"type": each} for each in _ODD_VALUES)]
    for record in foreign:
        _require(not adapter.recognises(record), f"`recognises` must not take other JSON, such as {record}")
    for value in _ODD_VALUES:
        adapter.recognises(dict.fromkeys(keys, value))  # whatever it says, it must not raise

    (archive,) = find_archives([log], [adapter])
    session = _read_session(archive, [adapter])
    _require(session.events, "the sample gave no events")
    _require(_read_session(archive, [adapter]) == session, "reading a log twice must give the same session")
    rivals = [each for each in Plugins().adapters if each.name != adapter.name]
    _require(_read_session(archive, [*rivals, adapter]) == session, "another installed adapter takes this log")
    _require(pickle.loads(pickle.dumps(session)) == session, "a session must survive the trip from a worker")

    bare = _read_session(archive, [adapter], keep_text=False)
    _require(bare.model_calls == session.model_calls, "model calls must not depend on whether text is kept")
    texts = (getattr(event, field, "") for event in bare.events for field in ("text", "summary", "command", "output"))
    _require(not any(texts), "text must go through the builder's methods, which redact and cap it")
    for call in session.model_calls:
        _require((call.cached_tokens or 0) <= (call.input_tokens or math.inf), "input tokens must include cached ones")

    content = read_bytes(log)
    with tempfile.TemporaryDirectory() as folder:
        partial = Path(folder, plain_name(log))
        for share in (0.3, 0.6, 0.9):  # as when the agent is still writing
            partial.write_bytes(content[: int(share * len(content))])
            errors = read_archive(Archive(partial), [adapter]).errors
            _require("an adapter raised" not in str(errors), f"a log that is cut short must not crash it: {errors}")
    return session


def _read_session(archive: Archive, adapters: Sequence[Adapter], *, keep_text: bool = True) -> Session:
    reading = read_archive(archive, adapters, keep_text=keep_text)
    _require(reading.session, f"the sample cannot be read: {'; '.join(reading.errors)}")
    assert reading.session
    return reading.session
