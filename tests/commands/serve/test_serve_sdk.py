"""The npm package @github/copilot-sdk, unchanged, as the client."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from afteraction import classify_trajectory
from judge_server import FAULTS, HANG, JudgeServer
from programs import NODE_MODULES, require
from serving import TOKEN, Server, conversation

SDK = NODE_MODULES / "@github/copilot-sdk"
(DOCUMENT,) = conversation(2)
START = {"path": sys.executable, "args": ["-m", "afteraction", "serve", "--judge", "openai", "--model", "scripted"]}
# Each makes the SDK append a flag.
OPTIONS = {"logLevel": "error", "gitHubToken": "unused", "sessionIdleTimeoutSeconds": 60}


@pytest.fixture
def judge():
    """It throttles the first question about an outcome."""
    throttled = []

    def script(call):
        if call.body["model"] == "hangs":
            return HANG
        if "outcome" in call.schema["properties"] and not throttled:
            throttled.append(call)
            return FAULTS["throttled"]
        return None

    with JudgeServer() as judge:
        judge.models, judge.script = ["scripted", "hangs"], script
        yield judge


@pytest.fixture
def run_examples(tmp_path, judge):
    require(shutil.which("node") and SDK.is_dir(), "node and @github/copilot-sdk")
    assert json.loads((SDK / "package.json").read_bytes())["version"] == "1.0.34"
    (tmp_path / "node_modules").symlink_to(NODE_MODULES, target_is_directory=True)
    script = shutil.copy(Path(__file__).with_name("sdk_examples.mjs"), tmp_path)

    def run(kind, target, options=None):
        argument = json.dumps({"kind": kind, "target": target, "options": options, "document": DOCUMENT})
        options = {"cwd": tmp_path, "env": os.environ | judge.env, "capture_output": True, "encoding": "utf-8"}
        return subprocess.run(["node", script, argument], **options, timeout=120, check=False)

    return run


def check(finished, judge):
    assert (finished.returncode, finished.stderr) == (0, "")
    got = json.loads(finished.stdout)
    assert got["validation"]["validation"]["valid"] and got["validation"]["classifications"] == []
    assert not got["invalid"]["validation"]["valid"]

    first, second = ({row["classifier"]: row for row in got[key]["classifications"]} for key in ("result", "retry"))
    assert set(first) == set(second) == {"turn_splitting", "task_taxonomy", "task_outcome"}
    failed = first["task_outcome"]
    assert (failed["status"], failed["httpStatus"], failed["retryAfterSeconds"]) == ("failed", 429, 7200)
    assert first["task_taxonomy"]["status"] == second["task_outcome"]["status"] == "success"
    assert second["task_taxonomy"] == first["task_taxonomy"]
    assert second["task_outcome"]["interactionId"] == got["retry"]["interactionId"] != got["result"]["interactionId"]
    # One boundary, one taxonomy, and the outcome twice.
    assert len([call for call in judge.calls if call.body["model"] == "scripted"]) == 4

    exact = classify_trajectory([DOCUMENT | {"extra": {"n": 2**53 + 1}}], validate_only=True)
    assert got["large"]["trajectoryFingerprint"] == exact.trajectory_fingerprint
    assert (got["aborted"], got["refused"], got["ping"]["message"]) == ("AbortError", -32602, "still there")
    assert got["stopErrors"] == []


@pytest.mark.parametrize("kind", ["stdio", "tcp"])
def test_the_sdk_starts_the_server(run_examples, judge, kind):
    check(run_examples(kind, START, OPTIONS), judge)


def test_the_sdk_connects_to_a_running_server(run_examples, judge):
    with Server("tcp", judge=judge) as server:
        url = f"localhost:{server.port}"
        assert "the token is missing or wrong" in run_examples("uri", {"url": url, "token": "wrong"}).stderr
        check(run_examples("uri", {"url": url, "token": TOKEN}), judge)
