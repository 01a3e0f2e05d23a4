"""The question, the evidence for it, and the row that an answer makes."""

from afteraction import Evidence, Unit
from afteraction.evidence import files_changed, previous_reply, sample
from afteraction.session import ToolCall
from afteraction.text import clip

from afteraction_task_taxonomy.taxonomy import taxonomy_classifier

QUESTION = "What kind of work does the user's `request` ask for? The other fields only help to understand it."


def evidence(unit: Unit) -> Evidence:
    turns = unit.turns
    return {
        "previous_reply": previous_reply(unit, 300),  # for a request like "do the second one"
        "request": clip(unit.prompt.text, 2500),
        "later_prompts": sample(turns[1:], 4, 300),
        "files_changed": sample(files_changed([call for turn in turns for call in turn.of(ToolCall)]), 6, 80),
        "first_reply": clip(turns[0].reply, 400, tail=1),
    }


CLASSIFIER = taxonomy_classifier("task_taxonomy", "task", QUESTION, evidence)
