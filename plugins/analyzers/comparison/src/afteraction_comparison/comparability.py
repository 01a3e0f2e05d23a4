"""How far runs did the same work, measured the same way."""

from collections.abc import Sequence
from typing import Any

from afteraction import Run
from afteraction.runs import Workload


def comparability(runs: Sequence[Run]) -> dict[str, Any]:
    def level(name: str, *reasons: str) -> dict[str, Any]:
        return {"level": name, "reasons": list(reasons)}

    scopes = {run.measurement_scope for run in runs}
    workloads = {run.workload for run in runs}
    fingerprints = {workload.fingerprint for workload in workloads}
    # The fingerprint of nothing is the same for any work.
    blank = {Workload(), *(Workload().fingerprinted(scope) for scope in scopes)}
    faults = {
        "The runs were measured over different scopes.": len(scopes) > 1,
        "Some runs have no workload metadata, such as a task kind and a revision.": blank & workloads,
        "Only some runs have a workload fingerprint.": "" in fingerprints and len(fingerprints) > 1,
        "The runs count different units.": len({workload.unit_name for workload in workloads}) > 1,
    }
    if any(faults.values()):
        return level("LOW", *(reason for reason, applies in faults.items() if applies))
    if len(fingerprints) == 1 and "" not in fingerprints:
        return level("HIGH", "The runs share a workload fingerprint and a measurement scope.")
    kinds = {workload.task_kind for workload in workloads}
    if len(kinds) > 1 or "" in kinds:
        return level("LOW", "The runs share neither a workload fingerprint nor a task kind.")
    return level("MEDIUM", "The runs share a task kind, a unit and a scope, but no workload fingerprint.")
