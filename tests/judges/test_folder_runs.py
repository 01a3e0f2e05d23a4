"""What `classify` adds over many archives: one limit, retries, a budget, and stopping early."""

import json
import threading

import pytest
from judge_kit import rows_of, write_archives
from judge_server import DROP, KEY, failure

ONE_CALL_EACH = ("--classifier", "task_completion_criteria")


@pytest.fixture
def run(server, cli, tmp_path):
    def run(archives, *flags, status=0, prompts=2):
        folder = tmp_path / "logs"
        if not folder.exists():
            write_archives(folder, archives, prompts)
        finished = cli("classify", folder, "--judge", "openai", *flags, status=status)
        assert KEY not in finished.stdout + finished.stderr
        finished.asked = (
            [] if "--dry-run" in flags else [row for row in rows_of(finished) if row["status"] != "declined"]
        )
        return finished

    return run


@pytest.mark.parametrize(("archives", "prompts", "limit"), [(1, 13, 6), (12, 2, 6), (3, 3, 1), (1, 121, 120)])
def test_the_limit_is_reached_and_never_passed(server, run, archives, prompts, limit):
    # No call is answered until `limit` of them are in flight.
    together = threading.Barrier(limit, timeout=20)
    server.script, server.latency = lambda call: together.wait() and None, 0.02
    run(archives, *ONE_CALL_EACH, "--max-concurrent-requests", limit, prompts=prompts)
    assert (server.peak_in_flight, len(server.calls), len(server.listings)) == (limit, archives * (prompts - 1), 1)


def test_archives_in_flight_are_bounded(server, run):
    server.latency = 0.03
    run(6, *ONE_CALL_EACH, "--max-concurrent-requests", 8, "--max-concurrent-archives", 1)
    assert server.peak_in_flight == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (failure(401, message=f"Incorrect API key: {KEY}"), "check OPENAI_API_KEY"),
        (failure(429, code="insufficient_quota"), "quota or credit is spent"),
        (failure(429, {"Retry-After": "7200"}), "pause of 7200 seconds"),
    ],
)
@pytest.mark.parametrize("retries", [0, 3])
def test_a_hopeless_run_stops_at_once_with_the_cause(server, run, reply, cause, retries):
    server.script = lambda call: reply
    finished = run(30, "--retries", retries, status=1)
    assert len(server.calls) <= 4
    assert any(line.startswith("Stopped early") and cause in line for line in finished.stderr.splitlines())
    assert sum(row["status"] == "failed" for row in finished.asked) == len(server.calls)


def test_a_bad_key_met_at_discovery_stops_the_run(server, run):
    server.models = failure(401)
    assert "check OPENAI_API_KEY" in run(30, status=1).stderr
    assert (len(server.listings), server.calls) == (1, [])


def test_one_archive_always_drains(server, run):
    server.mode = "unauthorized"
    finished = run(1, *ONE_CALL_EACH, prompts=9, status=1)
    assert [row["httpStatus"] for row in finished.asked] == [401] * 8


def test_an_outage_stops_the_run(server, run):
    server.mode = "server-error"
    assert "50 calls in a row failed" in run(30, status=1).stderr
    assert len(server.calls) < 54


def test_nothing_is_retried_unasked(server, run):
    server.mode = "server-error"
    assert len(run(3, *ONE_CALL_EACH, status=1).asked) == len(server.calls) == 3


def test_the_largest_delay_holds_back_every_call(server, run):
    together = threading.Barrier(3, timeout=20)

    def script(call):
        if call.number <= 3:
            together.wait()
            return failure(429, {"Retry-After": ["0.5", "1", "0.4"][call.number - 1]})
        return None

    server.script = script
    finished = run(6, *ONE_CALL_EACH, "--retries", 1, "--max-concurrent-requests", 3)
    assert ([row["status"] for row in finished.asked], len(server.calls)) == (["success"] * 6, 9)
    assert server.calls[3].at - server.calls[2].at >= 1


@pytest.mark.parametrize(("reply", "attempts"), [(failure(503), 3), (DROP, 3), (failure(400), 1)])
def test_only_what_is_retryable_is_retried(server, run, reply, attempts):
    server.script = lambda call: reply
    finished = run(2, *ONE_CALL_EACH, "--retries", 2, "--max-wait", 0, status=1)
    assert ([row["status"] for row in finished.asked], len(server.calls)) == (["failed"] * 2, 2 * attempts)


def test_max_calls_is_exact_and_the_rest_can_follow(server, run, tmp_path):
    first = run(8, *ONE_CALL_EACH, "--max-calls", 3, status=1)
    assert len(server.calls) == 3 and "--max-calls" in first.stderr
    (tmp_path / "first.out").write_text(first.stdout)
    second = run(8, *ONE_CALL_EACH, "--previous", "first.out", "--max-calls", 5)
    assert [row["status"] for row in second.asked] == ["success"] * 8
    assert len({call.data for call in server.calls}) == len(server.calls) == 8


def test_retries_count_against_max_calls(server, run):
    server.mode = "server-error"
    finished = run(1, *ONE_CALL_EACH, "--retries", 9, "--max-wait", 0, "--max-calls", 4, status=1)
    assert (len(server.calls), [row.get("httpStatus") for row in finished.asked]) == (4, [503])


def test_a_dry_run_sends_nothing_and_foretells_the_costliest_run(server, run):
    finished = run(3, "--dry-run", prompts=3)
    estimate = json.loads(finished.stdout)
    assert (server.calls, server.listings) == ([], []) and "Warning" not in finished.stderr
    server.mode = "split"
    run(3)
    assert estimate["calls"] == len(server.calls)
    assert 3 < sum(len(call.data) for call in server.calls) / estimate["input_tokens"] < 5


def test_a_dry_run_counts_a_classifier_that_needs_certain_models(run, tmp_path):
    declared = '[classifiers.picky]\nscope = "prompt"\nquestion = "?"\nlabels = ["a"]\ncompatible_models = ["gpt-*"]'
    (tmp_path / "afteraction.toml").write_text(declared)
    assert json.loads(run(1, "--dry-run", "--classifier", "picky").stdout)["calls"] == 2
