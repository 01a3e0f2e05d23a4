"""The evidence for a task's outcome, and the row that an answer makes."""

import attrs
from afteraction import Answer, Decline, Evidence, Unit
from afteraction.evidence import describe_command, describe_work, sample
from afteraction.text import clip, join

from afteraction_task_outcome.ending import Ending


def evidence(unit: Unit) -> Evidence | Decline:
    if unit.unresolved_boundaries:  # it may be several tasks
        return Decline("unresolved_boundaries")
    turns, ending = unit.turns, Ending(unit)
    work = {name: value for name, value in describe_work(turns).items() if value and name != "nudges"}
    checks = [
        join([describe_command(check.call), clip(check.call.output, 120 if check.passed else 400, tail=1)], "\n")
        for check in reversed(ending.checks.values())
        if check.purpose != "run" or not check.passed
    ]
    return {
        "request": unit.prompt.text,
        "later_prompts": sample(turns[1:], 6, 400),
        **work,
        "last_checks": checks,
        "last_reply": ending.last.reply,
        "next_prompt": clip(unit.next_prompt.text, 800) if unit.next_prompt else "",
        **ending.signals(),
    }


def interpret(answer: Answer, unit: Unit) -> Answer:
    probabilities = answer.probabilities.get("outcome", {})
    if probabilities.get("succeeded", 0) > 0.5:  # a judge may lean to rare values, but a row agrees with itself
        metrics = {**answer.metrics, "confidence": probabilities["succeeded"]}
        answer = attrs.evolve(answer, labels={"outcome": "succeeded"}, metrics=metrics)
    succeeded = int(answer.labels["outcome"] == "succeeded")
    p_succeeded = probabilities.get("succeeded", answer.metrics.get("p_succeeded"))
    if p_succeeded is None:  # a judge that gives only its confidence in the label
        confidence = answer.metrics.get("confidence", 1)
        p_succeeded = confidence if succeeded else (1 - confidence) / 2
    return attrs.evolve(
        answer,
        labels={**answer.labels, "basis": Ending(unit).basis},
        metrics={**answer.metrics, "succeeded": succeeded, "p_succeeded": p_succeeded},
    )
