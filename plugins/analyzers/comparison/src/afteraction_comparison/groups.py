"""Statistics of the runs that share a model and an effort."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from afteraction_session_summary.summary import Summary

from afteraction_comparison.ranking import COSTS, TIME

_RUNS_TO_TELL_AN_OUTLIER = 4


def group_statistics(runs: Sequence[Summary]) -> list[dict[str, Any]]:
    groups = defaultdict(list)
    for run in runs:
        groups[run["primary_model"]["model"], run["primary_model"]["reasoning_effort"]].append(run)
    return [_group(*key, groups[key]) for key in sorted(groups)]


def _group(model: str, effort: str, runs: Sequence[Summary]) -> dict[str, Any]:
    described = {metric: _describe(runs, metric) for metric in (*COSTS.values(), TIME)}
    return {
        "model": model,
        "reasoning_effort": effort,
        "sample_size": len(runs),
        **{metric: spread for metric, (spread, _) in described.items()},
        "outliers": {metric: outliers for metric, (_, outliers) in described.items()},
        "quality_passed": sum(run["quality"]["passed"] is True for run in runs),
        "quality_measured": sum(run["quality"]["passed"] is not None for run in runs),
    }


def _describe(runs: Sequence[Summary], metric: str) -> tuple[dict[str, float | None], list[str]]:
    """The quartiles of the runs that have `metric`, and the labels of the outliers among them."""
    known = [(run["label"], run["metrics"][metric]) for run in runs if run["metrics"][metric] is not None]
    values = [value for _, value in known]
    if not values:
        return {"median": None, "q1": None, "q3": None, "iqr": None, "n": 0}, []
    q1, _, q3 = statistics.quantiles(values, method="inclusive") if len(values) > 1 else values * 3
    spread = {"median": statistics.median(values), "q1": q1, "q3": q3, "iqr": q3 - q1, "n": len(values)}
    # Rounded, so that a run exactly on a fence is not thrown over it by floating point.
    low, high = round(q1 - 1.5 * (q3 - q1), 9), round(q3 + 1.5 * (q3 - q1), 9)
    enough = len(values) >= _RUNS_TO_TELL_AN_OUTLIER
    outliers = [label for label, value in known if enough and not low <= value <= high]
    return {name: round(value, 6) for name, value in spread.items()}, outliers
