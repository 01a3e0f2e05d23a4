"""Telling Copilot's events by content, and finding them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from afteraction import Adapter, SessionBuilder

from afteraction_copilot_cli.reader import CopilotReader


class CopilotAdapter(Adapter):
    name = "copilot-cli"

    def recognises(self, record: Mapping[str, Any]) -> bool:
        kind = record.get("type")
        if not isinstance(kind, str):
            return False
        has_data, has_id = "data" in record, "id" in record
        return (has_data and has_id) or ((has_data or has_id) and ("." in kind or kind == "abort"))

    def reader(self, builder: SessionBuilder) -> CopilotReader:
        return CopilotReader(builder)

    def roots(self) -> Iterable[Path]:
        return [Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot") / "session-state"]
