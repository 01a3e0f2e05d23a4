"""The question, the evidence for it, and the row that an answer makes."""

import attrs
from afteraction import Answer, Classifier, Evidence, Unit

QUESTION = """\
Rate what the user's `request` demands, from its wording alone.
scope, what it covers: local (one small edit, command or look-up), component (one piece of work in one module), \
multi_component (several modules that must fit together), system (several services or repositories, or a whole product).
autonomy, what the agent must decide: execute (nothing of note), local_choices (implementation details), \
choose_approach (how: it must diagnose or design), choose_outcome (what to build or what counts as done).
Both are unknown if no request can be made out.
deliverables: how many separate things it asks for; 3 stands for more too."""


def evidence(unit: Unit) -> Evidence:
    return {"request": unit.prompt.text}


def interpret(answer: Answer, unit: Unit) -> Answer:
    labels = dict(answer.labels)
    deliverables = int(labels.pop("deliverables"))
    return attrs.evolve(answer, labels=labels, metrics={**answer.metrics, "deliverables": deliverables})


CLASSIFIER = Classifier(
    name="requested_task_demand",
    scope="turn",
    task_openers_only=True,
    question=QUESTION,
    labels={
        "scope": ["local", "component", "multi_component", "system", "unknown"],
        "autonomy": ["execute", "local_choices", "choose_approach", "choose_outcome", "unknown"],
        "deliverables": ["1", "2", "3"],
    },
    evidence=evidence,
    interpret=interpret,
)
