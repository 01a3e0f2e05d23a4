"""One analysis: validate, plan, schedule, and assemble the result."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen

from afteraction.asking import Asker
from afteraction.classifier import Classifier
from afteraction.config import EFFORTS
from afteraction.errors import AfteractionError
from afteraction.judging import Judge
from afteraction.model_policy import ModelPolicy
from afteraction.planning import plan
from afteraction.plugins import Plugins, runtime_version
from afteraction.reading import Reading
from afteraction.results import Judgment, Result, Row, Validation
from afteraction.retry import Retry
from afteraction.scheduler import Scheduler
from afteraction.units import Unit, split_turns

PreviousResult = Result | Mapping[str, Any] | str | bytes


@frozen(kw_only=True)
class Request:
    """How to classify, whichever the archive."""

    plugins: Plugins
    judge: Judge | None
    classifiers: Sequence[str] | None = None
    model: str | None = None
    reasoning_effort: str | None = None
    allowed_models: Sequence[Sequence[str]] = ()
    max_concurrent_requests: int = 4
    validate_only: bool = False
    retry_boundaries: bool = False

    def plan(self) -> list[Classifier]:
        """The classifiers to run. Raises if the request itself is invalid."""
        if type(self.max_concurrent_requests) is not int or self.max_concurrent_requests < 1:
            raise AfteractionError("maxConcurrentRequests: must be a positive integer")
        if self.reasoning_effort not in (None, *EFFORTS):
            raise AfteractionError(f"judge.reasoningEffort: must be one of {', '.join(EFFORTS)}")
        if self.model is not None and not self.model.strip():
            raise AfteractionError("judge.model: must not be blank")
        if isinstance(self.classifiers, str):
            raise AfteractionError("classifiers: expected a list of names")
        return plan(self.plugins, self.classifiers)

    def model_policy(self) -> ModelPolicy | None:
        """A fresh one, for one analysis. None without a judge."""
        return ModelPolicy(self.judge, self.model, self.reasoning_effort, self.allowed_models) if self.judge else None


async def analyse(reading: Reading, request: Request, previous: PreviousResult | None = None) -> Result:
    """Classify what was read. If cancelled, this returns with the unfinished rows `abandoned`."""
    errors, retry = list(reading.errors), None
    turns = split_turns(reading.session) if reading.session else []
    try:
        classifiers = request.plan()
        if previous is not None and not errors:
            previous = previous if isinstance(previous, Result) else Result.from_json(previous)
            retry = Retry(previous, request.plugins, classifiers, boundaries=request.retry_boundaries)
            await retry.check(reading.fingerprint, turns)
            classifiers = retry.classifiers
    except AfteractionError as error:
        errors.append(str(error))

    asker = Asker(request.model_policy(), 1 if errors else request.max_concurrent_requests)
    rows: list[Row] = []
    if not errors and not request.validate_only:
        segmenters = {classifier.name for classifier in classifiers if classifier.opens_task}

        async def judge(classifier: Classifier, unit: Unit) -> Judgment:
            kept = retry.kept(classifier, unit) if retry else None
            return kept or blocked(unit, segmenters) or await asker.judge(classifier, unit)

        work = asyncio.create_task(Scheduler(turns, classifiers, judge).run())
        try:
            rows = await asyncio.shield(work)
        except asyncio.CancelledError:
            asker.cancel()
            rows = await work
        rows = retry.with_other_rows(rows) if retry else rows
    return Result(
        classifications=tuple(rows),
        trajectory_fingerprint=reading.fingerprint,
        interaction_id=asker.interaction_id if rows else None,
        validation=Validation(valid=not errors, input_bytes=reading.input_bytes, errors=tuple(errors)),
        runtime_version=runtime_version(),
        notices=(*request.plugins.problems, *sorted(asker.notices)) or None,
    )


def blocked(unit: Unit, segmenters: set[str]) -> Judgment | None:
    """A unit whose inputs are unfinished is unfinished too, so a retry completes both. Boundaries are final."""
    for name, judgments in unit.rows.items():
        for judgment in judgments:
            if judgment.unfinished and name not in segmenters:
                return Judgment(status=judgment.status, error_kind="dependency_failed", retryable=judgment.retryable)
    return None
