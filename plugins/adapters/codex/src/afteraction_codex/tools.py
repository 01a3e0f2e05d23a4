"""Codex's tool calls. A result is prose for the model, and events beside it may say more."""

import re
from collections.abc import Callable
from typing import Any

from afteraction import SessionBuilder
from afteraction.builder import Origin
from afteraction.session import ToolCall
from afteraction.tools import as_object, changed_lines, text_of

from afteraction_codex.records import Payload

# These look at the two ends of an output's JSON, so that telling a failure needs no decoding.
_END_BYTES = 160
_HEADER = re.compile(
    rb'(?:"|\\n)(?:(?:Process exited with code|Exit code:) (-?\d{1,10})'
    rb"|(?:Process running with session|Script running with cell) ID (\w+)|Output:)"
)
_FOOTER = re.compile(rb'exit_code\\":\s*(-?\d{1,10})[^{}]*\}\}"\Z')
_FAILURE = re.compile(
    rb'(?:\[.{0,40}"text":\s*)?"(?:(?P<denied>(?:[\w ]{0,30} )?rejected by user|.{0,100}Rejected\()'
    rb"|Script failed|aborted|failed |execution error|unsupported call|\w+ (?:verification )?failed)"
)
_SCRIPT_COMMAND = re.compile(r"""\bcmd"?\s*:\s*(["'`])((?:(?!\1)[^\\]|\\.)*+)\1""", re.DOTALL)
_POLLING_TOOLS = {"write_stdin": "session_id", "wait": "cell_id"}


class Tools:
    """The calls of one thread."""

    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._calls: dict[str | None, ToolCall] = {}
        self._running: dict[str, ToolCall] = {}  # by the id under which the model polls it
        self._polled: dict[str | None, ToolCall] = {}
        self._script: ToolCall | None = None

    def call(self, payload: Payload, origin: Origin) -> None:
        builder, name = self._builder, payload.name or payload.type.removesuffix("_call")
        if payload.call_id and payload.call_id in self._calls:
            return
        arguments: Any = payload.arguments or payload.input or payload.action
        if builder.keep_text and name == "exec":  # a script that calls the other tools
            script = text_of(builder.value(arguments))
            commands = (match[2].replace('\\"', '"').replace("\\n", "\n") for match in _SCRIPT_COMMAND.finditer(script))
            arguments = {"cmd": "; ".join(commands)}
        call = self._calls[payload.call_id] = builder.tool_call(name, arguments, **origin)
        if name == "exec":
            self._script = call
        elif not payload.call_id:  # run by the server
            call.ok = payload.status != "failed"
        elif builder.keep_text and name in _POLLING_TOOLS:
            process = str(as_object(builder.value(arguments)).get(_POLLING_TOOLS[name]))
            if process in self._running:
                self._polled[payload.call_id] = self._running[process]

    def output(self, payload: Payload) -> None:
        builder, call = self._builder, self._calls.get(payload.call_id)
        if call is None:
            builder.warn("tool_results_without_call")
            return
        raw = memoryview(payload.output)
        start = raw[:_END_BYTES]
        header = _HEADER.search(start)
        footer = None if header else _FOOTER.search(raw[-_END_BYTES:])
        code = (header and header[1]) or (footer and footer[1])
        exit_code = int(code) if code else call.exit_code
        failure = None if code else _FAILURE.match(start)
        call.ok = call.ok is not False and not failure and not exit_code
        if failure and failure["denied"]:
            call.denied = True
            builder.note("denial", payload.output, time=call.time, agent=call.agent)
        if not builder.keep_text:
            return
        output = builder.value(payload.output)
        output = as_object(output).get("output") if footer else output
        command = self._polled.pop(payload.call_id, call)
        builder.tool_result(command, output, ok=bool(command.ok), exit_code=exit_code)
        if header and header[2]:
            self._running[header[2].decode()] = command

    def command_ended(self, payload: Payload, origin: Callable[[], Origin]) -> None:
        call = self._calls.get(payload.call_id or payload.id)
        if call is None:
            arguments = {"command": self._builder.value(payload.command)}
            call = self._builder.tool_call("exec_command", arguments, **origin())
            if self._script:  # what ran outranks what the script was read to run
                self._script.command = ""
        ok = not payload.exit_code and payload.status not in ("failed", "declined")
        self._builder.tool_result(call, payload.aggregated_output, ok=ok, exit_code=payload.exit_code)

    def patch_ended(self, payload: Payload, origin: Callable[[], Origin]) -> None:
        builder = self._builder
        call = self._calls.get(payload.call_id or payload.id) or builder.tool_call("apply_patch", None, **origin())
        call.ok = payload.success is not False and payload.status not in ("failed", "declined")
        if builder.keep_text and (changes := as_object(builder.value(payload.changes))):
            lines = [line for change in changes.values() for line in _diff(change)]
            builder.tool_edit(call, changes, *changed_lines(lines))


def _diff(change: object) -> list[str]:
    fields = as_object(change)
    if "content" in fields:
        sign = "-" if fields.get("type") == "delete" else "+"
        return [sign] * len(text_of(fields["content"]).splitlines())
    return text_of(fields.get("unified_diff")).split("\n")
