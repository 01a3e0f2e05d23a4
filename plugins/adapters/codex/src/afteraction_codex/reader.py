"""The conversation in Codex's records."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

from afteraction import Log, SessionBuilder
from afteraction.builder import Origin, parse_time
from afteraction.delegation import Delegations
from afteraction.injected import without_injected
from afteraction.session import Stop
from afteraction.tools import as_object, text_of

from afteraction_codex.ledger import Ledger
from afteraction_codex.lineage import Lineage
from afteraction_codex.records import Line, Meta, MetaLine, Payload
from afteraction_codex.tools import Tools

_SKILL = re.compile(r"\s*<skill>\s*<name>([^<\n]+)")
_TURN_STARTS = ("task_started", "turn_started", "turn_context")
_OPENERS = {*_TURN_STARTS, "user_message", "UserMessage"}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")


class CodexReader:
    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._main = Rollout(builder)
        self._subagents_read: set[str] = set()
        self._delegations = Delegations(self._subagent(path) for path in builder.companions)
        builder.session.agent = "codex"

    def read(self, log: Log) -> None:
        delegations = self._delegations
        delegations.start()
        for line in log.records(Line, lenient=True):
            if delegations.waiting:
                delegations.catch_up(parse_time(line.timestamp))
            self._main.read(line, log)
        delegations.finish()
        self._main.end_turn()
        if self._main.spawned > len(self._subagents_read):
            self._builder.usage_missing("subagent_logs_missing")

    def _subagent(self, path: Path) -> Iterator[float | None]:
        log, rollout = self._builder.open(path), Rollout(self._builder, is_companion=True)
        for line in log.records(Line, lenient=True):
            if log.position == 0 and line.payload and line.payload.id:
                if line.payload.id in self._subagents_read:  # both live and archived
                    return
                self._subagents_read.add(line.payload.id)
            if log.position == 0 or (line.payload and line.payload.type in _TURN_STARTS):
                yield parse_time(line.timestamp)
            rollout.read(line, log)
        rollout.end_turn()


class Rollout:
    """One file. Codex logs most things twice: as an item for the model, and as an event for the screen."""

    def __init__(self, builder: SessionBuilder, *, is_companion: bool = False) -> None:
        self.spawned = 0
        self._builder = builder
        self._is_companion = is_companion
        self._line = Line()
        self._position = 0
        self._has_prompt_events = False
        self._item_prompt: tuple[str, Line, int] | None = None
        self._last_prompt = ("", "")  # the type of record, and its text
        self._last_reply = ""
        self._ends_with_reply: Line | None = None
        self._start_thread(Meta())

    def read(self, line: Line, log: Log) -> None:
        payload, lineage = line.payload, self._lineage
        if payload is None:
            return
        if payload.item and payload.type == "item_completed":
            payload = payload.item
        kind, self._line, self._position = payload.type or line.type, line, log.position
        if lineage.inherited:
            lineage.clock(parse_time(line.timestamp))
        if kind == "token_count":
            if payload.info:
                self._ledger.counters(line, payload.info)
            return
        if kind == "session_meta":
            self._meta(log.decode(log.raw, MetaLine, lenient=True).payload or Meta())
        elif kind in _OPENERS or payload.role == "user":
            if lineage.start_turn(payload.turn_id):
                self.end_turn()
            if kind == "turn_context":
                self._ledger.settings(payload)
        if not lineage.inherited and (handle := self._HANDLERS.get(kind)):
            handle(self, payload)

    def end_turn(self) -> None:
        self._prompt_from_item()
        self._ledger.end_turn()
        if line := self._ends_with_reply:
            self._ends_with_reply = None
            self._builder.end_with_reply(**self._origin("end", line))

    def _start_thread(self, meta: Meta) -> None:
        self._lineage = Lineage(meta)
        self._agent = (meta.id or "subagent") if self._is_companion or self._lineage.subagent_role else None
        self._ledger = Ledger(self._builder, self._lineage, self._agent)
        self._tools = Tools(self._builder)

    def _meta(self, meta: Meta) -> None:
        session, lineage = self._builder.session, self._lineage
        if meta.id == lineage.thread:  # written again when a setting changes
            return
        if lineage.thread and (lineage.inherited or self._position == 1):
            lineage.replayed_meta(meta)
            return
        self.end_turn()
        self._start_thread(meta)
        if not self._is_companion:
            session.id = session.id or meta.id
            self._builder.set_project(meta.cwd)

    def _origin(self, kind: str, line: Line | None = None) -> Origin:
        time = parse_time((line or self._line).timestamp)
        # Without a thread's id or a turn's, a number would match in unrelated sessions.
        key = self._lineage.next_key(kind) if self._lineage.thread else None
        return {"time": time, "agent": self._agent, "key": key}

    def _message(self, payload: Payload) -> None:
        if payload.role == "assistant":
            self._reply(payload)
        elif payload.role == "user":
            text = text_of(self._builder.value(payload.content))
            if skill := _SKILL.match(text):
                self._prompt_from_item()
                self._builder.note("skill", skill[1], **self._origin("skill"))
            elif not self._has_prompt_events and (text := without_injected(text)):
                self._item_prompt = text, self._line, self._position

    def _prompt_event(self, payload: Payload) -> None:
        self._has_prompt_events, self._item_prompt = True, None
        text = without_injected(text_of(self._builder.value(payload.message or payload.content)))
        repeated = self._last_prompt[0] != payload.type and self._last_prompt[1] == text
        self._last_prompt = ("", "") if repeated else (payload.type, text)
        if text and not repeated:
            self._prompt(text, self._line, self._position)

    def _prompt_from_item(self) -> None:
        """Items mix prompts with injected context, so they serve only in a log that has no events for prompts."""
        if held := self._item_prompt:
            self._item_prompt = None
            self._prompt(*held)

    def _prompt(self, text: str, line: Line, position: int) -> None:
        self.end_turn()
        self._last_reply = ""
        self._builder.prompt(text, f"archive-event-{position + 1}", **self._origin("prompt", line))

    def _reply(self, payload: Payload) -> None:
        self._prompt_from_item()
        self._ends_with_reply = None if payload.phase == "commentary" else self._line
        # Each reply comes as an event and as an item, in either order.
        if self._last_reply in ("", payload.type):
            self._builder.reply(payload.message or payload.content, **self._origin("reply"))
            self._last_reply, self._ledger.unpaid = payload.type, True
        else:
            self._last_reply = ""

    def _call(self, payload: Payload) -> None:
        self._prompt_from_item()
        self._ends_with_reply, self._last_reply = None, ""
        self._ledger.unpaid = True
        self.spawned += payload.name == "spawn_agent"
        self._tools.call(payload, self._origin("tool"))

    def _command_ended(self, payload: Payload) -> None:
        self._tools.command_ended(payload, lambda: self._origin("command"))

    def _patch_ended(self, payload: Payload) -> None:
        self._tools.patch_ended(payload, lambda: self._origin("patch"))

    def _complete(self, payload: Payload) -> None:
        self._prompt_from_item()
        if error := as_object(self._builder.value(payload.error)):
            self._builder.note("error", error.get("message"), **self._origin("error"))
        self._ends_with_reply = None if error else self._ends_with_reply
        if not error and (self._ends_with_reply or len(payload.last_agent_message) > len("null")):
            self._ends_with_reply = self._line
        else:
            self._builder.add(Stop(**self._origin("end")))
        self.end_turn()

    def _abort(self, payload: Payload) -> None:
        self._ends_with_reply = None
        self.end_turn()
        self._builder.add(Stop(aborted=True, **self._origin("abort")))

    def _error(self, payload: Payload) -> None:
        self._ends_with_reply = None
        self._builder.note("error", payload.message, **self._origin("error"))

    def _output(self, payload: Payload) -> None:
        self._tools.output(payload)

    def _usage_record(self, payload: Payload) -> None:
        self._ledger.record(self._line, payload)

    _HANDLERS: ClassVar[dict[str, Callable[[Any, Payload], None]]] = {
        "message": _message,
        **dict.fromkeys(("user_message", "UserMessage"), _prompt_event),
        **dict.fromkeys(("agent_message", "AgentMessage"), _reply),
        **dict.fromkeys(_CALLS, _call),
        **dict.fromkeys(_OUTPUTS, _output),
        **dict.fromkeys(("exec_command_end", "CommandExecution"), _command_ended),
        **dict.fromkeys(("patch_apply_end", "FileChange"), _patch_ended),
        **dict.fromkeys(("task_complete", "turn_complete"), _complete),
        **dict.fromkeys(("error", "stream_error"), _error),
        "turn_aborted": _abort,
        "token_usage_record": _usage_record,
    }
