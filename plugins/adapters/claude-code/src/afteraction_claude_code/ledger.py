"""Claude Code's usage: one call for each response, checked against the totals in `cost-state` records."""

from collections import defaultdict
from collections.abc import Sequence

from afteraction import SessionBuilder
from afteraction.builder import Origin
from afteraction.session import ModelCall
from afteraction.usage import share_out

from afteraction_claude_code.records import CostState, Message, ModelTotal, Record, key_of

SYNTHETIC = "<synthetic>"  # the model of a message that the program wrote itself


class Ledger:
    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._responses: dict[str, ModelCall] = {}
        self._unfinished: set[str] = set()
        self._calls: list[ModelCall] = []
        self._totals: list[tuple[CostState, int]] = []  # each counter's last state, and how many calls preceded it

    def response(self, record: Record, message: Message, time: float | None, agent: str | None) -> None:
        """Each block of a response is a record that repeats its usage, and only the last has all of the output."""
        known_as = message.id or record.request_id or record.uuid
        name = known_as or f"#{len(self._calls)}"
        call = self._responses.get(name)
        if call is None:
            call = self._responses[name] = ModelCall(time=time, agent=agent, key=key_of(known_as, record))
            call.model = message.model
            if record.effort is not None:
                call.effort = str(record.effort)
            if message.stop_reason is None:
                self._unfinished.add(name)
            self._calls.append(call)
            self._builder.add(call)
        elif message.stop_reason:
            self._unfinished.discard(name)
        usage = message.usage
        if usage is None or (usage.output_tokens or 0) < (call.output_tokens or 0):
            return
        call.output_tokens = usage.output_tokens
        if usage.input_tokens is not None:
            read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
            call.input_tokens = usage.input_tokens + read + written
            call.cached_tokens, call.cache_write_tokens = read, written
            if usage.cache_creation:
                call.cache_write_1h_tokens = usage.cache_creation.ephemeral_1h_input_tokens

    def refusal(self, origin: Origin) -> None:
        """A request that the API refused, whose usage the log records as zero."""
        model = self._calls[-1].model if self._calls else None
        call = ModelCall(model=model, failed=True, **origin)
        call.input_tokens = call.cached_tokens = call.cache_write_tokens = call.output_tokens = 0
        self._calls.append(call)
        self._builder.add(call)

    def cost_state(self, state: CostState) -> None:
        if self._totals and (last := self._totals[-1][0]).start_time == state.start_time and last.usd <= state.usd:
            self._totals.pop()
        self._totals.append((state, len(self._calls)))

    def close(self, roles: dict[str, str], *, is_fork: bool) -> None:
        session, first = self._builder.session, 0
        for call in self._calls:
            if call.agent:
                call.role = roles.get(call.agent, "subagent")
            elif not session.model:
                session.model = call.model
        for state, end in self._totals:
            self._apply(state, self._calls[first:end], is_fork=is_fork)
            first = end
        self._totals.clear()
        # Some releases log only the count from the start of the stream. A total makes up for that.
        if any(self._responses[name].usd is None for name in self._unfinished):
            session.usage_complete = False
            session.warnings["output_tokens_unfinished"] = len(self._unfinished)

    def _apply(self, state: CostState, calls: Sequence[ModelCall], *, is_fork: bool) -> None:
        totals: dict[str | None, list[ModelTotal]] = defaultdict(list)
        for name, total in state.model_usage.items():
            totals[name.partition("[")[0]].append(total)  # without a suffix such as [1m]
        by_model: dict[str | None, list[ModelCall]] = defaultdict(list)
        for call in calls:
            by_model[call.model].append(call)
        if not totals or not by_model.keys() <= totals.keys():  # a gateway answers under other names
            totals, by_model = {None: list(state.model_usage.values())}, {None: list(calls)}
        for model, parts in totals.items():
            covered, rest = _reconcile(parts, by_model.get(model, []))
            if rest.input_tokens or rest.output_tokens:
                covered.append(rest)
                if not is_fork:  # there it may be the parent's, whose total a fork inherits
                    rest.model, rest.time = model, calls[-1].time if calls else None
                    rest.key = f"{state.start_time or self._builder.session.id}:{model}"
                    self._builder.add(rest)
            usd = state.usd if model is None else sum(part.usd for part in parts)
            if usd > 0 and not state.has_unknown_model_cost:
                share_out(usd, covered)


def _reconcile(totals: Sequence[ModelTotal], calls: Sequence[ModelCall]) -> tuple[list[ModelCall], ModelCall]:
    """The latest calls that the totals cover, and the rest: titles, searches and compaction leave no message."""
    cached = sum(total.cache_read_input_tokens for total in totals)
    written = sum(total.cache_creation_input_tokens for total in totals)
    given = sum(total.input_tokens for total in totals) + cached + written
    output = sum(total.output_tokens for total in totals)
    rest = ModelCall(calls=0, is_total=True, role="background")
    if not given:
        return list(calls), rest
    covered: list[ModelCall] = []
    for call in reversed(calls):
        if (call.input_tokens or 0) > given:  # the counter started after this call
            return covered or list(calls), rest
        covered.append(call)
        given -= call.input_tokens or 0
        cached -= call.cached_tokens or 0
        written -= call.cache_write_tokens or 0
        output -= call.output_tokens or 0
    rest.input_tokens, rest.output_tokens = given, max(0, output)
    rest.cached_tokens = min(given, max(0, cached))
    rest.cache_write_tokens = min(given - rest.cached_tokens, max(0, written))
    return covered, rest
