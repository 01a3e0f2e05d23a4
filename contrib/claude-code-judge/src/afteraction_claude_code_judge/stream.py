"""Reading the CLI's `stream-json` output. Its error texts can quote anything, so only its codes are read."""

import asyncio
import math
import time

from afteraction import JudgeError, TokenUsage
from afteraction.decoding import InvalidJson, WrongShape, decode_json
from afteraction_anthropic_judge.replies import Usage, check_stop_reason
from msgspec import Struct, field

FATAL = {
    "authentication_failed": "not signed in, or the sign-in was refused; run `claude auth login`",
    "billing_error": "the account's credit is spent",
    "model_not_found": "the model does not exist, or this account may not use it",
}


class Part(Struct):
    """The `message` that opens the API's stream, or a `delta` to it."""

    text: str = ""
    stop_reason: str | None = None
    usage: Usage = field(default_factory=Usage)


class ApiEvent(Struct):
    type: str
    message: Part | None = None
    delta: Part | None = None
    usage: Usage | None = None


class RateLimit(Struct, rename="camel"):
    status: str = ""
    resets_at: float | None = None


class Line(Struct):
    type: str
    event: ApiEvent | None = None
    error: str | None = None
    api_error_status: int | None = None
    rate_limit_info: RateLimit | None = None


async def read_reply(output: asyncio.StreamReader) -> tuple[str, TokenUsage]:
    """The model's first reply. Reading ends there, as the CLI would answer a refusal or a cut with more calls."""
    text, usage, code, limit = "", Usage(), None, RateLimit()
    async for data in output:
        try:
            line = decode_json(data, Line)
        except (InvalidJson, WrongShape):
            continue
        code, limit = line.error or code, line.rate_limit_info or limit
        if line.type == "result":
            raise _failure(code, line.api_error_status, limit)
        if line.event and line.event.message:
            text, usage = "", line.event.message.usage
        elif line.event and line.event.delta:
            text += line.event.delta.text
            if line.event.delta.stop_reason:
                usage.output_tokens = (line.event.usage or usage).output_tokens
                check_stop_reason(line.event.delta.stop_reason, usage.counted())
                return text, usage.counted()
    raise JudgeError("`claude` ended without a result; run `claude update`", retryable=False, fatal=True)


def _failure(code: str | None, status: int | None, limit: RateLimit) -> JudgeError:
    prefix = f"HTTP {status}: " if status else ""
    if code in FATAL:
        return JudgeError(prefix + FATAL[code], http_status=status, retryable=False, fatal=True)
    if limit.status == "rejected" and limit.resets_at:  # the CLI read the time from a header
        delay = max(0, math.ceil(limit.resets_at - time.time()))
        problem = f"{prefix}the subscription's usage limit is reached"
        return JudgeError(problem, http_status=status, retryable=True, retry_after_seconds=delay)
    retryable = code in ("rate_limit", "server_error", "overloaded")
    problem = "throttled" if code == "rate_limit" else "the call failed"
    return JudgeError(prefix + problem, http_status=status, retryable=retryable)
