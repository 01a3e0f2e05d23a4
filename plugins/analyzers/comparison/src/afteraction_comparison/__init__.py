"""A comparison of two or more runs."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_analyzers() -> list[afteraction.Analyzer]:
    from afteraction_comparison.comparison import compare

    return [afteraction.Analyzer(name="comparison", reads="runs", analyze=compare)]
