"""Telling Claude Code's transcripts by content, and finding them."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from afteraction import Adapter, SessionBuilder
from afteraction.adapter import path_inside
from afteraction.builder import parse_time
from afteraction.delegation import opening_fields, opening_text
from afteraction.files import plain_name

from afteraction_claude_code.reader import ClaudeCodeReader

_SUBAGENT_LOGS = "agent-*.jsonl*"
_UUID_LENGTH = 36
_TIME = re.compile(r'"timestamp":\s*"([\dT:.Z-]{20,30})"')
_SESSION_ID = re.compile(r'"(?:sessionId|requestSessionId)":\s*"([\w-]{36})"')
# A transcript can open with many of these, or hold nothing else.
_BOOKKEEPING = {"summary": "leafUuid", "file-history-snapshot": "messageId", "queue-operation": "operation"}


class ClaudeCodeAdapter(Adapter):
    name = "claude-code"

    def recognises(self, record: Mapping[str, Any]) -> bool:
        kind = record.get("type")
        if not isinstance(kind, str):
            return False
        if kind in ("user", "assistant") and "message" in record:
            return "sessionId" in record or "parentUuid" in record or ("uuid" in record and "timestamp" in record)
        return ("parentUuid" in record and "sessionId" in record and "isSidechain" in record) or (
            kind in _BOOKKEEPING and _BOOKKEEPING[kind] in record
        )

    def reader(self, builder: SessionBuilder) -> ClaudeCodeReader:
        return ClaudeCodeReader(builder)

    def roots(self) -> Iterable[Path]:
        if chosen := os.environ.get("CLAUDE_CONFIG_DIR"):
            return [Path(chosen) / "projects"]
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return [Path.home() / ".claude" / "projects", settings / "claude" / "projects"]

    def companion_search(self) -> Callable[[Path], Iterable[Path]]:
        logs_in = functools.cache(_loose_subagent_logs)

        def companions(path: Path) -> list[Path]:
            if not (name := _transcript_name(path)):
                return []
            folder = path.parent / name / "subagents"
            logs = sorted(folder.rglob(_SUBAGENT_LOGS)) if folder.is_dir() else []
            logs += logs_in(path.parent).get(name, ())
            return [log for log in logs if path_inside(path.parent, log.absolute())]

        return companions

    def forked_at(self, path: Path) -> float:
        if not (name := _transcript_name(path)):
            return 0
        opening = opening_text(path, 2**14)
        times, ids = _TIME.findall(opening)[:4], _SESSION_ID.findall(opening)
        # By release, a fork says so, keeps its parent's id on the copies, or logs its own start before them.
        has_other_id = len(name) == _UUID_LENGTH and any(each != name for each in ids)
        starts_late = bool(times) and '"queue-operation"' in opening and min(times) < times[0]
        is_fork = '"forkedFrom":' in opening or has_other_id or starts_late
        return (parse_time(max(times, default=None)) or 1) if is_fork else 0


def _transcript_name(path: Path) -> str:
    """Empty for files that cannot be a main transcript, which spares other tools' logs a look."""
    name = plain_name(path).rpartition(".jsonl")[0]
    return "" if name.startswith(("agent-", "rollout-")) or name in ("events", "main") else name


def _loose_subagent_logs(folder: Path) -> Mapping[str, list[Path]]:
    """By session. Releases up to 2.0 keep these beside the transcripts."""
    logs = defaultdict(list)
    for path in sorted(folder.glob(_SUBAGENT_LOGS)):
        logs[opening_fields(path, "sessionId")[0]].append(path)
    return logs
