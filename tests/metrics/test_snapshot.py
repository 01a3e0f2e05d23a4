import json
import shutil

import pytest
from debug_logs import START, request, tool, write_log


@pytest.fixture
def snapshot(cli):
    return lambda *arguments, **options: json.loads(cli("snapshot", *arguments, **options).stdout)


def test_the_bound_neither_falls_nor_counts_twice_when_a_log_is_compacted(snapshot, tmp_path):
    folder = tmp_path / "logs/live"

    def bound_with(*entries):
        write_log(folder, entries)
        (session,) = snapshot(folder)["sessions"]
        return session["lower_bound"]["total_aiu"], session["log_shrank"]

    assert bound_with(request(0, 6), request(10, 4)) == (10, False)
    assert bound_with(request(0, 6), request(10, 4)) == (10, False)
    assert bound_with(request(10, 4)) == (10, True)
    # The bucket rises but stays below its maximum. Adding the rise would be a guess; the bound holds still.
    assert bound_with(request(10, 4), request(20, 3)) == (10, True)
    assert bound_with(request(20, 3), request(30, 5, model="other")) == (15, True)
    assert bound_with(request(20, 3), request(40, 9), request(50, None)) == (17, True)

    shutil.rmtree(folder)
    (session,) = snapshot("--saved", "--session-id", "live")["sessions"]
    assert (session["snapshot_count"], session["lower_bound"]["total_aiu"]) == (6, 17)
    assert session["lower_bound"]["llm_calls_missing_aiu"] == 1


def test_sessions_are_apart_and_unknown_aiu_is_not_zero(cli, snapshot, tmp_path):
    write_log(tmp_path / "logs/a", [request(0, 2)])
    write_log(tmp_path / "logs/b", [request(0, None)], sid="../b")
    sessions = snapshot("logs", "--snapshot-dir", "kept")["sessions"]
    assert {each["session_id"]: each["lower_bound"]["total_aiu"] for each in sessions} == {"a": 2, "../b": None}
    assert json.loads(cli("analyze", "kept").stdout)["run_count"] == 2
    assert ">=2" in cli("snapshot", "--saved", "--snapshot-dir", "kept", "--table").stdout


@pytest.mark.parametrize(("source", "store"), [("logs", "logs/kept"), ("logs/a/main.jsonl", "logs/a")])
def test_snapshots_are_kept_outside_the_logs(snapshot, tmp_path, source, store):
    write_log(tmp_path / "logs/a", [request(0)])
    assert "outside the log folders" in snapshot(source, "--snapshot-dir", store, status=1)["error"]
    assert not list(tmp_path.rglob("*.json"))


def test_a_wider_snapshot_does_not_inflate_a_window_and_drift_is_named(snapshot, tmp_path):
    window = ("--before", START + 10_000)
    snapshot(write_log(tmp_path / "a", [request(0), request(20)]))
    snapshot("a", *window)
    write_log(tmp_path / "a", [request(0), request(20), tool(9, seconds=60)])
    (session,) = snapshot("a", *window)["sessions"]
    assert (session["lower_bound"]["total_aiu"], session["boundary_check"]) == (1, "CUTOFF_DRIFT")


def test_a_damaged_snapshot_is_reported_and_the_others_count(snapshot, tmp_path):
    write_log(tmp_path / "a", [request(0, 2)])
    snapshot("a", "--snapshot-dir", "kept")
    (saved,) = (tmp_path / "kept").rglob("*.json")
    saved.write_text("{")
    document = snapshot("a", "--snapshot-dir", "kept", status=1)
    assert (document["status"], document["sessions"][0]["lower_bound"]["total_aiu"]) == ("PARTIAL", 2)
