"""Where did a task end?"""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_classifiers() -> list[afteraction.Classifier]:
    from afteraction_task_outcome.classifier import CLASSIFIER

    return [CLASSIFIER]
