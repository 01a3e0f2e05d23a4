"""How a task ended: what the agent left, and what the user said of it."""

import math

from afteraction import Turn, Unit
from afteraction.session import Completion, Event, Note, Prompt, Reply, ToolCall

from afteraction_task_outcome import cues
from afteraction_task_outcome.checks import last_checks
from afteraction_task_outcome.commands import changes_code, may_change_anything, submits

_USUAL_CALLS = 10
_USUAL_LINES = 30
_USUAL_REQUEST = 500  # characters
_SHORT_REMARK = 40
_REACTION_SECONDS = 6 * 3600


class Ending:
    def __init__(self, unit: Unit) -> None:
        turns = list(unit.turns)
        self.request = unit.prompt.text
        self.calls = [call for turn in turns for call in turn.of(ToolCall)]
        self.checks = last_checks(self.calls)
        # "Thanks" and "still broken" belong to the task, but are no more work on it.
        remarks: list[Prompt] = []
        while len(turns) > 1 and _is_remark(turns[-1], has_tools=bool(self.calls)):
            remarks.append(turns.pop().prompt)
        self.turns, self.last = turns, turns[-1]
        self.finished = _finished(self.last)
        said = [prompt for prompt in (unit.next_prompt, *remarks) if prompt and self._can_react(prompt)]
        self.reacted = bool(said)
        # The latest outright word stands.
        self.opinion = next(filter(None, (_opinion(prompt.text) for prompt in said)), 0)

    def _can_react(self, prompt: Prompt) -> bool:
        """Not a command, nor typed before there was a result, nor on another day, unless it says how things went."""
        if _opinion(prompt.text):
            return bool(self.calls or self.last.reply)
        ended = next((event.time for event in reversed(self.last.events) if event.time), None)
        is_late = prompt.time and ended and prompt.time - ended > _REACTION_SECONDS
        is_command = prompt.text.startswith("/") and "/" not in prompt.text.split()[0][1:]
        return self.finished and not is_late and not is_command

    @property
    def basis(self) -> str:
        if self.reacted:
            return "user_reaction"
        has_checks = any(
            check.purpose != "run" and not (check.stale and check.passed) for check in self.checks.values()
        )
        return "checks" if has_checks else "claim_only"

    def signals(self) -> dict[str, float]:
        """Named numbers, each absent when it is zero. The embedded judge weighs them by these names."""
        changed = any(map(may_change_anything, reversed(self.calls)))
        found = {**self._of_the_user(), **self._of_the_run(changed), **self._of_the_checks()}
        return {name: int(value) if isinstance(value, bool) else value for name, value in found.items() if value}

    def _of_the_user(self) -> dict[str, float]:
        return {
            "user_approves": self.opinion > 0,
            "user_complains": self.opinion < 0,
            "earlier_complaints": sum(cues.complains(turn.prompt.text) for turn in self.turns[1:][-3:]),
        }

    def _of_the_run(self, changed: bool) -> dict[str, float]:
        last, reply = self.last, self.last.reply
        interrupted = last.close_reason == "turn_aborted"
        erred = _is_error(_last_act(last))
        delivered = changed or any(map(_finished, self.turns))
        calls = last.of(ToolCall)
        commands = [call.command for call in calls[-12:] if call.command]
        return {
            "claimed_done": self.finished,
            "interrupted": interrupted,
            "ended_in_error": erred,
            "cut_off": not (self.finished or interrupted or erred),
            "never_started": not any(map(_last_act, self.turns)),
            "nothing_delivered": not delivered,
            # A log without any tool call may simply not record them.
            "no_change_made": bool(self.calls) and not changed and cues.orders_change(self.request),
            "gave_up": cues.gives_up(reply),
            "limits_admitted": min(3, cues.limits_admitted(reply)),
            "nudges": min(5, sum(note.kind == "nudge" for note in last.of(Note))),
            "looping": len(commands) >= 6 and 3 * len(set(commands)) <= len(commands),
            "request_size": _doublings(len(self.request), _USUAL_REQUEST),
            "run_length": _doublings(len(calls), _USUAL_CALLS),
            "change_size": _doublings(sum(call.lines_added + call.lines_removed for call in calls), _USUAL_LINES),
        }

    def _of_the_checks(self) -> dict[str, float]:
        edited = any(map(changes_code, reversed(self.calls)))
        found: dict[str, float] = {"unchecked": edited and not self.checks}
        if self.checks and not cues.expects_no_fix(self.request):
            for purpose, check in self.checks.items():
                state = "passed" if check.passed else "failed"
                found[f"{purpose}_{state}{'_before_last_edit' if check.stale else ''}"] = True
            if "tests_failed" in found:
                found["failures_called_unrelated"] = cues.calls_failures_unrelated(self.last.reply)
        return found


def _opinion(prompt: str) -> int:
    return -1 if cues.complains(prompt) else int(cues.approves(prompt))


def _is_remark(turn: Turn, *, has_tools: bool) -> bool:
    calls, opinion = turn.of(ToolCall), _opinion(turn.prompt.text)
    if opinion > 0:
        asks_for_more = cues.orders_change(turn.prompt.text) or (
            not has_tools and len(turn.prompt.text) > _SHORT_REMARK
        )
        return not asks_for_more and not any(call.paths or changes_code(call) for call in calls)
    if opinion < 0 and has_tools:
        return not any(map(may_change_anything, calls))
    return bool(opinion) and len(turn.reply) <= _SHORT_REMARK  # without tools, only the reply can show more work


def _finished(turn: Turn) -> bool:
    """Whether the agent had the last word. Some have no completion tool, and some logs do not record it."""
    if turn.close_reason == "turn_aborted":
        return False
    last, commands_since = _last_act(turn), 0
    for event in reversed(turn.events):
        if isinstance(event, Completion) and not event.agent:
            return event.accepted and not _is_error(last)
        commands_since += isinstance(event, ToolCall) and bool(event.command) and not event.agent
        if commands_since == 2:  # after any earlier claim, it went back to work
            break
    if isinstance(last, ToolCall):
        return submits(last.command)
    return isinstance(last, Reply) and not _is_error(last) and not cues.announces_more(last.text)


def _is_error(event: Event | None) -> bool:
    return isinstance(event, Note) or (isinstance(event, Reply) and cues.is_service_error(event.text))


def _last_act(turn: Turn) -> Event | None:
    """The main agent's last reply, tool call or error."""
    for event in reversed(turn.events):
        is_error = isinstance(event, Note) and event.kind == "error"
        if not event.agent and (is_error or isinstance(event, Reply | ToolCall)):
            return event
    return None


def _doublings(count: int, usual: int) -> float:
    """Large requests, long runs and large changes fail more often, by about as much for each doubling."""
    return round(math.log2(count / usual), 1) if count > usual else 0
