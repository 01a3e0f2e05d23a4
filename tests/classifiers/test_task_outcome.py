import pytest
from afteraction import Answer, Plugins, classify_trajectory
from afteraction.testing import Conversation, ScriptedJudge, rows_of
from sessions import native


def fixing():
    return Conversation().user("Fix the crash in the invoice exporter.").edit("export.py")


def judged(conversation, judge=None):
    """The first task's row and evidence. Only a prompt that starts with `New:` opens another."""

    def script(question):
        return {"boundary": "new_task" if question.evidence.get("prompt", "").startswith("New:") else "continuation"}

    judge = judge or ScriptedJudge(script)
    rows = classify_trajectory(conversation.events, ["task_outcome"], judge).classifications
    return next(row for row in rows if row.classifier == "task_outcome"), judge.evidence_for("task_outcome")[0]


def check_signals(evidence):
    return {name for name in evidence if name.startswith(("tests_", "build_", "run_failed", "unchecked"))}


@pytest.mark.parametrize(
    ("command", "passing", "failing"),
    [
        ("uv run pytest -q", "12 passed, 1 xfailed in 0.3s", "1 failed, 11 passed in 0.3s"),
        ("python -m unittest", "Ran 4 tests in 0.1s\n\nOK", "Ran 4 tests in 0.1s\n\nFAILED (failures=1)"),
        ("npx jest", "Tests: 9 passed, 9 total", "Tests: \x1b[31m2 failed\x1b[0m, 7 passed, 9 total"),
        ("npm test", "  9 passing (20ms)", "  7 passing (20ms)\n  2 failing"),
        ("node --test", "# pass 3\n# fail 0", "# pass 2\n# fail 1"),
        ("go test ./...", "ok  \texample.com/a\t0.2s", "ok  \texample.com/a\t0.2s\nFAIL\texample.com/b [build failed]"),
        ("cargo test", "test result: ok. 5 passed; 0 failed", "error[E0308]: mismatched types"),
        ("./mvnw -q test", "Tests run: 8, Failures: 0, Errors: 0", "Tests run: 8, Failures: 0, Errors: 2"),
        ("./gradlew :app:test", "BUILD SUCCESSFUL in 4s", "BUILD FAILED in 4s"),
        ("dotnet test", "Passed!  - Failed: 0, Passed: 6", "Failed!  - Failed: 1, Passed: 5"),
        ("bundle exec rspec", "10 examples, 0 failures", "10 examples, 1 failure"),
        ("vendor/bin/phpunit", "OK (3 tests, 5 assertions)", "FAILURES!\nTests: 3, Assertions: 5, Failures: 1."),
        ("ctest", "100% tests passed, 0 tests failed out of 4\nAll tests passed", "75% tests passed, 1 tests failed"),
        ("./ci/anything.sh", "3 passed in 1s", "1 failed in 1s\n" + "=" * 900 + "\n" * 900),
    ],
)
def test_a_runners_report_is_read_though_a_pipe_hides_its_exit_code(command, passing, failing):
    for output, signal in ((passing, "tests_passed"), (failing, "tests_failed")):
        row, evidence = judged(fixing().command(f"{command} 2>&1 | tail", output).complete())
        assert (check_signals(evidence), row.labels["basis"]) == ({signal}, "checks")
        assert command in evidence["last_checks"][0]


@pytest.mark.parametrize(
    ("conversation", "signals", "basis"),
    [
        (fixing().command("make test", "", 2), {"tests_failed"}, "checks"),
        (fixing().command("npx tsc | head", "a.ts(1,2): error TS2304: no name"), {"build_failed"}, "checks"),
        (
            fixing().command("pytest", "1 failed", 1).edit("a.py").command("pytest", "1 passed"),
            {"tests_passed"},
            "checks",
        ),
        (fixing().command("pytest", "1 passed").edit("a.py"), {"tests_passed_before_last_edit"}, "claim_only"),
        (
            fixing().command("pytest", "1 passed").command("sed -i s/a/b/ a.py"),
            {"tests_passed_before_last_edit"},
            "claim_only",
        ),
        (fixing().command("pytest", "1 passed").edit("README.md"), {"tests_passed"}, "checks"),
        (
            fixing().command("pytest", "1 passed").command("git stash; pytest", "1 failed", 1),
            {"tests_passed"},
            "checks",
        ),
        (fixing().tool("write_stdin", {"session_id": 4}, "2 failed in 80s"), {"tests_failed"}, "checks"),
        (fixing().command("python app.py", "KeyError: 'city'", 1), {"run_failed"}, "claim_only"),
        (fixing().command("pytest", "pytest: command not found", 127), {"unchecked"}, "claim_only"),
        (fixing().command("pip install pytest", "Installed"), {"unchecked"}, "claim_only"),
        (fixing().command("git commit -m 'make 3 failing tests pass'", "3 failing tests"), {"unchecked"}, "claim_only"),
        (Conversation().user("Run the tests.").command("pytest", "1 failed", 1), set(), "checks"),
    ],
)
def test_which_checks_speak_for_the_work(conversation, signals, basis):
    row, evidence = judged(conversation.complete())
    assert (check_signals(evidence), row.labels["basis"]) == (signals, basis)


@pytest.mark.parametrize(
    ("conversation", "signal", "basis"),
    [
        (fixing().complete().user("It's still broken."), "user_complains", "user_reaction"),
        (fixing().complete().user("还是报错").agent("请重启试试。"), "user_complains", "user_reaction"),
        (fixing().complete().user("thanks, that works"), "user_approves", "user_reaction"),
        (fixing().complete().user("New: write the guide"), "claimed_done", "user_reaction"),
        (fixing().complete().user("still broken").edit("b.py").complete(), "earlier_complaints", "claim_only"),
        (fixing().complete().user("Thanks. Now fix the header too."), "cut_off", "claim_only"),
        (fixing().user("New: write the guide"), "cut_off", "claim_only"),
        (fixing().command("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"), "claimed_done", "claim_only"),
        (fixing().complete().command("ls").command("cat a.py"), "cut_off", "claim_only"),
        (fixing().agent("Now let me run the tests."), "cut_off", "claim_only"),
        (fixing().agent("API Error: 529 overloaded"), "ended_in_error", "claim_only"),
        (fixing().agent("Fixed."), "claimed_done", "claim_only"),
        (fixing().agent("I could not fix it."), "gave_up", "claim_only"),
        (fixing().agent("Done, though PDF export is not implemented."), "limits_admitted", "claim_only"),
        (Conversation().user("Fix it.").command("ls").agent("Fixed."), "no_change_made", "claim_only"),
        (Conversation().user("Fix it.").command("ls"), "nothing_delivered", "claim_only"),
    ],
)
def test_how_the_task_ended(conversation, signal, basis):
    row, evidence = judged(conversation)
    assert (evidence[signal], row.labels["basis"]) == (1, basis)


def test_a_slash_command_is_no_reaction():
    row, _ = judged(fixing().complete().user("/compact"), ScriptedJudge({"boundary": "new_task"}))
    assert row.labels["basis"] == "claim_only"


def test_a_judge_without_estimates_still_gives_p_succeeded():
    class Terse(ScriptedJudge):
        async def answer(self, question):
            await super().answer(question)
            return Answer({"outcome": "failed"}, {"confidence": 0.8})

    row, _ = judged(fixing().complete(), Terse())
    assert row.metrics == pytest.approx({"confidence": 0.8, "succeeded": 0, "p_succeeded": 0.1})


def by_default(conversation):
    return rows_of(Plugins().classifier("task_outcome"), conversation, "embedded")[0]


@pytest.mark.parametrize(
    ("conversation", "outcomes"),
    [
        (fixing().command("pytest", "3 passed").complete("Fixed the crash."), {"succeeded"}),
        (fixing().complete("Fixed the crash.").user("thanks, that works"), {"succeeded"}),
        (
            fixing().command("pytest", "1 failed, 2 passed", 1).complete("Fixed it. All tests pass, and it works."),
            {"failed", "partially_succeeded"},
        ),
        (Conversation().user("Fix the crash in the exporter.").command("ls").abort(), {"abandoned"}),
        (Conversation().user("Fix the crash in the exporter."), {"abandoned"}),
        (fixing().command("pytest", "3 passed").complete().user("still broken"), {"failed", "partially_succeeded"}),
        (fixing().agent("I could not fix it."), {"failed", "partially_succeeded"}),
    ],
)
def test_the_default_judge_follows_the_evidence(conversation, outcomes):
    row = by_default(conversation)
    assert row.labels["outcome"] in outcomes
    assert (row.metrics["p_succeeded"] > 0.5) == row.metrics["succeeded"]


def test_the_default_judge_ranks_by_the_strength_of_the_evidence():
    tasks = [
        fixing().command("pytest", "3 passed"),
        fixing(),
        fixing().command("pytest", "1 failed", 1).edit("b.py"),
        fixing().command("pytest", "1 failed", 1),
    ]
    chances = [by_default(task.complete()).metrics["p_succeeded"] for task in tasks]
    assert chances == sorted(set(chances), reverse=True)


def test_tests_that_the_user_would_not_allow_did_not_fail():
    call = {"toolCallId": "t", "toolName": "bash", "arguments": {"command": "pytest"}}
    conversation = fixing()
    conversation.events += native(
        ("tool.execution_start", call),
        ("permission.completed", {"toolCallId": "t", "result": {"kind": "denied-interactively-by-user"}}),
        ("tool.execution_complete", {"toolCallId": "t", "success": False, "error": {"message": "Rejected."}}),
    )
    row, evidence = judged(conversation.complete())
    assert (row.labels["basis"], check_signals(evidence)) == ("claim_only", {"unchecked"})
