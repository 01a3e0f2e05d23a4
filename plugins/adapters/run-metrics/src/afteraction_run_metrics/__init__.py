"""Saved metrics: a single run's, as Detailed Review writes them, or the output of `afteraction extract`."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_adapters() -> list[afteraction.Adapter]:
    from afteraction_run_metrics.adapter import RunMetricsAdapter

    return [RunMetricsAdapter()]
