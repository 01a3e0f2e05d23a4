"""Whose history a record is. Older forks and subagents open with a replay of their parent's, under new times."""

import re

from afteraction.tools import as_object

from afteraction_codex.records import Meta

_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f-]{17}")  # UUID version 7
_UNIQUE_ID_LENGTH = 32
_REPLAY_PAUSE_SECONDS = 0.5  # a replay is written in one go


class Lineage:
    def __init__(self, meta: Meta) -> None:
        source = as_object(meta.source).get("subagent")
        spawn = as_object(as_object(source).get("thread_spawn"))
        kind = meta.agent_role or spawn.get("agent_role") or as_object(source).get("other") or source
        self.thread = meta.id
        self.has_parent = bool(meta.forked_from_id or meta.parent_thread_id or source)
        self.subagent_role = (kind[:80] if isinstance(kind, str) else "subagent") if source else None
        self.inherited = self.has_parent  # until a turn of its own starts
        self._owner = meta.forked_from_id or meta.id
        self._replays = False
        self._turn = ""
        self._scope = self._owner
        self._numbers: dict[tuple[str, str], int] = {}
        self._time: float | None = None

    def replayed_meta(self, meta: Meta) -> None:
        self._owner = self._scope = meta.id
        self._replays = self.inherited = True

    def start_turn(self, turn: str | None) -> bool:
        """Note a record that opens a turn, and say whether it opens a new one."""
        if not turn or turn == self._turn:
            if not (self._turn or self._replays):
                self.inherited = False
            elif self.inherited and not self._turn:
                self._scope = self.thread  # the replay is being skipped, so what follows it needs no matching
            return False
        self._turn = turn
        self._scope = turn if len(turn) >= _UNIQUE_ID_LENGTH else f"{self._owner}:{turn}"
        if self.has_parent or self._replays:
            # Where ids do not tell their age, the keys still match those in the parent's own rollout.
            dated = _TIME_ORDERED_ID.fullmatch(turn) and _TIME_ORDERED_ID.fullmatch(self.thread)
            self.inherited = bool(dated) and turn[:13] < self.thread[:13]
        return True

    def clock(self, time: float | None) -> None:
        """Before turns had ids, only the first pause shows where a replay ends."""
        paused = time is None or (self._time is not None and time - self._time > _REPLAY_PAUSE_SECONDS)
        if paused and self._replays and not self._turn:
            self.inherited = False
        self._time = time

    def key(self, name: str) -> str:
        return f"{self._scope}:{name}"

    def next_key(self, kind: str) -> str:
        """For an event without an id: its number among its kind in the turn."""
        number = self._numbers[self._scope, kind] = self._numbers.get((self._scope, kind), 0) + 1
        return f"{self._scope}:{kind}{number}"
