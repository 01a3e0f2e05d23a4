"""The fields of ATIF that are read. Producers stray from the standard, so only what identifies a step is strict."""

from typing import Any, Literal

from msgspec import UNSET, Raw, Struct, UnsetType

Stray = str | float | bool | None  # in place of a list or an object, and taken as absent


class Call(Struct):
    tool_call_id: str | int | None = None
    function_name: str | None = None
    arguments: Raw = Raw()
    extra: Any = None


class Reference(Struct):
    trajectory_id: str | None = None
    trajectory_path: str | None = None
    session_id: str | None = None


class ToolResult(Struct):
    source_call_id: str | int | None = None
    content: Raw = Raw()
    subagent_trajectory_ref: list[Reference] | Reference | None = None
    success: Any = None
    is_error: Any = None
    error: Any = None
    extra: Any = None


class Observation(Struct):
    results: list[ToolResult | Stray] | Stray = None


class Metrics(Struct):
    prompt_tokens: Any = None
    completion_tokens: Any = None
    cached_tokens: Any = None
    cost_usd: Any = None
    extra: Any = None


class Step(Struct):
    source: Literal["user", "agent", "system"]
    step_id: int | str | None = None
    message: str | list[Any] | None = None
    timestamp: Any = None
    model_name: str | None = None
    reasoning_effort: Any = None
    tool_calls: list[Call] | Stray = None
    observation: Observation | Stray = None
    metrics: Metrics | Stray = None
    llm_call_count: Any = None
    is_copied_context: Any = None
    extra: Any = None


class Agent(Struct):
    name: str | None = None
    model_name: str | None = None
    extra: Any = None


class Document(Struct):
    steps: list[Step] | UnsetType = UNSET  # absent from a loose step
    schema_version: str | None = None
    session_id: str | None = None
    trajectory_id: str | None = None
    agent: Agent | Stray = None
    final_metrics: Any = None
    subagent_trajectories: "list[Document] | None" = None
    continued_trajectory_ref: str | None = None
