"""Synthetic sessions for `--example`: made-up agents, model-written words and seeded random outcomes."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from afteraction.decoding import encode_json
from afteraction.testing import Conversation


class Setup(NamedTuple):
    agent: str
    model: str
    skill: float  # the chance of success
    usd_per_step: float


_SETUPS = (
    Setup("heron", "oak-large", 0.85, 0.42),
    Setup("heron", "oak-mini", 0.66, 0.06),
    Setup("kestrel", "elm-2", 0.55, 0.2),
)
_PROJECTS = ("storefront", "billing-api", "mobile-app")
_THINGS = ("invoice export", "password reset", "order search", "coupon check", "address form", "refund flow")
_REQUESTS = (  # each with the file that it changes
    ("The {} crashes with a KeyError when the list is empty. Find the bug and fix it.", "src/handlers.py"),
    ("Since Tuesday's release the {} returns the wrong total. Please fix this bug.", "src/totals.py"),
    ("Add a REST endpoint for the {}, with pagination and input validation.", "src/api.py"),
    ("Write unit tests for the {}, including the edge cases.", "tests/test_flow.py"),
    ("Refactor the {} module into smaller functions without changing its behaviour.", "src/flow.py"),
    ("Build a React page for the {} with a responsive layout and a dark theme.", "web/Page.tsx"),
    ("Write a README section that documents the {} for new users.", "README.md"),
)
_PRAISE = ("That works, thanks. ", "Perfect, all good now. ", "Great, that's done. ")
_COMPLAINTS = (
    "It still fails with the same error. That didn't fix it.",
    "No! It's still broken. I already told you twice, why do you keep ignoring me?",
)
_FIRST_DAY = datetime(2026, 1, 5, 9, tzinfo=UTC)


def write_example(folder: Path) -> Path:
    """Eight weeks of sessions, and a benchmark job in Harbor's layout."""
    dice = random.Random(7)
    for number in range(90):
        setup = _SETUPS[number % len(_SETUPS)]
        _save(folder / "sessions" / f"{number:02}.json", _document(_session(setup, dice), setup, dice))
    for number in range(30):
        request, difficulty = dice.choice(_REQUESTS[:5]), dice.random()
        words = request[0].format(dice.choice(_THINGS))
        for setup in _SETUPS:
            passed = 0.7 * difficulty + 0.3 * dice.random() < setup.skill - 0.15
            talk = Conversation().user(words)
            _work(talk, request[1], passed=passed, checked=True)
            trial = folder / "benchmark" / f"task-{number:02}__{setup.model}"
            _save(trial / "agent" / "trajectory.json", _document(talk, setup, dice))
            result = {"task_name": f"task-{number:02}", "verifier_result": {"rewards": {"reward": int(passed)}}}
            _save(trial / "result.json", result)
    return folder


def _session(setup: Setup, dice: random.Random) -> Conversation:
    talk, opening = Conversation(), ""
    for (request, file), thing in zip(
        dice.sample(_REQUESTS, dice.randint(1, 4)), dice.sample(_THINGS, 4), strict=False
    ):
        passed = dice.random() < setup.skill
        talk.user(opening + request.format(thing))
        _work(talk, file, passed=passed, checked=not passed or dice.random() < 0.5)
        if not passed:
            talk.user(dice.choice(_COMPLAINTS))
            _work(talk, file, passed=False, checked=True)
        opening = (dice.choice(_PRAISE) if passed else "Never mind, leave it broken. ") + "Now something different. "
    return talk


def _work(talk: Conversation, file: str, *, passed: bool, checked: bool) -> None:
    talk.edit(file)
    if checked:
        talk.command("pytest -q", "24 passed in 1.2s" if passed else "3 failed, 21 passed in 1.3s", int(not passed))
    talk.agent(f"Done. The change is in {file}." if passed else "I could not get this to work. Three tests still fail.")


def _document(talk: Conversation, setup: Setup, dice: random.Random) -> dict[str, Any]:
    time = _FIRST_DAY + timedelta(weeks=dice.randrange(8), days=dice.randrange(5), minutes=dice.randrange(480))
    for step in talk.events:
        time += timedelta(seconds=dice.randint(10, 150))
        step["timestamp"] = time.isoformat()
        if step["source"] == "agent":
            size = dice.lognormvariate(0, 0.6)
            step["metrics"] = {
                "prompt_tokens": int(90_000 * size),
                "cached_tokens": int(70_000 * size),
                "completion_tokens": int(2_000 * size),
                "cost_usd": round(setup.usd_per_step * size, 4),
            }
    agent = {"name": setup.agent, "model_name": setup.model, "extra": {"cwd": dice.choice(_PROJECTS)}}
    return {"schema_version": "ATIF-v1.7", "agent": agent, "steps": talk.events}


def _save(path: Path, document: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_json(document))
