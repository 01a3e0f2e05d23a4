"""The conversation in Claude Code's records."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from afteraction import Log, SessionBuilder
from afteraction.builder import Origin, parse_time
from afteraction.delegation import Delegations
from afteraction.files import plain_name
from afteraction.session import Stop, ToolCall
from afteraction.tools import as_object, changed_lines, text_of

from afteraction_claude_code.ledger import SYNTHETIC, Ledger
from afteraction_claude_code.prompts import Prompts, Typed
from afteraction_claude_code.records import Block, CostState, Message, Outcome, Record, Source, key_of

_DELEGATING_TOOLS = ("Task", "Agent")
_INTERRUPTED = "[Request interrupted by user"
_DENIALS = ("The user doesn't want to", "Permission to use ", "Permission for this ", "Claude requested permissions")


def _is_human(origin: Source | str | None) -> bool:
    return not isinstance(origin, Source) or origin.kind in ("human", "channel")


class ClaudeCodeReader:
    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._ledger = Ledger(builder)
        self._prompts = Prompts(builder)
        self._seen: set[str] = set()
        self._calls: dict[str, ToolCall] = {}
        self._kinds: dict[str, str] = {}  # the kind of subagent that a call asked for
        self._roles: dict[str, str] = {}
        self._logged_agents: set[str] = set()
        self._is_fork = self._in_copy = False
        self._delegations = Delegations(self._subagent(path) for path in builder.companions)
        builder.session.agent = "claude-code"

    def read(self, log: Log) -> None:
        session, delegations = self._builder.session, self._delegations
        delegations.start()
        for record in log.records(Record, lenient=True):
            if record.session_id and record.session_id != session.id and record.uuid:
                self._is_fork |= bool(session.id)  # older releases copy history under the id that it had
                session.id = record.session_id
                self._builder.set_project(self._builder.value(record.cwd))
            if delegations.waiting and record.uuid:
                delegations.catch_up(parse_time(record.timestamp))
            self._record(record, log, (record.agent_id or "subagent") if record.is_sidechain else None)
        self._prompts.settle(answered=False)
        delegations.finish()
        self._prompts.close_turn()
        self._ledger.close(self._roles, is_fork=self._is_fork)

    def _subagent(self, path: Path) -> Iterator[float | None]:
        name = plain_name(path).removeprefix("agent-").removesuffix(".jsonl")
        self._logged_agents.add(name)
        log = self._builder.open(path)
        for record in log.records(Record, lenient=True):
            if log.position == 0 or (record.type == "user" and _is_instruction(record)):
                yield parse_time(record.timestamp)
            if record.type != "cost-state":
                self._record(record, log, name)

    def _record(self, record: Record, log: Log, agent: str | None) -> None:
        kind, message = record.type, record.message
        if kind == "progress":
            # Some releases echo part of a subagent's log in the main one.
            if (data := record.data) and isinstance(data.message, Record) and data.agent_id not in self._logged_agents:
                self._record(data.message, log, data.agent_id or "subagent")
            return
        if record.uuid:
            if record.uuid in self._seen:
                return
            self._seen.add(record.uuid)
        if kind == "assistant" and isinstance(message, Message):
            self._assistant(record, message, agent)
        elif kind == "user" and isinstance(message, Message):
            self._user(record, message, log, agent)
        elif kind == "cost-state":
            self._ledger.cost_state(log.decode(log.raw, CostState, lenient=True))
        elif kind == "system" and record.subtype == "api_error":
            error = as_object(self._builder.value(record.error))
            self._builder.note("error", error.get("formatted") or error.get("message"), **_origin(record, agent))
        elif agent:
            return
        elif kind == "system" and record.subtype == "local_command":
            if (typed := self._typed(record.content, record, log)).text.startswith("<local-command-std"):
                self._prompts.typed(typed)
        elif kind == "queue-operation":
            self._prompts.queued(record.operation, self._typed(record.content, record, log))
        elif attached := record.attachment:
            self._prompts.attachment_seen()
            is_prompt = attached.type == "queued_command" and attached.command_mode in (None, "prompt")
            if is_prompt and _is_human(attached.origin) and not attached.is_meta:
                self._prompts.typed(self._typed(attached.prompt, record, log))

    def _typed(self, content: Any, record: Record, log: Log) -> Typed:
        origin = _origin(record, None)
        origin["key"] = origin["key"] or f"{record.timestamp or log.position}:{record.operation or record.session_id}"
        anchor = record.uuid or f"archive-event-{log.position + 1}"
        return Typed(text_of(self._builder.value(content)), anchor, origin)

    def _assistant(self, record: Record, message: Message, agent: str | None) -> None:
        if not agent:
            if self._prompts.undecided:
                self._prompts.settle(answered=message.model != SYNTHETIC)
            self._in_copy = record.request_session_id not in (None, record.session_id)
            self._is_fork |= self._in_copy
        if record.is_api_error_message:
            self._api_error(message, _origin(record, agent))
            return
        if message.model == SYNTHETIC:
            return
        time, content = parse_time(record.timestamp), message.content
        self._ledger.response(record, message, time, agent)
        for block in content if isinstance(content, list) else [Block("text")] if content else ():
            if block.type == "tool_use":
                self._tool_use(block, time, agent, key_of(block.id, record))
            elif block.type == "text":
                key = key_of(record.uuid, record)
                self._builder.reply(block.text or content, time=time, agent=agent, key=key)
                if not agent:
                    ended = message.stop_reason not in ("tool_use", "max_tokens", "refusal")
                    self._prompts.last_reply = {"time": time, "key": key and f"{key}:end"} if ended else None

    def _api_error(self, message: Message, origin: Origin) -> None:
        self._ledger.refusal(origin)
        self._builder.note("error", self._text(message), **origin)
        if not origin["agent"]:
            self._prompts.last_reply = None

    def _tool_use(self, block: Block, time: float | None, agent: str | None, key: str | None) -> None:
        if not agent:
            self._prompts.last_reply = None
        if block.id in self._calls and block.id:
            return
        self._calls[block.id] = self._builder.tool_call(block.name, block.input, time=time, agent=agent, key=key)
        if block.name == "Skill":
            arguments = as_object(self._builder.value(block.input))
            self._builder.note("skill", arguments.get("skill") or arguments.get("command"), time=time, agent=agent)
        elif block.name in _DELEGATING_TOOLS:
            kind = as_object(self._builder.value(block.input)).get("subagent_type")
            self._kinds[block.id] = kind[:80] if kind and isinstance(kind, str) else "subagent"

    def _user(self, record: Record, message: Message, log: Log, agent: str | None) -> None:
        has_text = isinstance(message.content, str)
        for block in message.content if isinstance(message.content, list) else ():
            if block.type == "tool_result":
                self._tool_result(block, record)
            else:
                has_text = True
        if not has_text or agent or record.is_compact_summary:
            return
        text = self._text(message)
        if text.startswith(_INTERRUPTED):
            self._prompts.settle(answered=False)
            self._prompts.last_reply = None
            self._builder.add(Stop(aborted=True, **_origin(record, None)))
        elif text.startswith("Stop hook feedback:"):
            self._builder.note("nudge", text, **_origin(record, None))
        elif not record.is_meta and _is_human(record.origin):
            self._prompts.typed(self._typed(text, record, log))

    def _text(self, message: Message) -> str:
        if not isinstance(message.content, list):
            return message.content or ""
        return text_of([self._builder.value(block.text) for block in message.content if block.type == "text"])

    def _tool_result(self, block: Block, record: Record) -> None:
        builder, call = self._builder, self._calls.get(block.tool_use_id)
        if call is None:
            builder.warn("tool_results_without_call")
            return
        outcome = record.tool_use_result if isinstance(record.tool_use_result, Outcome) else None
        if block.is_error:
            builder.tool_result(call, block.content, ok=False)
            text = text_of(builder.value(block.content))
            if record.tool_denial_kind or text.startswith(_DENIALS):
                call.denied = True
                builder.note("denial", text.partition("the user said:")[2] or text, **_origin(record, call.agent))
            return
        builder.tool_result(call, block.content)
        if call.command:  # any other exit is an error, whatever the output says; one in the background is unknown
            call.exit_code = None if b"running in background" in bytes(block.content)[:100] else 0
        if outcome and builder.keep_text and outcome.structured_patch:
            hunks = builder.value(outcome.structured_patch)
            if hunks and isinstance(hunks, list):
                diff = "\n".join(text_of(as_object(hunk).get("lines")) for hunk in hunks)
                builder.tool_edit(call, (), *changed_lines(diff.split("\n")))
        if block.tool_use_id in self._kinds:
            agent = str(builder.value(outcome.agent_id) or "") if outcome else ""
            self._roles[agent] = self._kinds[block.tool_use_id]
            if agent and agent not in self._logged_agents and not self._in_copy:
                builder.usage_missing("subagent_logs_missing")


def _origin(record: Record, agent: str | None) -> Origin:
    return Origin(time=parse_time(record.timestamp), agent=agent, key=key_of(record.uuid, record))


def _is_instruction(record: Record) -> bool:
    return isinstance(record.message, Message) and isinstance(record.message.content, str)
