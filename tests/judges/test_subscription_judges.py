"""The copilot and claude-code judges. Their programs run where loopback is the only network."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from judge_kit import ask_once
from programs import NODE_MODULES, require

OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@pytest.mark.parametrize(
    ("tests", "program"),
    [
        ("offline_copilot.py", "@github/copilot-sdk-linux-*/prebuilds/*/copilot-runtime"),
        ("offline_claude_code.py", "@anthropic-ai/claude-code-linux-*/claude"),
    ],
)
def test_against_the_real_program(tests, program):
    found = min(NODE_MODULES.glob(program), default=None)
    can_isolate = shutil.which("unshare") and subprocess.run([*OFFLINE, "true"], check=False).returncode == 0
    require(found and can_isolate, f"{NODE_MODULES / program}, unshare and ip")
    # A bare environment, so that no real sign-in is found. Short tracebacks show none of the program's own prompts.
    env = {"PATH": os.environ["PATH"], "PROGRAM_UNDER_TEST": str(found)}
    command = [
        *OFFLINE,
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--tb=short",
        "--assert=plain",
        Path(__file__).parent / tests,
    ]
    finished = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr


@pytest.mark.parametrize(("judge", "advice"), [("claude-code", "install Claude Code"), ("copilot", "COPILOT_CLI_PATH")])
def test_a_missing_program_is_explained(monkeypatch, tmp_path, judge, advice):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("COPILOT_CLI_PATH", str(tmp_path / "absent"))
    row, notices = ask_once(judge, None)
    assert (row.status, row.retryable) == ("failed", False)
    assert advice in notices
