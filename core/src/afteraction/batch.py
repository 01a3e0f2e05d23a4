"""Analysing many archives, a bounded number at a time."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")


async def for_each(
    items: Iterator[Item],
    work: Callable[[Item], Awaitable[Done]],
    deliver: Callable[[Item, Done], None],
    *,
    at_once: int,
    stopped: Callable[[], object] = lambda: False,
) -> None:
    """Run `work` on each item and `deliver` the outcomes in order. `items` may block, as parsing does.

    When cancelled, this cancels the work under way, delivers what that returns, and raises.
    """
    slots = asyncio.Semaphore(at_once)
    started: deque[tuple[Item, asyncio.Task[Done]]] = deque()

    async def run(item: Item) -> Done:
        try:
            return await work(item)
        finally:
            slots.release()

    async def deliver_next() -> None:
        item, task = started[0]
        outcome = await asyncio.shield(task)
        started.popleft()
        deliver(item, outcome)

    try:
        while await slots.acquire() and not stopped():
            item = await asyncio.to_thread(next, items, None)
            if item is None:
                break
            started.append((item, asyncio.create_task(run(item))))
            # Outcomes may wait for a slow one before them, but only so many.
            while started and (started[0][1].done() or len(started) > 4 * at_once):
                await deliver_next()
        while started:
            await deliver_next()
    except BaseException as error:
        tasks = [task for _, task in started]
        for task in tasks:
            task.cancel()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        if isinstance(error, asyncio.CancelledError):
            for (item, _), outcome in zip(started, outcomes, strict=True):
                if not isinstance(outcome, BaseException):
                    deliver(item, outcome)
        raise
