"""`classify_trajectory`, for Python callers."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from afteraction.analysis import PreviousResult, Request, analyse
from afteraction.config import DEFAULT_JUDGE, Settings
from afteraction.judging import Judge
from afteraction.plugins import Plugins
from afteraction.reading import read_events
from afteraction.results import Result


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `classify_trajectory`. `result` has the finished rows, and the rest `abandoned`."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


def _is_cancelling() -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling())


async def aclassify_trajectory(
    events: Sequence[Any],
    classifiers: Sequence[str] | None = None,
    judge: str | Judge = DEFAULT_JUDGE,
    model: str | None = None,
    reasoning_effort: str | None = None,
    max_concurrent_requests: int = 4,
    validate_only: bool = False,
    previous_result: PreviousResult | None = None,
    plugins: Plugins | None = None,
) -> Result:
    """Classify one conversation: an ATIF document in a list, ATIF steps, or the records of an agent's log.

    Invalid input gives a result whose `validation` says why. When its task is cancelled, this returns the finished
    rows with the rest `abandoned`. A `Judge` that you pass stays open for you to reuse and close.
    """
    if _is_cancelling():  # an earlier call took the cancellation; a loop around it must not go on spending
        raise asyncio.CancelledError
    request = _request(classifiers, judge, model, reasoning_effort, max_concurrent_requests, validate_only, plugins)
    # A judge from the caller's own plugins may be serving other analyses.
    return await _classify(events, request, previous_result, close=isinstance(judge, str) and plugins is None)


def classify_trajectory(
    events: Sequence[Any],
    classifiers: Sequence[str] | None = None,
    judge: str | Judge = DEFAULT_JUDGE,
    model: str | None = None,
    reasoning_effort: str | None = None,
    max_concurrent_requests: int = 4,
    validate_only: bool = False,
    previous_result: PreviousResult | None = None,
    plugins: Plugins | None = None,
) -> Result:
    """`aclassify_trajectory` for code that is not async. Ctrl-C raises `Interrupted`."""
    request = _request(classifiers, judge, model, reasoning_effort, max_concurrent_requests, validate_only, plugins)

    async def run() -> tuple[Result, bool]:
        # The judge's connections belong to this loop.
        return await _classify(events, request, previous_result, close=True), _is_cancelling()

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        in_a_loop = False
    else:
        in_a_loop = True
    if in_a_loop:  # as in a notebook
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, run()).result()[0]
    result, interrupted = asyncio.run(run())
    if interrupted:
        raise Interrupted(result)
    return result


def _request(
    classifiers: Sequence[str] | None,
    judge: str | Judge,
    model: str | None,
    reasoning_effort: str | None,
    max_concurrent_requests: int,
    validate_only: bool,
    plugins: Plugins | None,
) -> Request:
    settings = Settings(plugins=plugins)
    return Request(
        plugins=settings.plugins,
        judge=settings.find_judge(judge) if isinstance(judge, str) else judge,
        classifiers=classifiers,
        model=model,
        reasoning_effort=reasoning_effort,
        allowed_models=settings.allowed_models,
        max_concurrent_requests=max_concurrent_requests,
        validate_only=validate_only,
    )


async def _classify(events: Sequence[Any], request: Request, previous: PreviousResult | None, *, close: bool) -> Result:
    try:
        return await analyse(read_events(events, request.plugins.adapters), request, previous)
    finally:
        if close and request.judge:
            await request.judge.close()
