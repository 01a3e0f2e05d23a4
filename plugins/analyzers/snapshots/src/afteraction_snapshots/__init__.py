"""A lower bound on a session's usage, from snapshots of a log that forgets."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_analyzers() -> list[afteraction.Analyzer]:
    from afteraction_snapshots.bounds import lower_bounds

    return [afteraction.Analyzer(name="snapshots", reads="snapshots", analyze=lower_bounds)]
