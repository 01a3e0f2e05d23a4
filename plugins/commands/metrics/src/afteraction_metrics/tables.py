"""The commands' JSON as tables for a terminal. Every cell is plain text, never markup."""

import re
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from afteraction import Run
from afteraction.cli.output import printable
from afteraction_comparison.ranking import COSTS
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from afteraction_metrics.documents import Document

Fields = Mapping[str, Any]
_ENVELOPE = {"status", "schema_version", "generated_at", "errors", "session_count", "run_count", "analysis_mode"}
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MAX_ROWS = 50
_UNKNOWN = "-"


def show(command: str, document: Document) -> None:
    screen = _Screen()
    if command == "extract":
        _show_extraction(screen, document["sessions"])
    elif command == "snapshot":
        _show_snapshots(screen, document.get("sessions", []))
    else:
        _show_analysis(screen, document)
    if others := sorted(document.keys() - _ENVELOPE - {"sessions", "comparison", "interpretation"}):
        screen.line(f"The JSON also holds: {', '.join(others)}.")


class _Screen:
    def __init__(self) -> None:
        self._console = Console(width=shutil.get_terminal_size((120, 24)).columns)

    def line(self, text: str = "", style: str = "") -> None:
        self._console.print(Text(printable(text), style))

    def table(self, title: str, rows: Sequence[Mapping[str, str]], *, names: int) -> None:
        """The first `names` columns may wrap; the others are figures. A column that knows nothing is left out."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        shown = rows[:_MAX_ROWS]
        headings = [heading for heading in rows[0] if any(row[heading] != _UNKNOWN for row in shown)]
        for heading in headings:
            is_name = heading in list(rows[0])[:names]
            width = max(len(word) for word in [*heading.split(), *(row[heading] for row in shown)])
            table.add_column(
                Text(printable(heading)),
                justify="left" if is_name else "right",
                overflow="fold",
                width=None if is_name else width,
            )
        for row in shown:
            table.add_row(*(Text(printable(row[heading])) for heading in headings))
        self.line(title, "bold")
        self._console.print(table)
        if len(rows) > len(shown):
            self.line(f"... and {len(rows) - len(shown):,} more, which --json-only gives.")
        self.line()


def _figure(value: float | None, *, at_least: bool = False) -> str:
    if value is None:
        return _UNKNOWN
    scale, suffix = next(((s, x) for s, x in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if value >= max(s, 1e4)), (1, ""))
    value /= scale
    return f"{'>=' * at_least}{value:.{4 if value >= 1 else 3}g}{suffix}" if value < 9999 else f"{value:,.0f}{suffix}"


def _bounded(total: float | None, lower_bound: float | None) -> str:
    return _figure(lower_bound, at_least=True) if total is None else _figure(total)


def _calls_without_aiu(lower_bound: float | None, calls: float) -> str:
    return _UNKNOWN if lower_bound is None else _figure(calls)


def _seconds(value: float | None) -> str:
    if value is None:
        return _UNKNOWN
    if value < 100:
        return f"{value:.1f}s"
    minutes, seconds = divmod(round(value), 60)
    return f"{minutes}m{seconds:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def _model(name: str, effort: str) -> str:
    return name if effort == "default" else f"{name} {effort}"


def _short_ids(ids: Sequence[str]) -> list[str]:
    """Of a UUID, as many groups as tell it from the others."""
    lengths = (8, 13, 18, 23)
    starts = Counter(each[:length] for each in set(ids) if _UUID.fullmatch(each) for length in lengths)
    return [
        next((each[:length] for length in lengths if starts[each[:length]] == 1), each)
        if _UUID.fullmatch(each)
        else each
        for each in ids
    ]


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(labels[:10]) + (f" and {len(labels) - 10:,} more" if len(labels) > 10 else "")


def _show_caveats(screen: _Screen, warnings: Iterable[Fields]) -> None:
    screen.line("- is unknown, and >= a lower bound. AIU is local telemetry, not money.", "dim")
    counts: Counter[str] = Counter()
    for warning in warnings:
        counts[warning["code"]] += warning["count"]
    if counts:
        screen.line("Warnings: " + ", ".join(f"{code} ({count:,})" for code, count in sorted(counts.items())), "yellow")


def _show_extraction(screen: _Screen, runs: Sequence[Run]) -> None:
    def tokens(run: Run, name: str) -> str:
        return _figure(getattr(run.tokens, name), at_least=name in run.tokens.lower_bounds)

    rows = [
        {
            "Session": short_id,
            "Model": _model(run.primary_model.model, run.primary_model.reasoning_effort),
            "Calls": _figure(run.operations.llm_calls),
            "Input": tokens(run, "input_tokens"),
            "Cached": tokens(run, "cached_tokens"),
            "Output": tokens(run, "output_tokens"),
            "AIU": _bounded(run.cost.total_aiu, run.cost.aiu_lower_bound),
            "Calls without AIU": _calls_without_aiu(run.cost.aiu_lower_bound, run.cost.coverage.llm_calls_missing_aiu),
            "USD": _bounded(run.cost.total_usd, run.cost.usd_lower_bound),
            "Time": _seconds(run.timing.elapsed_seconds),
        }
        for short_id, run in zip(_short_ids([run.session_id for run in runs]), runs, strict=True)
    ]
    screen.table(f"{len(runs):,} session{'s' * (len(runs) > 1)}", rows, names=2)
    _show_caveats(screen, (warning for run in runs for warning in run.warnings))


def _show_snapshots(screen: _Screen, sessions: Sequence[Fields]) -> None:
    rows = [
        {
            "Session": short_id,
            "Snapshots": _figure(session["snapshot_count"]),
            "AIU so far": _figure(session["lower_bound"]["total_aiu"], at_least=True),
            "USD so far": _figure(session["lower_bound"]["total_usd"], at_least=True),
            "Input": _figure(session["lower_bound"]["input_tokens"], at_least=True),
            "Output": _figure(session["lower_bound"]["output_tokens"], at_least=True),
            "Calls": _figure(session["lower_bound"]["llm_calls"], at_least=True),
            "Calls without AIU": _figure(session["lower_bound"]["llm_calls_missing_aiu"]),
            "Log shrank": "yes" if session["log_shrank"] else "no",
        }
        for short_id, session in zip(_short_ids([each["session_id"] for each in sessions]), sessions, strict=True)
    ]
    if rows:
        screen.table("Usage so far", rows, names=1)
    screen.line("Usage that left a log before its first snapshot cannot be recovered.", "dim")
    if drifted := [session["session_id"] for session in sessions if session["boundary_check"] == "CUTOFF_DRIFT"]:
        screen.line(f"Cutoff drift, in tool calls only, since the last snapshot: {_listed(drifted)}")
    _show_caveats(screen, (warning for session in sessions for warning in session["latest"]["warnings"]))


def _quality(quality: Fields) -> str:
    level = {"PROXY_ONLY": "stated", "GATE_SUPPORTED": "gate", "VERIFIED": "verified"}.get(quality["level"])
    return f"{level} {'pass' if quality['passed'] else 'FAIL'}" if level else _UNKNOWN


def _run_row(label: str, run: Fields, per_unit: bool) -> dict[str, str]:
    metrics, bounds = run["metrics"], run["data_quality"]["lower_bounds"]
    if per_unit:
        costs = {f"{unit} /unit": _figure(metrics[key]) for unit, key in COSTS.items()}
    else:
        costs = {unit: _bounded(metrics[f"total_{unit.lower()}"], bounds[unit.lower()]) for unit in COSTS}
    suffix, heading = ("_per_unit", " /unit") if per_unit else ("", "")
    return {
        "Run": label,
        "Model": _model(run["primary_model"]["model"], run["primary_model"]["reasoning_effort"]),
        "Quality": _quality(run["quality"]),
        **{name[0].upper() + name[1:]: cost for name, cost in costs.items()},
        "Calls without AIU": _calls_without_aiu(bounds["aiu"], run["data_quality"]["llm_calls_missing_aiu"]),
        f"Time{heading}": _seconds(metrics[f"elapsed_seconds{suffix}"]),
        f"Model time{heading}": _seconds(metrics[f"active_llm_seconds{suffix}"]),
        "Errors": _UNKNOWN if metrics["error_rate"] is None else f"{metrics['error_rate']:.1%}",
    }


def _show_analysis(screen: _Screen, document: Document) -> None:
    runs = document.get("sessions", [])
    labelled = list(zip(_short_ids([run["label"] for run in runs]), runs, strict=True))
    counted = [(label, run) for label, run in labelled if run["workload"]["unit_count"]]
    if runs and (len(runs) == 1 or len(counted) < len(runs)):
        screen.table("Totals", [_run_row(*each, per_unit=False) for each in labelled], names=3)
    if counted:
        units = sorted({run["workload"]["unit_name"] for _, run in counted})
        screen.table(f"Per {' or '.join(units)}", [_run_row(*each, per_unit=True) for each in counted], names=3)
    if len(runs) == 1 and (buckets := runs[0]["usage_summary"]["model_configurations"]):
        screen.table("By role, of the calls that record each figure", list(map(_role_row, buckets)), names=2)
    if comparison := document.get("comparison"):
        _show_comparison(screen, comparison)
    _show_caveats(screen, (warning for run in runs for warning in run["data_quality"]["warnings"]))


def _role_row(bucket: Fields) -> dict[str, str]:
    figures = {"Calls": "llm_calls", "Input": "input_tokens", "Output": "output_tokens", "AIU": "aiu", "USD": "usd"}
    return {
        "Role": bucket["role"],
        "Model": _model(bucket["model"], bucket["reasoning_effort"]),
        **{heading: _figure(bucket[key]) for heading, key in figures.items()},
    }


def _show_comparison(screen: _Screen, comparison: Fields) -> None:
    screen.table("By model: median (quartiles) per unit", list(map(_group_row, comparison["groups"])), names=1)
    outliers = [label for group in comparison["groups"] for labels in group["outliers"].values() for label in labels]
    ranking = comparison["weighted_ranking"]
    if ranking and ranking["ranking"]:
        rows = [{"Run": each["label"], "Score": f"{each['score']:.3f}"} for each in ranking["ranking"]]
        screen.table("Weighted: " + ", ".join(f"{k} {w:g}" for k, w in ranking["weights"].items()), rows, names=1)
    comparability, winners = comparison["comparability"], comparison["winners"]
    is_low = comparability["level"] == "LOW"
    screen.line(
        f"Comparability {comparability['level']}. {' '.join(comparability['reasons'])}",
        "bold red" if is_low else "bold",
    )
    failed = {run["label"] for run in comparison["runs"] if run["quality"]["passed"] is False}
    costs = {f"Cheapest in {unit}": winner for unit, winner in comparison["lowest_cost_by_metric"].items()}
    titled = {
        **(costs or {"Cheapest": winners["lowest_cost_per_unit"]}),
        "Fastest": winners["fastest_elapsed_per_unit"],
        "Least model time": winners["fastest_active_llm_per_unit"],
        "Best quality evidence": winners["strongest_quality_evidence"],
    }
    for title, winner in titled.items():
        if winner["label"] is None:
            screen.line(f"{title}: unmeasured")
            continue
        names = [winner["label"], *winner["tied_with"]]
        named = _listed([f"{name} (FAILED its gate)" if name in failed else name for name in names])
        caveat = " (comparability is LOW)" * is_low
        screen.line(f"{title}: {named}{caveat}", "red" if failed.intersection(names) else "")
    screen.line(f"Pareto frontier of passing runs: {_listed(comparison['pareto_frontier']) or 'none'}")
    if outliers:
        screen.line(f"Outliers: {_listed(list(dict.fromkeys(outliers)))}")
    for note in comparison["notes"]:
        screen.line(note, "yellow")


def _group_row(group: Fields) -> dict[str, str]:
    def spread(key: str) -> str:
        median, first, third = (_figure(group[key][name]) for name in ("median", "q1", "q3"))
        return median if first == third else f"{median} ({first}-{third})"

    shown = [unit for unit, key in COSTS.items() if group[key]["n"]][:1]  # tokens stand in for a recorded cost
    return {
        "Model": _model(group["model"], group["reasoning_effort"]),
        "Runs": _figure(group["sample_size"]),
        **{unit[0].upper() + unit[1:]: spread(key) if unit in shown else _UNKNOWN for unit, key in COSTS.items()},
        "Seconds": spread("elapsed_seconds_per_unit"),
        "Passed": f"{group['quality_passed']}/{group['quality_measured']}" if group["quality_measured"] else _UNKNOWN,
    }
