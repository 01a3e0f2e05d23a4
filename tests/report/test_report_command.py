"""`afteraction report`, run as users run it."""

import json
import os
import shutil
from datetime import timedelta

import pytest
from report_kit import KEYWORD, MARCH, atif, claude, trial
from sessions import ROOT, write_json

KNOWN = ROOT / "tests/cases/known-usage"
TOKENS = ("input_tokens", "cached_tokens", "output_tokens")


def column(findings, name):
    return [task[name] for task in findings["tasks"]]


@pytest.mark.parametrize("folder", sorted(KNOWN.iterdir()), ids=lambda folder: folder.name)
def test_known_usage(report, folder):
    findings = report(folder)
    assert [findings["totals"][name] for name in TOKENS] == [3000, 1800, 150]
    assert findings["skipped"] == []


def test_with_no_arguments_it_finds_every_agent_and_agrees_with_extract(cli, home):
    for name, folder in (("claude-code-resumed-and-forked", ".claude"), ("codex-resumed-and-forked", ".codex")):
        shutil.copytree(KNOWN / name, home / folder)
    shutil.copytree(KNOWN / "copilot-1.0.70-resumed", home / ".copilot")
    findings = json.loads(cli("report", "--format", "json").stdout)
    extracted = json.loads(cli("extract", home / ".claude", home / ".codex", home / ".copilot", "--json-only").stdout)
    assert {session["format"] for session in findings["sessions"]} == {"claude-code", "codex", "copilot-cli"}
    assert findings["judge"]["name"] == "embedded"
    assert findings["totals"]["sessions"] == len(extracted["sessions"])
    for name in TOKENS:
        assert findings["totals"][name] == sum(session["tokens"][name] or 0 for session in extracted["sessions"])


def test_with_nothing_found_it_says_where_it_looked_and_the_example_works(cli, home):
    said = cli("report", status=1).stderr
    assert str(home / ".claude") in said
    assert "afteraction report --example" in said
    summary = cli("report", "--example", *KEYWORD).stdout
    assert summary.startswith("Synthetic")
    assert "paired by task" in summary


def test_tasks_outcomes_frustration_and_coverage(report, tmp_path):
    turns = [
        ("Fix the crash", "I gave up."),
        ("Still broken!!", "I gave up."),
        "Next, add a test",
        "Next, an unsure one",
        "Next, fix it",
    ]
    findings = report(atif(tmp_path / "log.json", *turns))
    assert column(findings, "usd") == [1, 0.5, 0.5, 0.5]
    assert column(findings, "kind") == ["bug_fixing", "testing", "bug_fixing", "bug_fixing"]
    assert column(findings, "outcome") == ["failed", "succeeded", None, "succeeded"]
    assert column(findings, "evidence") == ["judged", "judged", None, "claimed"]
    assert column(findings, "frustrated") == [True, False, False, None]
    assert column(findings, "first_turn") == [1, 3, 4, 5]
    assert findings["totals"]["success"]["judged"]["usd_per_success"]["value"] == 1.5
    assert findings["totals"]["no_verdict"] == {"tasks": 1, "usd": 0.5}
    assert findings["coverage"]["task_outcome"]["declined"] == 1


def test_a_harbor_job_is_paired_by_task_and_each_trial_is_one_task(report, tmp_path):
    for number in range(12):
        trial(tmp_path / "job", f"t{number}", 1, "Fix it", "Next, go on!!", model="strong")
        trial(tmp_path / "job", f"t{number}", int(number < 2), model="weak")
    findings = report("job")
    (comparison,) = findings["comparisons"]
    assert (findings["totals"]["tasks"], findings["coverage"]["task_outcome"]["success"]) == (24, 24)
    assert (list(findings["totals"]["success"]), findings["totals"]["frustration"]) == (["verified"], None)
    assert (comparison["paired"], comparison["rate"]["winner"]) == (True, "heron · strong")


def test_filters(report, tmp_path):
    atif(tmp_path / "logs/a.json", "Fix", "Next", agent="heron", model="big[1m]", project="shop")
    atif(tmp_path / "logs/b.json", "Fix", agent="kite", model="small", project="blog", start=MARCH + timedelta(days=7))
    atif(tmp_path / "logs/c.json", "Fix", agent="owl", start=None)

    def agents(*flags):
        return "".join(name[0] for name in column(report("logs", *flags), "agent"))

    assert agents("--agent", "K*") == "k"
    assert agents("--agent-model", "big[1m]", "--agent-model", "small") == "hhk"
    assert agents("--until", "2026-03-02", "--project", "shop") == "hh"
    assert agents("--until", "2026/3/2", "--project", "shop") == "hh"
    findings = report("logs", "--since", "2026-03-02T09:01Z")
    assert column(findings, "week") == ["2026-03-02", "2026-03-09"]
    assert [each["reason"] for each in findings["skipped"]] == ["undated"]
    assert agents() == "hhko"


def test_any_classifiers_labels_can_be_grouped_on(report, tmp_path):
    settings = '[classifiers.urgent]\nquestion = "Is it urgent?"\nlabels = ["yes", "no"]\n'
    (tmp_path / "afteraction.toml").write_text(settings + "[prices.heron-1]\ninput = 1000\noutput = 0\n")
    findings = report(atif(tmp_path / "log.json", "An urgent fix", "Next", "Next", usd=None), "--by", "urgent,project")
    groups = [(group["name"], group["tasks"], group["estimated_usd"]) for group in findings["groups"]]
    assert groups == [("no · shop", 2, 2), ("yes · shop", 1, 1)]


@pytest.mark.parametrize("disabled", [["turn_splitting"], ["task_outcome", "task_taxonomy", "user_message_sentiment"]])
def test_it_works_with_whichever_classifiers_are_installed(cli, report, home, tmp_path, disabled):
    (home / "afteraction").mkdir()
    (home / "afteraction/config.toml").write_text(f"disabled_plugins = {disabled}")
    log = atif(tmp_path / "log.json", "Fix", "Next")
    findings = report(log)
    assert (findings["totals"]["usd"], findings["totals"]["success"]) == (1, {})
    assert "Without the classifier task_outcome" in cli("report", log, *KEYWORD).stdout


def test_gates_verify_a_session_or_a_task(report, tmp_path):
    claude(tmp_path / "logs/one.jsonl", "ab")
    claude(tmp_path / "logs/two.jsonl", "cd")
    write_json(tmp_path / "pass.json", {"verdict": "pass"})
    write_json(tmp_path / "fail.json", {"verdict": "FAIL"})
    gates = ("logs/one.jsonl=pass.json", "two#2=fail.json", "two#2=pass.json")
    findings = report("logs", *(f"--gate={gate}" for gate in gates))
    assert column(findings, "basis") == ["gate", "user_reaction", "gate"]
    assert column(findings, "outcome") == ["succeeded", "succeeded", "failed"]
    assert column(findings, "input_tokens") == [2000, 1000, 1000]
    assert "verified" not in report("logs")["totals"]["success"]


def test_a_bad_log_in_a_folder_is_listed_and_a_named_one_fails(report, tmp_path):
    atif(tmp_path / "logs/good.json", "Fix")
    write_json(tmp_path / "logs/bad.json", {"steps": [{"source": "user"}, 7]})
    write_json(tmp_path / "logs/other.json", {"name": "not a log"})
    assert [(each["source"], each["reason"]) for each in report("logs")["skipped"]] == [
        (os.path.join("logs", "bad.json"), "unreadable")  # noqa: PTH118
    ]
    assert report("logs/good.json", "logs/other.json", status=1)["totals"]["tasks"] == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--since", "last week"], "expected a date"),
        (["--since", "2026-02-01", "--until", "2026-01-01"], "must come before"),
        (["--by", "colour"], "'colour' is none of"),
        (["--format", "pdf"], "no reporter named 'pdf'"),
        (["-o", "report.pdf"], "pass --format"),
        (["-o", "log.json"], "is one of the logs"),
        (["--model", "heron-1"], "--agent-model"),
        (["--gate", "log.json=missing.json"], "missing.json"),
        (["--gate", "nobody=log.json"], "no session has this id"),
        (["--gate", "log.json#2=log.json"], "last task is number 1"),
        (["elsewhere"], "elsewhere does not exist"),
    ],
)
def test_mistakes_are_explained(cli, tmp_path, flags, message):
    before = atif(tmp_path / "log.json", "Fix").read_bytes()
    finished = cli("report", "log.json", *KEYWORD, *flags, status=None)
    assert finished.returncode in (1, 2)
    assert message in finished.stderr
    assert (tmp_path / "log.json").read_bytes() == before


def test_no_output_and_no_store_holds_text_from_a_log(cli, home, tmp_path):
    log = atif(tmp_path / "log.json", ("Fix the quokka", "The quokka is fixed."), ("Next quokka!!", "quokka"))
    for suffix in ("txt", "html", "json", "md", "csv"):
        cli("report", log, *KEYWORD, "-o", f"out/report.{suffix}")
    files = [*(tmp_path / "out").iterdir(), *(home / "afteraction").iterdir()]
    assert len(files) == 6
    for file in files:
        assert b"heron" in file.read_bytes()
        assert b"quokka" not in file.read_bytes()
