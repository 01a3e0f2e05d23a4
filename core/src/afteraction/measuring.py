"""From a session to its run."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from afteraction.adapter import Adapter
from afteraction.runs import (
    NANO,
    Configuration,
    Cost,
    Coverage,
    Operations,
    Run,
    Timing,
    Tokens,
    Usage,
    Window,
    Workload,
    ratio,
)
from afteraction.session import MAIN_ROLE, Event, ModelCall, Prompt, Reply, Session, ToolCall, warnings_json
from afteraction.usage import Quantity, total

_TOKENS: tuple[Quantity, ...] = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")


def measure(session: Session, adapter: Adapter, window: Window | None = None) -> Run:
    """The figures of the events in `window`. Drop copied history first, or a fork counts its parent's too."""
    window = window or Window()
    events, warnings, complete = session.events, Counter(session.warnings), session.usage_complete
    if window:
        events = [event for event in events if window.holds(event.time)]
        warnings["untimed_events_skipped"] = sum(event.time is None for event in session.events)
        warnings["usage_totals_not_split_by_window"] = sum(call.is_total for call in session.model_calls)
        complete = complete and all(call.time is not None for call in session.model_calls)
    calls = [event for event in events if isinstance(event, ModelCall)]
    tools = [event for event in events if isinstance(event, ToolCall)]
    stated, observed = _stated_seconds(session, window), _observed_seconds(events)
    if stated and observed and stated < observed / 10:  # some harnesses stamp their export, not the work
        stated, warnings["stated_time_too_short"] = None, 1
    usage, trial = _usage(calls), session.trial
    workload = Workload(trial.task or "", unit_name="task", unit_count=1) if trial else Workload()
    return Run(
        source_format=adapter.source_format or adapter.name,
        session_id=session.id,
        measurement_scope=adapter.measurement_scope,
        window=window,
        workload=workload.fingerprinted(adapter.measurement_scope),
        primary_model=_primary_model(usage, session),
        timing=Timing(stated, observed, _rounded(calls, "seconds", 3)),
        usage=usage,
        tokens=_tokens(calls, complete),
        cost=_cost(calls, complete).per(workload.unit_count),
        operations=Operations(
            llm_calls=sum(call.calls for call in calls),
            llm_errors=sum(call.failed for call in calls),
            tool_calls=len(tools),
            tool_errors=sum(tool.ok is False for tool in tools),
            log_files=session.log_files,
        ),
        verifier_reward=trial.reward if trial else None,
        warnings=tuple(warnings_json(warnings)),
    )


def _rounded(calls: Sequence[ModelCall], quantity: Quantity, digits: int) -> float | None:
    value = total(calls, quantity).value
    return None if value is None else round(value, digits)


def _usage(calls: Sequence[ModelCall]) -> tuple[Usage, ...]:
    buckets = defaultdict(list)
    for call in calls:
        buckets[call.role, call.model or "unknown", call.effort or "default"].append(call)
    return tuple(
        Usage(
            *key,
            llm_calls=sum(call.calls for call in bucket),
            input_tokens=total(bucket, "input_tokens").value,
            output_tokens=total(bucket, "output_tokens").value,
            cached_tokens=total(bucket, "cached_tokens").value,
            cache_write_tokens=total(bucket, "cache_write_tokens").value,
            nano_aiu=(aiu := total(bucket, "nano_aiu")).value,
            usd=_rounded(bucket, "usd", 6),
            llm_duration_seconds=_rounded(bucket, "seconds", 3),
            llm_calls_missing_aiu=aiu.calls_missing,
        )
        for key, bucket in sorted(buckets.items())
    )


def _primary_model(usage: Sequence[Usage], session: Session) -> Configuration:
    main = [bucket for bucket in usage if bucket.role == MAIN_ROLE]
    if not main:
        return Configuration(session.model or "unknown")
    busiest = max(main, key=lambda bucket: bucket.llm_calls)
    return Configuration(busiest.model, busiest.reasoning_effort)


def _tokens(calls: Sequence[ModelCall], complete: bool) -> Tokens:
    sums = {name: total(calls, name) for name in _TOKENS}
    partial = (name for name, each in sums.items() if each.value is not None and (each.calls_missing or not complete))
    return Tokens(**{name: each.value for name, each in sums.items()}, lower_bounds=tuple(partial))


def _cost(calls: Sequence[ModelCall], complete: bool) -> Cost:
    aiu, usd = total(calls, "nano_aiu"), total(calls, "usd")
    cost = Cost(metric="USD" if aiu.value is None and usd.value is not None else "AIU")
    if complete and not aiu.calls_missing:
        cost.total_nano_aiu, cost.total_aiu = aiu.value, ratio(aiu.value, NANO)
    else:
        cost.aiu_lower_bound = ratio(aiu.value, NANO)
    if complete and not usd.calls_missing:
        cost.total_usd = ratio(usd.value, 1)
    else:
        cost.usd_lower_bound = ratio(usd.value, 1)
    known = cost.total_usd if cost.metric == "USD" else cost.total_aiu
    cost.coverage = Coverage(aiu.calls_with, aiu.calls_missing, complete=known is not None)
    return cost


def _stated_seconds(session: Session, window: Window) -> float | None:
    if session.started is None or session.ended is None:
        return None
    start = max(session.started, (window.after or 0) / 1000)
    end = session.ended if window.before is None else min(session.ended, window.before / 1000)
    return round(end - start, 3) if end > start else None  # equal times are placeholders


def _observed_seconds(events: Sequence[Event]) -> float | None:
    """From the main agent's first request to its last response."""
    requests: list[tuple[float, float]] = []
    responses, prompts = [], []
    for event in events:
        if event.time is None or event.agent:
            continue
        is_call = isinstance(event, ModelCall) and event.role == MAIN_ROLE and event.calls and not event.is_total
        if is_call and (seconds := getattr(event, "seconds", None)) is not None:
            requests.append((event.time, event.time + seconds))
        elif is_call or isinstance(event, Reply):
            responses.append(event.time)
        elif isinstance(event, Prompt):
            prompts.append(event.time)
    if requests:
        start = min(requests)[0]
        ends = [time for time in responses if time > start] or [end for _, end in requests]
        return round(max(ends) - start, 3)
    # A log that does not time its requests stamps only responses. The first request then follows the first prompt.
    return (round(max(responses) - min(prompts + responses), 3) or None) if responses else None
