import hashlib
import json
import os
import shutil
import time

import pytest
from afteraction import Plugins, Session
from afteraction.measuring import measure
from afteraction.session import ModelCall
from debug_logs import START, entry, prompt, request, response, tool, write_log
from sessions import write_json


@pytest.fixture
def extract(cli):
    return lambda *arguments, **options: json.loads(cli("extract", *arguments, **options).stdout)


@pytest.fixture
def root(tmp_path):
    """Session c was last active, though its file was written first and b has the latest line."""
    write_log(tmp_path / "logs/c", [prompt(300, "Review the lexer"), request(300)])
    write_log(tmp_path / "logs/a", [prompt(200, "Review the parser"), request(200), prompt(210, "Now the lexer")])
    write_log(tmp_path / "logs/b", [prompt(100, "Write docs"), request(100), entry("discovery", 9000)])
    os.utime(tmp_path / "logs/c/main.jsonl", (1, 1))
    return tmp_path / "logs"


def ids(document):
    return [session["session_id"] for session in document["sessions"]]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--recent", 1], "c"),
        (["--recent", 2], "ac"),
        (["--recent", 1, "--before", START + 250_000], "a"),
        (["--contains", "lexer"], "c"),
        (["--contains", "parser", "--recent", 1], "a"),
        (["--session-id", "c", "--session-id", "b"], "bc"),
        (["--session-id", "c", "--session-dir", "logs/a"], "ac"),
        (["--after", START + 200_000], "ac"),
    ],
)
def test_selection(extract, root, flags, expected):
    assert ids(extract("--debug-root", root, *flags)) == list(expected)


def test_recent_leaves_older_files_unread(extract, tmp_path):
    (tmp_path / "old.jsonl.gz").write_bytes(b"not gzip")
    write_log(tmp_path / "new", [request(time.time() + 5 - START / 1000)])
    os.utime(tmp_path / "new/main.jsonl", (time.time() + 5,) * 2)
    assert ids(extract(tmp_path, "--recent", 1)) == ["new"]
    assert extract(tmp_path, status=1)["status"] == "PARTIAL"


def test_window_is_inclusive_and_goes_by_an_events_start(extract, tmp_path):
    write_log(tmp_path / "s", [request(9.999), request(10), tool(15), request(20, seconds=30), request(20.001)])
    (run,) = extract("s", "--after", START + 10_000, "--before", START + 20_000)["sessions"]
    assert (run["operations"]["llm_calls"], run["timing"]["active_llm_seconds"]) == (2, 32)


@pytest.mark.parametrize(
    "typed", ["2026-09-21T04:13:20Z", "2026-09-21 04:13:20", "2026/9/21 4:13:20 UTC", "2026-09-21 06:13:20 +02:00"]
)
def test_times_as_people_type_them(extract, root, typed):
    assert extract(root, "--after", typed)["sessions"][0]["window"]["after"] == START - 36_000_000


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--after", "01/02/2026"], "--after takes a time"),
        (["--after", "1790000000"], "epoch milliseconds"),
        (["--after", "2026-10-01", "--before", "2026-09-01"], "later than"),
        (["--unit-count", "0"], "--unit-count must be a number above 0"),
        (["--revision", "/home/dev/app"], "must not be a path"),
        (["--session-id", "z"], "no session has the id"),
        (["--contains", "absent"], "no session matches --contains"),
        (["missing.jsonl"], "does not exist"),
    ],
)
def test_a_failure_exits_with_1_and_keeps_the_earlier_file(extract, root, tmp_path, flags, cause):
    (tmp_path / "out.json").write_text("earlier")
    document = extract(root, *flags, "--output-json", "out.json", status=1)
    assert document["status"] == "FAIL"
    assert cause in document["error"]
    assert (tmp_path / "out.json").read_text() == "earlier"


def test_output_file_holds_the_json_and_is_not_counted_as_a_log(cli, extract, root):
    printed = extract(root, "--output-json", root / "metrics.json", "--strict-exit-codes")
    assert json.loads((root / "metrics.json").read_text()) == printed
    assert extract(root)["sessions"] == printed["sessions"] == extract(root / "metrics.json")["sessions"]
    assert len(cli("classify", root, "--validate-only").stdout.splitlines()) == 3
    assert "afteraction analyze" in cli("classify", root / "metrics.json", "--validate-only", status=1).stderr


def test_a_backup_of_a_session_counts_once(extract, root):
    shutil.copytree(root / "c", root / "c-backup")
    assert ids(extract(root)) == ["a", "b", "c"]
    assert ids(extract(root, "--recent", 2)) == ["a", "c"]


def test_fingerprint_is_the_hash_of_seven_fields(extract, root):
    run = extract(root, "--task-kind", "révision", "--unit-count", "4")["sessions"][0]
    fields = {**run["workload"], "measurement_scope": run["measurement_scope"]}
    fingerprint = fields.pop("fingerprint")
    assert len(fields) == 7
    assert (
        fingerprint
        == hashlib.sha256(json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:16]
    )
    assert run["cost"]["aiu_per_unit"] == 0.25


def test_observed_time_ignores_subagents_and_later_events(extract, tmp_path):
    folder = write_log(tmp_path / "s", [prompt(0), request(5), response(7), tool(8), entry("discovery", 500)])
    write_log(folder, [request(6, seconds=100), response(106)], "runSubagent-A-call_1.jsonl")
    timing = extract(folder)["sessions"][0]["timing"]
    assert timing == {"review_elapsed_seconds": None, "session_observed_seconds": 2, "active_llm_seconds": 102}


@pytest.mark.parametrize(("stated", "elapsed"), [(600, 600), (90, 90), (0.016, 100), (0, 100)])
def test_stated_time_is_preferred_unless_it_cannot_hold_the_work(stated, elapsed):
    session = Session(started=1000, ended=1000 + stated, events=[ModelCall(time=1000, seconds=100)])
    assert measure(session, Plugins().get("adapter", "vscode")).timing.elapsed_seconds == elapsed


def test_a_benchmark_trial_brings_its_own_times_and_a_verified_verdict(cli, tmp_path):
    steps = [
        {"step_id": 1, "source": "user", "message": "Go", "timestamp": "2026-09-21T10:00:10Z"},
        {"step_id": 2, "source": "agent", "message": "Done", "timestamp": "2026-09-21T10:00:20Z"},
    ]
    steps[1]["metrics"] = {"prompt_tokens": 10, "completion_tokens": 5, "cost_usd": 0.5}
    write_json(tmp_path / "trial/agent/trajectory.json", {"schema_version": "ATIF-v1.7", "steps": steps})
    times = {"started_at": "2026-09-21T10:00:00Z", "finished_at": "2026-09-21T10:01:00Z"}
    result = {"task_name": "t", "verifier_result": {"rewards": {"reward": 1}}, "agent_execution": times, **times}
    write_json(tmp_path / "trial/result.json", result)
    cli("extract", "trial", "--output-json", "run.json")
    (run,) = json.loads(cli("analyze", "run.json").stdout)["sessions"]
    assert (run["quality"]["level"], run["quality"]["passed"]) == ("VERIFIED", True)
    assert (run["metrics"]["elapsed_seconds"], run["metrics"]["usd_per_unit"]) == (60, 0.5)


@pytest.mark.parametrize("command", ["extract", "analyze"])
def test_names_stay_text(cli, tmp_path, command):
    name = "[red]m\x1b[2J\x9b\u202e:smile:"
    write_log(tmp_path / "s", [request(0, model=name), request(5, aiu=None, model=name)])
    table = cli(command, "s", "--table", env=os.environ | {"COLUMNS": "160"}).stdout
    assert "[red]m\\x1b[2J\\x9b\\u202e:smile:" in table
    assert ">=1 " in table
    printed = cli(command, "s").stdout
    assert printed.isascii()
    assert json.loads(printed)["sessions"][0]["primary_model"]["model"] == name


@pytest.mark.parametrize("command", ["extract", "analyze", "snapshot"])
def test_the_output_never_replaces_a_log(cli, root, command):
    log = root / "a/main.jsonl"
    before = log.read_bytes()
    assert "names a log" in cli(command, "--output-json", log, root / "b", status=1).stderr
    assert log.read_bytes() == before
