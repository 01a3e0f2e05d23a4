"""Dollars for tokens: list prices from genai-prices, and the user's own."""

from __future__ import annotations

import contextlib
import functools
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

import importlib_metadata
from afteraction import AfteractionError
from afteraction.session import ModelCall

from afteraction_task_cost.records import Spend

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo


class Rates(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float

    @staticmethod
    def of(given: Mapping[str, float]) -> Rates:
        """A cache rate that is not given is that of ordinary input."""
        write = given.get("cache_write", given["input"])
        read = given.get("cache_read", given["input"])
        return Rates(given["input"], given["output"], read, write, given.get("cache_write_1h", write))

    def charge(self, usage: ModelCall | Spend) -> float:
        read, written = usage.cached_tokens or 0, usage.cache_write_tokens or 0
        for_an_hour = min(written, usage.cache_write_1h_tokens or 0)
        return (
            max(0, (usage.input_tokens or 0) - read - written) * self.input
            + read * self.cache_read
            + (written - for_an_hour) * self.cache_write
            + for_an_hour * self.cache_write_1h
            + (usage.output_tokens or 0) * self.output
        ) / 1e6


def own_prices(settings: Mapping[str, Mapping[str, Any]]) -> dict[str, Rates]:
    """Check the `prices` tables of the settings, which are keyed by a model's name or a glob pattern."""
    for model, given in settings.items():
        place = f'[prices."{model}"] in the settings'
        for key, value in given.items():
            if key not in Rates._fields:
                advice = "a name with a dot needs quotes" if isinstance(value, dict) else ", ".join(Rates._fields)
                raise AfteractionError(f"{place}: unknown key {key!r} ({advice})")
            if type(value) not in (int, float) or not 0 <= value < 1e9:
                raise AfteractionError(f"{place}: {key} must be a number of dollars for a million tokens, 0 or more")
        if not {"input", "output"} <= given.keys():
            raise AfteractionError(f"{place}: needs both input and output")
    return {model: Rates.of(given) for model, given in settings.items()}


@functools.cache
def price_list() -> str:
    return f"genai-prices {importlib_metadata.version('genai-prices')}"


def list_price(call: ModelCall) -> float | None:
    """The price of a call at the rates in force when it was made. None if its model is unknown."""
    if not call.model:
        return None
    # A total does not say how long its calls were, so their mean picks the tier. With no count, it is the lowest.
    context = (call.input_tokens or 0) / call.calls if call.calls else 0
    half_hour = None if call.time is None else int(call.time // 1800)  # some rates change with the time of day
    for start, rates in _tiers(call.model, half_hour):
        if context > start:
            return rates.charge(call)
    return None


@functools.lru_cache(4096)
def _tiers(model: str, half_hour: int | None) -> list[tuple[float, Rates]]:
    """Rates by the input length above which they apply, highest first. `calc_price` takes 200 µs for each call."""
    from genai_prices.types import TieredPrices

    known = _find(model)
    if known is None:
        return []
    listed = known.get_prices(datetime.now(UTC) if half_hour is None else datetime.fromtimestamp(half_hour * 1800, UTC))
    steps: dict[str, dict[float, Any]] = {}
    for name in Rates._fields:
        price = getattr(listed, f"{name}_mtok")
        if isinstance(price, TieredPrices):
            steps[name] = {-math.inf: price.base} | {tier.start: tier.price for tier in price.tiers}
        elif price is not None:
            steps[name] = {-math.inf: price}
    if not {"input", "output"} <= steps.keys():
        return []
    return [
        (start, Rates.of({name: float(each[max(at for at in each if at <= start)]) for name, each in steps.items()}))
        for start in sorted({start for each in steps.values() for start in each}, reverse=True)
    ]


@functools.cache
def _find(model: str) -> ModelInfo | None:
    from genai_prices.data_snapshot import get_snapshot

    # Harnesses put the provider first, and Copilot writes Claude's versions with a dot.
    provider, _, name = model.partition("/") if "/" in model else ("", "", model)
    name = re.sub(r"(?<=\d)\.(?=\d)", "-", name) if name.startswith("claude") else name
    with contextlib.suppress(LookupError):
        return get_snapshot().find_provider_model(name, None, provider or None, None)[1]
    return None
