import asyncio
import re
import shlex
import sys
from pathlib import Path

import pytest
from afteraction import Answer, TokenUsage
from afteraction.contracts import check_judge
from afteraction.testing import ScriptedJudge


class OwnWords(ScriptedJudge):
    async def answer(self, question):
        return Answer({"asks": "probably"})


class BareLabels(ScriptedJudge):
    async def answer(self, question):
        return {"asks": "yes"}


class GuessedTokens(ScriptedJudge):
    async def answer(self, question):
        return Answer({"asks": "yes"}, usage=TokenUsage(input_tokens=12.5))


class NamesAsModels(ScriptedJudge):
    async def models(self):
        return ["scripted"]


class Uncancellable(ScriptedJudge):
    async def answer(self, question):
        try:
            return await super().answer(question)
        except asyncio.CancelledError:
            return Answer({"asks": "no"})


class Drifting(ScriptedJudge):
    @property
    def identity(self):
        return str(len(self.questions))


def test_a_sound_judge_passes():
    check_judge(ScriptedJudge())


@pytest.mark.parametrize(
    ("judge", "breach"),
    [
        (OwnWords, "keep to the classifier's labels"),
        (BareLabels, "an Answer or a Decline"),
        (GuessedTokens, "token counts"),
        (NamesAsModels, "Model objects"),
        (Uncancellable, "cancellation"),
        (Drifting, "identity"),
    ],
)
def test_a_breach_is_named(judge, breach):
    with pytest.raises(AssertionError, match=breach):
        check_judge(judge())


def test_the_manuals_example_passes(monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/judges.md").read_text(encoding="utf-8")
    script = """import sys; sys.stdin.buffer.read(); print('{"asks": "yes", "confidence": 1}')"""
    monkeypatch.setenv("JUDGE_COMMAND", shlex.join([sys.executable, "-c", script]))
    example, check = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(example + check, {})
