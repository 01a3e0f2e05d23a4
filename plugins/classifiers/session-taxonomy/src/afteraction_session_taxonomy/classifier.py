"""The question, the evidence for it, and the row that an answer makes."""

from afteraction import Evidence, Unit
from afteraction.evidence import sample
from afteraction.text import clip
from afteraction_task_taxonomy.taxonomy import taxonomy_classifier

QUESTION = "What kind of work has this session mostly been about so far, going by the user's prompts?"


def evidence(unit: Unit) -> Evidence:
    return {"request": clip(unit.prompt.text, 2500), "later_prompts": sample(unit.turns[1:], 8, 500)}


CLASSIFIER = taxonomy_classifier("session_taxonomy", "session", QUESTION, evidence)
