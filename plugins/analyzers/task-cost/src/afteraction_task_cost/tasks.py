"""The report's table of tasks: each with its price, its verdict and the names that it can be grouped on."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from msgspec import Struct, structs

from afteraction_task_cost.attribution import OUTCOME, SENTIMENT
from afteraction_task_cost.prices import Rates
from afteraction_task_cost.records import SessionRecord, Spend, TaskRecord
from afteraction_task_cost.wording import moment

OUTCOMES = ("succeeded", "partially_succeeded", "failed", "abandoned")
EVIDENCE = ("verified", "judged", "claimed")  # strongest first
_EVIDENCE_OF_BASIS = {
    "reward": "verified",
    "gate": "verified",
    "user_reaction": "judged",
    "checks": "judged",
    "claim_only": "claimed",
}


class Task(Struct, kw_only=True, gc=False):
    """docs/report.md describes the fields."""

    session: str
    task: int
    source: str
    event_id: str | None
    first_turn: int
    last_turn: int
    started: str | None
    week: str | None
    agent: str
    model: str | None
    effort: str | None
    project: str | None
    job: str | None
    benchmark_task: str | None
    area: str | None
    kind: str | None
    demand: str | None
    outcome: str | None
    evidence: str | None
    basis: str | None
    reward: float | None
    frustrated: bool | None
    usd: float | None
    recorded_usd: float | None
    estimated_usd: float | None
    subagent_usd: float | None
    fully_priced: bool
    lower_bound: bool
    share_of_total: bool
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    aiu: float | None
    model_calls: int
    subagent_calls: int
    tool_calls: int
    seconds: float | None
    model_seconds: float | None
    log_deleted: bool
    labels: dict[str, str]
    outdated_labels: dict[str, str]


class Selection(NamedTuple):
    """Which tasks count. Names are glob patterns in any letter case, and `until` is exclusive."""

    since: float | None = None
    until: float | None = None
    agents: Sequence[str] = ()
    models: Sequence[str] = ()
    projects: Sequence[str] = ()

    def keeps(self, record: SessionRecord, task: TaskRecord, model: str | None) -> bool:
        return self._covers(task.started, task.started) and self._names_match(record, [model])

    def may_keep(self, record: SessionRecord, first: float | None, last: float | None) -> bool:
        """Whether a session that ran from `first` to `last` is worth splitting into tasks."""
        models = [record.model, *(spend.model for task in record.tasks for spend in task.spends)]
        return self._covers(first, last) and self._names_match(record, models)

    def _covers(self, first: float | None, last: float | None) -> bool:
        return (self.since is None or (last is not None and last >= self.since)) and (
            self.until is None or (first is not None and first < self.until)
        )

    def _names_match(self, record: SessionRecord, models: Sequence[str | None]) -> bool:
        wanted = (
            (self.agents, [record.agent or record.format]),
            (self.projects, [record.project]),
            (self.models, models),
        )
        return all(
            any(_is_like(name, pattern) for name in names if name for pattern in patterns)
            for patterns, names in wanted
            if patterns
        )


def _is_like(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name.lower(), pattern.lower())  # a name may hold brackets


class Pricer:
    """Prices spends, and notes which models had the user's own price and which had none."""

    def __init__(self, own: Mapping[str, Rates]) -> None:
        self._own = own
        self.overridden: set[str] = set()
        self.unpriced: Counter[str] = Counter()  # tokens by model

    def estimate(self, spend: Spend) -> float | None:
        if spend.recorded_usd is not None or not spend.measured:
            return None
        model = spend.model or "(unnamed)"
        patterns = [pattern for pattern in self._own if _is_like(model, pattern)]
        if patterns and spend.input_tokens is not None:
            self.overridden.add(model)
            return self._own[model if model in patterns else max(patterns, key=len)].charge(spend)
        if spend.listed_usd is None and (tokens := (spend.input_tokens or 0) + (spend.output_tokens or 0)):
            self.unpriced[model] += tokens
        return spend.listed_usd


def known_sum(values: Iterable[Any]) -> Any:
    """The sum of what is known, and None if nothing is."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def tasks_of(record: SessionRecord, selection: Selection, pricer: Pricer) -> Iterator[Task]:
    parts = [_merged(record.tasks)] if 0 in record.gates and record.tasks else record.tasks
    has_usage = record.usage_complete and any(part.spends for part in parts)
    for number, part in enumerate(parts, 1):
        model, effort = _main_model(part.spends) or (record.model, None)
        if not selection.keeps(record, part, model):
            continue
        labels: dict[str, str] = {}
        outdated: dict[str, str] = {}
        for classifier, given in part.labels.items():
            for label, value in given.items():
                (outdated if classifier in record.outdated else labels)[f"{classifier}.{label}"] = value
        outcome, basis = _verdict(record, number, labels)
        yield Task(
            session=record.id,
            task=number,
            source=record.source,
            event_id=part.anchor,
            first_turn=part.first_turn,
            last_turn=part.last_turn,
            started=moment(part.started) if part.started else None,
            week=_monday(int(part.started // 86400)) if part.started else None,
            agent=record.agent or record.format,
            model=model,
            effort=effort,
            project=record.project,
            job=record.job,
            benchmark_task=record.benchmark_task,
            area=labels.get("task_taxonomy.l1"),
            kind=labels.get("task_taxonomy.l2") or labels.get("task_taxonomy.l1"),
            demand=labels.get("requested_task_demand.scope"),
            outcome=outcome,
            evidence=_EVIDENCE_OF_BASIS.get(basis or ""),
            basis=basis,
            reward=record.reward,
            frustrated=part.annoyed > 0 if part.reactions and SENTIMENT not in record.outdated else None,
            lower_bound=not record.usage_complete,
            share_of_total=part.shared,
            tool_calls=part.tool_calls,
            seconds=part.seconds,
            log_deleted=record.log_deleted,
            labels=labels,
            outdated_labels=outdated,
            **_usage(part.spends, pricer, has_usage),
        )


@functools.cache
def _monday(days_since_epoch: int) -> str:
    day = date(1970, 1, 1) + timedelta(days_since_epoch)
    return (day - timedelta(day.weekday())).isoformat()


def _main_model(spends: Sequence[Spend]) -> tuple[str | None, str | None] | None:
    """What the main agent called most."""
    calls: dict[tuple[str | None, str | None], int] = {}
    for spend in spends:
        if spend.model and not spend.delegated:
            name = spend.model, None if spend.effort == "default" else spend.effort
            calls[name] = calls.get(name, 0) + spend.calls
    return max(calls, key=calls.__getitem__, default=None)


def _verdict(record: SessionRecord, number: int, labels: Mapping[str, str]) -> tuple[str | None, str | None]:
    """The outcome and what it rests on, taking the strongest evidence."""
    passed = record.gates.get(0, record.gates.get(number))
    if passed is not None:
        return "succeeded" if passed else "failed", "gate"
    if record.reward is not None:
        return "succeeded" if record.reward >= 1 else "partially_succeeded" if record.reward > 0 else "failed", "reward"
    outcome, basis = labels.get(f"{OUTCOME}.outcome"), labels.get(f"{OUTCOME}.basis")
    if outcome not in OUTCOMES:
        return None, None
    # No classifier can verify, and one that does not say what it went by is taken to have only the claim.
    return outcome, basis if basis in ("user_reaction", "checks") else "claim_only"


def _usage(spends: Sequence[Spend], pricer: Pricer, session_has_usage: bool) -> dict[str, Any]:
    recorded, estimated, delegated, fully_priced = [], [], [], True
    for spend in spends:
        estimate = pricer.estimate(spend)
        recorded.append(spend.recorded_usd)
        estimated.append(estimate)
        usd = estimate if spend.recorded_usd is None else spend.recorded_usd
        if spend.delegated:
            delegated.append(usd)
        if usd is None and (not spend.measured or spend.input_tokens or spend.output_tokens):
            fully_priced = False
    # A task without calls was free, provided that the log records calls at all.
    total = known_sum(recorded + estimated) if spends or not session_has_usage else 0.0
    nano_aiu = known_sum([spend.nano_aiu for spend in spends])
    return {
        "usd": total,
        "recorded_usd": known_sum(recorded),
        "estimated_usd": known_sum(estimated),
        "subagent_usd": known_sum(delegated),
        "fully_priced": fully_priced and total is not None,
        "input_tokens": known_sum([spend.input_tokens for spend in spends]),
        "cached_tokens": known_sum([spend.cached_tokens for spend in spends]),
        "output_tokens": known_sum([spend.output_tokens for spend in spends]),
        "aiu": None if nano_aiu is None else nano_aiu / 1e9,
        "model_calls": sum([spend.calls for spend in spends]),
        "subagent_calls": sum([spend.calls for spend in spends if spend.delegated]),
        "model_seconds": known_sum([spend.seconds for spend in spends]),
    }


def _merged(parts: Sequence[TaskRecord]) -> TaskRecord:
    """A gate on a session checks where all its work ended, so the session is one task, as a trial is."""
    return structs.replace(
        parts[0],
        last_turn=parts[-1].last_turn,
        seconds=known_sum(part.seconds for part in parts),
        tool_calls=sum(part.tool_calls for part in parts),
        spends=[spend for part in parts for spend in part.spends],
        shared=False,
        reactions=sum(part.reactions for part in parts),
        annoyed=sum(part.annoyed for part in parts),
    )
