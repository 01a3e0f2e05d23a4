"""Telling saved metrics by content."""

from collections.abc import Mapping
from typing import Any

from afteraction import Adapter, Reader, SessionBuilder

_SECTIONS = ("primary_model", "question_count", "workload", "timing", "cost", "operations")


def _is_run(record: Any) -> bool:
    return isinstance(record, Mapping) and "type" not in record and sum(key in record for key in _SECTIONS) >= 2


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
