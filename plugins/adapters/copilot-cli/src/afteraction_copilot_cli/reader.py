"""The conversation in Copilot's events."""

from collections.abc import Callable
from typing import Any

from afteraction import Log, SessionBuilder
from afteraction.builder import Origin, parse_time
from afteraction.decoding import Json
from afteraction.session import Stop, ToolCall
from afteraction.tools import as_object

from afteraction_copilot_cli.records import Data, Envelope, Message, ToolComplete, ToolStart
from afteraction_copilot_cli.store import read_store
from afteraction_copilot_cli.usage import Ledger

_UUID_LENGTH = 36


class CopilotReader:
    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._seen: dict[str, Json] = {}
        self._calls: dict[str, ToolCall] = {}
        self._anchor = ""
        self._ledger = Ledger(builder)
        builder.session.agent = "copilot-cli"
        self._handlers: dict[str, tuple[Any, Callable[[Any, Origin], None]]] = {
            "session.start": (dict, self._start),
            "session.resume": (dict, self._resume),
            "session.model_change": (dict, self._model_change),
            "subagent.started": (dict, self._subagent_started),
            "session.usage_record": (dict, lambda *event: self._ledger.record(*event)),
            "session.usage_checkpoint": (dict, lambda *event: self._ledger.checkpoint(*event)),
            "session.compaction_complete": (dict, lambda *event: self._ledger.compaction(*event)),
            "session.shutdown": (dict, lambda *event: self._ledger.shutdown(*event)),
            "user.message": (Message, self._user_message),
            "assistant.message": (Message, self._assistant_message),
            "tool.execution_start": (ToolStart, self._tool_start),
            "tool.execution_complete": (ToolComplete, self._tool_complete),
            "session.task_complete": (dict, self._task_complete),
            "skill.invoked": (dict, self._skill),
            "session.error": (dict, self._error),
            "permission.completed": (dict, self._permission),
            "session.idle": (dict, self._idle),
            "abort": (dict, self._abort),
        }

    def read(self, log: Log) -> None:
        for event in log.records(Envelope):
            if self._is_repeat(event, log) or event.type not in self._handlers:
                continue
            shape, handle = self._handlers[event.type]
            data = log.decode(event.data, shape, ".data")
            agent = event.agent_id or (data.agent_id or data.parent_tool_call_id if isinstance(data, Data) else None)
            # Short ids are made up by test harnesses, and would match across unrelated sessions.
            key = event.id if event.id and len(event.id) >= _UUID_LENGTH else None
            self._anchor = event.id or f"archive-event-{log.position + 1}"
            handle(data, Origin(time=parse_time(event.timestamp), agent=agent, key=key))
        self._ledger.close()
        if log.path:
            read_store(log.path, self._builder)

    def _is_repeat(self, event: Envelope, log: Log) -> bool:
        if not event.id:
            return False
        if event.id not in self._seen:
            self._seen[event.id] = log.raw
            return False
        if log.decode(self._seen[event.id]) != log.decode(log.raw):
            raise log.error(".id", "an earlier event has the same id and other content")
        self._builder.warn("duplicate_events_skipped")
        return True

    def _start(self, data: dict[str, Any], origin: Origin) -> None:
        session = self._builder.session
        session.id = session.id or str(data.get("sessionId") or "")
        self._builder.set_project(as_object(data.get("context")).get("cwd"))
        self._ledger.close()  # a file may hold several sessions, one after the other
        self._ledger = Ledger(self._builder, data.get("copilotVersion"))
        self._ledger.select(data.get("selectedModel"), data.get("reasoningEffort"))

    def _resume(self, data: dict[str, Any], origin: Origin) -> None:
        self._ledger.resume()
        self._ledger.select(data.get("selectedModel"), data.get("reasoningEffort"))

    def _model_change(self, data: dict[str, Any], origin: Origin) -> None:
        if not origin["agent"]:
            self._ledger.select(data.get("newModel"), data.get("reasoningEffort"))

    def _subagent_started(self, data: dict[str, Any], origin: Origin) -> None:
        self._ledger.roles[origin["agent"] or str(data.get("toolCallId"))] = str(data.get("agentName") or "subagent")

    def _user_message(self, data: Message, origin: Origin) -> None:
        source = data.source if isinstance(data.source, str) else ""
        if data.is_autopilot_continuation:
            self._builder.note("nudge", data.content, **origin)
        elif source != "system" and not source.startswith(("skill-", "agent-")):
            self._builder.prompt(data.content, self._anchor, **origin)

    def _assistant_message(self, data: Message, origin: Origin) -> None:
        self._ledger.reply(data.model, data.output_tokens, data.api_call_id, origin)
        self._builder.reply(data.content, **origin)

    def _tool_start(self, data: ToolStart, origin: Origin) -> None:
        self._calls[data.tool_call_id] = self._builder.tool_call(data.tool_name, data.arguments, **origin)

    def _tool_complete(self, data: ToolComplete, origin: Origin) -> None:
        call = self._calls.pop(data.tool_call_id, None)
        if call is None:
            self._builder.warn("tool_results_without_call")
            return
        call.denied |= as_object(data.error).get("code") in ("denied", "rejected")
        output = data.result.content if data.result else as_object(data.error).get("message")
        exit_code = as_object(data.shell_execution).get("exitCode")
        self._builder.tool_result(call, output, ok=data.success, exit_code=exit_code)
        self._builder.tool_telemetry(call, data.tool_telemetry)
        if isinstance(data.file_edits, list):
            self._builder.tool_edit(
                call, [str(path) for edit in data.file_edits if (path := as_object(edit).get("path"))]
            )

    def _task_complete(self, data: dict[str, Any], origin: Origin) -> None:
        accepted = data.get("success") is not False and data.get("outcome") in (None, "completed")
        self._builder.completion(data.get("summary"), accepted=accepted, **origin)

    def _skill(self, data: dict[str, Any], origin: Origin) -> None:
        self._builder.note("skill", data.get("name"), **origin)

    def _error(self, data: dict[str, Any], origin: Origin) -> None:
        self._builder.note("error", data.get("message") or data.get("errorType"), **origin)

    def _permission(self, data: dict[str, Any], origin: Origin) -> None:
        result = as_object(data.get("result"))
        if str(result.get("kind")).startswith("denied"):
            if call := self._calls.get(str(data.get("toolCallId"))):
                call.denied = True
            self._builder.note("denial", result.get("feedback") or result.get("kind"), **origin)

    def _idle(self, data: dict[str, Any], origin: Origin) -> None:
        self._builder.add(Stop(aborted=bool(data.get("aborted")), **origin))

    def _abort(self, data: dict[str, Any], origin: Origin) -> None:
        self._builder.add(Stop(aborted=True, **origin))
