"""What adapters make of a log. Nothing after this knows the format.

All text here is redacted and capped. Times are seconds since the epoch, and None always means unknown.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

from attrs import Factory, define

MAIN_ROLE = "orchestrator"

# Events have no slots because they cross between processes, and plain objects pickle fastest.


@define(slots=False, kw_only=True)
class Event:
    time: float | None = None
    agent: str | None = None  # the subagent that did it; None for the main agent
    key: str | None = None  # the same in every archive that holds a copy of this event, and nowhere else


@define(slots=False, kw_only=True)
class Prompt(Event):
    """Something that the user typed."""

    anchor: str
    text: str


@define(slots=False, kw_only=True)
class Reply(Event):
    text: str


@define(slots=False, kw_only=True)
class ToolCall(Event):
    name: str
    ok: bool | None = None
    denied: bool = False  # so it never ran
    command: str = ""
    exit_code: int | None = None
    output: str = ""  # the end of what a command printed, for a turn's last commands
    paths: tuple[str, ...] = ()  # files written
    lines_added: int = 0
    lines_removed: int = 0


@define(slots=False, kw_only=True)
class Completion(Event):
    """The agent said that it was done. A claim that was rejected or withdrawn is not `accepted`."""

    accepted: bool = True
    summary: str = ""


@define(slots=False, kw_only=True)
class Note(Event):
    """A skill's name, an error's message, what the user said in a denial, or a harness urging the agent on."""

    kind: Literal["skill", "error", "denial", "nudge"]
    text: str = ""


@define(slots=False, kw_only=True)
class Stop(Event):
    """The agent went idle, or was interrupted."""

    aborted: bool = False


@define(slots=False, kw_only=True)
class ModelCall(Event):
    model: str | None = None
    effort: str | None = None
    role: str = MAIN_ROLE  # or the kind of subagent
    calls: int = 1  # 0 for a record that adds only money or tokens to calls recorded elsewhere
    is_total: bool = False  # covers the work since the previous total or the start, not one moment of it
    failed: bool = False
    seconds: float | None = None
    input_tokens: int | None = None  # cache reads and writes included
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    cache_write_1h_tokens: int | None = None  # the part of cache_write_tokens that is kept for an hour
    output_tokens: int | None = None  # reasoning included
    nano_aiu: int | None = None
    usd: float | None = None  # only as recorded, never estimated
    usd_is_share: bool = False  # the log records only a total, which was shared out by tokens


@define(kw_only=True)
class Trial:
    """A benchmark run. Its reward is a verdict, so classifiers never see it."""

    task: str | None = None
    job: str | None = None
    reward: float | None = None


@define(kw_only=True)
class Session:
    id: str = ""
    format: str = ""  # the adapter's name
    agent: str | None = None
    model: str | None = None
    project: str | None = None  # the working folder's own name, never its path
    started: float | None = None  # with `ended`, only where a workflow or a session store states them
    ended: float | None = None
    trial: Trial | None = None
    events: list[Event] = Factory(list)
    usage_complete: bool = True  # False when calls are known to be missing, which makes totals lower bounds
    log_files: int = 1
    warnings: Counter[str] = Factory(Counter)

    @property
    def model_calls(self) -> list[ModelCall]:
        return [event for event in self.events if isinstance(event, ModelCall)]


def warnings_json(warnings: Mapping[str, int]) -> list[dict[str, Any]]:
    return [{"code": code, "count": count} for code, count in sorted(warnings.items()) if count]
