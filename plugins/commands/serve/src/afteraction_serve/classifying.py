"""`taskAnalytics.classifyTrajectory`: from a call to its reply."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import attrs
from afteraction.analysis import Request, analyse
from afteraction.cli.output import say
from afteraction.errors import describe_crash
from afteraction.reading import Reading, read_events
from msgspec import Raw, Struct

from afteraction_serve.messages import Call, Code, RpcError

_WORTH_A_THREAD_BYTES = 256 * 1024


# Unknown keys are refused, as a misspelt `validateOnly` would spend money.
class JudgeParams(Struct, rename="camel", forbid_unknown_fields=True):
    model: str | None = None
    reasoning_effort: str | None = None


class Params(Struct, rename="camel", forbid_unknown_fields=True):
    events: list[Raw]  # adapters decode them
    classifiers: list[str] | None = None
    max_concurrent_requests: int | None = None
    judge: JudgeParams | None = None
    validate_only: bool | None = None
    previous_result: Raw = Raw(b"null")


class Classifying:
    """Answers with the server's judge. A request may pin a model, but has no say in the backend."""

    def __init__(self, defaults: Request) -> None:
        self._defaults, self._adapters = defaults, defaults.plugins.adapters
        self._parsers = ThreadPoolExecutor(4)  # its own, so that a judge's threads never queue behind parsing

    async def answer(self, call: Call, cancelled: asyncio.Future[None]) -> bytes:
        """Once `cancelled` is done, the reply comes at once, with the unfinished rows abandoned."""
        try:
            if call.size < _WORTH_A_THREAD_BYTES:
                arguments = self._read(call)
            else:
                arguments = await asyncio.get_running_loop().run_in_executor(self._parsers, self._read, call)
            analysis = asyncio.create_task(analyse(*arguments))
            # If it is done already, this still runs after the analysis has begun, so that there are rows to abandon.
            cancelled.add_done_callback(lambda _: analysis.cancel())
            await asyncio.wait([analysis])
            if analysis.cancelled():
                raise call.error(Code.CANCELLED, "cancelled before anything was asked; previousResult still stands")
            return call.reply(analysis.result().to_json())
        except RpcError as error:
            return error.encode()
        except Exception as error:
            say(f"Error: a request raised {describe_crash(error)}")
            return call.error(Code.INTERNAL_ERROR, describe_crash(error)).encode()

    def _read(self, call: Call) -> tuple[Reading, Request, bytes | None]:
        params = call.params(Params)
        previous = bytes(params.previous_result)
        reading = read_events(params.events, self._adapters)
        return reading, self._request(params), None if previous == b"null" else previous

    def _request(self, params: Params) -> Request:
        request = attrs.evolve(self._defaults, classifiers=params.classifiers, validate_only=bool(params.validate_only))
        if params.max_concurrent_requests is not None:
            request = attrs.evolve(request, max_concurrent_requests=params.max_concurrent_requests)
        judge = params.judge or JudgeParams()
        if judge.model not in (None, request.model):  # the server's effort was chosen for the server's model
            request = attrs.evolve(request, model=judge.model, reasoning_effort=None)
        if judge.reasoning_effort is not None:
            request = attrs.evolve(request, reasoning_effort=judge.reasoning_effort)
        return request

    async def close(self) -> None:
        self._parsers.shutdown()
        if self._defaults.judge:
            await self._defaults.judge.close()
