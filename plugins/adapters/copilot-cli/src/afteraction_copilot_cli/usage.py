"""Copilot's usage comes in three grades: a record for each call, totals at shutdown, or only the replies.

Each call is counted once, from the best that the log has.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from afteraction import SessionBuilder
from afteraction.builder import Origin, as_name, count
from afteraction.session import MAIN_ROLE, ModelCall
from afteraction.tools import as_object

_TOKEN_FIELDS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cached_tokens": "cacheReadTokens",
    "cache_write_tokens": "cacheWriteTokens",
}
_COUNTERS = ("calls", "nano_aiu", *_TOKEN_FIELDS)
# Releases seen to restart their totals on resume, and to carry them over.
_LAST_TO_RESTART, _FIRST_TO_ACCUMULATE = (1, 0, 39), (1, 0, 70)

Totals = dict[str | None, Counter[str]]  # by model


def _tokens(usage: Mapping[str, Any]) -> dict[str, Any]:
    """A provider that reports no usage is logged as zeros."""
    tokens = {field: count(usage.get(key)) for field, key in _TOKEN_FIELDS.items()}
    return tokens if any(tokens.values()) else {}


def _nano_aiu(value: object, status: object = None) -> int | None:
    """With the user's own key it is zero: unknown, not free."""
    return count(value) if status == "complete" else count(value) or None


def _seconds(milliseconds: object) -> float | None:
    return None if (whole := count(milliseconds)) is None else whole / 1000


class Ledger:
    """The usage of one session, across its resumes."""

    def __init__(self, builder: SessionBuilder, version: object = None) -> None:
        self.model: str | None = None
        self.effort: str | None = None
        self.roles: dict[str | None, str] = {None: MAIN_ROLE}
        self._builder = builder
        self._version = tuple(int(part) for part in re.findall(r"\d{1,9}", str(version))[:3])
        self._call_ids: set[object] = set()
        self._has_records = False
        self._previous: Totals = {}
        self._previous_seconds = 0.0
        # The calls since the last shutdown, and how many of them came before the last resume.
        self._calls: list[ModelCall] = []
        self._resumed_at = 0
        # By object id: calls only inferred from replies, and those of them that a total has replaced.
        self._inferred: set[int] = set()
        self._superseded: dict[int, ModelCall] = {}
        self._checkpoint: tuple[int, Origin] | None = None

    def select(self, model: object, effort: object) -> None:
        self.model, self.effort = as_name(model) or self.model, as_name(effort)

    def resume(self) -> None:
        self._resumed_at, self._has_records = len(self._calls), False

    def _add(self, origin: Origin, model: object, **fields: Any) -> ModelCall:
        fields.setdefault("role", self.roles.get(origin["agent"], "subagent"))
        fields["effort"] = fields.get("effort") or (None if origin["agent"] else self.effort)
        call = ModelCall(model=as_name(model) or self.model, **fields, **origin)
        if call.time and call.seconds and not call.is_total:  # it is logged when it ends
            call.time -= call.seconds
        self._builder.add(call)
        self._calls.append(call)
        return call

    def _is_new(self, call_id: object) -> bool:
        known = isinstance(call_id, str) and call_id in self._call_ids
        self._call_ids.add(str(call_id))
        return not known

    def record(self, data: Mapping[str, Any], origin: Origin) -> None:
        usage = as_object(data.get("usage"))
        self._has_records = True
        accounting = as_object(usage.get("accounting"))
        if accounting and not self._is_new(f"{accounting.get('sourceSessionId')} {accounting.get('sequence')}"):
            self._builder.warn("repeated_usage_skipped")
            return
        aiu = as_object(usage.get("copilotUsage")).get("totalNanoAiu", usage.get("totalNanoAiu"))
        self._add(
            origin,
            usage.get("model"),
            effort=as_name(usage.get("reasoningEffort")),
            seconds=_seconds(usage.get("duration")),
            nano_aiu=_nano_aiu(aiu, usage.get("aiCreditsStatus")),
            **_tokens(usage),
        )

    def reply(self, model: object, output_tokens: object, call_id: object, origin: Origin) -> None:
        if not self._has_records and self._is_new(call_id):
            self._inferred.add(id(self._add(origin, model, output_tokens=count(output_tokens))))

    def compaction(self, data: Mapping[str, Any], origin: Origin) -> None:
        """Shutdown totals hold a compaction's AIU but not its tokens."""
        usage = as_object(data.get("compactionTokensUsed"))
        if not self._has_records and (tokens := _tokens(usage)):
            aiu = _nano_aiu(as_object(usage.get("copilotUsage")).get("totalNanoAiu"))
            seconds = _seconds(usage.get("duration"))
            self._add(origin, usage.get("model"), role="compaction", seconds=seconds, nano_aiu=aiu, **tokens)

    def checkpoint(self, data: Mapping[str, Any], origin: Origin) -> None:
        self._checkpoint = (count(data.get("totalNanoAiu")) or 0, origin)

    def shutdown(self, data: Mapping[str, Any], origin: Origin) -> None:
        metrics = {model: as_object(each) for model, each in as_object(data.get("modelMetrics")).items()}
        if not metrics:
            return
        totals: Totals = {
            model: Counter(
                calls=count(as_object(each.get("requests")).get("count")) or 0,
                nano_aiu=count(each.get("totalNanoAiu")) or 0,
                **{field: tokens or 0 for field, tokens in _tokens(as_object(each.get("usage"))).items()},
            )
            for model, each in metrics.items()
        }
        if not any(each["nano_aiu"] for each in totals.values()):  # some releases give it only for the session
            max(totals.values(), key=lambda each: each["input_tokens"])["nano_aiu"] = (
                count(data.get("totalNanoAiu")) or 0
            )
        accumulates = self._accumulates(totals)
        covered = self._calls if accumulates else self._calls[self._resumed_at :]
        counted = self._counted([call for call in covered if id(call) not in self._inferred])
        inferred = [call for call in covered if id(call) in self._inferred]
        self._superseded |= {id(call): call for call in inferred}
        seconds = _seconds(data.get("totalApiDurationMs"))
        spent = None if seconds is None else seconds - (self._previous_seconds if accumulates else 0)
        if spent is not None:
            spent = max(0, spent - sum(call.seconds or 0 for call in covered if call.role != "compaction"))

        for model, stated in totals.items():
            rest = stated - counted[model] - (self._previous.get(model, Counter()) if accumulates else Counter())
            if rest["calls"] or rest["input_tokens"] or rest["output_tokens"]:
                roles = {call.role for call in inferred if call.model == model}
                measured = rest["input_tokens"] or rest["output_tokens"]
                self._add(
                    origin,
                    model,
                    role=roles.pop() if len(roles) == 1 else MAIN_ROLE,
                    calls=rest["calls"],
                    is_total=True,
                    seconds=spent,
                    nano_aiu=_nano_aiu(rest["nano_aiu"], metrics[str(model)].get("aiCreditsStatus")),
                    **{field: rest[field] for field in _TOKEN_FIELDS if measured},
                )
                spent = spent and 0  # the log does not split time by model
        self._previous, self._previous_seconds = totals, seconds or 0
        self._calls, self._resumed_at, self._checkpoint = [], 0, None

    def _counted(self, calls: list[ModelCall]) -> Totals:
        counted: Totals = defaultdict(Counter)
        for call in calls:
            for field in ("nano_aiu",) if call.role == "compaction" else _COUNTERS:
                counted[call.model][field] += getattr(call, field) or 0
        return counted

    def _accumulates(self, totals: Totals) -> bool:
        """Whether totals include the time before the last resume. The log's own calls tell better than its version."""
        if any(before - totals.get(model, Counter()) for model, before in self._previous.items()):
            return False  # a counter fell
        stated, before = (sum(each["calls"] for each in group.values()) for group in (totals, self._previous))
        seen = [call.role != "compaction" for call in self._calls]
        if_carried, if_restarted = abs(stated - before - sum(seen)), abs(stated - sum(seen[self._resumed_at :]))
        known_release = self._version and not _LAST_TO_RESTART < self._version < _FIRST_TO_ACCUMULATE
        if known_release and (not any(seen) or (if_carried == 0) == (if_restarted == 0)):
            return self._version >= _FIRST_TO_ACCUMULATE
        return if_carried <= if_restarted

    def close(self) -> None:
        if self._checkpoint and not self._has_records:  # without a shutdown, it is the last word on AIU
            stated, origin = self._checkpoint
            before = sum(each["nano_aiu"] for each in self._previous.values())
            rest = stated - (before if before <= stated else 0) - sum(call.nano_aiu or 0 for call in self._calls)
            main = next((call.model for call in reversed(self._calls) if call.role == MAIN_ROLE), None)
            if rest > 0:
                self._add(origin, main, calls=0, is_total=True, nano_aiu=rest)
            self._checkpoint = None
        session = self._builder.session
        if self._inferred - self._superseded.keys():
            session.usage_complete = False
        if self._superseded:
            session.events = [event for event in session.events if id(event) not in self._superseded]
