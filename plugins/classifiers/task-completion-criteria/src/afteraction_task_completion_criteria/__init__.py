"""Did the user accept work that the agent called done?"""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_classifiers() -> list[afteraction.Classifier]:
    from afteraction_task_completion_criteria.classifier import CLASSIFIER

    return [CLASSIFIER]
