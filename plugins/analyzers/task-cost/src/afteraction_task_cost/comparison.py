"""Comparing groups. A winner is named only where the data support one, and never on the agents' own claims."""

import itertools
from collections import Counter
from collections.abc import Sequence

from afteraction_task_cost import intervals
from afteraction_task_cost.groups import Figures, Group, cluster_of, costs, mix, successes
from afteraction_task_cost.intervals import MIN_CLUSTERS
from afteraction_task_cost.tasks import EVIDENCE, Task

MEASURES = ("rate", "usd_per_success")
MAX_PAIRED_GROUPS = 24  # pairs grow with the square
_NOTABLE_DISTANCE = 0.2  # the share of a group's tasks that would have to change kind to match the others'


def mark_frontier(groups: Sequence[Group]) -> None:
    """A group is on the Pareto frontier if no other is both cheaper for a task and more often successful."""
    for evidence in EVIDENCE:
        strata = [figures["success"][evidence] for figures, _ in groups if evidence in figures["success"]]
        for stratum in strata:
            stratum["on_frontier"] = False
        best = (-1.0, 0.0)
        eligible = [stratum for stratum in strata if stratum["usd_per_success"]["clusters"] >= MIN_CLUSTERS]
        for stratum in sorted(eligible, key=lambda each: (each["usd_per_task"], -each["rate"]["value"])):
            point = stratum["rate"]["value"], stratum["usd_per_task"]
            if point[0] > best[0] or point == best:
                stratum["on_frontier"], best = True, point


def compare(groups: Sequence[Group], *, weak_judge: bool = False) -> list[Figures]:
    """One comparison for each kind of evidence that more than one group has."""
    comparisons = []
    for evidence in ("verified", "judged"):
        having = [
            (figures, [task for task in tasks if task.evidence == evidence])
            for figures, tasks in groups
            if evidence in figures["success"]
        ]
        if len(having) < 2:
            continue
        rivals = [each for each in having if each[0]["success"][evidence]["rate"]["clusters"] >= MIN_CLUSTERS]
        pairs = [] if weak_judge and evidence == "judged" else _pairs(rivals)
        paired = bool(pairs) and len(pairs) == len(rivals) * (len(rivals) - 1) // 2
        # Pairing compares like with like. Without it, a benchmark's own tasks are part of the mix.
        work = {} if paired else {field: _mix_differs(rivals, field) for field in ("kind", "demand", "benchmark_task")}
        comparison: Figures = {
            "evidence": evidence,
            "groups": [figures["name"] for figures, _ in rivals],
            "too_small": len(having) - len(rivals),
            "paired": paired,
            "mix_differs": work,
            "pairs": pairs,
        }
        for measure in MEASURES:
            leader = _paired_leader(pairs, measure, len(rivals)) if paired else _leader(rivals, evidence, measure)
            if len(rivals) < 2:
                verdict = "too_few"
            elif weak_judge and evidence == "judged":
                verdict = "weak_judge"
            elif any(work.values()):
                verdict = "different_work"
            else:
                verdict = "winner" if leader else "no_clear_lead"
            comparison[measure] = {"verdict": verdict, "winner": leader if verdict == "winner" else None}
        comparisons.append(comparison)
    return comparisons


def _leader(rivals: Sequence[Group], evidence: str, measure: str) -> str | None:
    """The group whose whole interval is better than every other group's."""
    sign, spans = 1 if measure == "rate" else -1, []
    for figures, _ in rivals:
        estimate = figures["success"][evidence][measure]
        if estimate["low"] is None or estimate.get("lower_bound"):
            return None
        spans.append((*sorted((sign * estimate["low"], sign * estimate["high"])), figures["name"]))
    spans.sort(reverse=True)
    return spans[0][2] if spans and all(spans[0][0] > high for _, high, _ in spans[1:]) else None


def _paired_leader(pairs: Sequence[Figures], measure: str, rivals: int) -> str | None:
    wins = Counter(pair[measure]["better"] for pair in pairs if pair[measure])
    return next((name for name, count in wins.items() if name and count == rivals - 1), None)


def _pairs(rivals: Sequence[Group]) -> list[Figures]:
    """Each two groups that tried the same benchmark tasks, compared on those tasks alone."""
    arms = []
    for figures, tasks in rivals:
        if trials := [task for task in tasks if task.benchmark_task]:
            arms.append((figures["name"], successes(trials), costs(task for task in trials if not task.lower_bound)))
    shared = [
        (first, second, names)
        for first, second in itertools.combinations(arms[:MAX_PAIRED_GROUPS], 2)
        if len(names := sorted(first[1].keys() & second[1].keys())) >= MIN_CLUSTERS
    ]
    strict = 0.05 / max(1, len(shared))  # Bonferroni: of many pairs, one would differ by chance
    pairs = []
    for (name, hits, spent), (other, other_hits, other_spent), names in shared:
        differences = [hits[task][0] / hits[task][1] - other_hits[task][0] / other_hits[task][1] for task in names]
        rate = _contrast(
            sum(differences) / len(names),
            [intervals.paired_difference(differences, alpha) for alpha in (0.05, strict)],
            (other, 0, name),
        )
        # Means over a task's attempts, so that one tried more often by one group does not tilt the ratio.
        columns = [
            [each / hits[task][1] for each in spent[task]] + [each / other_hits[task][1] for each in other_spent[task]]
            for task in names
            if task in spent and task in other_spent
        ]
        cost = None
        spans = [intervals.ratio(columns, (1, -1, -1, 1), alpha) for alpha in (0.05, strict)]
        if spans[0]:
            cost = _contrast((spans[0][0] * spans[0][1]) ** 0.5, spans, (name, 1, other))
        pairs.append({"first": name, "second": other, "tasks": len(names), "rate": rate, "usd_per_success": cost})
    return sorted(pairs, key=lambda pair: -pair["tasks"])


def _contrast(value: float, spans: Sequence[intervals.Interval | None], sides: tuple[str, float, str]) -> Figures:
    """The first span is shown and the stricter second decides. `sides` are the winner below, a tie, and above."""
    shown, strict = spans
    assert shown and strict
    below, tie, above = sides
    better = below if strict[1] < tie else above if strict[0] > tie else None
    return {"value": value, "low": shown[0], "high": shown[1], "better": better}


def _mix_differs(rivals: Sequence[Group], field: str) -> bool | None:
    """None if fewer than two groups have the label."""
    mixes = [(counts, tasks) for _, tasks in rivals if (counts := mix(tasks, field))]
    if len(mixes) < 2:
        return None
    everyone = sum((counts for counts, _ in mixes), Counter[str]())
    if field == "benchmark_task":  # too many values for a test, and no chance in who was given which
        return any(len(counts) < (1 - _NOTABLE_DISTANCE) * len(everyone) for counts, _ in mixes)
    table = [[counts[value] * _weight(tasks) for value in everyone] for counts, tasks in mixes]
    distance = max(_distance(counts, everyone - counts) for counts, _ in mixes)
    return distance >= _NOTABLE_DISTANCE and intervals.is_uneven(table)


def _weight(tasks: Sequence[Task]) -> float:
    """A cluster counts as one observation."""
    return len({cluster_of(task) for task in tasks}) / len(tasks)


def _distance(first: Counter[str], second: Counter[str]) -> float:
    first_size, second_size = first.total(), second.total()
    return sum(abs(first[value] / first_size - second[value] / second_size) for value in first | second) / 2
