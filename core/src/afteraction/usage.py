"""Adding up model calls. Unknown is never zero."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from afteraction.session import ModelCall

Quantity = Literal[
    "input_tokens",
    "cached_tokens",
    "cache_write_tokens",
    "cache_write_1h_tokens",
    "output_tokens",
    "nano_aiu",
    "usd",
    "seconds",
]


class Total(NamedTuple):
    value: float | None  # None if no call records it; a lower bound if some do not
    calls_with: int
    calls_missing: int


def total(calls: Iterable[ModelCall], quantity: Quantity) -> Total:
    value, calls_with, calls_missing = None, 0, 0
    for call in calls:
        amount = getattr(call, quantity)
        if amount is None:
            calls_missing += call.calls
        else:
            value = amount + (value or 0)
            calls_with += call.calls
    return Total(value, calls_with, calls_missing)


def _weight(call: ModelCall) -> float:
    """By rough relative prices: fresh input 1, a cache read 0.1, a cache write 1.25 or for an hour 2, output 5."""
    writes = 0.25 * (call.cache_write_tokens or 0) + 0.75 * (call.cache_write_1h_tokens or 0)
    return (call.input_tokens or 0) - 0.9 * (call.cached_tokens or 0) + writes + 5 * (call.output_tokens or 0)


def share_out(usd: float, calls: Sequence[ModelCall]) -> None:
    """Spread a recorded total over the calls that it covers, so that it follows them into tasks and out of forks."""
    weights = [max(1, _weight(call)) for call in calls]
    whole = sum(weights)
    for call, weight in zip(calls, weights, strict=True):
        call.usd = (call.usd or 0) + usd * weight / whole
        call.usd_is_share = len(calls) > 1
