"""Figures and caveats in words, so that every reporter says the same."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

Figures = Mapping[str, Any]

UNKNOWN = "–"
EVIDENCE_MEANS = {
    "verified": "by a benchmark reward or a gate",
    "judged": "from the user's reaction or from checks",
    "claimed": "on the agent's word alone",
}
_MEASURES = {"rate": "succeeds most often", "usd_per_success": "is cheapest for a success"}
_MIXES = {"benchmark_task": "benchmark tasks", "kind": "kinds of work", "demand": "sizes of request"}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.01), 0.99):.0%}"


def money(usd: float | None) -> str:
    if usd is None:
        return UNKNOWN
    if 0 < usd < 0.01:
        return f"${usd:.4f}" if usd >= 0.0001 else "<$0.0001"
    return f"${usd:,.0f}" if usd >= 100 else f"${usd:.2f}"


def tokens(number: int | None) -> str:
    for size, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number and number >= 0.9995 * size:  # what would round to 1,000k is 1.0M
            return f"{number / size:,.{int(number < 10 * size)}f}{unit}"
    return UNKNOWN if number is None else f"{number:,}"


def moment(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def spent(figures: Figures) -> str:
    """A sum of dollars, marked if some usage is missing from it."""
    return ("≥" if figures["lower_bound"] and figures["usd"] is not None else "") + money(figures["usd"])


def per_success(estimate: Figures) -> str:
    if estimate["value"] is None:
        return "no success" if estimate["n"] else "no price"
    return spent({"usd": estimate["value"], "lower_bound": estimate["lower_bound"]})


def span(estimate: Figures, show: Callable[[float], str]) -> str:
    """An interval with its unit said once, as in 40–60% or $1.20–3.40. Empty if there is none."""
    if estimate["low"] is None:
        return ""
    return f"{show(estimate['low']).removesuffix('%')}–{show(estimate['high']).removeprefix('$')}"


def rate(estimate: Figures | None) -> str:
    return f"{percent(estimate['value'])} ({span(estimate, percent)}, n={estimate['n']:,})" if estimate else UNKNOWN


def cost(estimate: Figures) -> str:
    details = filter(None, [span(estimate, money), f"n={estimate['n']:,}"])
    return per_success(estimate) + (f" ({', '.join(details)})" if estimate["n"] else "")


def scope(findings: Figures) -> str:
    """What the report covers, in one line."""
    totals = findings["totals"]
    days = " to ".join(dict.fromkeys(filter(None, (totals["first_day"], totals["last_day"]))))
    return ", ".join(
        filter(None, [f"{count(totals['tasks'], 'task')} in {count(totals['sessions'], 'session')}", days])
    )


def is_rough(findings: Figures, evidence: str) -> bool:
    """Whether these outcomes come from a judge that is known to get many of them wrong."""
    return evidence != "verified" and bool(findings["judge"] and findings["judge"]["weak_on_outcomes"])


def work(findings: Figures) -> list[str]:
    """The kinds of work with their shares of all tasks, largest first."""
    kinds = sorted(findings["kinds"], key=lambda kind: kind["key"]["kind"] is None)
    return [f"{kind['name']} {percent(kind['tasks'] / findings['totals']['tasks'])}" for kind in kinds]


def spending(findings: Figures) -> list[str]:
    """The groups that have a cost, dearest first."""
    priced = [group for group in findings["groups"] if group["usd"] is not None]
    return [f"{group['name']} {spent(group)}" for group in sorted(priced, key=lambda group: -group["usd"])]


def verdict(comparison: Figures) -> str:
    """What a comparison found, in one sentence."""
    found = comparison["rate"]["verdict"]
    if found == "too_few":
        return "No winner: fewer than two groups have five sessions."
    differing = next((words for field, words in _MIXES.items() if comparison["mix_differs"].get(field)), "")
    if found == "weak_judge":
        return f"No winner: the judge is too unreliable{differing and f', and the groups had different {differing}'}."
    if found == "different_work":
        return f"No winner: the groups had different {differing}."
    if comparison["paired"]:
        basis = "paired by task"
    else:
        basis = "mix of work unknown" if comparison["mix_differs"]["kind"] is None else "no clear difference in work"
    if comparison["too_small"]:
        basis += f"; {count(comparison['too_small'], 'small group')} left out"
    wins: dict[str, list[str]] = {}
    for measure, phrase in _MEASURES.items():
        if winner := comparison[measure]["winner"]:
            wins.setdefault(winner, []).append(phrase)
    claims = "; ".join(f"{winner} {' and '.join(phrases)}" for winner, phrases in wins.items())
    return f"{claims or 'No winner: no group is clearly ahead of all others'} ({basis})."


def pair(contrast: Figures) -> dict[str, str]:
    """A paired comparison: the first group's lead in success, and its cost per success as a multiple of the other's."""
    lead, price = contrast["rate"], contrast["usd_per_success"]
    return {
        "rate": f"{100 * lead['value']:+.0f} points ({100 * lead['low']:+.0f} to {100 * lead['high']:+.0f})",
        "usd_per_success": f"{price['value']:.2f}× ({price['low']:.2f}–{price['high']:.2f})" if price else UNKNOWN,
    }


def notes(findings: Figures, sessions: Sequence[Figures]) -> list[dict[str, str]]:
    """What a reader must know before trusting the figures, most important first within each topic."""
    topics = {"cost": _cost_notes(findings), "judge": _judge_notes(findings), "logs": _log_notes(findings, sessions)}
    return [{"topic": topic, "text": text} for topic, texts in topics.items() for text in texts]


def _some(names: Sequence[str], shown: int = 3) -> str:
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if len(names) > shown else "")


def _cost_notes(findings: Figures) -> Iterator[str]:
    totals, pricing = findings["totals"], findings["pricing"]
    parts = [f"{money(totals['recorded_usd'])} recorded"] if totals["recorded_usd"] is not None else []
    if totals["estimated_usd"] is not None:
        sources = [*pricing["price_lists"], *(["your prices"] if pricing["own_prices"] else [])]
        parts.append(f"{money(totals['estimated_usd'])} estimated ({', '.join([*sources, pricing['estimated_on']])})")
    if parts:
        yield f"{' + '.join(parts)}."
    if unpriced := totals["tasks_not_fully_priced"]:
        models = [each["model"] for each in pricing["unpriced_models"]]
        cause = f"no price for {_some(models)}" if models else "the logs lack usage"
        yield f"{count(unpriced, 'task')} not fully priced, so not in cost per success: {cause}."
    if shared := totals["tasks_with_share_of_total"]:
        yield f"For {count(shared, 'task')} the log has only session totals, which were shared out."
    if incomplete := totals["sessions_with_missing_usage"]:
        yield f"Usage is incomplete in {count(incomplete, 'session')}."
    if totals["aiu"] is not None:
        yield f"Copilot recorded {totals['aiu']:,.2f} AIU, which are not dollars."


def _judge_notes(findings: Figures) -> Iterator[str]:
    judge, coverage = findings["judge"], findings["coverage"]
    if not judge:
        yield "No judge is installed, so only rewards and gates give outcomes."
    else:
        models = [model for model in judge["models"] if model != judge["name"]]
        details = ", ".join([*models, *filter(None, [judge["reasoning_effort"]])])
        name = f"{judge['name']} ({details})" if details else judge["name"]
        measured = {f"{each['classifier']}.{each['label']}": each for each in judge["agreement"]}
        shown = {
            "task_outcome.outcome": "outcome",
            "task_taxonomy.l2": "kind",
            "turn_splitting.boundary": "task splits",
        }
        kappas = [f"{word} {measured[label]['kappa']:.2f}" for label, word in shown.items() if label in measured]
        kappas = kappas or [f"{each['label']} {each['kappa']:.2f}" for each in measured.values()]
        rough = any(is_rough(findings, evidence) for evidence in findings["totals"]["success"])
        trust = f"(κ, where 0 is chance): {', '.join(kappas)}" if kappas else "is not measured"
        yield f"{name}{', whose outcomes are rough' if rough else ''}. Agreement with reference labels {trust}."
        if rough:
            yield "The intervals leave out its errors; --judge picks another."
    if "task_outcome" not in coverage:
        yield "Without the classifier task_outcome, only rewards and gates give outcomes."
    rows = {status: sum(each[status] for each in coverage.values()) for status in ("declined", "failed", "abandoned")}
    if gaps := [f"{number:,} {status}" for status, number in rows.items() if number]:
        whole = sum(rows.values()) + sum(each["success"] for each in coverage.values())
        yield f"Of {count(whole, 'question')}, {', '.join(gaps)}."


def _log_notes(findings: Figures, sessions: Sequence[Figures]) -> Iterator[str]:
    if deleted := findings["totals"]["sessions_from_deleted_logs"]:
        yield f"{count(deleted, 'session')} from the store, whose logs are gone."
    if outdated := sum(bool(session["outdated_classifiers"]) for session in sessions):
        yield f"In {count(outdated, 'session')}, labels are missing or from another judge or version and do not count."
    if unreadable := sum(each["reason"] == "unreadable" for each in findings["skipped"]):
        yield f"{count(unreadable, 'log')} could not be read."
    if undated := sum(each["reason"] == "undated" for each in findings["skipped"]):
        yield f"{count(undated, 'session')} without dates left out by the time filter."
