"""Harnesses file their own text as user steps. This finds what a person, or a benchmark, asked for."""

import re

from afteraction.injected import without_injected

# Text before and after the task in wrappers that hold one.
_WRAPPERS = [
    ("\nTask Description:\n", "\nCurrent terminal state:"),
    ("<issue_description>", "</issue_description>"),
    ("<pr_description>", "</pr_description>"),
    ("Please solve this issue:", "\nYou can execute bash commands"),
    ("**Original Task:**", "**Summary from Previous Agent"),
    ("- NEW TASK DESCRIPTION ---------------------", "--------------------- END OF NEW TASK DESCRIPTION"),
]
_SYSTEM_PROMPT = re.compile(r"You are (?:[^.\n]{0,80}\b(?:assistant|agent)\b)", re.IGNORECASE)
_SYSTEM_PROMPT_LENGTH = 1000
_HANDOVER = "You are picking up work from a previous AI agent"
_NUDGES = (
    "Please continue working on the task on whatever approach",
    "Your last response did not include a function call",
    "Previous response had parsing errors",
    "Previous response had warnings",
    "New Terminal Output:",
    "EXECUTION RESULT of [",
    "<returncode>",
    "Current terminal state:",
    "You are about to hand off your work to another AI agent",
    "The next agent has a few questions for you",
    "Here are the answers the other agent provided",
)


def is_nudge(text: str, *, request_known: bool) -> bool:
    """A handover restates the task, which matters in a continuation whose first file is missing."""
    return text.lstrip().startswith((*_NUDGES, _HANDOVER) if request_known else _NUDGES)


def request_in(text: str, *, another_follows: bool) -> str:
    """The request without its wrapper, or nothing if the text is all the harness's."""
    for start, end in _WRAPPERS:
        _, started, rest = text.partition(start)
        task, ended, _ = rest.rpartition(end)
        if started and ended and task.strip():
            return task
    # People open with "You are an agent that..." too, so it is set aside only when the real request comes next.
    if another_follows and len(text) > _SYSTEM_PROMPT_LENGTH and _SYSTEM_PROMPT.match(text.lstrip()):
        return ""
    return without_injected(text)
