"""Telling Codex's rollouts by content, and finding them."""

import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from afteraction import Adapter, SessionBuilder
from afteraction.delegation import opening_fields

from afteraction_codex.reader import CodexReader

_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "token_usage_record", "compacted")
_FOLDERS = ("sessions", "archived_sessions")


class CodexAdapter(Adapter):
    name = "codex"

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return "payload" in record and record.get("type") in _TYPES

    def reader(self, builder: SessionBuilder) -> CodexReader:
        return CodexReader(builder)

    def roots(self) -> Iterable[Path]:
        home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        return [home / name for name in _FOLDERS]

    def companion_search(self) -> Callable[[Path], Iterable[Path]]:
        family_in = functools.cache(_family)
        family_near = functools.cache(lambda folder: family_in(*_neighbourhood(folder.absolute())))

        def companions(path: Path) -> list[Path]:
            if not path.name.startswith("rollout-"):
                return []
            family, rollouts = family_near(path.parent), [path.absolute()]
            for rollout in rollouts if family.children else ():
                children = family.children.get(family.threads.get(rollout, ""), ())
                rollouts += [child for child in children if child not in rollouts]
            return rollouts[1:]

        return companions


class Family(NamedTuple):
    threads: dict[Path, str]
    children: dict[str, list[Path]]


def _neighbourhood(folder: Path) -> tuple[Path, tuple[str, ...]]:
    """Where the subagents of a rollout in `folder` may lie: under any date, or archived."""
    for above in (folder, *folder.parents[2:3]):
        if above.name in _FOLDERS:
            return above.parent, tuple(f"{name}/**/rollout-*.jsonl*" for name in _FOLDERS)
    return folder, ("rollout-*.jsonl*",)


def _family(folder: Path, patterns: tuple[str, ...]) -> Family:
    """A subagent's rollout names its parent, but not the other way round."""
    family = Family({}, defaultdict(list))
    for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        family.threads[path], parent = opening_fields(path, "id", "parent_thread_id")
        if parent:
            family.children[parent].append(path)
    return family
