"""The fields of Claude Code's records that are read. There is no published schema, so every one is optional."""

from typing import Annotated

from afteraction.decoding import Count
from msgspec import Meta, Raw, Struct, field

Dollars = Annotated[float, Meta(ge=0, le=1e9)]

_UNIQUE_ID_LENGTH = 20


class CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class Usage(Struct, gc=False):
    input_tokens: Count | None = None  # without cache reads and writes
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: CacheWrites | None = None
    output_tokens: Count | None = None


class Block(Struct, gc=False):
    type: str = ""
    text: Raw = Raw()
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    tool_use_id: str = ""
    content: Raw = Raw()
    is_error: bool | None = None


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    stop_reason: str | None = ""  # null until the response has ended
    usage: Usage | None = None


class Source(Struct, gc=False):
    kind: str = "human"


class Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    prompt: Raw = Raw()
    command_mode: str | None = None
    origin: Source | str | None = None
    is_meta: bool | None = None


class Outcome(Struct, rename="camel", gc=False):
    """A tool's own account of what it did. Its shape is up to the tool."""

    agent_id: Raw = Raw()
    structured_patch: Raw = Raw()


class Progress(Struct, rename="camel", gc=False):
    agent_id: str | None = None
    message: "Record | str | None" = None


class Record(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    timestamp: str | float | None = None
    session_id: str | None = None
    request_session_id: str | None = None
    cwd: Raw = Raw()
    is_sidechain: bool | None = None
    agent_id: str | None = None
    message: Message | str | None = None
    # Of an assistant record
    request_id: str | None = None
    effort: str | float | None = None
    is_api_error_message: bool | None = None
    # Of a user record
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    origin: Source | str | None = None
    tool_use_result: Outcome | list[Raw] | str | None = None
    tool_denial_kind: str | None = None
    # Of the other types
    attachment: Attachment | None = None
    data: Progress | None = None
    operation: str | None = None
    content: Raw = Raw()
    error: Raw = Raw()


class ModelTotal(Struct, rename="camel"):
    input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    output_tokens: Count = 0
    usd: Dollars = field(default=0, name="costUSD")


class CostState(Struct, rename="camel"):
    usd: Dollars = field(default=0, name="totalCostUSD")
    start_time: float | None = None
    model_usage: dict[str, ModelTotal] = {}
    has_unknown_model_cost: bool | None = None


def key_of(name: str | None, record: Record) -> str | None:
    """Gateways and test harnesses make up short ids, which only the time tells apart. Copies keep both."""
    return f"{name}@{record.timestamp}" if name and len(name) < _UNIQUE_ID_LENGTH else name
