"""Markers in prompts, replies, tool arguments, outputs and paths never reach the JSON."""

import json

import debug_logs as vscode
import pytest
from sessions import ADAPTERS, native, write_json, write_lines

MARK = "zq9marker"
FOLDER, TIME = f"/home/{MARK}/{MARK}", "2026-09-21T10:00:00Z"
ARGUMENTS = {"command": f"cat {FOLDER}", "path": FOLDER, "description": MARK}


def claude(kind, number, **message):
    ids = {"uuid": f"u{number}", "parentUuid": None, "sessionId": "claude-1"}
    return {"type": kind, **ids, "cwd": FOLDER, "timestamp": TIME, "message": {"role": kind, **message}}


def codex(kind, **payload):
    return {"timestamp": TIME, "type": kind, "payload": payload}


LOGS = {
    "vscode": [
        vscode.prompt(0, MARK),
        vscode.request(1, userRequest=MARK, inputMessages=MARK, status="error", error=MARK),
        vscode.response(3, MARK),
        vscode.tool(4, "run_in_terminal", ARGUMENTS, result=MARK),
    ],
    "copilot-cli": native(
        ("session.start", {"context": {"cwd": FOLDER}}),
        ("user.message", {"content": MARK}),
        ("assistant.message", {"content": MARK, "outputTokens": 5}),
        ("tool.execution_start", {"toolCallId": "c", "toolName": "bash", "arguments": ARGUMENTS}),
        ("tool.execution_complete", {"toolCallId": "c", "success": False, "error": {"message": MARK}}),
    ),
    "atif": [
        {"step_id": 1, "source": "user", "message": MARK},
        {
            "step_id": 2,
            "source": "agent",
            "message": MARK,
            "tool_calls": [{"tool_call_id": "c", "function_name": "bash", "arguments": ARGUMENTS}],
            "observation": {"results": [{"source_call_id": "c", "content": MARK}]},
        },
    ],
    "claude-code": [
        claude("user", 1, content=MARK),
        claude(
            "assistant",
            2,
            id="m1",
            model="claude",
            usage={"input_tokens": 5, "output_tokens": 5},
            content=[
                {"type": "text", "text": MARK},
                {"type": "tool_use", "id": "c", "name": "Bash", "input": ARGUMENTS},
            ],
        ),
        claude("user", 3, content=[{"type": "tool_result", "tool_use_id": "c", "content": MARK}]),
    ],
    "codex": [
        codex("session_meta", id="codex-1", cwd=FOLDER, instructions=MARK),
        codex("event_msg", type="user_message", message=MARK),
        codex("response_item", type="message", role="assistant", content=[{"type": "output_text", "text": MARK}]),
        codex("response_item", type="function_call", name="shell", call_id="c", arguments=json.dumps(ARGUMENTS)),
        codex("response_item", type="function_call_output", call_id="c", output=MARK),
    ],
}
SAVED = {"session_id": "saved", "timing": {}, "cost": {"total_aiu": 1}, "source": FOLDER, "warnings": [f"in {FOLDER}"]}


@pytest.fixture
def folder(tmp_path):
    for name, events in LOGS.items():
        write_lines(tmp_path / MARK / f"{name}-{MARK}.jsonl", events)
    write_json(tmp_path / MARK / "saved.json", SAVED)
    return tmp_path / MARK


def test_every_built_in_format_is_covered():
    assert {*LOGS, "run-metrics"} == {adapter.name for adapter in ADAPTERS if "afteraction_" in adapter.__module__}


@pytest.mark.parametrize(
    ("arguments", "count"),
    [(["extract"], 5), (["extract", "--contains", MARK], 5), (["analyze"], 6), (["snapshot", "--contains", MARK], 5)],
)
def test_results(cli, folder, home, arguments, count):
    printed = cli(*arguments, folder).stdout
    assert len(json.loads(printed)["sessions"]) == count
    assert MARK not in printed + cli(*arguments, folder, "--table").stdout
    assert not any(MARK in f"{file} {file.read_text()}" for file in home.rglob("*.json"))


@pytest.mark.parametrize("command", ["extract", "analyze", "snapshot"])
def test_errors_in_logs(cli, folder, command):
    for name, events in LOGS.items():
        wrong = {key: {MARK: [MARK]} for key in events[-1]}
        write_lines(folder / f"wrong-{name}-{MARK}.jsonl", [*events, wrong])
    (folder / f"torn-{MARK}.json").write_text(f'{{"steps": ["{MARK}')
    finished = cli(command, folder, status=1)
    assert json.loads(finished.stdout)["status"] in ("PARTIAL", "FAIL")
    assert MARK not in finished.stdout
    assert f"torn-{MARK}.json" in finished.stderr  # the person at the terminal is told which file


@pytest.mark.parametrize(
    "arguments",
    [
        ["extract", f"{MARK}/gone-{MARK}"],
        ["extract", MARK, "--contains", f"no {MARK}"],
        ["extract", MARK, "--session-id", FOLDER],
        ["extract", MARK, "--revision", FOLDER],
        ["extract", MARK, "--output-json", f"{MARK}/saved.json/{MARK}.json"],
        ["extract", MARK, "--output-json", MARK],
        ["analyze", "--manifest", f"{MARK}/gone-{MARK}.json"],
        ["analyze", "--manifest", f"{MARK}/manifest.json"],
        ["analyze", MARK, "--weights", f"{MARK}/{MARK}.json"],
        ["snapshot", MARK, "--snapshot-dir", f"{MARK}/{MARK}"],
    ],
    ids=" ".join,
)
def test_errors_in_flags(cli, folder, arguments):
    evidence = {"gate_paths": [f"codex-{MARK}.jsonl"]}
    write_json(folder / "manifest.json", {"runs": [{"metrics_path": "saved.json", "quality_evidence": evidence}]})
    printed = cli(*arguments, status=1).stdout
    assert json.loads(printed)["status"] == "FAIL"
    assert MARK not in printed
