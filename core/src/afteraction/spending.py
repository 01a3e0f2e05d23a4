"""What a run over many archives adds around its judge: one limit, a budget, patience, and stopping early."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from afteraction.asking import NotAsked
from afteraction.chat import instructions_for, render_evidence
from afteraction.classifier import Answer, Decline
from afteraction.decoding import encode_json
from afteraction.judging import Judge, JudgeError, JudgeWrapper, Model, Question
from afteraction.model_policy import ANY_MODEL

T = TypeVar("T")
OUTAGE = 50  # this many retryable failures with no answer between them stop a run


class SharedJudge(JudgeWrapper):
    """One judge for many analyses at once. After `stopped` is set to the cause, nothing more is sent."""

    def __init__(
        self, inner: Judge, *, limit: int, max_calls: int | None = None, retries: int = 0, max_wait: float = 60
    ) -> None:
        super().__init__(inner)
        self.calls = 0
        self.stopped: str | None = None
        self.drains = False  # set for a run of one archive, which tries every unit whatever the judge returns
        self.on_wait: Callable[[float], None] = lambda seconds: None
        self._max_calls, self._retries, self._max_wait = max_calls, retries, max_wait
        self._slots = asyncio.Semaphore(limit)
        self._discovery = asyncio.Lock()
        self._catalog: list[Sequence[Model] | None] = []
        self._stop = asyncio.Event()
        self._resume_at = 0.0
        self._failures_in_a_row = 0

    async def list_models(self) -> Sequence[Model] | None:
        async with self._discovery:
            if not self._catalog:
                try:
                    self._catalog.append(await self._persist(self.inner.list_models))
                except JudgeError as error:  # without a catalog, no archive can be judged
                    self._halt(f"judge {self.name!r}: {error}")
                    raise
        return self._catalog[0]

    async def ask(self, question: Question) -> Answer | Decline:
        async def attempt() -> Answer | Decline:
            self.calls += 1
            return await self.inner.ask(question)

        return await self._persist(attempt, self._max_calls)

    def _pause_left(self) -> float:
        return self._resume_at - time.monotonic()

    def _halt(self, cause: str) -> None:
        self.stopped = self.stopped or cause
        self._stop.set()

    async def _persist(self, attempt: Callable[[], Awaitable[T]], max_calls: int | None = None) -> T:
        failures: list[JudgeError] = []
        while True:
            async with self._slots:
                # A delay holds back every call, since the server means it for all. The largest one wins.
                while not self.stopped and self.calls != max_calls and (delay := self._pause_left()) > 0:
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(self._stop.wait(), delay)
                if self.calls == max_calls:
                    self._halt(f"the limit of {max_calls} judge calls (--max-calls) was reached")
                if self.stopped:  # a call that was made keeps its failure
                    raise failures[-1] if failures else NotAsked("", kind="run_stopped")
                try:
                    outcome = await attempt()
                except JudgeError as error:
                    if not self._will_retry(error, len(failures)):
                        raise
                    failures.append(error)
                else:
                    self._failures_in_a_row = 0
                    return outcome

    def _will_retry(self, error: JudgeError, failures: int) -> bool:
        self._failures_in_a_row = self._failures_in_a_row + 1 if error.retryable else 0
        if cause := self._hopeless(error):
            if not self.drains:
                self._halt(f"judge {self.name!r}: {cause}")
            return False
        if not (error.retryable and self._retries):
            return False
        again = failures < self._retries
        # What the server asks for binds the other calls too, even when this one gives up.
        delay = error.retry_after_seconds
        if delay is None:
            delay = min(2**failures, self._max_wait) if again else 0
        if delay > max(0, self._pause_left()) + 1:  # calls that failed together announce one wait
            self.on_wait(delay)
        self._resume_at = max(self._resume_at, time.monotonic() + delay)
        return again

    def _hopeless(self, error: JudgeError) -> str | None:
        if error.fatal:
            return str(error)
        if error.retryable and (delay := error.retry_after_seconds or 0) > self._max_wait:
            return f"it asks for a pause of {delay:g} seconds, which is more than --max-wait"
        if self._failures_in_a_row >= OUTAGE and not self.drains:
            return f"{OUTAGE} calls in a row failed ({error})"
        return None


class DryRunJudge(JudgeWrapper):
    """Counts what would be sent, and sends nothing. It says that every turn opens a task, which costs the most."""

    BYTES_PER_TOKEN = 3.5
    OUTPUT_TOKENS_PER_FIELD = 10

    def __init__(self, inner: Judge, model: str | None) -> None:
        super().__init__(inner)
        self.calls = self.input_tokens = self.output_tokens = 0
        self._model = Model(model) if model else ANY_MODEL

    async def list_models(self) -> Sequence[Model] | None:
        return [self._model]

    def preferred_models(self, classifier: str, offered: Sequence[Model]) -> Sequence[str]:
        return ["*"]

    async def ask(self, question: Question) -> Answer | Decline:
        classifier = question.classifier
        sent = (instructions_for(classifier) + render_evidence(question.evidence)).encode()
        self.calls += 1
        self.input_tokens += round((len(sent) + len(encode_json(classifier.schema))) / self.BYTES_PER_TOKEN)
        self.output_tokens += self.OUTPUT_TOKENS_PER_FIELD * len(classifier.schema["required"])
        labels = {label: values[0] for label, values in classifier.labels.items()}
        labels |= [classifier.opens_task] if classifier.opens_task else []
        return Answer(labels, dict.fromkeys(("confidence", *classifier.estimates), 1))
