"""The figures of a set of tasks. Verified, judged and claimed outcomes are never added together."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from afteraction_task_cost import intervals
from afteraction_task_cost.tasks import EVIDENCE, OUTCOMES, Task, known_sum

# The names that `--by` takes, beside any CLASSIFIER.LABEL, and the fields of a task that each stands for.
DIMENSIONS = {
    "agent": ("agent",),
    "model": ("model", "effort"),
    "kind": ("kind",),
    "area": ("area",),
    "demand": ("demand",),
    "project": ("project",),
    "job": ("job",),
    "week": ("week",),
}
_SUMMED = (
    *("usd", "recorded_usd", "estimated_usd", "subagent_usd", "aiu"),
    *("input_tokens", "cached_tokens", "output_tokens", "model_calls", "tool_calls", "seconds"),
)
_summed_fields = operator.attrgetter(*_SUMMED)
Figures = dict[str, Any]
Group = tuple[Figures, list[Task]]


def cluster_of(task: Task) -> str:
    """The tasks of a session resemble each other, and so do the attempts at one benchmark task."""
    return task.benchmark_task or task.source


def group(tasks: Sequence[Task], by: Sequence[str]) -> list[Group]:
    """Weeks come in order, and other groups by size."""
    fields = [field for name in by for field in DIMENSIONS.get(name, (name,))]
    columns = [
        [task.labels.get(field) for task in tasks] if "." in field else [getattr(task, field) for task in tasks]
        for field in fields
    ]
    members = defaultdict(list)
    for values, task in zip(zip(*columns, strict=True), tasks, strict=True):
        members[values].append(task)
    groups: list[Group] = []
    for values, its_tasks in members.items():
        key = dict(zip(fields, values, strict=True))
        groups.append(({"name": _name(key), "key": key, **figures(its_tasks)}, its_tasks))
    return sorted(groups, key=lambda each: (0 if by[0] == "week" else -len(each[1]), each[0]["name"]))


def _name(key: dict[str, str | None]) -> str:
    parts: list[str] = []
    for field, value in key.items():
        if field == "effort":
            parts[-1] += f" ({value})" if value else ""
        elif value and field in ("kind", "area", "demand"):
            parts.append(value.replace("_", " "))
        else:
            parts.append(value or "unknown")
    return " · ".join(parts)


def usage(tasks: Sequence[Task]) -> Figures:
    """Sums. None where no task has the figure."""
    columns = zip(*map(_summed_fields, tasks), strict=True) if tasks else [()] * len(_SUMMED)
    return {
        "tasks": len(tasks),
        **dict(zip(_SUMMED, map(known_sum, columns), strict=True)),
        "lower_bound": any(task.lower_bound or not task.fully_priced for task in tasks),
    }


def figures(tasks: Sequence[Task]) -> Figures:
    strata: dict[str | None, list[Task]] = {evidence: [] for evidence in (*EVIDENCE, None)}
    for task in tasks:
        strata[task.evidence].append(task)
    unjudged = strata[None]
    return {
        "sessions": len({task.source for task in tasks}),
        **usage(tasks),
        "success": {evidence: _success(strata[evidence]) for evidence in EVIDENCE if strata[evidence]},
        "no_verdict": {"tasks": len(unjudged), "usd": known_sum([task.usd for task in unjudged])},
        "frustration": _frustration(tasks),
        "mix": {name: dict(mix(tasks, name).most_common()) for name in ("kind", "demand")},
    }


def mix(tasks: Sequence[Task], field: str) -> Counter[str]:
    return Counter([value for task in tasks if (value := getattr(task, field))])


def sums(observations: Iterable[tuple[Task, float, float]]) -> dict[str, tuple[float, float]]:
    """Two sums for each cluster."""
    clusters: dict[str, tuple[float, float]] = {}
    for task, first, second in observations:
        before = clusters.get(name := cluster_of(task), (0, 0))
        clusters[name] = before[0] + first, before[1] + second
    return clusters


def successes(tasks: Iterable[Task]) -> dict[str, tuple[float, float]]:
    return sums((task, task.outcome == "succeeded", 1) for task in tasks)


def costs(tasks: Iterable[Task]) -> dict[str, tuple[float, float]]:
    """Dollars and successes. A task that is priced only in part would make its group look cheap, and is left out."""
    return sums((task, task.usd or 0, task.outcome == "succeeded") for task in tasks if task.fully_priced)


def _rate(clusters: dict[str, tuple[float, float]]) -> Figures | None:
    if not clusters:
        return None
    count, n = map(sum, zip(*clusters.values(), strict=True))
    low, high = intervals.proportion(list(clusters.values()))
    return {"value": count / n, "low": low, "high": high, "count": count, "n": n, "clusters": len(clusters)}


def _frustration(tasks: Sequence[Task]) -> Figures | None:
    return _rate(sums((task, task.frustrated, 1) for task in tasks if task.frustrated is not None))


def _success(tasks: Sequence[Task]) -> Figures:
    outcomes = Counter([task.outcome for task in tasks])
    priced = [task for task in tasks if task.fully_priced]
    clusters = list(costs(priced).values())
    usd, count = sum(each[0] for each in clusters), sum(each[1] for each in clusters)
    low, high = intervals.ratio(clusters) or (None, None)
    return {
        "tasks": len(tasks),
        "outcomes": {outcome: outcomes[outcome] for outcome in OUTCOMES},
        "rate": _rate(successes(tasks)),
        "frustration": _frustration(tasks),
        "usd_per_task": usd / len(priced) if priced else None,
        "usd_per_success": {
            "value": usd / count if count else None,
            "low": low,
            "high": high,
            "successes": count,
            "n": len(priced),
            "clusters": len(clusters),
            "lower_bound": any(task.lower_bound for task in priced),
        },
    }
