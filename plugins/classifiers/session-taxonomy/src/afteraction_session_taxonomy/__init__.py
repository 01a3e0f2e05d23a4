"""What kind of work has a session been about, as of each task's opening prompt?"""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_classifiers() -> list[afteraction.Classifier]:
    from afteraction_session_taxonomy.classifier import CLASSIFIER

    return [CLASSIFIER]
