"""The store: reruns, forks, deleted logs, changed judges, and things going wrong."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import pytest
from afteraction.testing import Conversation
from judge_server import HANG, JudgeServer, failure
from report_kit import KEYWORD, atif, claude

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture
def store(home):
    return home / "afteraction/store.sqlite"


@pytest.fixture
def server(monkeypatch):
    with JudgeServer("split") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def paid(findings_of, server):
    """The findings under a remote judge, and the questions that this run put to it."""

    def run(*flags, **options):
        before = len(server.calls)
        findings = findings_of("logs", "--judge", "openai", *flags, **options)
        return findings, [call.data for call in server.calls[before:]]

    return run


def start(tmp_path, *flags):
    command = [sys.executable, "-m", "afteraction", "report", "logs", "--format", "json", *map(str, flags)]
    return subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def sums(findings):
    return findings["totals"]["tasks"], findings["totals"]["input_tokens"]


def test_a_rerun_parses_only_changed_logs_and_loads_nothing_heavy(cli, tmp_path):
    spy = tmp_path / "spy.py"
    spy.write_text(
        "import atexit, json, sys, afteraction\nopened, really_open = [], afteraction.Log.open\n"
        "afteraction.Log.open = lambda path: opened.append(str(path)) or really_open(path)\n"
        "atexit.register(lambda: json.dump([opened[:], list(sys.modules)], open('spied', 'w')))\n"
    )

    def spied():
        findings = json.loads(cli("report", "logs", *KEYWORD, "--plugin", spy, "--format", "json").stdout)
        opened, modules = json.loads((tmp_path / "spied").read_text())
        return findings, {name[-9:] for name in opened if name.endswith(".jsonl")}, set(modules)

    claude(tmp_path / "logs/one.jsonl", "ab")
    claude(tmp_path / "logs/two.jsonl", "c")
    first, opened, modules = spied()
    assert (opened, "genai_prices" in modules) == ({"one.jsonl", "two.jsonl"}, True)
    again, opened, modules = spied()
    assert (again, opened) == (first, set())
    assert not modules & {"genai_prices", "numpy", "aiohttp", "jinja2", "plotly", "pyarrow"}
    claude(tmp_path / "logs/two.jsonl", "cd")
    grown, opened, _ = spied()
    assert (sums(grown), opened) == ((4, 4000), {"two.jsonl"})


def test_no_question_is_paid_for_twice(paid, tmp_path):
    for name in "ab":  # the same questions at the same time
        atif(tmp_path / f"logs/{name}.json", "Fix the crash", "Add a test")
    _, asked = paid()
    assert len(asked) == len(set(asked)) > 0
    assert paid()[1] == paid("--reread")[1] == []
    atif(tmp_path / "logs/a.json", "Fix the crash", "Add a test", "Rename the module")
    _, more = paid()
    assert more
    assert not set(more) & set(asked)
    assert set(paid("--no-store")[1]) >= set(asked + more)


def test_another_model_or_effort_is_another_judge(paid, server, tmp_path):
    atif(tmp_path / "logs/a.json", "Fix the crash")
    _, asked = paid()
    assert len(paid("--reasoning-effort", "low")[1]) == len(asked)
    assert paid()[1] == []
    server.models = ["swapped"]
    findings, again = paid()
    assert (findings["judge"]["models"], len(again)) == (["swapped"], len(asked))


def test_a_new_classifier_version_asks_only_its_own_questions(paid, tmp_path):
    atif(tmp_path / "logs/a.json", "Fix the crash")
    for question in ("Is it urgent?", "Is it really urgent?"):
        (tmp_path / "afteraction.toml").write_text(
            f'[classifiers.urgent]\nquestion = "{question}"\nlabels = ["y", "n"]'
        )
        _, asked = paid("--by", "urgent")
    assert [b"really" in each for each in asked] == [True]


def test_filters_and_dry_runs_spend_nothing(paid, server, tmp_path):
    atif(tmp_path / "logs/a.json", "Fix the crash", agent="heron")
    atif(tmp_path / "logs/b.json", "Paint the shed", agent="kite")
    planned, _ = paid("--dry-run")
    assert (planned["archives"], server.calls, server.listings) == (2, [], [])
    _, asked = paid("--agent", "heron")
    assert not any(b"shed" in each for each in asked)
    assert paid("--dry-run")[0]["archives"] == 1
    findings, rest = paid()
    assert findings["coverage"]["task_outcome"]["success"] == 2
    assert len(asked) + len(rest) == planned["calls"]


def test_failures_show_as_coverage_and_are_asked_again(paid, server, tmp_path):
    atif(tmp_path / "logs/a.json", "Fix the crash")
    server.script = lambda call: "outcome" in call.schema["properties"] and failure(400)
    findings, _ = paid(status=1)
    assert (findings["coverage"]["task_outcome"]["failed"], findings["totals"]["no_verdict"]["tasks"]) == (1, 1)
    server.script = lambda call: None
    findings, asked = paid()
    assert (len(asked), findings["totals"]["no_verdict"]["tasks"]) == (1, 0)


def test_a_throttled_call_is_retried_after_the_servers_delay(paid, server, tmp_path):
    atif(tmp_path / "logs/a.json", "Fix the crash")
    server.script = lambda call: call.number == 1 and failure(429, {"Retry-After": "1"})
    paid("--max-concurrent-requests", "1")
    assert server.calls[1].at - server.calls[0].at >= 1


def test_a_spent_budget_leaves_costs_whole(paid, tmp_path):
    for name in "abc":
        atif(tmp_path / f"logs/{name}.json", f"Fix {name}")
    findings, asked = paid("--max-calls", "2", status=1)
    assert (len(asked), findings["totals"]["usd"]) == (2, 1.5)
    assert not set(paid()[1]) & set(asked)


@posix_only
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_an_interruption_loses_no_finished_judgment(paid, server, tmp_path, how):
    atif(tmp_path / "logs/a.json", "Fix the crash", "Add a test", "Rename it")
    server.script = lambda call: HANG if call.number == 5 else None
    process = start(tmp_path, "--judge", "openai", "--max-concurrent-requests", "1")
    while len(server.calls) < 5 and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(getattr(signal, how))
    assert "Traceback" not in process.communicate(timeout=60)[1]
    finished = {call.data for call in server.calls[:4]}
    findings, asked = paid()
    assert not finished & set(asked)
    assert findings["coverage"]["task_outcome"]["success"] == 3


def test_runs_at_once_are_safe(report, tmp_path):
    for number in range(40):
        atif(tmp_path / f"logs/{number}.json", f"Fix {number}", "Next")
    outputs = [process.communicate(timeout=200) for process in [start(tmp_path, *KEYWORD) for _ in range(3)]]
    expected = report("logs", "--no-store")
    assert [(json.loads(out), "store" in err) for out, err in outputs] == [(expected, False)] * 3
    assert report("logs") == expected


@pytest.mark.parametrize("fork", ["a-fork", "z-fork"])
def test_forks_count_once_whatever_comes_and_goes(report, tmp_path, fork):
    parent = claude(tmp_path / "logs/parent.jsonl", "abc")
    assert sums(report("logs")) == (3, 3000)
    child = claude(tmp_path / f"logs/{fork}.jsonl", "abd")
    assert report("logs") == report("logs", "--no-store")
    assert sums(report(child)) == (3, 3000)
    assert sums(report("logs")) == (4, 4000)
    parent.unlink()
    assert sums(report("logs")) == (4, 4000)
    claude(child, "abde")
    claude(tmp_path / "logs/0-late-fork.jsonl", "abcf")
    assert sums(report("logs")) == (6, 6000)
    shutil.rmtree(tmp_path / "logs")
    assert sums(report("logs")) == (6, 6000)


def test_history_stored_by_separate_reports_counts_once(report, tmp_path):
    for name, turns in (("one", "abc"), ("two", "abd")):
        log = claude(tmp_path / f"logs/{name}.jsonl", turns)
        report(log)
        log.unlink()
    assert sums(report("logs")) == (4, 4000)


def test_a_moved_log_counts_once_in_its_new_place(report, tmp_path):
    claude(tmp_path / "logs/new/one.jsonl", "ab")
    atif(tmp_path / "logs/new/two.json", "Fix")
    report("logs")
    (tmp_path / "logs/new").rename(tmp_path / "logs/old")
    assert report("logs") == report("logs") == report("logs", "--no-store")


def test_history_outlives_logs_but_stale_labels_do_not_count(report, tmp_path, monkeypatch):
    log = atif(tmp_path / "logs/a.json", "Fix the crash", "Next")
    atif(tmp_path / "logs/b.json", "Paint the shed")
    atif(tmp_path / "logs-other/c.json", "Elsewhere")
    report("logs-other")
    before = report("logs")
    log.unlink()
    shutil.rmtree(tmp_path / "logs-other")
    after = report("logs")
    assert after["groups"] == before["groups"]
    assert after["totals"] == before["totals"] | {"sessions_from_deleted_logs": 1}
    assert sums(report("logs", "--no-history")) == (1, 1000)

    monkeypatch.setenv("KEYWORD_WEIGHTS", "second")
    changed = report("logs")
    assert [task["outcome"] for task in changed["tasks"]] == [None, None, "succeeded"]
    assert changed["tasks"][0]["outdated_labels"]["task_outcome.outcome"] == "succeeded"
    assert (changed["totals"]["usd"], changed["coverage"]["task_outcome"]["sessions_outdated"]) == (1.5, 1)
    assert any("another judge" in note["text"] for note in changed["notes"])
    monkeypatch.delenv("KEYWORD_WEIGHTS")
    assert report("logs") == after


def test_a_filtered_report_leaves_the_labels_of_other_sessions(report, tmp_path):
    log = atif(tmp_path / "logs/a.json", "Fix the crash", "Next")
    before = report("logs")
    log.touch()
    assert report("logs", "--agent", "another")["totals"]["tasks"] == 0
    log.unlink()
    assert report("logs")["groups"] == before["groups"]


def test_a_log_that_gets_damaged_keeps_its_history(report, tmp_path):
    log = atif(tmp_path / "logs/a.json", "Fix the crash")
    report("logs")
    log.write_text("")
    assert sums(report("logs")) == sums(report("logs")) == (1, 1000)


def test_no_store_writes_nothing(report, store, tmp_path):
    report(atif(tmp_path / "a.json", "Fix"), "--no-store")
    assert not store.parent.exists()


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        ("PRAGMA user_version = 99", "from a newer Afteraction"),
        ("UPDATE archives SET entry = x'7b'", "is damaged"),
        ("DROP TABLE answers", "is damaged"),
        (None, "is damaged"),
    ],
)
def test_an_unusable_store_is_named_and_left_alone(cli, report, store, tmp_path, harm, message):
    log = atif(tmp_path / "a.json", "Fix")
    report(log)
    if harm:
        with contextlib.closing(sqlite3.connect(store, isolation_level=None)) as database:
            database.execute(harm)
    else:
        store.write_bytes(b"not a database" * 100)
    before = store.read_bytes()
    said = cli("report", log, *KEYWORD, "--reread", status=1).stderr
    assert message in said
    assert str(store) in said
    assert store.read_bytes() == before


def test_a_home_that_cannot_be_written_still_gives_a_report(cli, store, tmp_path):
    store.parent.write_text("a file where the folder should be")
    finished = cli("report", atif(tmp_path / "a.json", "Fix"), *KEYWORD)
    assert "cannot write the store" in finished.stderr
    assert "1 task in 1 session" in finished.stdout


@posix_only
@pytest.mark.parametrize("room", [0, 60_000])
def test_a_full_disk_loses_neither_the_report_nor_the_history(cli, report, tmp_path, room):
    import resource

    log = atif(tmp_path / "logs/old.json", "Fix the crash")
    report("logs")
    log.unlink()
    for number in range(20):
        atif(tmp_path / f"logs/{number}.json", f"Fix {number}")
    full = cli("report", "logs", *KEYWORD, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert full.stderr.count("cannot write the store") == 1
    assert "21 tasks" in full.stdout
    assert sums(report("logs")) == (21, 21_000)


def test_an_edit_to_a_plugin_file_is_noticed(cli, tmp_path):
    Conversation().user("Fix it").save(tmp_path / "logs/a.json")
    for value in ("yes", "no"):
        (tmp_path / "mine.py").write_text(
            "from afteraction import *\n@hookimpl\ndef afteraction_classifiers():\n"
            f"    return [Classifier(name='mine', scope='prompt', evidence=lambda _: Answer({{'is': '{value}'}}))]"
        )
        finished = cli("report", "logs", "--plugin", "mine.py", "--classifier", "mine", "--format", "json")
        assert json.loads(finished.stdout)["tasks"][0]["labels"] == {"mine.is": value}
        assert "each session counts as one task" in finished.stderr
