"""Runs from saved metrics."""

from typing import Any

from afteraction import Log, Run, SessionBuilder
from afteraction.decoding import encode_json
from afteraction.runs import NANO, SCHEMA_VERSION, is_known_schema, ratio

SINGLE_RUN_FORMAT = "detailed-review-run-metrics"
_SECTIONS = ("workload", "primary_model", "timing", "cost", "operations")
_VERSIONS = ("revision", "workflow_version", "rubric_version")


class RunMetricsReader:
    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder

    def read(self, log: Log) -> None:
        for record in log.records(dict[str, Any]):
            _check_version(record, log, "")
            if "sessions" not in record:
                self._builder.runs.append(_run(record, log, ""))
                continue
            sessions = log.decode(encode_json(record["sessions"]), list[dict[str, Any]], ".sessions")
            if not sessions:
                raise log.error(".sessions", "holds no session")
            for index, session in enumerate(sessions):
                _check_version(session, log, f".sessions[{index}]")
                self._builder.runs.append(_run(session, log, f".sessions[{index}]"))
        if lost := log.warnings["invalid_json_lines_skipped"]:
            raise log.error("", f"{lost} lines of metrics are not valid JSON")


def _check_version(record: dict[str, Any], log: Log, at: str) -> None:
    if not is_known_schema(record.get("schema_version")):
        raise log.error(f"{at}.schema_version", f"this release reads version {SCHEMA_VERSION}; upgrade afteraction")


def _stated(fields: Any) -> Any:
    """A null or an empty text says no more than an absent key."""
    return (
        {key: value for key, value in fields.items() if value not in (None, "")} if isinstance(fields, dict) else fields
    )


def _run(record: dict[str, Any], log: Log, at: str) -> Run:
    fields = {"source_format": SINGLE_RUN_FORMAT, **_stated(record)}
    # A file cannot vouch for its own quality: that takes a manifest.
    fields |= {"schema_version": SCHEMA_VERSION, "label": "", "evidence": None}
    fields |= {name: _stated(fields.get(name, {})) for name in _SECTIONS}
    # Other collectors use these names too, for sections of their own shape.
    usage, warnings = fields.get("usage"), fields.get("warnings")
    fields["usage"] = list(map(_stated, usage)) if isinstance(usage, list) else []
    fields["warnings"] = list(map(_warning, warnings)) if isinstance(warnings, list) else []
    workload, cost = fields["workload"], fields["cost"]
    if isinstance(workload, dict) and isinstance(cost, dict):
        workload |= {name: str(workload[name]) for name in _VERSIONS if isinstance(workload.get(name), int | float)}
        if fields.get("question_count"):
            fields["workload"] = {"unit_name": "question", "unit_count": fields["question_count"]} | workload
        cost.setdefault("aiu_per_unit", cost.get("aiu_per_question"))
    run = log.decode(encode_json(fields), Run, at)
    _settle_cost(run, stated_complete=cost.get("coverage", {}).get("complete"))
    return run


def _warning(warning: Any) -> dict[str, Any]:
    """Only a code is passed on, as another collector's message may quote a path."""
    code, count = (warning.get("code"), warning.get("count")) if isinstance(warning, dict) else (warning, 1)
    is_code = isinstance(code, str) and code.isidentifier()
    return {"code": code if is_code else "collector_warning", "count": count if isinstance(count, int) else 1}


def _settle_cost(run: Run, stated_complete: bool | None) -> None:
    cost = run.cost
    if cost.total_aiu is None:
        cost.total_aiu = ratio(cost.total_nano_aiu, NANO)
    if stated_complete is False or (cost.coverage.llm_calls_missing_aiu and cost.metric == "AIU"):
        if cost.total_aiu is not None:
            cost.aiu_lower_bound = cost.total_aiu
        cost.total_aiu = cost.total_nano_aiu = cost.aiu_per_unit = None
    if cost.total_usd is not None and cost.total_aiu is None and cost.aiu_lower_bound is None:
        cost.metric = "USD"
    cost.coverage.complete = (cost.total_usd if cost.metric == "USD" else cost.total_aiu) is not None
    run.cost = cost.per(run.workload.unit_count)
