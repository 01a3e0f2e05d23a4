"""Codex's usage: a record for each call where there is one, else the moves of a running total."""

from afteraction import SessionBuilder
from afteraction.builder import parse_time
from afteraction.session import MAIN_ROLE, ModelCall
from msgspec.structs import astuple

from afteraction_codex.lineage import Lineage
from afteraction_codex.records import Counters, Line, Payload, Usage


class Ledger:
    """The calls of one thread."""

    def __init__(self, builder: SessionBuilder, lineage: Lineage, agent: str | None) -> None:
        self._builder = builder
        self._lineage = lineage
        self._agent = agent
        self._model: str | None = None
        self._effort: str | None = None
        self._total: Usage | None = None
        self._total_is_own = False
        self._responses: set[str] = set()
        self._recorded = False  # the total's next move repeats a record
        self._counted: Usage | None = None  # and the next record may repeat this move
        self.unpaid = False  # the model has written something since the last usage

    def settings(self, context: Payload) -> None:
        self._model, self._effort = context.model or self._model, context.effort
        if not self._agent and not self._lineage.inherited:
            self._builder.session.model = self._builder.session.model or context.model

    def end_turn(self) -> None:
        self._counted = None
        if self.unpaid:
            self.unpaid = False
            self._builder.usage_missing("responses_without_usage")

    def record(self, line: Line, payload: Payload) -> None:
        if payload.usage is None or payload.response_id in self._responses:
            return
        if payload.response_id:
            self._responses.add(payload.response_id)
        if payload.usage == self._counted:
            self._counted = None
            return
        self._recorded = True
        key = self._lineage.key(payload.response_id) if payload.response_id else self._lineage.next_key("call")
        self._add(payload.usage, line, key).model = payload.model or self._model

    def counters(self, line: Line, counters: Counters) -> None:
        before, last = self._total, counters.last_token_usage
        stated = counters.total_token_usage
        total = self._total = stated if stated and stated.input_tokens is not None else last
        if total is None or total == before:  # a repeat, sent with news of the rate limits
            self._total = before
            return
        follows_own, self._total_is_own = self._total_is_own, not self._lineage.inherited
        if self._lineage.inherited or self._recorded:
            self._recorded = False
            return
        if before is None and total != last and (last is None) == self._lineage.has_parent:
            # A fork's total starts from its parent's. Any other that starts high has lost its first calls.
            self._builder.usage_missing("earlier_usage_missing")
            if last is None:
                return
        usage = self._counted = last or (before and _minus(total, before)) or total  # it restarts on some resumes
        if usage.input_tokens or usage.output_tokens:
            self._add(usage, line, self._lineage.next_key(f"{total.input_tokens}+{total.output_tokens}#"))
        if not follows_own or before is None or before.input_tokens is None or usage.input_tokens is None:
            return
        if (total.input_tokens or 0) > before.input_tokens + usage.input_tokens and (
            rest := _minus(total, before, usage)
        ):
            self._add(rest, line, self._lineage.next_key("unlogged"))  # a call whose own count was never written

    def _add(self, usage: Usage, line: Line, key: str) -> ModelCall:
        self.unpaid = False
        call = ModelCall(
            time=parse_time(line.timestamp),
            agent=self._agent,
            key=key,
            model=self._model,
            effort=self._effort,
            role=(self._lineage.subagent_role or "subagent") if self._agent else MAIN_ROLE,
            input_tokens=usage.input_tokens,
            cached_tokens=usage.cached_input_tokens,
            cache_write_tokens=usage.cache_write_input_tokens,
            output_tokens=usage.output_tokens,
        )
        self._builder.add(call)
        return call


def _minus(usage: Usage, *others: Usage) -> Usage | None:
    """The difference, unless a count fell."""
    columns = zip(*map(astuple, (usage, *others)), strict=True)
    counts = [None if first is None else first - sum(filter(None, rest)) for first, *rest in columns]
    return None if any(count and count < 0 for count in counts) else Usage(*counts)
