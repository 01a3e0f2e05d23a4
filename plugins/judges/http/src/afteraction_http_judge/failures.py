"""What an HTTP failure means for a row and for the run."""

import calendar
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from afteraction import JudgeError

# A server's own words can quote the key or the evidence, so they are matched and never shown.
_SPENT = re.compile(
    rb"insufficient_quota|credit_balance_exhausted|billing_(?:not_active|error|hard_limit)|spend_limit_exceeded"
    rb"|credit balance is too low|reached your specified \w* ?API usage limits"
)
_TOO_LONG = re.compile(rb"exceed_context_size_error|context_length_exceeded|maximum context length|prompt is too long")
_BAD_KEY = re.compile(rb"invalid_api_key|API_KEY_INVALID|API key not valid")
_NUMBER = re.compile(r"[0-9]{1,12}(?:\.[0-9]+)?")


def http_failure(
    status: int, headers: Mapping[str, str], reply: bytes, sent: Mapping[str, Any], variables: Mapping[str, str]
) -> JudgeError:
    """`variables` names the environment variables of the `url` and the `key`, for advice."""
    retryable, fatal, cause = False, True, ""
    if status == 402 or _SPENT.search(reply):
        cause = "the account's quota or credit is spent"
    elif status == 401 or _BAD_KEY.search(reply):
        cause = f"the key is missing or was refused; check {variables['key']}"
    elif status == 403:
        cause = f"access was denied; check that {variables['key']} may use this model"
    elif status == 407:
        cause = "the proxy wants a password"
    elif status in (404, 405):
        cause = f"no such model or route; check --model and {variables['url']}"
    elif 300 <= status < 400:
        cause = f"redirects are not followed; set {variables['url']} to the final address"
    else:
        fatal = False
        if _TOO_LONG.search(reply):  # some releases of llama.cpp say so with a 500
            cause = "the prompt does not fit the model's context window"
        elif status in (408, 409, 429) or status >= 500:
            retryable, cause = True, "throttled" if status == 429 else "the server failed"
        elif b"content_filter" in reply:
            cause = "a content filter blocked the prompt"
        else:
            named = [field for field in sent if field not in ("model", "messages") and field.encode() in reply]
            cause = f"the server objects to {' and '.join(named) or 'the request'}"
        retryable = {"true": True, "false": False}.get(headers.get("x-should-retry", ""), retryable)
    return JudgeError(
        f"HTTP {status}: {cause}",
        http_status=status,
        retryable=retryable,
        retry_after_seconds=_retry_after(headers),
        fatal=fatal,
    )


def _retry_after(headers: Mapping[str, str]) -> float | None:
    milliseconds, after = (headers.get(name, "").strip() for name in ("retry-after-ms", "retry-after"))
    if _NUMBER.fullmatch(milliseconds):
        seconds = float(milliseconds) / 1000
    elif _NUMBER.fullmatch(after):
        seconds = float(after)
    elif (then := _timestamp(after)) is not None:
        # By the server's own clock where it gives one, as ours may be off.
        seconds = max(0, math.ceil(then - (_timestamp(headers.get("date", "")) or time.time())))
    else:
        return None
    return int(seconds) if seconds == int(seconds) else seconds


def _timestamp(date: str) -> int | None:
    try:
        return calendar.timegm(parsedate_to_datetime(date).utctimetuple())
    except (ValueError, OverflowError):
        return None
