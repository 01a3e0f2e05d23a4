"""Why did a task fall short? It reads task_outcome's row, so tasks that succeeded cost no judge call."""

from afteraction import Classifier, Decline, Evidence, Unit, hookimpl
from afteraction.evidence import describe_work, sample

QUESTION = """\
This task did not fully succeed. What was the main cause?
misunderstood: the agent worked on something other than what was asked. wrong_solution: its work was faulty.
environment: tools, permissions or services were in the way. stopped_early: it ended with work left to do.
unclear_request: the user left out what it needed."""


def evidence(unit: Unit) -> Evidence | Decline:
    (judgment,) = unit.rows["task_outcome"]
    outcome = judgment.labels.get("outcome")  # a row that was declined has no labels
    if outcome is None or outcome == "succeeded":
        return Decline()
    return {
        "outcome": outcome,
        "request": unit.prompt.text,
        "later_prompts": sample(unit.turns[1:], 6, 400),
        **describe_work(unit.turns),
        "last_reply": unit.turns[-1].reply,
    }


@hookimpl
def afteraction_classifiers() -> list[Classifier]:
    return [
        Classifier(
            name="failure_cause",
            scope="task",
            depends_on=["task_outcome"],
            question=QUESTION,
            labels={"cause": ["misunderstood", "wrong_solution", "environment", "stopped_early", "unclear_request"]},
            evidence=evidence,
        )
    ]
