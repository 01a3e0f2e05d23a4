"""The manual's commands and samples run as written. docs/plugins.md has a test of its own."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from afteraction.config_file import ConfigFile, read_config
from afteraction.testing import Conversation
from judge_server import JudgeServer
from sessions import EXAMPLES, ROOT, write_json

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES.remove(ROOT / "docs/plugins.md")
ASKED_FOR_HELP = '[classifiers.asked_for_help]\nquestion = "Did the agent ask for help?"\nlabels = ["yes", "no"]\n'


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    """Those that end by themselves and have no placeholder in capitals."""
    lines = [line.rpartition("--no-dev ")[2] for block in blocks(page, "sh") for line in block.splitlines()]
    words = [shlex.split(line, comments=True) for line in lines if line.startswith("afteraction ")]
    return [each[1:] for each in words if each[1] != "serve" and not any(word.isupper() for word in each)]


def pages_with(find):
    return pytest.mark.parametrize("page", [page for page in PAGES if find(page)], ids=lambda page: page.name)


@pytest.fixture
def workplace(tmp_path, home):
    """The files that the manual supposes its reader to have."""
    for folder in (tmp_path / "docs/examples", tmp_path / "jobs/nightly"):
        shutil.copytree(EXAMPLES, folder)
    (home / ".copilot/session-state/billing").mkdir(parents=True)
    shutil.copy(EXAMPLES / "copilot-cli-billing.jsonl", home / ".copilot/session-state/billing/events.jsonl")
    for month in ("march", "april"):
        for number in range(12 if month == "april" else 30):
            reply = "Where is the config file?" if number % 2 else "I renamed it, and the tests pass."
            events = Conversation().user(f"Rename setting {number} in {month}").agent(reply).events
            write_json(tmp_path / f"logs/{month}/{number}.json", events)
    (tmp_path / "afteraction.toml").write_text(ASKED_FOR_HELP)


@pages_with(commands)
def test_commands(page, cli, tmp_path, workplace):
    def by_the_reply(call):
        if "asked_for_help" in call.schema["properties"]:
            return call.reply(f'{{"asked_for_help": "{"yes" if b"Where is" in call.data else "no"}", "confidence": 1}}')
        return None

    with JudgeServer() as server:
        server.models, server.script = ["gpt-5-mini", "claude-haiku-4-5"], by_the_reply
        for words in commands(page):
            redirected = ">" in words
            finished = cli(*(words[:-2] if redirected else words), env=os.environ | server.env)
            assert finished.stdout or "-o" in words
            if redirected:
                (tmp_path / words[-1]).write_text(finished.stdout, encoding="utf-8")


@pages_with(lambda page: blocks(page, "python"))
def test_python_samples(page, cli, tmp_path, workplace):
    samples = blocks(page, "python")
    plugins = [sample for sample in samples if "hookimpl" in sample]
    for sample in plugins:
        (tmp_path / "sample.py").write_text(sample, encoding="utf-8")
        assert "sample.py" in cli("plugins", "--plugin", "sample.py").stdout
    if not plugins:
        subprocess.run([sys.executable, "-c", "\n".join(samples)], cwd=tmp_path, check=True)


@pages_with(lambda page: blocks(page, "toml"))
def test_settings(page, tmp_path):
    for sample in blocks(page, "toml"):
        (tmp_path / "config.toml").write_text(sample, encoding="utf-8")
        assert read_config(tmp_path / "config.toml") != ConfigFile()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
