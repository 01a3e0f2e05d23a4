"""The analyzer: from session records to everything that a report shows."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from afteraction.classifier import MIN_KAPPA
from afteraction.session import warnings_json
from msgspec import structs

from afteraction_task_cost import wording
from afteraction_task_cost.attribution import OUTCOME
from afteraction_task_cost.comparison import compare, mark_frontier
from afteraction_task_cost.groups import Figures, figures, group, usage
from afteraction_task_cost.prices import Rates
from afteraction_task_cost.records import SessionRecord
from afteraction_task_cost.tasks import Pricer, Selection, Task, tasks_of

SCHEMA_VERSION = 1
DEFAULT_GROUPING = ("agent", "model")
_STATUSES = ("success", "declined", "failed", "abandoned", "not_applicable")


def analyze(
    records: Iterable[SessionRecord],
    *,
    by: Sequence[str] = DEFAULT_GROUPING,
    selection: Selection | None = None,
    prices: Mapping[str, Rates] | None = None,
    judge: Mapping[str, Any] | None = None,
    classifiers: Sequence[str] = (),
    skipped: Sequence[Mapping[str, str]] = (),
    synthetic: bool = False,
) -> Figures:
    """`judge` has the `name` of the judge and its `agreement`, and `classifiers` are those that should have rows."""
    pricer, selection = Pricer(prices or {}), selection or Selection()
    kept: list[SessionRecord] = []
    sessions, tasks, left_out = [], [], list(skipped)
    for record in records:
        if its_tasks := list(tasks_of(record, selection, pricer)):
            kept.append(record)
            sessions.append(_session(record, its_tasks))
            tasks += its_tasks
        elif (selection.since or selection.until) and not any(task.started for task in record.tasks):
            left_out.append({"source": record.source, "reason": "undated", "detail": "the log has no times"})
    groups = group(tasks, by)
    mark_frontier(groups)
    dates = [task.started[:10] for task in tasks if task.started]
    estimated = [record for record, session in zip(kept, sessions, strict=True) if session["estimated_usd"] is not None]
    measured = [each for each in judge["agreement"] if each["classifier"] == OUTCOME] if judge else []
    weak_judge = any(each["label"] == "outcome" and each["kappa"] < MIN_KAPPA for each in measured)
    findings: Figures = {
        "schema_version": SCHEMA_VERSION,
        "synthetic": synthetic,
        "totals": {
            **figures(tasks),
            "first_day": min(dates, default=None),
            "last_day": max(dates, default=None),
            "tasks_not_fully_priced": sum(not task.fully_priced for task in tasks),
            "tasks_with_share_of_total": sum(task.share_of_total for task in tasks),
            "sessions_with_missing_usage": sum(not record.usage_complete for record in kept),
            "sessions_from_deleted_logs": sum(record.log_deleted for record in kept),
        },
        "by": list(by),
        "filters": _filters(selection),
        "groups": [each for each, _ in groups],
        "comparisons": compare(groups, weak_judge=weak_judge),
        "kinds": [each for each, _ in group(tasks, ["kind"])],
        "weeks": [each for each, _ in group(tasks, ["week"]) if each["key"]["week"]],
        "judge": judge and {**judge, "models": _judge_models(kept), "weak_on_outcomes": weak_judge},
        "coverage": {name: _coverage(kept, name) for name in classifiers},
        "pricing": {
            "price_lists": sorted({record.price_list for record in estimated}),
            "estimated_on": max((record.priced_on for record in estimated), default=None),
            "own_prices": sorted(pricer.overridden),
            "unpriced_models": [{"model": model, "tokens": count} for model, count in pricer.unpriced.most_common()],
        },
        "skipped": left_out,
    }
    for comparison in findings["comparisons"]:
        comparison["text"] = wording.verdict(comparison)
    findings["notes"] = wording.notes(findings, sessions)
    return {**findings, "sessions": sessions, "tasks": [structs.asdict(task) for task in tasks]}


def _session(record: SessionRecord, tasks: Sequence[Task]) -> Figures:
    return {
        "id": record.id,
        "source": record.source,
        "format": record.format,
        "agent": tasks[0].agent,
        "model": record.model or tasks[0].model,
        "project": record.project,
        "started": tasks[0].started,
        **usage(tasks),
        "log_deleted": record.log_deleted,
        "judge": record.judge,
        "outdated_classifiers": record.outdated,
        "warnings": warnings_json(record.warnings),
    }


def _filters(selection: Selection) -> Figures:
    given: Figures = {name: value for name, value in selection._asdict().items() if value}
    return {name: wording.moment(value) if name in ("since", "until") else list(value) for name, value in given.items()}


def _judge_models(records: Sequence[SessionRecord]) -> list[str]:
    current = (rows for record in records for name, rows in record.coverage.items() if name not in record.outdated)
    return sorted({model for rows in current for model in rows.models})


def _coverage(records: Sequence[SessionRecord], classifier: str) -> dict[str, int]:
    """Rows by status, and the sessions that have no current ones because their logs are gone."""
    current = [
        rows for record in records if (rows := record.coverage.get(classifier)) and classifier not in record.outdated
    ]
    counts = Counter({status: sum([getattr(rows, status) for rows in current]) for status in _STATUSES})
    return {**counts, "sessions_outdated": sum(classifier in record.outdated for record in records)}
