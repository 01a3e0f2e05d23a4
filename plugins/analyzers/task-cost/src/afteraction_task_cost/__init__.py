"""What did the agents do, did it work, and what did a success cost?"""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_analyzers() -> list[afteraction.Analyzer]:
    from afteraction_task_cost.findings import analyze

    return [afteraction.Analyzer(name="task-cost", reads="session records", analyze=analyze)]
