"""A manifest lists the runs to compare, with their labels, workloads and quality evidence."""

import functools
import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

from afteraction.builder import count
from afteraction.cli.output import warn
from afteraction.errors import FileError
from afteraction.files import read_json
from afteraction.quality import LEVELS, Quality, read_gate
from afteraction.runs import SCHEMA_VERSION, Workload, is_known_schema

from afteraction_metrics.documents import Failure
from afteraction_metrics.values import parse_workload

_ENTRY_KEYS = ("label", "metrics_path", "session_id", "workload", "quality_evidence")
_EVIDENCE_KEYS = ("level", "passed", "gate_paths", "adjudicated_residual_defects")


class Entry(NamedTuple):
    path: Path
    workload: dict[str, Any]
    where: str = ""  # its place in the manifest
    label: str = ""
    session_id: str = ""
    evidence: Quality | None = None


def read_manifest(path: Path) -> list[Entry]:
    try:
        manifest = read_json(path)
    except FileError as error:
        raise Failure(f"the manifest: {error.problem}", path) from None
    manifest = manifest if isinstance(manifest, dict) else {"runs": manifest}
    if not is_known_schema(manifest.get("schema_version")):
        raise Failure(f"the manifest's schema_version is not {SCHEMA_VERSION}, which this release reads", path)
    runs = manifest.get("runs")
    if not isinstance(runs, list) or not runs:
        raise Failure('the manifest needs "runs", a list of objects that each have a "metrics_path"', path)
    gate = functools.cache(read_gate)
    return [_entry(run, f"runs[{index}]", path.parent, gate) for index, run in enumerate(runs)]


def _fields(value: Any, where: str, known: Collection[str]) -> dict[str, Any]:
    if not isinstance(value, dict | None):
        raise Failure(f"{where} must be an object")
    for key in sorted(set(value or ()) - set(known)):
        warn(f"{where}.{key} is ignored; the keys there are {', '.join(known)}")
    return {key: each for key, each in (value or {}).items() if each is not None}


def _path(value: Any, where: str, folder: Path) -> Path:
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise Failure(f"{where} must be a path, with / between its folders")
    # A manifest that was written on Windows works elsewhere too.
    path = folder / os.path.expanduser(value.strip().replace("\\", "/"))  # noqa: PTH111 (Path's raises for ~nobody)
    if not os.path.exists(path):  # noqa: PTH110
        raise Failure(f"{where} does not exist; paths start from the manifest's folder", path)
    return path


def _entry(run: Any, where: str, folder: Path, gate: Callable[[Path], bool]) -> Entry:
    fields = _fields(run, where, _ENTRY_KEYS)
    workload = _fields(fields.get("workload"), f"{where}.workload", Workload.__struct_fields__)
    evidence = _fields(fields.get("quality_evidence"), f"{where}.quality_evidence", _EVIDENCE_KEYS)
    return Entry(
        path=_path(fields.get("metrics_path"), f"{where}.metrics_path", folder),
        workload=parse_workload(workload, f"{where}.workload"),
        where=where,
        label=str(fields.get("label", "")).strip(),
        session_id=str(fields.get("session_id", "")).strip(),
        evidence=_quality(evidence, f"{where}.quality_evidence", folder, gate) if evidence else None,
    )


def _quality(evidence: dict[str, Any], where: str, folder: Path, gate: Callable[[Path], bool]) -> Quality:
    listed, gates = evidence.get("gate_paths", []), []
    for index, typed in enumerate(listed if isinstance(listed, list) else [listed]):
        path = _path(typed, f"{where}.gate_paths[{index}]", folder)
        try:
            gates.append(gate(path))
        except FileError as error:
            raise Failure(f"{where}.gate_paths[{index}]: {error.problem}", path) from None
    level = str(evidence.get("level") or LEVELS[0]).strip().upper().replace("-", "_").replace(" ", "_")
    if level not in LEVELS:
        raise Failure(f"{where}.level must be one of {', '.join(LEVELS)}")
    if level in ("GATE_SUPPORTED", "VERIFIED") and not gates:
        raise Failure(f"{where}.level {level} needs gate_paths")
    passed = {"true": True, "false": False}.get(str(evidence.get("passed")).strip().lower())
    if passed is None and "passed" in evidence:
        raise Failure(f"{where}.passed must be true or false")
    stated = evidence.get("adjudicated_residual_defects")
    defects = int(stated) if isinstance(stated, str) and stated.isdecimal() and len(stated) < 10 else count(stated)
    if stated is not None and (defects is None or isinstance(stated, float)):
        raise Failure(f"{where}.adjudicated_residual_defects must be a whole number, 0 or more")
    return Quality.of_gates(gates, verified=level == "VERIFIED", passed=passed, defects=defects)
