"""Getting one judgment: from the classifier itself, or from a judge within the analysis's limit."""

import asyncio
import math
import uuid
from typing import Any

import attrs

from afteraction.classifier import Answer, Classifier, Decline
from afteraction.errors import describe_crash
from afteraction.evidence import Evidence, is_truncated
from afteraction.judging import JudgeError, Question
from afteraction.model_policy import ModelPolicy
from afteraction.results import Judgment
from afteraction.units import Unit

ABANDONED = Judgment(status="abandoned", error_kind="cancelled")


class NotAsked(JudgeError):
    """A run over many archives has stopped spending, so the row is abandoned rather than failed."""


class Asker:
    """Serves one analysis. Whatever a plugin does, the outcome is a judgment."""

    def __init__(self, policy: ModelPolicy | None, limit: int) -> None:
        self.interaction_id = str(uuid.uuid4())
        self.notices: set[str] = set()
        self._policy = policy
        self._slots = asyncio.Semaphore(limit)
        self._in_flight: set[asyncio.Task[Any]] = set()
        self._cancelled = False

    def cancel(self) -> None:
        self._cancelled = True
        for task in self._in_flight:
            task.cancel()

    async def judge(self, classifier: Classifier, unit: Unit) -> Judgment:
        try:
            evidence = classifier.evidence(unit)
            if isinstance(evidence, Answer | Decline):
                return _judgment(evidence, {})
            details: dict[str, Any] = {"text_truncated": is_truncated(evidence)}
            answer = await self._ask(classifier, evidence, details)
            if isinstance(answer, Judgment):
                return answer
            if isinstance(answer, Decline) and answer.advice:
                self.notices.add(answer.advice)
            if isinstance(answer, Answer):
                details |= attrs.asdict(answer.usage)
                answer = classifier.interpret(answer, unit) if classifier.interpret else answer
            return _judgment(answer, details)
        except Exception as error:
            self.notices.add(f"classifier {classifier.name!r} raised {describe_crash(error)}")
            return Judgment(status="failed", error_kind="classifier_error")

    async def _ask(
        self, classifier: Classifier, evidence: Evidence, details: dict[str, Any]
    ) -> Answer | Decline | Judgment:
        """Adds the resolved model to `details`, which a failed or abandoned row keeps too."""
        policy, task = self._policy, asyncio.current_task()
        assert task
        if policy is None:
            self.notices.add("no judge is installed, so only local classifiers have answers")
            return Decline("no_offered_judge")
        async with self._slots:
            if self._cancelled:
                return attrs.evolve(ABANDONED, **details)
            self._in_flight.add(task)
            try:
                await asyncio.sleep(0)  # an in-process judge never waits, and would keep a cancellation out
                model = await policy.choose(classifier)
                if model is None:
                    self.notices.add(
                        f"judge {policy.judge.name!r} offers no preferred model; pin one (--model) and start "
                        f"afresh. It offers: {await policy.some_offered()}"
                    )
                    return Decline("no_offered_judge")
                details |= {
                    "model": model,
                    "model_selection_reason": policy.selection_reason,
                    "reasoning_effort": policy.effort,
                    "interaction_id": self.interaction_id,
                }
                return await policy.judge.ask(Question(classifier, evidence, model, policy.effort, self.interaction_id))
            except asyncio.CancelledError:
                if not self._cancelled:
                    raise
                task.uncancel()
                return attrs.evolve(ABANDONED, **details)
            except NotAsked as error:
                return Judgment(status="abandoned", error_kind=error.kind, text_truncated=details["text_truncated"])
            except JudgeError as error:
                self.notices.add(f"judge {policy.judge.name!r}: {error}")
                return _failure(error, details)
            except Exception as error:
                self.notices.add(f"judge {policy.judge.name!r} raised {describe_crash(error)}")
                return Judgment(status="failed", error_kind="inference", **details)
            finally:
                self._in_flight.discard(task)


def _judgment(answer: Answer | Decline, details: dict[str, Any]) -> Judgment:
    if isinstance(answer, Decline):
        return Judgment(status="declined", error_kind=answer.reason, **details)
    if not all(isinstance(value, str) for value in answer.labels.values()):
        raise TypeError("labels must be strings")
    if not all(map(math.isfinite, answer.metrics.values())):
        raise ValueError("metrics must be finite numbers")
    metrics = {name: int(value) if isinstance(value, int) else float(value) for name, value in answer.metrics.items()}
    details = {"text_truncated": answer.text_truncated} | details
    return Judgment(status="success", labels=dict(answer.labels), metrics=metrics, **details)


def _failure(error: JudgeError, details: dict[str, Any]) -> Judgment:
    return Judgment(
        status="failed",
        error_kind=error.kind,
        http_status=error.http_status,
        retryable=error.retryable,
        retry_after_seconds=error.retry_after_seconds,
        **attrs.asdict(error.usage),
        **details,
    )
