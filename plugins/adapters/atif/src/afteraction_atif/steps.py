"""The tool calls and completion claims of one agent step."""

from collections.abc import Mapping
from typing import Any

from afteraction import SessionBuilder
from afteraction.builder import Origin
from afteraction.decoding import encode_json
from afteraction.session import ToolCall
from afteraction.tools import EXIT_CODE_KEYS, as_object, text_of
from msgspec import Raw

from afteraction_atif.records import Call, Observation, Step, ToolResult

# These end the run, so they often have no result.
_FINAL_TOOLS = {"finish", "submit", "attempt_completion"}
_COMPLETION_TOOLS = {"task_complete", "mark_task_complete", *_FINAL_TOOLS}


def first_of(fields: Mapping[str, Any], *keys: str) -> Any:
    for key in keys if fields else ():
        if fields.get(key) is not None:
            return fields[key]
    return None


def is_committed(extra: Mapping[str, Any]) -> bool:
    """Copilot's Fusion logs attempts that it then sets aside."""
    return as_object(extra.get("fusion")).get("committed") is not False


def results_of(step: Step) -> list[ToolResult]:
    results = step.observation.results if isinstance(step.observation, Observation) else None
    return [result for result in results if isinstance(result, ToolResult)] if isinstance(results, list) else []


def read_tools(step: Step, builder: SessionBuilder, origin: Origin) -> None:
    calls = step.tool_calls if isinstance(step.tool_calls, list) else _calls_in_message(step.message)
    results = results_of(step)
    extra = as_object(step.extra)
    may_claim = builder.keep_text and is_committed(extra)

    linked = {result.source_call_id: result for result in results if result.source_call_id is not None}
    unlinked = [result for result in results if result.source_call_id is None]
    # Results without an id answer the calls in order. A lone one answers the last: it is the screen after them all.
    unanswered = sum(call.tool_call_id not in linked for call in calls)
    in_order: list[ToolResult | None] = [*[None] * (unanswered - len(unlinked)), *unlinked][::-1]

    claimed = False
    for call in calls:
        result = linked.pop(call.tool_call_id) if call.tool_call_id in linked else in_order.pop() if in_order else None
        event = builder.tool_call(call.function_name or "", call.arguments, **origin)
        if call.extra:
            builder.tool_telemetry(event, _telemetry(as_object(call.extra)))
        if result:
            _read_result(result, event, builder)
        if call.function_name in _COMPLETION_TOOLS and may_claim:
            claimed = True
            summary = first_of(as_object(builder.value(call.arguments)), "message", "summary", "result")
            accepted = _allows(extra) and _is_accepted(call, result, event, builder)
            builder.completion(summary, accepted=accepted, **origin)
    for _ in linked:
        builder.warn("tool_results_without_call")
    if may_claim and not claimed and first_of(extra, "task_complete", "taskComplete", "is_task_complete") is True:
        builder.completion(accepted=_allows(extra), **origin)


def _calls_in_message(message: object) -> list[Call]:
    """Terminus can log the model's raw JSON, with its commands, in place of tool calls."""
    plan = as_object(message)
    if not isinstance(commands := plan.get("commands"), list):
        return []
    calls = [Call(function_name="bash_command", arguments=Raw(encode_json(command))) for command in commands]
    return [*calls, Call(function_name="mark_task_complete")] if plan.get("task_complete") is True else calls


def _read_result(result: ToolResult, event: ToolCall, builder: SessionBuilder) -> None:
    failed = result.success is False or bool(result.is_error or result.error)
    if not (extra := as_object(result.extra)):
        builder.tool_result(event, result.content, ok=not failed)
        return
    metadata = {**as_object(extra.get("tool_result_metadata")), **as_object(extra.get("shellExecution")), **extra}
    event.denied = metadata.get("status") in ("denied", "rejected")
    failed = (
        failed
        or event.denied
        or metadata.get("success") is False
        or any(map(metadata.get, ("is_error", "isError", "tool_result_is_error", "error")))
        or metadata.get("status") in ("error", "failed", "failure")
    )
    exit_code = first_of(metadata, *EXIT_CODE_KEYS)
    builder.tool_result(event, result.content, ok=not failed, exit_code=exit_code)
    builder.tool_telemetry(event, _telemetry(extra) or extra)


def _telemetry(extra: Mapping[str, Any]) -> Mapping[str, Any]:
    return as_object(first_of(extra, "toolTelemetry", "tool_telemetry", "telemetry"))


def _decision_allows(fields: Mapping[str, Any]) -> bool:
    """Only the envelope is a decision. Other JSON from a tool is just its summary."""
    return as_object(fields.get("taskCompletionDecision")).get("outcome") not in ("continue", "blocked")


def _allows(extra: Mapping[str, Any]) -> bool:
    return not extra.get("withdrawn") and _decision_allows(extra) and _decision_allows(_telemetry(extra))


def _is_accepted(call: Call, result: ToolResult | None, event: ToolCall, builder: SessionBuilder) -> bool:
    if not _allows(as_object(call.extra)):
        return False
    if result is None:
        return call.function_name in _FINAL_TOOLS
    content = builder.value(result.content)
    returned = as_object(text_of(content).strip() or content)
    return bool(event.ok) and _allows(as_object(result.extra)) and _decision_allows(returned)
