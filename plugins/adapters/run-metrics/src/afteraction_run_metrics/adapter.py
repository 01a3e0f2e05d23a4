"""Telling saved metrics by content."""

import re
from collections.abc import Mapping
from typing import Any

from afteraction import Adapter, Reader, SessionBuilder

_SECTIONS = ("primary_model", "question_count", "workload", "timing", "cost", "operations")
_FIELD = re.compile(
    r"model|reasoning_effort|unit_count|(?:review_elapsed|session_observed|active_llm)_seconds"
    r"|total_(?:nano_)?aiu|aiu_per_(?:unit|question)|(?:llm|tool)_(?:calls|errors)"
)


def _is_run(record: Any) -> bool:
    if not isinstance(record, Mapping) or "type" in record:
        return False
    sections = [key for key in _SECTIONS if key in record]
    if len(sections) != 1:
        return bool(sections)
    alone = record[sections[0]]  # many files have a `timing` or a `cost`, so its fields must tell
    return sections == ["question_count"] or (isinstance(alone, Mapping) and any(map(_FIELD.fullmatch, alone)))


class RunMetricsAdapter(Adapter):
    name = "run-metrics"

    def recognises(self, record: Mapping[str, Any]) -> bool:
        if "sessions" not in record:
            return _is_run(record)
        if "analysis_mode" in record:
            return False
        if "session_count" in record and "status" in record:
            return True
        sessions = record["sessions"]
        return isinstance(sessions, list) and bool(sessions) and _is_run(sessions[0])

    def reader(self, builder: SessionBuilder) -> Reader:
        from afteraction_run_metrics.reader import RunMetricsReader

        return RunMetricsReader(builder)
