"""The one place where raw text becomes retained evidence."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from msgspec import Raw

from afteraction import tools
from afteraction.decoding import WrongShape, decode_json
from afteraction.errors import ArchiveError
from afteraction.logs import Log
from afteraction.redaction import redact
from afteraction.session import Completion, Event, Note, Prompt, Reply, Session, Stop, ToolCall
from afteraction.text import retain

if TYPE_CHECKING:
    from afteraction.runs import Run

MAX_PROMPT = 4000
MAX_REPLY = 2000
MAX_COMMAND = 160
MAX_PATHS = 512
MAX_PATH = 260
MAX_NOTE = 300
MAX_OUTPUT = 500
OUTPUTS_PER_TURN = 24
MAX_SUBAGENT_DEPTH = 32
_LAST_SECOND = 2.2e11  # near the year 9000, which keeps every time printable as a date


class Origin(TypedDict, total=False):
    """The fields of `Event`."""

    time: float | None
    agent: str | None
    key: str | None


def parse_time(value: object) -> float | None:
    """Seconds since the epoch from ISO 8601 (UTC unless it has a zone) or from epoch milliseconds."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        return seconds if 0 < seconds < _LAST_SECOND else None
    return value / 1000 if isinstance(value, int | float) and 0 < value < 1000 * _LAST_SECOND else None


def amount(value: object) -> float | None:
    """`value` if it can be a sum of money or a duration, else unknown."""
    return value if type(value) in (int, float) and 0 <= value < 2**63 else None  # type: ignore[operator,return-value]


def count(value: object) -> int | None:
    """`value` if it can be a count of tokens, lines or calls, else unknown."""
    return None if (number := amount(value)) is None else int(number)


def as_name(value: object) -> str | None:
    """`value` if it can be the name of a model, an effort or the like, else unknown."""
    return value if isinstance(value, str) and value else None


class SessionBuilder:
    """Adapters report what happened to this, in order.

    Text may be a string, a list of content blocks, or a `msgspec.Raw` of either. Without `keep_text`, as when only
    metrics are wanted, no text is retained and a `Raw` tool argument or output is never decoded.
    """

    def __init__(self, *, keep_text: bool = True, strict: bool = True) -> None:
        self.session = Session()
        self.keep_text = keep_text
        self.strict = strict  # whether ids must be sound, as when rows point at events and are retried by them
        self.logs: list[Log] = []
        self.companions: tuple[Path, ...] = ()  # as the adapters found them
        self.runs: list[Run] = []  # for a format that holds finished metrics in place of a conversation
        self._anchors: Counter[str] = Counter()
        self._outputs: deque[tuple[ToolCall, str]] = deque(maxlen=OUTPUTS_PER_TURN)

    def add(self, event: Event) -> None:
        """Add an event that holds no text: a `ModelCall` or a `Stop`."""
        self.session.events.append(event)

    def warn(self, code: str) -> None:
        self.session.warnings[code] += 1

    def usage_missing(self, code: str, times: int = 1) -> None:
        """Warn that the archive lacks some model calls, which makes its totals lower bounds."""
        self.session.warnings[code] += times
        self.session.usage_complete = False

    def set_project(self, working_folder: object) -> None:
        if isinstance(working_folder, str) and not self.session.project:
            self.session.project = PureWindowsPath(redact(working_folder)).name or None  # takes / as well as \

    def prompt(self, text: Any, anchor: str, **origin: Unpack[Origin]) -> None:
        """Something that the user typed. Blank text and a subagent's instructions are not prompts."""
        text = tools.text_of(self.value(text))
        if origin.get("agent") or not text.strip():
            return
        self._retain_outputs()
        self._anchors[anchor] += 1
        if self._anchors[anchor] > 1:
            anchor = f"{anchor}-{self._anchors[anchor]}"
        self.add(Prompt(anchor=anchor, text=self._retain(text, MAX_PROMPT), **origin))

    def reply(self, text: Any, **origin: Unpack[Origin]) -> None:
        if not self.keep_text:  # metrics need its time
            self.session.events.append(Reply(text="", **origin))
        elif text := self._retain(text, MAX_REPLY, tail=0.5):
            self.add(Reply(text=text, **origin))

    def completion(self, summary: Any = "", *, accepted: bool = True, **origin: Unpack[Origin]) -> None:
        self.add(Completion(accepted=accepted, summary=self._retain(summary, MAX_REPLY, tail=0.5), **origin))

    def end_with_reply(self, **origin: Unpack[Origin]) -> None:
        """For an agent without a completion tool, ending its turn with a reply is the claim to be done."""
        self.add(Completion(**origin))
        self.add(Stop(**origin))

    def note(
        self, kind: Literal["skill", "error", "denial", "nudge"], text: Any = "", **origin: Unpack[Origin]
    ) -> None:
        self.add(Note(kind=kind, text=self._retain(text, MAX_NOTE), **origin))

    def tool_call(self, name: str, arguments: Any, **origin: Unpack[Origin]) -> ToolCall:
        """Add a call. Pass what this returns to `tool_result` when its result turns up."""
        call = ToolCall(name=name[:80], **origin)
        self.session.events.append(call)
        if self.keep_text:
            arguments = self.value(arguments)
            fields = tools.as_object(arguments)
            command = tools.command_of(name, fields)
            call.command = retain(command, MAX_COMMAND, tail=0.4)
            if edit := tools.edit_of(name, fields, command if fields else tools.text_of(arguments)):
                self.tool_edit(call, *edit)
        return call

    def tool_edit(
        self, call: ToolCall, paths: Iterable[str] = (), added: object = None, removed: object = None
    ) -> None:
        """What a call changed, as the log states it. This outranks what its arguments suggest."""
        if self.keep_text and (distinct := list(dict.fromkeys(paths))):
            call.paths = tuple(retain(path, MAX_PATH, tail=1) for path in distinct[:MAX_PATHS])
        if count(added) is not None or count(removed) is not None:
            call.lines_added, call.lines_removed = count(added) or 0, count(removed) or 0

    def tool_telemetry(self, call: ToolCall, telemetry: object) -> None:
        """Copilot's record of an edit, which ATIF exports carry too."""
        fields = dict(tools.as_object(telemetry))
        for section in ("churn", "metrics", "properties", "restrictedProperties"):
            fields |= tools.as_object(fields.get(section))
        added, removed = (
            fields.get(f"lines{kind.title()}", fields.get(f"lines_{kind}")) for kind in ("added", "removed")
        )
        self.tool_edit(call, tools.written_paths(fields), added, removed)

    def tool_result(self, call: ToolCall, output: Any = "", *, ok: bool = True, exit_code: object = None) -> None:
        call.ok = ok
        if call.command or (self.keep_text and tools.is_terminal(call.name)):
            text, call.exit_code = tools.shell_output(self.value(output))
            self._outputs.append((call, text))
        elif self.keep_text and not call.paths and "patch" in call.name:
            self.tool_edit(call, tools.patched_paths(tools.text_of(self.value(output))))
        if isinstance(exit_code, int):
            call.exit_code = exit_code

    def open(self, path: Path) -> Log:
        """Another log of this archive, such as a subagent's. Get its path from `path_inside`."""
        try:
            log = Log.open(path)
        except ArchiveError as error:
            raise ArchiveError(f"companion log {len(self.logs)}: {error}") from None
        log.label = f"companion log {len(self.logs)}: "
        log.recognises = self.logs[0].recognises
        self.logs.append(log)
        self.session.log_files += 1
        return log

    def finish(self) -> Session:
        self._retain_outputs()
        for log in self.logs:
            self.session.warnings += log.warnings
        return self.session

    def _retain_outputs(self) -> None:
        for call, output in self._outputs:
            call.output = self._retain(tools.without_layout(output), MAX_OUTPUT, tail=1)
        self._outputs.clear()

    def value(self, value: Any) -> Any:
        """`value`, decoded if it is a `msgspec.Raw`. An empty one, for a field that is absent, is None."""
        if not isinstance(value, Raw):
            return value
        try:
            return decode_json(value, Any, self.session.warnings) if len(value) else None
        except WrongShape as error:
            raise ArchiveError(str(error)) from None

    def _retain(self, text: Any, limit: int, tail: float = 0.25) -> str:
        return retain(tools.text_of(self.value(text)).strip(), limit, tail=tail) if self.keep_text else ""
