"""The parts of the API's replies that are read."""

import re
from typing import Any

from afteraction import Model, TokenUsage
from afteraction.chat import cut_off, refusal
from msgspec import Struct


class Capability(Struct):
    supported: bool = True


class Capabilities(Struct):
    effort: dict[str, Any] | None = None  # a Capability for each level, beside `supported`
    structured_outputs: Capability | None = None


class Listed(Struct):
    id: str
    lifecycle: str | None = None
    capabilities: Capabilities | None = None

    @property
    def usable(self) -> bool:
        structured = self.capabilities and self.capabilities.structured_outputs
        return self.lifecycle != "retired" and (structured or Capability()).supported

    def model(self) -> Model:
        levels = self.capabilities.effort if self.capabilities else None
        efforts = [level for level, each in (levels or {}).items() if isinstance(each, dict) and each.get("supported")]
        return Model(self.id, None if levels is None else tuple(efforts), aliases=(re.sub(r"-\d{8}$", "", self.id),))


class Catalog(Struct):
    data: list[Listed]


class Usage(Struct):
    input_tokens: int | None = None  # without the cached ones
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None

    def counted(self) -> TokenUsage:
        cached = (self.cache_read_input_tokens or 0) + (self.cache_creation_input_tokens or 0)
        return TokenUsage(
            input_tokens=None if self.input_tokens is None else self.input_tokens + cached,
            output_tokens=self.output_tokens,
            cached_input_tokens=self.cache_read_input_tokens,
        )


class Block(Struct):
    type: str
    text: str = ""


class Message(Struct):
    content: list[Block]
    stop_reason: str | None = None
    usage: Usage | None = None


def check_stop_reason(reason: str | None, usage: TokenUsage) -> None:
    if reason == "refusal":
        raise refusal(usage)
    if reason in ("max_tokens", "model_context_window_exceeded", "schema_enforcement_failed"):
        raise cut_off(usage)
