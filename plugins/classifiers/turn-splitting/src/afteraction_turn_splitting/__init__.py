"""Does a prompt open a new task?"""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_classifiers() -> list[afteraction.Classifier]:
    from afteraction_turn_splitting.classifier import CLASSIFIER

    return [CLASSIFIER]
