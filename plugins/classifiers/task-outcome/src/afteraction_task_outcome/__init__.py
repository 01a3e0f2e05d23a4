"""Where did a task end?"""

import attrs
from afteraction import Answer, Classifier, Decline, Evidence, Unit, hookimpl
from afteraction.evidence import describe_command, describe_work, sample
from afteraction.text import clip, join

from afteraction_task_outcome.checks import last_checks

QUESTION = """\
Where did this task end, however it got there?
succeeded: all that was asked for was delivered. partially_succeeded: some was.
failed: none was, though the agent had its chance. abandoned: none was, because the user interrupted or left first.
What the user said next and what the last checks reported outweigh the agent's own claim, which is often wrong.
p_succeeded is the probability that the outcome is succeeded."""


def evidence(unit: Unit) -> Evidence | Decline:
    if unit.unresolved_boundaries:  # it may be several tasks
        return Decline("unresolved_boundaries")
    turns = unit.turns
    return {
        "request": unit.prompt.text,
        "later_prompts": sample(turns[1:], 6, 400),
        **describe_work(turns),
        "last_checks": [join([describe_command(call), call.output], "\n") for call in last_checks(turns)],
        "last_reply": turns[-1].reply,
        "claimed_done": turns[-1].claimed_done,
        "interrupted": turns[-1].close_reason == "turn_aborted",
        "next_prompt": clip(unit.next_prompt.text, 800) if unit.next_prompt else "",
    }


def interpret(answer: Answer, unit: Unit) -> Answer:
    succeeded = int(answer.labels["outcome"] == "succeeded")
    p_succeeded = answer.probabilities.get("outcome", {}).get("succeeded", answer.metrics.get("p_succeeded", succeeded))
    basis = "user_reaction" if unit.next_prompt else "checks" if last_checks(unit.turns) else "claim_only"
    return attrs.evolve(
        answer,
        labels={**answer.labels, "basis": basis},
        metrics={**answer.metrics, "succeeded": succeeded, "p_succeeded": p_succeeded},
    )


@hookimpl
def afteraction_classifiers() -> list[Classifier]:
    return [
        Classifier(
            name="task_outcome",
            scope="task",
            question=QUESTION,
            labels={"outcome": ["succeeded", "partially_succeeded", "failed", "abandoned"]},
            estimates=["p_succeeded"],
            evidence=evidence,
            interpret=interpret,
        )
    ]
