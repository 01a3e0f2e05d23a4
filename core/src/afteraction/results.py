"""What an analysis returns. Nothing here holds archive text or a judge's words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from attrs import Factory, frozen

from afteraction.units import Scope

Status = Literal["success", "declined", "failed", "abandoned"]


@frozen(kw_only=True)
class Judgment:
    """What came of one classifier looking at one unit."""

    status: Status
    labels: Mapping[str, str] = Factory(dict)
    metrics: Mapping[str, float] = Factory(dict)
    text_truncated: bool = False
    model: str | None = None
    model_selection_reason: str | None = None
    reasoning_effort: str | None = None
    interaction_id: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_input_tokens: int | None = None
    error_kind: str | None = None
    http_status: int | None = None
    retryable: bool | None = None
    retry_after_seconds: float | None = None

    @property
    def unfinished(self) -> bool:
        return self.status in ("failed", "abandoned")


@frozen(kw_only=True)
class Row(Judgment):
    """A judgment, and which classifier and unit it is of."""

    classifier: str
    classifier_version: int
    taxonomy_version: str | None = None
    scope: Scope
    unit_id: str
    ordinal: int
    anchor_event_id: str | None = None
    close_reason: str
    first_member_ordinal: int | None = None
    last_member_ordinal: int | None = None
    unresolved_boundaries: int = 0


@frozen(kw_only=True)
class Validation:
    valid: bool
    input_bytes: int = 0
    errors: tuple[str, ...] = ()


@frozen(kw_only=True)
class Result:
    classifications: tuple[Row, ...]
    trajectory_fingerprint: str
    interaction_id: str | None = None
    validation: Validation
    runtime_version: str | None = None
    notices: tuple[str, ...] | None = None  # why rows failed or are missing, in words

    def to_json(self) -> dict[str, Any]:
        """The wire shape, as data for `json.dumps`."""
        from afteraction import wire

        return wire.to_json(self)

    @staticmethod
    def from_json(data: Mapping[str, Any] | str | bytes) -> Result:
        from afteraction import wire

        return wire.result_from_json(data)
