"""The pieces of a session that classifiers look at: prompts, turns, tasks and snapshots."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeVar

from attrs import Factory, define, field

from afteraction.session import Completion, Event, Prompt, Reply, Session, Stop

if TYPE_CHECKING:
    from afteraction.results import Judgment

Scope = Literal["prompt", "turn", "task", "session"]
E = TypeVar("E", bound=Event)


@define
class Turn:
    """A prompt and the work until the next one, that of subagents included."""

    ordinal: int
    prompt: Prompt
    events: list[Event] = Factory(list)
    close_reason: str = "session_end"

    def of(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def reply(self) -> str:
        """The main agent's last words."""
        for event in reversed(self.events):
            if isinstance(event, Reply) and not event.agent:
                return event.text
            if isinstance(event, Completion) and event.accepted and event.summary and not event.agent:
                return event.summary
        return ""

    @property
    def claimed_done(self) -> bool:
        claims = [claim for claim in self.of(Completion) if not claim.agent]
        return bool(claims) and claims[-1].accepted


def split_turns(session: Session) -> list[Turn]:
    """Work before the first prompt belongs to no turn."""
    turns: list[Turn] = []
    for event in session.events:
        if isinstance(event, Prompt):
            if turns and turns[-1].close_reason == "session_end":
                turns[-1].close_reason = "superseded"
            turns.append(Turn(len(turns) + 1, event))
        elif turns:
            turn = turns[-1]
            turn.events.append(event)
            if isinstance(event, Stop) and not event.agent and turn.close_reason != "turn_aborted":
                turn.close_reason = "turn_aborted" if event.aborted else "turn_complete"
    return turns


@define
class Unit:
    """The turns `first` to `last` of a session, counted from 1, seen at one scope."""

    scope: Scope
    _session_turns: Sequence[Turn] = field(repr=False)
    first: int
    last: int
    unresolved_boundaries: int = 0
    # For each classifier in `depends_on`, its judgments of the units that overlap this one, in order.
    rows: Mapping[str, Sequence[Judgment]] = Factory(dict)

    @property
    def turns(self) -> Sequence[Turn]:
        return self._session_turns[self.first - 1 : self.last]

    @property
    def prompt(self) -> Prompt:
        """The prompt that opens this unit."""
        return self._session_turns[self.first - 1].prompt

    def earlier(self, count: int) -> Sequence[Turn]:
        """Up to `count` turns just before this unit."""
        return self._session_turns[max(0, self.first - 1 - count) : self.first - 1]

    @property
    def next_prompt(self) -> Prompt | None:
        """What the user said after a turn or a task. Prompts and snapshots see nothing of the future."""
        if self.scope in ("turn", "task") and self.last < len(self._session_turns):
            return self._session_turns[self.last].prompt
        return None

    @property
    def id(self) -> str:
        return f"{self.scope}-{self.first}"

    @property
    def close_reason(self) -> str:
        if self.scope == "turn":
            return self._session_turns[self.first - 1].close_reason
        if self.scope == "task":
            return "superseded" if self.next_prompt else "session_end"
        return "complete" if self.scope == "prompt" else "snapshot"
