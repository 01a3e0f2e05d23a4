"""The fields of a debug log that are read. A request's messages, most of the file, are skipped."""

from typing import Any

from msgspec import Raw, Struct


class Attributes(Struct, rename="camel", gc=False):
    """Those of every type of entry in one struct, so that each line is scanned once."""

    model: Any = None
    request_options: Any = None
    input_tokens: Any = None
    cached_tokens: Any = None
    output_tokens: Any = None
    copilot_usage_nano_aiu: Any = None
    user_request: Any = None
    content: Any = None
    response: Raw = Raw()
    args: Raw = Raw()
    result: Raw = Raw()
    error: Any = None
    child_log_file: Any = None


class Entry(Struct, rename="camel", gc=False):
    type: str | None = None
    ts: int | float | str | None = None
    dur: Any = None
    sid: str | None = None
    name: str | None = None
    span_id: str | int | None = None
    status: str | None = None
    attrs: Attributes | None = None
