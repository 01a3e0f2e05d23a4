"""Ten times the input should cost about ten times the time."""

import json
import random

from afteraction.testing import Conversation
from measure import ours, row, table
from sessions import ROOT, write_json

PROMPTS = [
    json.loads(line)["user"]
    for line in (ROOT / "plugins/judges/embedded/training/examples/english-products.jsonl").read_bytes().splitlines()
]
INSTANT_JUDGE = """
import afteraction
from afteraction.testing import ScriptedJudge

class Instant(ScriptedJudge):
    async def answer(self, question):
        self.questions.clear()
        return await super().answer(question)

@afteraction.hookimpl
def afteraction_judges():
    return [Instant({"boundary": "new_task"})]
"""


def session(turns, chance):
    conversation = Conversation()
    for _ in range(turns):
        number = chance.getrandbits(32)  # so that no two prompts are alike, and nothing comes from a cache
        conversation.user(f"{chance.choice(PROMPTS)} (#{number})").edit(f"src/module_{number % 50}.py")
        conversation.command("pytest -q", "12 passed").complete(f"Done with #{number}. The tests pass.")
        conversation.events[-1]["metrics"] = {"prompt_tokens": number % 90_000, "completion_tokens": 200}
    return {"agent": {"name": "benchmark", "model_name": "gpt-5"}, "steps": conversation.events}


def run_metrics(chance):
    return {
        "primary_model": {"model": f"model-{chance.randrange(8)}", "reasoning_effort": "high"},
        "question_count": 30,
        "timing": {"session_observed_seconds": chance.uniform(100, 900)},
        "cost": {"total_aiu": chance.uniform(10, 90)},
    }


def files(options, name, count, make):
    folder, chance = options.scratch / f"{name}-{count}", random.Random(count)
    if not folder.exists():
        for number in range(count):
            write_json(folder / f"{number // 1000}/{number}.json", make(chance))
    return folder


def growth(options):
    table("Work", "Small", "Ten times as large", "Times as long")
    plugin = options.scratch / "instant_judge.py"
    plugin.write_text(INSTANT_JUDGE)
    instant = ("--plugin", plugin, "--judge", "scripted")
    many = [files(options, "sessions", count, lambda chance: session(1, chance)) for count in (10_000, 100_000)]
    long = [files(options, f"turns-{turns}", 1, lambda chance, n=turns: session(n, chance)) for turns in (500, 5000)]
    runs = [files(options, "runs", count, run_metrics) for count in (1000, 10_000)]
    for work, inputs, command in [
        ("`extract`, 10,000 sessions", many, ["extract"]),
        ("`classify`, 10,000 sessions, instant judge", many, ["classify", *instant]),
        ("`report`, 10,000 sessions, instant judge", many, ["report", "--no-store", *instant]),
        ("`classify`, 500 turns that each open a task, instant judge", long, ["classify", *instant]),
        ("`classify`, 500 turns, embedded judge", long, ["classify"]),
        ("`analyze`, 1,000 runs", runs, ["analyze"]),
    ]:
        small, large = (ours(*command, folder, runs=1) for folder in inputs)
        row(work, small, large, f"{large.seconds / small.seconds:.1f}x")
