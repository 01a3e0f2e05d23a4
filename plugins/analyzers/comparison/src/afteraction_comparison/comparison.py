"""The comparison as a whole, with what a reader must know before trusting it."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from afteraction import Run
from afteraction.runs import SCHEMA_VERSION, boundary_check
from afteraction_session_summary.summary import Summary, summarise

from afteraction_comparison.comparability import comparability
from afteraction_comparison.groups import group_statistics
from afteraction_comparison.ranking import COSTS, cost_metrics, lowest, pareto_frontier, strongest, weighted_ranking


def compare(runs: Sequence[Run], *, weights: Mapping[str, float] | None = None, **options: Any) -> dict[str, Any]:
    if len(runs) < 2:
        return {"comparison": None}
    summaries = list(map(summarise, runs))
    metrics = cost_metrics(summaries)
    cheapest = {metric: lowest(summaries, COSTS[metric]) for metric in metrics}
    no_winner = lowest([], "") | ({"status": "INCOMPARABLE"} if metrics else {})
    ranking = weighted_ranking(summaries, weights, metrics) if weights else None
    checks = list(_boundary_checks(runs))
    comparison = {
        "status": "PASS",
        "schema_version": SCHEMA_VERSION,
        "run_count": len(runs),
        "comparability": comparability(runs),
        "cost_metrics": metrics,
        "winners": {
            "lowest_cost_per_unit": cheapest[metrics[0]] if len(metrics) == 1 else no_winner,
            "fastest_elapsed_per_unit": lowest(summaries, "elapsed_seconds_per_unit"),
            "fastest_active_llm_per_unit": lowest(summaries, "active_llm_seconds_per_unit"),
            "strongest_quality_evidence": strongest(summaries),
        },
        "lowest_cost_by_metric": cheapest,
        "pareto_frontier": pareto_frontier(summaries, metrics),
        "weighted_ranking": ranking,
        "groups": group_statistics(summaries),
        "boundary_checks": checks,
        "notes": list(_notes(summaries, metrics, ranking, checks)),
        "runs": summaries,
    }
    return {"comparison": comparison}


def _boundary_checks(runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    """Each later measurement of a session against the one before it."""
    identified = sorted((run for run in runs if run.session_id), key=lambda run: run.session_id)
    for first, second in itertools.pairwise(identified):
        if first.session_id == second.session_id:
            yield {
                "labels": [first.label, second.label],
                "status": boundary_check(first, second),
                "tool_call_difference": second.operations.tool_calls - first.operations.tool_calls,
            }


def _notes(
    runs: Sequence[Summary],
    metrics: Sequence[str],
    ranking: Mapping[str, Any] | None,
    checks: Sequence[Mapping[str, Any]],
) -> Iterator[str]:
    counted = [run["metrics"] for run in runs if run["workload"]["unit_count"]]
    if uncounted := len(runs) - len(counted):
        yield f"Runs without a unit count are not ranked ({uncounted} of {len(runs)}). --unit-count 1 compares totals."
    if len(metrics) > 1:
        yield f"Costs are in {' and '.join(metrics)}, which are never ranked together."
    if metrics == ["tokens"]:
        yield "No ranked run records a cost, so tokens stand in for it. Their price differs between models."
    if unpriced := sum(all(run[COSTS[metric]] is None for metric in metrics) for run in counted):
        yield f"Runs without a complete cost are not ranked by cost ({unpriced} of {len(runs)})."
    if len(sources := {run["elapsed_source"] for run in counted} - {None}) > 1:
        yield f"Elapsed times are of different kinds: {', '.join(sorted(sources))}."
    if ranking and not ranking["ranking"]:
        yield "There is no weighted ranking: no run has every weighted part, or costs are in different units."
    if checks:
        yield "Some runs measure the same session, so they are not independent samples."
    if drifted := sum(check["status"] == "CUTOFF_DRIFT" for check in checks):
        yield f"Cutoff drift: AIU, model calls and model time agree, and only tool calls differ (pairs: {drifted})."
