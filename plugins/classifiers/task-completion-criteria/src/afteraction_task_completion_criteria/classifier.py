"""The question, the evidence for it, and the row that an answer makes."""

from afteraction import Classifier, Decline, Evidence, Unit
from afteraction.classifier import with_confidence_label
from afteraction.evidence import previous_reply
from afteraction.text import clip

QUESTION = """\
The agent worked on `previous_prompt` and said that it was done. What does the user's next `prompt` say of that work?
not_satisfied: that it is wrong, broken or incomplete, or it asks for the same thing again.
satisfied: it approves, or goes on to further or other work.
unclear: the prompt cannot be understood."""


def evidence(unit: Unit) -> Evidence | Decline:
    earlier = unit.earlier(1)
    if not (earlier and earlier[0].claimed_done):
        return Decline()
    return {
        "previous_prompt": clip(earlier[0].prompt.text, 800),
        "previous_reply": previous_reply(unit),
        "prompt": clip(unit.prompt.text, 1500),
    }


CLASSIFIER = Classifier(
    name="task_completion_criteria",
    scope="prompt",
    question=QUESTION,
    labels={"verdict": ["satisfied", "not_satisfied", "unclear"]},
    evidence=evidence,
    interpret=with_confidence_label,
)
