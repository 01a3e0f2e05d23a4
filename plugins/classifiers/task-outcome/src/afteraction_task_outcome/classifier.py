"""The question, the evidence for it, and the row that an answer makes."""

from afteraction import Answer, Classifier, Decline, Evidence, Unit

QUESTION = """\
Where did this task end, however it got there?
succeeded: all that was asked for was delivered. partially_succeeded: some was.
failed: none was, though the agent had its chance. abandoned: none was, because the user interrupted or left first.
What the user said next and what the last checks reported outweigh the agent's own claim, which is often wrong.
The numbers after the texts are hints from simple rules. p_succeeded is the probability of succeeded."""


# These import on first use, because compiling the patterns would slow down every command's start.
def evidence(unit: Unit) -> Evidence | Decline:
    from afteraction_task_outcome import packing

    return packing.evidence(unit)


def interpret(answer: Answer, unit: Unit) -> Answer:
    from afteraction_task_outcome import packing

    return packing.interpret(answer, unit)


CLASSIFIER = Classifier(
    name="task_outcome",
    scope="task",
    question=QUESTION,
    labels={"outcome": ["succeeded", "partially_succeeded", "failed", "abandoned"]},
    estimates=["p_succeeded"],
    evidence=evidence,
    interpret=interpret,
)
