"""Is the user annoyed with the agent?"""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_classifiers() -> list[afteraction.Classifier]:
    from afteraction_user_message_sentiment.classifier import CLASSIFIER

    return [CLASSIFIER]
