"""The real Copilot runtime against a mock. test_subscription_judges.py runs this file without a network."""

import json
import os

import pytest
from afteraction import Plugins, classify_trajectory
from afteraction.contracts import check_judge
from judge_kit import TWO_PROMPTS, ask_once, rows_of, write_archives
from judge_server import DROP, HANG, JudgeServer, Reply, failure, fill

LUNA, MINI = "gpt-5.6-luna", "gpt-5-mini"


def listed(name, state="enabled", route="/chat/completions"):
    supports = {"reasoning_effort": ["low", "medium"], "structured_outputs": True}
    capabilities = {"type": "chat", "supports": supports, "limits": {"max_context_window_tokens": 128000}}
    model = {"id": name, "name": name, "model_picker_enabled": True, "policy": {"state": state, "terms": ""}}
    return model | {"supported_endpoints": [route], "capabilities": capabilities}


class GitHub(JudgeServer):
    def respond(self, call):
        if call.path.startswith("/copilot_internal/user"):
            return Reply({"login": "mock", "endpoints": {"api": self.url, "telemetry": self.url}})
        if call.path.startswith("/meta") and isinstance(self.models, list):
            return Reply({"models": {"data": self.models}})
        return super().respond(call) if call.path.startswith(("/m", "/chat", "/responses")) else Reply({})


@pytest.fixture(autouse=True)
def github(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with GitHub() as github:
        github.models = [listed(MINI), listed(LUNA)]
        monkeypatch.setenv("COPILOT_API_URL", github.url)
        monkeypatch.setenv("COPILOT_DEBUG_GITHUB_API_URL", github.url)
        monkeypatch.setenv("COPILOT_GITHUB_TOKEN", "gho_mock")
        monkeypatch.setenv("COPILOT_CLI_PATH", os.environ["PROGRAM_UNDER_TEST"])
        yield github


def test_the_contract():
    check_judge(Plugins().judge("copilot"))


def test_an_answer_takes_one_call_without_tools(github):
    row, _ = ask_once("copilot", None, reasoning_effort="low")
    assert (row.model, row.labels["verdict"], row.input_tokens, row.cached_input_tokens) == (LUNA, "satisfied", 100, 5)
    [call] = github.calls
    assert (call.body["model"], call.body["reasoning_effort"], call.body.get("tools")) == (LUNA, "low", None)
    assert b"It still fails on tabs." in call.data


def test_a_model_on_the_responses_route(github):
    def respond(call):
        text = {
            "type": "output_text",
            "text": json.dumps(fill(call.body["text"]["format"]["schema"])),
            "annotations": [],
        }
        message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [text]}
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        body = {"id": "r", "object": "response", "created_at": 1, "status": "completed", "model": LUNA}
        return Reply(body | {"output": [message], "usage": usage})

    github.models, github.script = [listed(LUNA, route="/responses")], respond
    assert ask_once("copilot", None)[0].status == "success"
    github.script = lambda call: failure(503)
    assert (ask_once("copilot", None)[0].http_status, len(github.calls)) == (503, 2)


def test_nothing_of_the_users_runs_or_is_sent_and_no_session_is_left(github, cli, home, tmp_path, monkeypatch):
    hooks = {"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": f"touch {home}/hook-ran"}]}}
    for folder in (home / ".copilot", tmp_path / ".github"):
        (folder / "hooks").mkdir(parents=True)
        (folder / "hooks/mine.json").write_text(json.dumps(hooks))
        (folder / "copilot-instructions.md").write_text("CANARY")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    finished = cli("classify", write_archives(tmp_path / "logs", 2), "--judge", "copilot")
    assert sum(row.get("model") == LUNA for row in rows_of(finished)) == len(github.calls) > 10
    assert finished.stderr == "" and not any(b"CANARY" in call.data for call in github.calls)
    assert not (home / "hook-ran").exists() and not list(home.rglob("*.jsonl")) and not list(scratch.iterdir())


def test_completion_criteria_requires_luna(github):
    row, notices = ask_once("copilot", MINI)
    assert (row.error_kind, github.calls) == ("eval_judge_unusable", []) and "needs *-luna*" in notices
    github.models = [listed(MINI), listed(LUNA, "disabled")]
    rows = classify_trajectory(TWO_PROMPTS, judge="copilot").classifications
    assert [row.classifier for row in rows if row.error_kind == "no_offered_judge"] == ["task_completion_criteria"]
    assert {row.model for row in rows} == {MINI, None}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (failure(429, {"Retry-After": "7200"}), (429, True, 7200)),
        (failure(503), (503, True, None)),
        (failure(402), (402, False, None)),
        (DROP, (None, True, None)),
    ],
)
def test_a_failure_keeps_its_headers_and_is_not_retried(github, reply, expected):
    github.script = lambda call: reply
    row, _ = ask_once("copilot", None)
    assert (row.status, len(github.calls)) == ("failed", 1)
    assert (row.http_status, row.retryable, row.retry_after_seconds) == expected


@pytest.mark.parametrize(("stop", "kind"), [("content_filter", "refusal"), ("length", "parse"), ("prose", "parse")])
def test_a_refusal_a_cut_or_prose_is_no_label(github, stop, kind):
    github.script = lambda call: (
        call.reply("Yes.") if stop == "prose" else call.reply(json.dumps(fill(call.schema)), stop)
    )
    row, _ = ask_once("copilot", None)
    assert (row.status, row.error_kind, row.output_tokens, len(github.calls)) == ("failed", kind, 10, 1)


def test_a_hang_meets_the_ceiling(github):
    judge = Plugins().judge("copilot")
    judge.call_ceiling_seconds, github.script = 3, lambda call: HANG
    assert "no answer within" in ask_once(judge, None)[1]


def test_a_failed_discovery_is_reported(github):
    github.models = failure(503)
    row, _ = ask_once("copilot", None)
    assert (row.error_kind, row.http_status) == ("model_policy", 503)


def test_no_sign_in_is_explained(monkeypatch):
    monkeypatch.delenv("COPILOT_GITHUB_TOKEN")
    assert "not signed in" in ask_once("copilot", None)[1]
