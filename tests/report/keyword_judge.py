"""A plugin file for the report's tests: a local judge that goes by words in the evidence."""

import os

import afteraction
from afteraction.testing import ScriptedJudge


def labels(question):
    said = str(question.evidence.get("prompt") or question.evidence.get("request"))
    if "unsure" in said and question.classifier.name == "task_outcome":
        return afteraction.Decline("low_confidence")
    return {
        "boundary": "new_task" if said.startswith("Next") else "continuation",
        "sentiment": "negative" if "!!" in said else "neutral",
        "outcome": "failed" if "gave up" in str(question.evidence) else "succeeded",
        "l2": "testing" if "test" in said else "bug_fixing",
        "urgent": "yes" if "urgent" in said else "no",
    }


class KeywordJudge(ScriptedJudge):
    name = "keyword"

    @property
    def identity(self):
        return os.environ.get("KEYWORD_WEIGHTS", "first")


@afteraction.hookimpl
def afteraction_judges():
    return [KeywordJudge(labels)]
