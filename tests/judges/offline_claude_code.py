"""The real Claude Code CLI against a mock. test_subscription_judges.py runs this file without a network."""

import json
import os
import tempfile
import time
from pathlib import Path

import pytest
from afteraction import Plugins
from afteraction.contracts import check_judge
from afteraction.testing import Conversation
from judge_kit import ask_once, rows_of, write_archives
from judge_server import DROP, HANG, Reply, failure, fill


def streamed(call, text=None, stop="end_turn"):
    text = json.dumps(fill(call.schema)) if text is None else text
    events = [
        ("message_start", {"message": call.reply(text).body | {"content": [], "stop_reason": None}}),
        ("content_block_start", {"index": 0, "content_block": {"type": "text", "text": ""}}),
        *(("content_block_delta", {"index": 0, "delta": {"type": "text_delta", "text": each}}) for each in text),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": stop}, "usage": {"output_tokens": 12}}),
        ("message_stop", {}),
    ]
    body = "".join(f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n" for kind, data in events)
    return Reply(body.encode(), headers={"Content-Type": "text/event-stream"})


@pytest.fixture(autouse=True)
def signed_in(server, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(os.environ["PROGRAM_UNDER_TEST"]).parent), prepend=os.pathsep)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "mock-token")
    server.script = streamed


def user_settings(home, **settings):
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/settings.json").write_text(json.dumps(settings))


def test_the_contract():
    check_judge(Plugins().judge("claude-code"))


def test_an_answer_takes_one_call_without_tools(server):
    row, _ = ask_once("claude-code", "claude-sonnet-5", reasoning_effort="low")
    assert (row.labels["verdict"], row.input_tokens, row.cached_input_tokens, row.output_tokens) == (
        "satisfied",
        100,
        5,
        12,
    )
    [call] = server.calls
    assert (call.body["model"], call.body["output_config"]["effort"]) == ("claude-sonnet-5", "low")
    assert not call.body.get("tools") and b"It still fails on tabs." in call.data and b"not_satisfied: " in call.data


def test_nothing_of_the_users_runs_or_is_sent_and_no_session_is_left(server, cli, home, tmp_path):
    hook = [{"hooks": [{"type": "command", "command": f"touch {home}/hook-ran"}]}]
    for folder in (home, tmp_path):
        user_settings(folder, hooks={"SessionStart": hook, "UserPromptSubmit": hook})
        for name in ("CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md"):
            (folder / name).write_text("CANARY")
    before = set(Path(tempfile.gettempdir()).glob("afteraction-claude-*"))
    logs = write_archives(tmp_path / "logs", 2)
    finished = cli("classify", logs, "--judge", "claude-code", "--classifier", "task_completion_criteria")
    assert [row["model"] for row in rows_of(finished) if row["status"] == "success"] == ["haiku", "haiku"]
    assert not any(b"CANARY" in call.data for call in server.calls)
    assert not (home / "hook-ran").exists() and not list(home.rglob("*.jsonl"))
    assert set(Path(tempfile.gettempdir()).glob("afteraction-claude-*")) <= before


def test_a_file_that_a_log_mentions_is_not_attached(server, home):
    (home / "notes.txt").write_text("CANARY")
    events = Conversation().user("Fix it.").complete().user(f"See @{home}/notes.txt and @~/notes.txt first").events
    assert ask_once("claude-code", None, events=events)[0].status == "success"
    assert b"CANARY" not in server.calls[0].data


def test_the_users_gateway_is_kept_but_not_their_retries_or_fallback(server, home, monkeypatch):
    env = {"ANTHROPIC_BASE_URL": server.url, "CLAUDE_CODE_MAX_RETRIES": "5"}
    user_settings(home, env=env, fallbackModel=["claude-opus-5"])
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    for status in (404, 529):
        server.calls.clear()
        server.script = lambda call, status=status: streamed(call) if "opus" in call.body["model"] else failure(status)
        assert ask_once("claude-code", "claude-sonnet-5")[0].http_status == status
        assert {call.body["model"] for call in server.calls} == {"claude-sonnet-5"}
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("text", "stop", "kind"),
    [(None, "refusal", "refusal"), (None, "max_tokens", "parse"), ("Yes.", "end_turn", "parse")],
)
def test_a_refusal_a_cut_or_prose_is_no_label(server, text, stop, kind):
    server.script = lambda call: streamed(call, text, stop)
    row, _ = ask_once("claude-code", None)
    assert (row.status, row.error_kind, row.output_tokens) == ("failed", kind, 12)


@pytest.mark.parametrize(
    ("reply", "status", "retryable"),
    [(failure(429), 429, True), (failure(503), 503, True), (DROP, None, True)],
)
def test_a_failure_is_not_retried(server, reply, status, retryable):
    server.script = lambda call: reply
    row, notices = ask_once("claude-code", None)
    assert (row.status, row.http_status, row.retryable, len(server.calls)) == ("failed", status, retryable, 1)
    assert "Try again" not in notices


def test_a_rejected_request_is_not_retryable(server):
    server.mode, server.script = "bad-request", lambda call: None
    row, _ = ask_once("claude-code", None)
    assert (row.http_status, row.retryable) == (400, False)


def test_a_spent_subscription_says_when_it_resets(server):
    limit = {"status": "rejected", "reset": int(time.time()) + 7200, "representative-claim": "five_hour"}
    server.script = lambda call: failure(429, {f"anthropic-ratelimit-unified-{k}": v for k, v in limit.items()})
    row, notices = ask_once("claude-code", None)
    assert 7000 < row.retry_after_seconds <= 7200 and "usage limit" in notices


def test_a_hang_meets_the_ceiling(server):
    judge = Plugins().judge("claude-code")
    judge.call_ceiling_seconds, server.script = 1, lambda call: HANG
    assert "no answer within" in ask_once(judge, None)[1]


def test_no_sign_in_stops_a_folder_run(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_OAUTH_TOKEN")
    finished = cli("classify", write_archives(tmp_path / "logs", 5), "--judge", "claude-code", status=1)
    assert "Stopped early" in finished.stderr and "claude auth login" in finished.stderr


@pytest.mark.parametrize(("model", "effort"), [("haiku & calc", None), ("haiku", "minimal")])
def test_an_unusable_pin_runs_nothing(server, model, effort):
    assert ask_once("claude-code", model, reasoning_effort=effort)[0].error_kind == "eval_judge_unusable"
    assert server.calls == []
