"""In which human language is a prompt written? This needs no judge."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_classifiers() -> list[afteraction.Classifier]:
    from afteraction_prompt_language.classifier import CLASSIFIER

    return [CLASSIFIER]
