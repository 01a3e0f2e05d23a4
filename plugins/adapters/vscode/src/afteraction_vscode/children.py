"""A session's folder holds `main.jsonl`, and a `<label>-<child id>.jsonl` for each child session."""

import re
from pathlib import Path

from afteraction.files import plain_name

MAIN_LOG = "main.jsonl"
SUBAGENT_PREFIXES = ("runSubagent-", "searchSubagent-")

_CHILD_ID = re.compile(
    r"-(?:(?:call|toolu|tooluse)_.*|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[^-\d]*\d[^-]*)$", re.I
)


def siblings(path: Path) -> list[Path]:
    """What lies beside `path`, if that is a main log."""
    try:
        return sorted(file for file in path.parent.iterdir() if file != path) if plain_name(path) == MAIN_LOG else []
    except OSError:
        return []


def is_subagent_log(path: Path) -> bool:
    return path.name.startswith(SUBAGENT_PREFIXES) and plain_name(path).endswith(".jsonl")


def role_of(path: Path, child_id: str) -> str:
    """`Reviewer`, of `runSubagent-Reviewer-call_7f.jsonl`."""
    stem = plain_name(path).removesuffix(".jsonl")
    label = stem.removesuffix(f"-{child_id}")
    if label == stem:
        label = _CHILD_ID.sub("", stem)
    return label.partition("-")[2] or "subagent"
