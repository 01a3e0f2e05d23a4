"""What the tests of the model judges share."""

import json
import os

import pytest
from afteraction import classify_trajectory
from afteraction.testing import Conversation
from judge_server import JudgeServer

SENTIMENT = "user_message_sentiment"
TWO_PROMPTS = Conversation().user("Fix the parser.").complete().user("It still fails on tabs.").agent("Sorry.").events


@pytest.fixture(name="server")
def server_fixture(monkeypatch, tmp_path):
    """A model server that both HTTP judges are pointed at."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("AZURE_", "ANTHROPIC_", "OPENAI_")):
            monkeypatch.delenv(name)
    with JudgeServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def ask_once(judge, model="scripted", *, classifier="task_completion_criteria", events=TWO_PROMPTS, **options):
    """The row of a single judge call, and the notices as one text."""
    result = classify_trajectory(events, [classifier], judge, model, **options)
    return result.classifications[-1], " ".join(result.notices or ())


def write_archives(folder, count, prompts=2):
    folder.mkdir()
    for number in range(count):
        conversation = Conversation()
        for turn in range(prompts):
            conversation.user(f"Fix bug {turn} of project {number}.").complete()
        document = {"schema_version": "ATIF-v1.7", "session_id": f"s{number}", "steps": conversation.events}
        (folder / f"{number:03}.json").write_text(json.dumps(document))
    return folder


def rows_of(finished):
    return [row for line in finished.stdout.splitlines() for row in json.loads(line)["result"]["classifications"]]
