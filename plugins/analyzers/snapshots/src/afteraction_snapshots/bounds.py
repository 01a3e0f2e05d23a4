"""Each bucket's maximum over the snapshots, summed.

Adding up the rises between snapshots would be wrong: a bucket that was compacted can rise again on calls that an
earlier snapshot has already counted.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from afteraction import Run
from afteraction.runs import NANO, Usage, boundary_check, ratio

_KEY = ("role", "model", "reasoning_effort")
_SUMS = tuple(name for name in Usage.__struct_fields__ if name not in _KEY)


def lower_bounds(series: Sequence[Sequence[Run]], **options: Any) -> dict[str, Any]:
    """`series` holds each session's snapshots, oldest first, labelled with their time."""
    return {"sessions": list(map(_session, series))}


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _session(snapshots: Sequence[Run]) -> dict[str, Any]:
    buckets = defaultdict(list)
    for run in snapshots:
        for bucket in run.usage:
            buckets[bucket.role, bucket.model, bucket.reasoning_effort].append(bucket)
    maxima: list[dict[str, Any]] = [
        dict(zip(_KEY, key, strict=True))
        | {name: max(_known(getattr(each, name) for each in buckets[key]), default=None) for name in _SUMS}
        for key in sorted(buckets)
    ]
    sums = {name: round(sum(known), 6) if (known := _known(each[name] for each in maxima)) else None for name in _SUMS}
    nano_aiu, latest = sums.pop("nano_aiu"), snapshots[-1]
    # Metrics from another extractor may count these calls for the session only, not for each bucket.
    sums["llm_calls_missing_aiu"] = max(
        sums["llm_calls_missing_aiu"] or 0, *(run.cost.coverage.llm_calls_missing_aiu for run in snapshots)
    )
    alike = [run for run in snapshots if run.window == latest.window]
    return {
        "session_id": latest.session_id,
        "source_format": latest.source_format,
        "snapshot_count": len(snapshots),
        "first_snapshot_at": snapshots[0].label,
        "last_snapshot_at": latest.label,
        "lower_bound": {
            "total_nano_aiu": nano_aiu,
            "total_aiu": ratio(nano_aiu, NANO),
            "total_usd": sums.pop("usd"),
            **sums,
            "usage": maxima,
        },
        "log_shrank": any(itertools.starmap(_shrank, itertools.pairwise(alike))),
        "boundary_check": boundary_check(*alike[-2:]) if len(alike) > 1 and latest.window.before is not None else None,
        "latest": latest.to_json(),
    }


def _shrank(earlier: Run, later: Run) -> bool:
    now = {(each.role, each.model, each.reasoning_effort): each for each in later.usage}
    return any(
        (getattr(now.get((each.role, each.model, each.reasoning_effort)), name, 0) or 0) < (getattr(each, name) or 0)
        for each in earlier.usage
        for name in ("llm_calls", "input_tokens", "nano_aiu")
    )
