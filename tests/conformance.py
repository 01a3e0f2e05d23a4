"""The recorded cases of GitHub's `classifyTrajectory`, and how a result is held against one."""

import json
from pathlib import Path

CASES = [json.loads(line) for line in (Path(__file__).parent / "cases/classification.jsonl").read_bytes().splitlines()]
_ALWAYS_COMPARED = [
    *("classifier", "scope", "ordinal", "anchorEventId", "closeReason", "status", "errorKind", "firstMemberOrdinal"),
    *("lastMemberOrdinal", "unresolvedBoundaries", "httpStatus", "retryable", "retryAfterSeconds"),
]


def assert_conforms(case, result):
    assert result["validation"]["valid"] == case["valid"], result["validation"]
    assert bool(result["validation"]["errors"]) != case["valid"]
    rows = sorted(
        result["classifications"], key=lambda r: (r["classifier"], r["ordinal"], r.get("lastMemberOrdinal", 0))
    )
    assert len(rows) == len(case["rows"])
    for expected, row in zip(case["rows"], rows, strict=True):
        assert {key: row[key] for key in (*_ALWAYS_COMPARED, *expected) if key in row} == expected
