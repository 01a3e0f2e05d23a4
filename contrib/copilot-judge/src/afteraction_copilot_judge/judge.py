"""Which of Copilot's models to use, and the life of the runtime that reaches them."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

from afteraction import Answer, Judge, Model, Question

if TYPE_CHECKING:
    from afteraction_copilot_judge.runtime import Runtime

LUNA = "*-luna*"
SMALL_MODELS = ("*-luna-utility", LUNA, "gpt-5.?-mini", "gpt-5-mini", "claude-haiku-*", "gpt-4.1")


def _new_runtime() -> Runtime:
    from afteraction_copilot_judge.runtime import Runtime

    return Runtime()


class CopilotJudge(Judge):
    name = "copilot"
    preferences = MappingProxyType({"*": SMALL_MODELS})
    requirements = MappingProxyType({"task_completion_criteria": (LUNA,)})

    def __init__(self) -> None:
        self._runtimes: dict[asyncio.AbstractEventLoop, asyncio.Task[Runtime]] = {}

    @property
    def identity(self) -> str:
        return f"{self.name} {os.environ.get('COPILOT_GH_HOST') or os.environ.get('GH_HOST') or 'github.com'}"

    async def _runtime(self) -> Runtime:
        loop = asyncio.get_running_loop()
        if loop not in self._runtimes:  # in a thread, as the SDK takes seconds to import and may download its runtime
            self._runtimes[loop] = asyncio.create_task(asyncio.to_thread(_new_runtime))
        try:
            return await asyncio.shield(self._runtimes[loop])
        except Exception:
            self._runtimes.pop(loop, None)  # so that a server can try again
            raise

    async def list_models(self) -> Sequence[Model] | None:
        await self._runtime()  # a first download is not held to the ceiling
        return await super().list_models()

    async def models(self) -> Sequence[Model]:
        return await (await self._runtime()).models()

    async def answer(self, question: Question) -> Answer:
        return await (await self._runtime()).answer(question)

    async def close(self) -> None:
        if starting := self._runtimes.pop(asyncio.get_running_loop(), None):
            await asyncio.wait([starting])
            if not starting.exception():
                await starting.result().close()
