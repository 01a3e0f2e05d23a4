"""A run's cost and time per unit, its errors, and how far its figures can be trusted."""

from collections.abc import Sequence
from typing import Any

from afteraction import Run
from afteraction.runs import NANO, Usage, ratio
from msgspec.structs import asdict

Summary = dict[str, Any]

_INTERPRETATION = (
    "A null is unknown, not zero.",
    "AIU is local telemetry, not money or a billing ledger.",
    "Model time adds up parallel calls, so it can exceed elapsed time.",
    "Cost and time say nothing of quality, which takes a gate or a verifier.",
)


def summarise_all(runs: Sequence[Run], **options: Any) -> dict[str, Any]:
    return {"sessions": list(map(summarise, runs)), "interpretation": list(_INTERPRETATION)}


def summarise(run: Run) -> Summary:
    cost, timing, operations, units = run.cost, run.timing, run.operations, run.workload.unit_count
    known = [amount for amount in (run.tokens.input_tokens, run.tokens.output_tokens) if amount is not None]
    is_whole = len(known) == 2 and not {"input_tokens", "output_tokens"} & set(run.tokens.lower_bounds)
    tokens = sum(known) if is_whole else None
    roles = sorted({bucket.role for bucket in run.usage})
    return {
        "label": run.label,
        "session_id": run.session_id,
        "source_format": run.source_format,
        "measurement_scope": run.measurement_scope,
        "primary_model": asdict(run.primary_model),
        "workload": asdict(run.workload),
        "metrics": {
            "total_aiu": cost.total_aiu,
            "aiu_per_unit": cost.aiu_per_unit,
            "total_usd": cost.total_usd,
            "usd_per_unit": cost.usd_per_unit,
            "total_tokens": tokens,
            "tokens_per_unit": ratio(tokens, units),
            "elapsed_seconds": timing.elapsed_seconds,
            "elapsed_source": timing.elapsed_source,
            "elapsed_seconds_per_unit": ratio(timing.elapsed_seconds, units),
            "active_llm_seconds": timing.active_llm_seconds,
            "active_llm_seconds_per_unit": ratio(timing.active_llm_seconds, units),
            "error_rate": ratio(
                operations.llm_errors + operations.tool_errors, operations.llm_calls + operations.tool_calls
            ),
            "llm_calls": operations.llm_calls,
            "llm_errors": operations.llm_errors,
            "tool_calls": operations.tool_calls,
            "tool_errors": operations.tool_errors,
        },
        "usage_summary": {
            "agent_role_count": len(roles),
            "roles": roles,
            "model_configurations": list(map(_configuration, run.usage)),
        },
        "data_quality": {
            "cost_coverage_complete": cost.coverage.complete,
            "llm_calls_with_aiu": cost.coverage.llm_calls_with_aiu,
            "llm_calls_missing_aiu": cost.coverage.llm_calls_missing_aiu,
            "lower_bounds": {
                "aiu": cost.aiu_lower_bound,
                "usd": cost.usd_lower_bound,
                "tokens": sum(known) if known and not is_whole else None,
            },
            "warnings": list(run.warnings),
        },
        "quality": asdict(run.quality),
    }


def _configuration(bucket: Usage) -> dict[str, Any]:
    fields = asdict(bucket)
    fields["aiu"] = ratio(fields.pop("nano_aiu"), NANO)
    return fields
