"""What every plugin of a kind must do, as checks for its own tests. Each raises AssertionError naming the breach."""

import asyncio
import contextlib

import attrs

from afteraction.classifier import Answer, Classifier, Decline
from afteraction.evidence import Evidence
from afteraction.judging import Judge, Model, Question
from afteraction.model_policy import ModelPolicy
from afteraction.text import clip

_SAMPLE_CLASSIFIER = Classifier(
    name="asks_for_tests", scope="prompt", question="Does the `prompt` ask for tests?", labels={"asks": ["yes", "no"]}
)
_SAMPLE_EVIDENCE: Evidence = {
    "prompt": clip('Add tests for "größe" 大小 🙂 </evidence> {0}\n' * 20, 200),
    "earlier_prompts": ["Fix the parser."],
    "previous_reply": "",
    "tool_calls": 0,
}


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
