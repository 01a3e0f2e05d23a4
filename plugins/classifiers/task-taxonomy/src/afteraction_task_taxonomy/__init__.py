"""What kind of work does a task ask for?"""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_classifiers() -> list[afteraction.Classifier]:
    from afteraction_task_taxonomy.classifier import CLASSIFIER

    return [CLASSIFIER]
