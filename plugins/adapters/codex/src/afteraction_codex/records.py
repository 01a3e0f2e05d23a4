"""The fields of Codex's records that are read. The format is no stable contract, so every one is optional."""

from typing import Any

from afteraction.decoding import Count
from msgspec import Raw, Struct


class Usage(Struct, gc=False):
    input_tokens: Count | None = None  # with cache reads and writes
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None
    output_tokens: Count | None = None  # with reasoning


class Counters(Struct, gc=False):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class Payload(Struct, gc=False):
    """All types in one, so that a line is decoded in one pass."""

    type: str = ""
    id: str | None = None
    turn_id: str | None = None
    # Messages
    role: str | None = None
    phase: str | None = None
    content: Raw = Raw()
    message: Raw = Raw()
    last_agent_message: Raw = Raw()
    error: Raw = Raw()
    item: "Payload | None" = None
    # Tools
    name: str | None = None
    call_id: str | None = None
    arguments: Raw = Raw()
    input: Raw = Raw()
    action: Raw = Raw()
    output: Raw = Raw()
    command: Raw = Raw()
    aggregated_output: Raw = Raw()
    exit_code: int | None = None
    status: Any = None
    success: bool | None = None
    changes: Raw = Raw()
    # Usage
    model: str | None = None
    effort: str | None = None
    response_id: str | None = None
    usage: Usage | None = None
    info: Counters | None = None


class Line(Struct, gc=False):
    type: str = ""
    timestamp: str | float | None = None
    payload: Payload | None = None


class Meta(Struct):
    id: str = ""
    cwd: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    agent_role: str | None = None
    source: Any = None


class MetaLine(Struct):
    payload: Meta | None = None
