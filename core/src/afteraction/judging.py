"""The contract for a judge."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Mapping, Sequence
from types import MappingProxyType
from typing import TypeVar

from attrs import frozen

from afteraction.classifier import Answer, Classifier, Decline, TokenUsage
from afteraction.errors import AfteractionError
from afteraction.evidence import Evidence

T = TypeVar("T")


@frozen
class Model:
    id: str
    efforts: tuple[str, ...] | None = None  # the reasoning efforts that it takes; None if the catalog does not say
    aliases: tuple[str, ...] = ()  # other names by which it can be pinned


@frozen
class Question:
    classifier: Classifier
    evidence: Evidence
    model: str = ""
    reasoning_effort: str | None = None
    interaction_id: str = ""


@frozen
class Agreement:
    """How well a judge matched reference labels on real turns that it was not trained on."""

    label: str
    kappa: float
    coverage: float
    n: int


class JudgeError(AfteractionError):
    """A call failed. The message is shown to the user, so it holds no key and no word of the archive or the judge."""

    def __init__(
        self,
        message: str,
        *,
        kind: str = "inference",
        http_status: int | None = None,
        retryable: bool | None = None,
        retry_after_seconds: float | None = None,
        fatal: bool = False,  # every further call would fail too, as with a bad key or spent quota
        usage: TokenUsage | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.http_status = http_status
        self.retryable = retryable
        self.retry_after_seconds = retry_after_seconds
        self.fatal = fatal
        self.usage = usage or TokenUsage()


class Judge(ABC):
    """Answers questions and lists its models. It knows classifiers only as keys in its data."""

    name: str
    remote = True  # whether evidence leaves this process
    call_ceiling_seconds: float = 30
    # Glob patterns of model ids by classifier name, "*" standing for any other classifier.
    preferences: Mapping[str, Sequence[str]] = MappingProxyType({"*": ("*",)})  # best first
    requirements: Mapping[str, Sequence[str]] = MappingProxyType({})  # hold for a pinned model too

    @property
    def identity(self) -> str:
        """Everything but the model and effort that can change an answer, such as the endpoint or the weights."""
        return self.name

    @property
    def agreement(self) -> Mapping[str, Sequence[Agreement]]:
        """By classifier name, where it was measured."""
        return {}

    async def models(self) -> Sequence[Model] | None:
        """The models on offer. None if the backend cannot list them, so that any pinned name is tried."""
        return [Model(self.name)]

    def preferred_models(self, classifier: str, offered: Sequence[Model]) -> Sequence[str]:
        return self.preferences.get(classifier) or self.preferences.get("*", ())

    @abstractmethod
    async def answer(self, question: Question) -> Answer | Decline:
        """Make one attempt, and raise `JudgeError` if it fails."""

    async def ask(self, question: Question) -> Answer | Decline:
        """`answer`, held to the ceiling and the schema. This is what callers use and what wrappers override."""
        answer = await self._within_ceiling(self.answer(question))
        if isinstance(answer, Answer) and not question.classifier.accepts(answer):
            raise JudgeError("the answer does not fit the schema", kind="parse", usage=answer.usage)
        return answer

    async def list_models(self) -> Sequence[Model] | None:
        """`models`, held to the ceiling. This is what callers use and what wrappers override."""
        try:
            return await self._within_ceiling(self.models())
        except JudgeError as error:
            error.kind, error.args = "model_policy", (f"cannot list models: {error}",)
            raise

    async def _within_ceiling(self, call: Awaitable[T]) -> T:
        try:
            async with asyncio.timeout(self.call_ceiling_seconds):
                return await call
        except TimeoutError:
            raise JudgeError(f"no answer within {self.call_ceiling_seconds:g} seconds", retryable=True) from None

    async def close(self) -> None:  # noqa: B027
        """Release connections. The judge may be used again afterwards, on another event loop."""


class JudgeWrapper(Judge):
    """The base for judges that add something around another one's `ask`, such as a limit or a store."""

    def __init__(self, inner: Judge) -> None:
        self.inner = inner
        self.name, self.remote, self.requirements = inner.name, inner.remote, inner.requirements

    @property
    def identity(self) -> str:
        return self.inner.identity

    @property
    def agreement(self) -> Mapping[str, Sequence[Agreement]]:
        return self.inner.agreement

    async def list_models(self) -> Sequence[Model] | None:
        return await self.inner.list_models()

    def preferred_models(self, classifier: str, offered: Sequence[Model]) -> Sequence[str]:
        return self.inner.preferred_models(classifier, offered)

    async def answer(self, question: Question) -> Answer | Decline:
        return await self.ask(question)

    async def ask(self, question: Question) -> Answer | Decline:
        return await self.inner.ask(question)

    async def close(self) -> None:
        await self.inner.close()
