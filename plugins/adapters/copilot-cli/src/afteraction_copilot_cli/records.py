"""The fields of Copilot's events that are read."""

from typing import Any

from msgspec import Raw, Struct


class Envelope(Struct, rename="camel"):
    type: str
    id: str | None = None
    timestamp: Any = None
    agent_id: str | None = None
    data: Raw = Raw()


class Data(Struct, rename="camel"):
    # Older releases mark a subagent's events here rather than on the envelope.
    agent_id: str | None = None
    parent_tool_call_id: str | None = None


class Message(Data, kw_only=True):
    content: str
    model: Any = None
    output_tokens: Any = None
    api_call_id: Any = None
    source: Any = None
    is_autopilot_continuation: Any = None


class ToolStart(Data, kw_only=True):
    tool_call_id: str
    tool_name: str
    arguments: Raw = Raw()


class ToolOutput(Struct):
    content: Raw = Raw()


class ToolComplete(Data, kw_only=True):
    tool_call_id: str
    success: bool = True
    result: ToolOutput | None = None
    error: Any = None
    shell_execution: Any = None
    tool_telemetry: Any = None
    file_edits: Any = None
