"""Winners, the Pareto frontier and the weighted score. A run that lacks a figure is left out, never given zero."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from afteraction.quality import LEVELS
from afteraction_session_summary.summary import Summary

COSTS = {"AIU": "aiu_per_unit", "USD": "usd_per_unit", "tokens": "tokens_per_unit"}
TIME = "elapsed_seconds_per_unit"


def cost_metrics(runs: Sequence[Summary]) -> list[str]:
    """The units that costs are ranked in, each apart. Tokens stand in only if no run records any cost."""
    known = [metric for metric, key in COSTS.items() if any(run["metrics"][key] is not None for run in runs)]
    if recorded := [metric for metric in known if metric != "tokens"]:
        return recorded
    partial = any(run["data_quality"]["lower_bounds"][unit] is not None for run in runs for unit in ("aiu", "usd"))
    return [] if partial else known


def _level(run: Summary) -> int:
    return LEVELS.index(run["quality"]["level"])


def _winner(
    runs: Sequence[Summary], order: Callable[[Summary], Any], value: Callable[[Summary], Any]
) -> dict[str, Any]:
    if not runs:
        return {"status": "UNMEASURED", "label": None, "value": None, "tied_with": [], "n": 0}
    best = min(map(order, runs))
    first, *tied = (run for run in runs if order(run) == best)
    others = [run["label"] for run in tied]
    return {"status": "AVAILABLE", "label": first["label"], "value": value(first), "tied_with": others, "n": len(runs)}


def lowest(runs: Sequence[Summary], metric: str) -> dict[str, Any]:
    def value(run: Summary) -> Any:
        return run["metrics"][metric]

    return _winner([run for run in runs if value(run) is not None], value, value)


def strongest(runs: Sequence[Summary]) -> dict[str, Any]:
    def order(run: Summary) -> tuple[int, float]:
        defects = run["quality"]["adjudicated_residual_defects"]
        return -_level(run), math.inf if defects is None else defects

    return _winner([run for run in runs if run["quality"]["passed"]], order, lambda run: run["quality"])


def pareto_frontier(runs: Sequence[Summary], metrics: Sequence[str]) -> list[str]:
    """The passing runs that no other beats on cost, time and quality level at once, in the order given."""
    frontier = {label for metric in metrics for label in _undominated(runs, COSTS[metric])}
    return [run["label"] for run in runs if run["label"] in frontier]


def _undominated(runs: Sequence[Summary], cost: str) -> Iterator[str]:
    points = sorted(
        (run["metrics"][cost], run["metrics"][TIME], -_level(run), run["label"])
        for run in runs
        if run["quality"]["passed"] and None not in (run["metrics"][cost], run["metrics"][TIME])
    )
    # In this order only an earlier run can beat a later one, so each level's best time so far settles it.
    quickest = [math.inf] * len(LEVELS)
    for (_, time, negated_level), equals in itertools.groupby(points, lambda point: point[:3]):
        if time < min(quickest[-negated_level:]):
            quickest[-negated_level] = time
            yield from (point[3] for point in equals)


def weighted_ranking(runs: Sequence[Summary], weights: Mapping[str, float], metrics: Sequence[str]) -> dict[str, Any]:
    def parts(run: Summary) -> dict[str, Any]:
        values = {
            "cost": run["metrics"][COSTS[metrics[0]]] if len(metrics) == 1 else None,
            "time": run["metrics"][TIME],
            "quality": _level(run) if run["quality"]["passed"] else None,
        }
        return {name: value for name, value in values.items() if weights.get(name)}

    eligible = [(run["label"], values) for run in runs if None not in (values := parts(run)).values()]
    most = {name: max((values.get(name, 0) for _, values in eligible), default=0) for name in ("cost", "time")}
    ranking = []
    for label, values in eligible:
        components = {
            name: value / (len(LEVELS) - 1) if name == "quality" else 1 - value / (most[name] or 1)
            for name, value in values.items()
        }
        score = sum(weights[name] * value for name, value in components.items()) / sum(weights.values())
        rounded = {name: round(value, 6) for name, value in components.items()}
        ranking.append({"label": label, "score": round(score, 6), "components": rounded})
    ranking.sort(key=lambda each: each["score"], reverse=True)
    return {"status": "AVAILABLE" if ranking else "UNMEASURED", "weights": dict(weights), "ranking": ranking}
