"""How much does a request ask for, and how much does it leave to the agent?"""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_classifiers() -> list[afteraction.Classifier]:
    from afteraction_requested_task_demand.classifier import CLASSIFIER

    return [CLASSIFIER]
