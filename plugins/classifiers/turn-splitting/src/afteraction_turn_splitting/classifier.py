"""The question, the evidence for it, and the row that an answer makes."""

import attrs
from afteraction import Answer, Classifier, Evidence, Unit
from afteraction.evidence import files_changed, previous_reply, sample
from afteraction.session import ToolCall
from afteraction.text import clip

QUESTION = """\
Does the user's `prompt` start a new task?
new_task: it takes up a different goal from the work in `earlier_prompts` and `previous_reply`.
continuation: it corrects, retries, approves, answers, asks about or extends that work. When in doubt, choose this.
`reply` is the end of the agent's answer to the prompt."""


def evidence(unit: Unit) -> Evidence | Answer:
    # Only what the log shows, never earlier boundaries, so that boundary questions need not wait for each other.
    earlier = unit.earlier(3)
    if not earlier:
        return Answer({"boundary": "new_task"}, {"confidence": 1, "new_task": 1})
    return {
        "earlier_prompts": [clip(turn.prompt.text, 500) for turn in earlier],
        "files_just_changed": sample(files_changed(earlier[-1].of(ToolCall)), 5, 80),
        "previous_reply": previous_reply(unit, 400),
        "prompt": clip(unit.prompt.text, 1500),
        "reply": clip(unit.turns[0].reply, 400, tail=1),  # shows what a terse prompt was about
    }


def interpret(answer: Answer, unit: Unit) -> Answer:
    return attrs.evolve(answer, metrics={**answer.metrics, "new_task": int(answer.labels["boundary"] == "new_task")})


CLASSIFIER = Classifier(
    name="turn_splitting",
    scope="turn",
    question=QUESTION,
    labels={"boundary": ["continuation", "new_task"]},
    evidence=evidence,
    interpret=interpret,
    opens_task=("boundary", "new_task"),
    when_unsure={"boundary": "continuation"},
)
