"""A run: the figures of one session, free of its text. The fields are the JSON that `extract` prints.

None always means unknown. These are msgspec structs, so that saved runs are checked as they are decoded.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import asdict, replace

from afteraction.quality import Quality

SCHEMA_VERSION = 1
NANO = 10**9

Amount = Annotated[int, Meta(ge=0, le=2**63 - 1)] | Annotated[float, Meta(ge=0, le=1e19)]
UnitCount = Annotated[int, Meta(gt=0, le=10**15)] | Annotated[float, Meta(ge=1e-9, le=1e15)]


def is_known_schema(stated: object) -> bool:
    """Whether this release reads a file with this `schema_version`. One without is taken to be current."""
    return str(stated or SCHEMA_VERSION).partition(".")[0] == str(SCHEMA_VERSION)


def ratio(amount: float | None, divisor: float | None) -> float | None:
    """A quotient as it is printed, or unknown."""
    return None if amount is None or not divisor else round(amount / divisor, 6)


class Workload(Struct, frozen=True):
    """What a run was asked to do. Runs are comparable as far as their workloads agree."""

    task_kind: str = ""
    revision: str = ""
    workflow_version: str = ""
    rubric_version: str = ""
    unit_name: str = "unit"
    unit_count: UnitCount | None = None
    fingerprint: str = ""

    def fingerprinted(self, measurement_scope: str | None) -> Self:
        fields = asdict(self) | {"measurement_scope": measurement_scope or ""}
        del fields["fingerprint"]
        canonical = json.dumps(fields, sort_keys=True, separators=(",", ":"))
        return replace(self, fingerprint=hashlib.sha256(canonical.encode()).hexdigest()[:16])


class Window(Struct, frozen=True):
    """The events that start between two moments, both included, in epoch milliseconds."""

    after: int | None = None
    before: int | None = None

    def __bool__(self) -> bool:
        return self.after is not None or self.before is not None

    def holds(self, time: float | None) -> bool:
        if time is None:
            return not self
        moment = round(time * 1000)
        return (self.after or 0) <= moment and (self.before is None or moment <= self.before)

    def covers(self, other: "Window") -> bool:
        ends_within = self.before is None or (other.before is not None and other.before <= self.before)
        return (self.after or 0) <= (other.after or 0) and ends_within


class Configuration(Struct, frozen=True, order=True):
    model: str = "unknown"
    reasoning_effort: str = "default"


class Timing(Struct):
    review_elapsed_seconds: Amount | None = None  # as a workflow or a session store states it
    session_observed_seconds: Amount | None = None
    active_llm_seconds: Amount | None = None

    @property
    def elapsed_source(self) -> str | None:
        """The name of the best figure that is known, which is the first."""
        return next((name for name, seconds in asdict(self).items() if seconds is not None), None)

    @property
    def elapsed_seconds(self) -> float | None:
        return getattr(self, source) if (source := self.elapsed_source) else None


class Usage(Struct):
    """The calls of one role with one model and effort. Each sum covers the calls that record it."""

    role: str = "unknown"
    model: str = "unknown"
    reasoning_effort: str = "default"
    llm_calls: Amount = 0
    input_tokens: Amount | None = None
    output_tokens: Amount | None = None
    cached_tokens: Amount | None = None
    cache_write_tokens: Amount | None = None
    nano_aiu: Amount | None = None
    usd: Amount | None = None
    llm_duration_seconds: Amount | None = None
    llm_calls_missing_aiu: Amount = 0


class Tokens(Struct):
    input_tokens: Amount | None = None  # cache reads and writes included
    cached_tokens: Amount | None = None
    cache_write_tokens: Amount | None = None
    output_tokens: Amount | None = None
    lower_bounds: tuple[str, ...] = ()  # those of the sums above that miss some calls


class Coverage(Struct):
    llm_calls_with_aiu: Amount = 0
    llm_calls_missing_aiu: Amount = 0
    complete: bool = False  # the total in the cost's metric covers every call


class Cost(Struct):
    """Recorded cost, never an estimate. A total that would miss calls is None, and its lower bound stands in."""

    metric: str = "AIU"
    total_nano_aiu: Amount | None = None
    total_aiu: Amount | None = None
    aiu_per_unit: Amount | None = None
    aiu_lower_bound: Amount | None = None
    total_usd: Amount | None = None
    usd_per_unit: Amount | None = None
    usd_lower_bound: Amount | None = None
    coverage: Coverage = field(default_factory=Coverage)

    def per(self, unit_count: float | None) -> Self:
        """With the per-unit figures that follow from the totals."""
        aiu = self.total_aiu if self.total_nano_aiu is None else self.total_nano_aiu / NANO
        per_unit = self.aiu_per_unit if aiu is None or not unit_count else ratio(aiu, unit_count)
        return replace(self, aiu_per_unit=per_unit, usd_per_unit=ratio(self.total_usd, unit_count))


class Operations(Struct):
    llm_calls: Amount = 0
    llm_errors: Amount = 0
    tool_calls: Amount = 0
    tool_errors: Amount = 0
    log_files: Amount = 0


class Run(Struct):
    schema_version: int = SCHEMA_VERSION
    source_format: str = ""
    session_id: str = ""
    measurement_scope: str | None = None
    window: Window = Window()
    workload: Workload = Workload()
    primary_model: Configuration = Configuration()
    timing: Timing = field(default_factory=Timing)
    usage: tuple[Usage, ...] = ()
    tokens: Tokens = field(default_factory=Tokens)
    cost: Cost = field(default_factory=Cost)
    operations: Operations = field(default_factory=Operations)
    verifier_reward: float | None = None
    warnings: tuple[Any, ...] = ()
    # Given by whoever compares runs, and no part of a run's JSON.
    label: str = ""
    evidence: Quality | None = None

    @property
    def quality(self) -> Quality:
        return self.evidence or Quality.of_reward(self.verifier_reward)

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(self)
        del fields["label"], fields["evidence"]
        return fields

    def with_workload(self, overrides: Mapping[str, Any]) -> Self:
        """The same run, described anew. Its fingerprint and per-unit cost follow."""
        if not overrides:
            return self
        workload, cost = replace(self.workload, **overrides), self.cost
        if not overrides.get("fingerprint"):
            workload = workload.fingerprinted(self.measurement_scope)
        if cost.aiu_per_unit is not None and (old_count := self.workload.unit_count):  # it may be all that is known
            cost = replace(cost, aiu_per_unit=ratio(cost.aiu_per_unit * old_count, workload.unit_count))
        return replace(self, workload=workload, cost=cost.per(workload.unit_count))


def boundary_check(first: Run, second: Run) -> Literal["MATCH", "CUTOFF_DRIFT", "DIFFERENT"]:
    """Whether two measurements of one session agree.

    A tool call is logged when it ends, so one that was running at the cutoff shows only in a later measurement.
    AIU, model calls and model time therefore decide, and a small difference in tool calls is drift.
    """

    def primary(run: Run) -> tuple[float | None, ...]:
        return run.cost.total_aiu, run.cost.aiu_lower_bound, run.operations.llm_calls, run.timing.active_llm_seconds

    fewer, more = sorted((first.operations.tool_calls, second.operations.tool_calls))
    if primary(first) != primary(second) or more - fewer > max(3, 0.05 * more):
        return "DIFFERENT"
    return "MATCH" if fewer == more else "CUTOFF_DRIFT"
