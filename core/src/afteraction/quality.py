"""Evidence that a run's work was good. A judge's label is never such evidence."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from msgspec import Struct

from afteraction.files import read_json

LEVELS = ("UNMEASURED", "PROXY_ONLY", "GATE_SUPPORTED", "VERIFIED")


class Quality(Struct, frozen=True):
    level: str = "UNMEASURED"
    passed: bool | None = None
    gate_count: int = 0
    failed_gate_count: int = 0
    adjudicated_residual_defects: int | None = None

    @classmethod
    def of_reward(cls, reward: float | None) -> Self:
        """A benchmark's verdict. Partial credit is no pass."""
        return cls() if reward is None else cls("VERIFIED", reward >= 1, 1, int(reward < 1))

    @classmethod
    def of_gates(
        cls, gates: Sequence[bool], *, verified: bool = False, passed: bool | None = None, defects: int | None = None
    ) -> Self:
        """What gates and a stated `passed` amount to. A statement cannot overrule a failed gate."""
        if not gates:
            return cls("UNMEASURED" if passed is None else "PROXY_ONLY", passed, 0, 0, defects)
        level = "VERIFIED" if verified else "GATE_SUPPORTED"
        return cls(level, all(gates) and passed is not False, len(gates), gates.count(False), defects)


def read_gate(path: Path) -> bool:
    """Whether a gate's JSON file says PASS."""
    gate = read_json(path, dict[str, Any])
    result = gate.get("result")
    sections = (gate, result if isinstance(result, dict) else {"status": result})

    def words(*keys: str) -> list[str]:
        return [str(part[key]).strip().upper() for part in sections for key in keys if part.get(key) is not None]

    # A status may say only that the gate ran, so a verdict outranks it.
    said = words("final_verdict", "verdict")[:1] or words("status", "overall_status")
    return "PASS" in said and not any(word.startswith(("FAIL", "ERROR")) for word in said)
