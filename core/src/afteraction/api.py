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
    settings = Settings(plugins=plugins)
    request = Request(
        plugins=settings.plugins,
        judge=settings.find_judge(judge) if isinstance(judge, str) else judge,
        classifiers=classifiers,
        model=model,
        reasoning_effort=reasoning_effort,
        allowed_models=settings.allowed_models,
        max_concurrent_requests=max_concurrent_requests,
        validate_only=validate_only,
    )
    try:
        return await analyse(read_events(events, settings.plugins.adapters), request, previous_result)
    finally:
        # A judge from the caller's own plugins may be serving other analyses.
        if request.judge and isinstance(judge, str) and plugins is None:
            await request.judge.close()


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
    settings = Settings(plugins=plugins)
    found = settings.find_judge(judge) if isinstance(judge, str) else judge
    options = (model, reasoning_effort, max_concurrent_requests, validate_only, previous_result, settings.plugins)

    async def run() -> tuple[Result, bool]:
        try:
            return await aclassify_trajectory(events, classifiers, found or judge, *options), _is_cancelling()
        finally:
            if found:  # its connections belong to this loop
                await found.close()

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
