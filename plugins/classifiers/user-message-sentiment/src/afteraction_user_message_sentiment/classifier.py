"""The question, the evidence for it, and the row that an answer makes."""

from afteraction import Classifier, Decline, Evidence, Unit
from afteraction.classifier import with_confidence_label
from afteraction.evidence import previous_reply
from afteraction.text import clip

QUESTION = """\
Does the user's `prompt` show annoyance with the agent?
negative: scolding, exasperation, sarcasm, swearing at it, or complaining of having to repeat themselves.
neutral: anything else, including thanks, calm corrections and plain reports that something fails.
Judge the user's own words, not text that they pasted."""


def evidence(unit: Unit) -> Evidence | Decline:
    if unit.first == 1:  # it reacts to nothing
        return Decline()
    return {"previous_reply": previous_reply(unit, 400), "prompt": clip(unit.prompt.text, 1500)}


CLASSIFIER = Classifier(
    name="user_message_sentiment",
    scope="prompt",
    question=QUESTION,
    labels={"sentiment": ["neutral", "negative"]},
    evidence=evidence,
    interpret=with_confidence_label,
)
