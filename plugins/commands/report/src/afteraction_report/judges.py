"""What a report puts around its judge."""

import asyncio
import hashlib
import json
from collections.abc import Sequence
from weakref import WeakValueDictionary

from afteraction import AfteractionError, Answer, Classifier, Decline, Judge, JudgeError, Question
from afteraction.analysis import Request
from afteraction.judging import JudgeWrapper

from afteraction_report.store import Answered, Recipe, Store


def digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts, default=str).encode(), digest_size=16).hexdigest()


class Remembering(JudgeWrapper):
    """Asks each question once. A failure is raised, so it is never stored."""

    def __init__(self, inner: Judge, store: Store) -> None:
        super().__init__(inner)
        self.reused = 0
        self.store_error: AfteractionError | None = None  # kept for the caller, as a judge's errors only fail a row
        self._store, self._identity = store, inner.identity
        self._under_way: WeakValueDictionary[bytes, asyncio.Lock] = WeakValueDictionary()

    async def ask(self, question: Question) -> Answer | Decline:
        classifier = question.classifier
        asked = (classifier.name, classifier.version, classifier.when_unsure, dict(question.evidence))
        key = bytes.fromhex(digest(self._identity, question.model, question.reasoning_effort, *asked))
        # Trials of one benchmark task put the same question at the same time.
        async with self._under_way.setdefault(key, asyncio.Lock()):
            try:
                return await self._recall_or_ask(key, question)
            except AfteractionError as error:
                if not isinstance(error, JudgeError):
                    self.store_error = error
                raise

    async def _recall_or_ask(self, key: bytes, question: Question) -> Answer | Decline:
        if known := self._store.answer(key):
            self.reused += 1
            return (
                Decline(known.declined) if known.declined else Answer(known.labels, known.metrics, known.probabilities)
            )
        answer = await self.inner.ask(question)
        if isinstance(answer, Decline):
            self._store.save_answer(key, Answered(declined=answer.reason))
        else:
            odds = {label: {key: float(p) for key, p in each.items()} for label, each in answer.probabilities.items()}
            self._store.save_answer(key, Answered(dict(answer.labels), dict(answer.metrics), odds))
        return answer


class OneTask(JudgeWrapper):
    """For a benchmark trial, which is one task however many prompts it has."""

    async def ask(self, question: Question) -> Answer | Decline:
        classifier = question.classifier
        if not classifier.opens_task:
            return await self.inner.ask(question)
        staying = {
            label: next((value for value in values if (label, value) != classifier.opens_task), values[0])
            for label, values in classifier.labels.items()
        }
        return Answer(staying, {"confidence": 1})


async def recipe_of(request: Request, classifiers: Sequence[Classifier], *, offline: bool) -> Recipe:
    policy = request.model_policy()
    named = sorted((each.name, each.version, each.taxonomy_version or "") for each in classifiers)
    versions = digest(named, *request.plugins.setup.checksums())
    if policy is None:
        return Recipe(versions, "", "")
    models: str | None = ""
    if offline:
        models = None
    elif policy.judge.remote and not policy.pinned:  # the same address may serve another model tomorrow
        try:
            models = digest(sorted({await policy.choose(each) or "" for each in classifiers}))
        except JudgeError:  # any row that needs the catalog will say why
            models = None
    return Recipe(versions, digest(policy.judge.identity, policy.pinned, policy.effort, policy.allowed), models)
