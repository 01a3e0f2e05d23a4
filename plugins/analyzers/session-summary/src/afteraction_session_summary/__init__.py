"""A summary of each run."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_analyzers() -> list[afteraction.Analyzer]:
    from afteraction_session_summary.summary import summarise_all

    return [afteraction.Analyzer(name="session-summary", reads="runs", analyze=summarise_all)]
