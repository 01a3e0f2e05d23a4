"""From a session and its rows to a record: each model call, second and subagent goes to a task."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import attrs
from afteraction import Decline, Row, Session
from afteraction.session import MAIN_ROLE, Event, ModelCall, Prompt, Reply, Stop, ToolCall, Trial
from afteraction.units import split_turns

from afteraction_task_cost.prices import list_price, price_list
from afteraction_task_cost.records import Coverage, SessionRecord, Spend, TaskRecord

SENTIMENT = "user_message_sentiment"
OUTCOME = "task_outcome"
_COUNTS = ("input_tokens", "cached_tokens", "cache_write_tokens", "cache_write_1h_tokens", "output_tokens", "nano_aiu")


def stable_key(key: str) -> int:
    """An event's key in 64 bits, the same in every process."""
    return int.from_bytes(hashlib.blake2b(key.encode(errors="replace"), digest_size=8).digest())


def summarise(session: Session, rows: Sequence[Row] = (), openers: Sequence[int] = ()) -> SessionRecord:
    """`openers` are the turns that open a task. The first turn always does, and in a trial no other."""
    turns = split_turns(session)
    firsts = sorted({1, *(() if session.trial else openers)}) if turns else []
    tasks: list[TaskRecord] = []
    task_of_turn = [0]  # work before the first prompt goes to the first task
    for first, following in itertools.pairwise([*firsts, len(turns) + 1]):
        prompt = turns[first - 1].prompt
        spans = [_seconds([turn.prompt, *turn.events]) for turn in turns[first - 1 : following - 1]]
        known = [span for span in spans if span is not None]
        task_of_turn += [len(tasks)] * (following - first)
        key = stable_key(prompt.key) if prompt.key else None
        tasks.append(TaskRecord(first, following - 1, prompt.anchor, key, prompt.time, sum(known) if known else None))
    trial = session.trial or Trial()
    has_own_reward = trial.reward is not None and "copied_events_skipped" not in session.warnings
    if not tasks and (session.model_calls or has_own_reward):
        tasks.append(TaskRecord(0, 0, seconds=_seconds(session.events)))
    if tasks:
        _assign_usage(session, tasks, task_of_turn)
        _assign_labels(rows, tasks, task_of_turn)
        for task in tasks:
            task.started = task.started or session.started
        if session.trial:  # its later prompts come from a harness, which has no mood
            tasks[0].reactions = tasks[0].annoyed = 0
        if session.trial and session.started and session.ended:
            tasks[0].seconds = max(0, session.ended - session.started)
    return SessionRecord(
        id=session.id,
        format=session.format,
        agent=session.agent,
        model=session.model,
        project=session.project,
        job=trial.job,
        benchmark_task=trial.task,
        reward=trial.reward,
        usage_complete=session.usage_complete,
        tasks=tasks,
        coverage=_coverage(rows),
        price_list=price_list(),
        priced_on=datetime.now(UTC).date().isoformat(),
        warnings=dict(session.warnings),
    )


def _seconds(events: Sequence[Event]) -> float | None:
    """From the prompt to the last of the work. A total or a stop may be written hours later, at shutdown."""
    times = [
        event.time
        for event in events
        if event.time is not None and not isinstance(event, Stop) and not getattr(event, "is_total", False)
    ]
    return max(times) - min(times) if len(times) > 1 else None


def _assign_usage(session: Session, tasks: list[TaskRecord], task_of_turn: list[int]) -> None:
    spends: list[dict[tuple[object, ...], Spend]] = [{} for _ in tasks]
    steps: Counter[int] = Counter()  # what each task did since the last total
    turn, after_total = 0, False
    for event in session.events:
        turn += isinstance(event, Prompt)
        position = task_of_turn[turn]
        task = tasks[position]
        task.started = task.started or event.time
        if isinstance(event, ModelCall):
            shares = steps if event.is_total and steps else {position: 1}
            for covered, part in _split(event, shares):
                _add(spends[covered], part)
                tasks[covered].shared |= len(shares) > 1 or (event.usd_is_share and len(tasks) > 1)
            after_total |= event.is_total  # several in a row, one for each model, cover the same work
        elif isinstance(event, Prompt | Reply | ToolCall):
            if after_total:
                steps, after_total = Counter(), False
            steps[position] += 1
            task.tool_calls += isinstance(event, ToolCall)
    for task, by_kind in zip(tasks, spends, strict=True):
        task.spends = list(by_kind.values())


def _split(call: ModelCall, weights: dict[int, int]) -> Iterator[tuple[int, ModelCall]]:
    """Share a total out. Counts are rounded as they accumulate, so that the parts add up exactly."""
    whole, before = sum(weights.values()), 0
    for position, weight in weights.items():
        parts = {}
        if weight < whole:
            for name in ("calls", *_COUNTS):
                if (count := getattr(call, name)) is not None:
                    parts[name] = count * (before + weight) // whole - count * before // whole
            for name in ("usd", "seconds"):
                if (amount := getattr(call, name)) is not None:
                    parts[name] = amount * weight / whole
        before += weight
        yield position, attrs.evolve(call, **parts) if parts else call


def _add(spends: dict[tuple[object, ...], Spend], call: ModelCall) -> None:
    has_tokens = call.input_tokens is not None
    # Nothing is missing from a failed call, or from a record that adds only AIU to calls counted elsewhere.
    measured = has_tokens or call.usd is not None or (call.output_tokens is None and (call.failed or not call.calls))
    delegated = call.role != MAIN_ROLE or call.agent is not None
    kind = (call.model, call.effort, delegated, measured, call.usd is None)
    spend = spends.get(kind) or spends.setdefault(kind, Spend(call.model, call.effort, delegated, measured))
    spend.calls += call.calls
    for name in (*_COUNTS, "seconds"):
        if (amount := getattr(call, name)) is not None:
            setattr(spend, name, amount + (getattr(spend, name) or 0))
    if call.usd is not None:
        spend.recorded_usd = call.usd + (spend.recorded_usd or 0)
    elif has_tokens and (usd := list_price(call)) is not None:
        spend.listed_usd = usd + (spend.listed_usd or 0)


def _assign_labels(rows: Sequence[Row], tasks: list[TaskRecord], task_of_turn: list[int]) -> None:
    """A task takes each classifier's first labels within it, and the last word on its outcome."""
    for row in rows:
        if row.status != "success":
            continue
        # A snapshot stands at the turn where it was taken.
        turn = (row.last_member_ordinal if row.scope == "session" else row.first_member_ordinal) or row.ordinal
        task = tasks[task_of_turn[turn]]
        if row.classifier not in task.labels or row.classifier == OUTCOME:
            task.labels[row.classifier] = dict(row.labels)
        if row.classifier == SENTIMENT and turn > 1:  # a prompt reacts to the turn before it
            reacted_to = tasks[task_of_turn[turn - 1]]
            reacted_to.reactions += 1
            reacted_to.annoyed += row.labels.get("sentiment") == "negative"


def _coverage(rows: Sequence[Row]) -> dict[str, Coverage]:
    coverage: dict[str, Coverage] = {}
    for row in rows:
        counts = coverage.setdefault(row.classifier, Coverage(row.classifier_version))
        status = "not_applicable" if row.error_kind == Decline().reason else row.status
        setattr(counts, status, getattr(counts, status) + 1)
        if row.model and row.model not in counts.models:
            counts.models.append(row.model)
    return coverage
