import json

import pytest
from afteraction.reading import read_events
from afteraction.session import Completion, Note, Prompt, Reply, ToolCall
from afteraction.testing import Conversation
from sessions import ADAPTERS, events_of, readings_in, session_in, session_of, summed, write_json

TASK = "Make the exporter skip customers that have no address."


def document(*steps, **fields):
    return {"steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)], **fields}


def user(text):
    return {"source": "user", "message": text}


def agent(tokens=None, **fields):
    metrics = {"metrics": {"prompt_tokens": tokens, "completion_tokens": 10}} if tokens else {}
    return {"source": "agent", "message": "Working.", **metrics, **fields}


def delegating(**reference):
    return agent(100, observation={"results": [{"subagent_trajectory_ref": [reference, reference]}]})


def prompts(*steps):
    return [prompt.text for prompt in events_of(session_of([document(*steps)]), Prompt)]


HANDOVER = (
    f"You are picking up work from a previous AI agent.\n**Original Task:** {TASK}\n**Summary from Previous Agent:**"
)
SYSTEM_PROMPT = "You are Example agent, a helpful AI assistant.\n" + "Follow the house rules.\n" * 60


@pytest.mark.parametrize(
    "steps",
    [
        [user(SYSTEM_PROMPT), user(TASK), agent()],
        [user(f"{SYSTEM_PROMPT}\nTask Description:\n{TASK}\n\nCurrent terminal state:\n$ "), agent()],
        [user(f"<uploaded_files>\n/repo\n</uploaded_files>\n<issue_description>\n{TASK}\n</issue_description>\nSteps")],
        [user(HANDOVER), agent()],
        [user(TASK), agent(), user(HANDOVER), agent()],
        [user("# AGENTS.md instructions for /repo\n\nUse tabs."), user(TASK)],
        [user("<environment_context>\n<cwd>/repo</cwd>\n</environment_context>"), user(TASK)],
        [user(TASK), agent(), user("Please continue working on the task on whatever approach fits."), agent()],
        [user(TASK), {**user("Name this chat."), "extra": {"auxiliary": True}}],
    ],
)
def test_the_request_is_the_task_and_not_the_harness(steps):
    assert prompts(*steps) == [TASK]


def test_people_may_assign_a_role_and_repeat_themselves():
    assert prompts(user(SYSTEM_PROMPT), agent()) == [SYSTEM_PROMPT.strip()]
    assert prompts(user("go on"), user("go on"), agent(), user("go on")) == ["go on"] * 3


def test_edits_commands_and_exit_codes():
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-one\n+two\n+three\n*** Add File: b.py\n+new\n*** End Patch"
    session = session_of(
        Conversation()
        .user(TASK)
        .edit("src/export.py", "a\nb\n", "c")
        .tool("apply_patch", {"input": patch})
        .tool("file_editor", {"command": "view", "path": "read-only.py"})
        .tool("custom", {}, toolTelemetry={"metrics": {"linesAdded": 7}, "properties": {"filePaths": '["c.py"]'}})
        .tool("bash", {"command": "pytest"}, "1 failed\n<exited with exit code 1>")
        .tool("exec_command", {"cmd": "make"}, "Wall time: 1 s\nProcess exited with code 2\nOutput:\n")
        .tool("bash", {"command": "ls"}, "the build failed with exit code 9 last week\nREADME", is_error=True)
        .command("cargo test", exit_code=101)
        .events
    )
    calls = events_of(session, ToolCall)
    assert [(call.paths, call.lines_added, call.lines_removed, call.command) for call in calls[:4]] == [
        (("src/export.py",), 1, 2, ""),
        (("a.py", "b.py"), 3, 1, ""),
        ((), 0, 0, ""),
        (("c.py",), 7, 0, ""),
    ]
    assert [(call.exit_code, call.ok) for call in calls[4:]] == [(1, True), (2, True), (None, False), (101, True)]
    assert calls[4].output.startswith("1 failed")


def test_caps_count_utf16_units():
    patch = "*** Begin Patch\n" + "".join(f"*** Add File: f{number}\n" for number in range(600))
    conversation = Conversation().user("😀" * 2001).agent("😀" * 1001).command("echo " + "😀" * 100)
    session = session_of(conversation.tool("apply_patch", {"input": patch}).events)
    command, edit = events_of(session, ToolCall)
    texts = events_of(session, Prompt)[0].text, events_of(session, Reply)[0].text, command.command
    for text, cap in zip(texts, (4000, 2000, 160), strict=True):
        assert cap - 2 <= len(text.encode("utf-16-le")) // 2 <= cap
    assert len(edit.paths) == 512


@pytest.mark.parametrize(
    ("output", "metadata", "accepted"),
    [
        ("Done", {}, True),
        ('{"outcome": "blocked"}', {}, True),
        ('{"taskCompletionDecision": {"outcome": "blocked"}}', {}, False),
        ("Done", {"taskCompletionDecision": {"outcome": "continue"}}, False),
        ("Done", {"withdrawn": True}, False),
    ],
)
def test_completion_decisions(output, metadata, accepted):
    session = session_of(Conversation().user(TASK).tool("task_complete", {}, output, **metadata).events)
    assert [claim.accepted for claim in events_of(session, Completion)] == [accepted]


def test_uncommitted_fusion_work_keeps_its_edits_but_claims_nothing():
    events = Conversation().user(TASK).edit("a.py").events
    events[1] |= {"message": "All done.", "extra": {"fusion": {"committed": False}, "task_complete": True}}
    session = session_of(events)
    assert events_of(session, ToolCall)[0].paths == ("a.py",)
    assert events_of(session, Completion) == []
    assert events_of(session, Reply) == []


def test_commands_in_a_raw_terminus_reply():
    message = json.dumps({"commands": [{"keystrokes": "make\n"}], "task_complete": True})
    step = agent(message=message, observation={"results": [{"content": "$ "}]})
    session = session_of([document(user(TASK), step, user("Previous response had parsing errors: x"))])
    assert events_of(session, ToolCall)[0].command.strip() == "make"
    assert events_of(session, Completion)[0].accepted
    assert [note.kind for note in events_of(session, Note)] == ["nudge"]


def test_subagents_are_followed_once_and_their_cost_is_not_added_twice():
    """Pitfall: totals that leave out subagents."""
    child = document(user("Search."), agent(50), trajectory_id="t", final_metrics={"total_cost_usd": 1})
    parent = document(user(TASK), delegating(trajectory_id="t"), final_metrics={"total_cost_usd": 3})
    session = session_of([{**parent, "subagent_trajectories": [child]}])
    assert [(call.agent, call.input_tokens, call.usd) for call in session.model_calls] == [(None, 100, 2), ("t", 50, 1)]


def test_referenced_files_are_one_archive_even_in_a_cycle(tmp_path):
    write_json(tmp_path / "a-child.json", document(user("Search."), agent(50), continued_trajectory_ref="a-child.json"))
    write_json(tmp_path / "b-more.json", document(user(TASK), agent(7), continued_trajectory_ref="run.json"))
    main = document(user(TASK), delegating(trajectory_path="a-child.json"), continued_trajectory_ref="b-more.json")
    write_json(tmp_path / "run.json", main)
    for path in (tmp_path, tmp_path / "run.json"):
        session = session_in(path)
        assert (summed(session, "input_tokens"), len(events_of(session, Prompt))) == (157, 1)


def test_no_reference_leaves_the_folder(tmp_path):
    outside = write_json(tmp_path / "outside.json", document(agent(9000)))
    (tmp_path / "run").mkdir()
    (tmp_path / "run/link.txt").symlink_to(outside)
    for reference in ("../outside.json", str(outside), "link.txt", "a\0b", "x" * 5000):
        session = session_in(write_json(tmp_path / "run/t.json", document(delegating(trajectory_path=reference))))
        assert (summed(session, "input_tokens"), session.usage_complete) == (100, False)
        assert session.warnings["subagent_logs_missing"]


def test_subagent_depth_is_limited():
    nested = document(agent(), trajectory_id="t")
    for _ in range(40):
        nested = document(delegating(trajectory_id="t"), trajectory_id="t", subagent_trajectories=[nested])
    assert "limit of 32" in read_events([nested], ADAPTERS).errors[0]


def test_copied_context_is_not_usage():
    """Pitfall: copied steps counted as new, here by the stated totals too."""
    run = document(
        agent(900, is_copied_context=True), user(TASK), agent(100), final_metrics={"total_prompt_tokens": 1000}
    )
    assert summed(session_of([run]), "input_tokens") == 100


@pytest.mark.parametrize(
    ("steps", "stated", "expected"),
    [
        ([agent(), agent()], 500, (500, 2)),
        ([agent(100), agent(200)], 350, (350, 2)),
        ([agent(100), agent(100), agent(200)], 300, (300, 2)),
        ([agent(100), agent(100)], 200, (200, 2)),
        ([agent()], 0, (None, 1)),
    ],
    ids=["totals only", "calls missing", "metrics repeated", "equal calls", "unmeasured"],
)
def test_steps_are_squared_with_the_totals(steps, stated, expected):
    session = session_of([document(user(TASK), *steps, final_metrics={"total_prompt_tokens": stated})])
    assert (summed(session, "input_tokens"), sum(call.calls for call in session.model_calls)) == expected


def test_repeated_step_ids_are_refused_for_rows_but_measured(tmp_path):
    run = document(user(TASK), agent(100), agent(100, step_id=2), agent(7, step_id=2))
    assert read_events([run], ADAPTERS).errors == ["events[0].steps[2].step_id: repeats that of steps[1]"]
    session = session_in(write_json(tmp_path / "run.json", run))
    assert (summed(session, "input_tokens"), session.warnings) == (107, {"repeated_step_ids": 2})


def test_an_orphaned_result_is_a_warning():
    """Pitfall: one result without a call spoiling the file."""
    session = session_of([document(user(TASK), agent(observation={"results": [{"source_call_id": "gone"}]}))])
    assert session.warnings == {"tool_results_without_call": 1}


def test_a_shared_session_id_is_not_the_identity(tmp_path):
    """Pitfall: documents of one run colliding."""
    for name, text in {"a": "One", "b": "Two", "moved": "One"}.items():
        write_json(tmp_path / f"{name}.json", document(user(text), session_id="run"))
    first, second, moved = (reading.session for reading in readings_in(tmp_path))
    assert first.id == moved.id
    assert first.id != second.id


@pytest.mark.parametrize(
    ("verifier", "reward"),
    [({"rewards": {"reward": 1, "style": 0}}, 1), ({"scores": {"score": 0.9, "score_binary": 0}}, 0), (None, 0.5)],
)
def test_a_harbor_trial(tmp_path, verifier, reward):
    trial = tmp_path / "job/fix__abc"
    write_json(trial / "agent/trajectory.json", document(user(TASK), agent(5)))
    write_json(trial / "verifier/reward.txt", 0.5)
    write_json(trial.parent / "result.json", {"n_total_trials": 1})
    result = {"task_name": "fix-exporter", "verifier_result": verifier, "agent_info": {"model_info": {"name": "m"}}}
    write_json(trial / "result.json", result)
    session = session_in(tmp_path)
    assert (session.trial.task, session.trial.job, session.trial.reward) == ("fix-exporter", "job", reward)
    assert session.model_calls[0].model == "m"
    assert bool(session.warnings["reward_file_disagrees"]) == bool(verifier)


def test_a_trial_of_several_steps_is_one_session(tmp_path):
    for name in ("plan", "build"):
        write_json(tmp_path / f"t/steps/{name}/agent/trajectory.json", document(user(f"Now {name}."), agent(5)))
    write_json(tmp_path / "t/result.json", {"step_results": [{"step_name": "plan"}, {"step_name": "build"}]})
    (reading,) = readings_in(tmp_path)
    assert [prompt.text for prompt in events_of(reading.session, Prompt)] == ["Now plan.", "Now build."]


@pytest.mark.parametrize("other", [{"steps": 100}, {"steps": ["build"]}, {"source": "app", "message": "started"}])
def test_other_json_with_like_keys_is_passed_over_in_a_folder(tmp_path, other):
    write_json(tmp_path / "other.json", other)
    assert not any(reading.session or reading.errors for reading in readings_in(tmp_path))


def test_a_subagent_file_is_no_session_of_its_own_when_its_parent_is_in_utf_16(tmp_path):
    write_json(tmp_path / "child.json", document(user("Look"), agent(7)))
    parent = document(user(TASK), delegating(trajectory_path="child.json"))
    (tmp_path / "parent.json").write_text(json.dumps(parent), encoding="utf-16")
    assert [reading.session.log_files for reading in readings_in(tmp_path)] == [2]


def tool_step(name, content="ok", arguments=None, *, call=None, result=None, step=None):
    calls = [{"tool_call_id": "c", "function_name": name, "arguments": arguments or {}, "extra": call}]
    results = [{"source_call_id": "c", "content": content, "extra": result}]
    return agent(tool_calls=calls, observation={"results": results}, extra=step)


@pytest.mark.parametrize("as_text", [False, True])
def test_a_structured_result_gives_the_exit_code_and_output(as_text):
    content = {"exitCode": 2, "stdout": "collecting\n" * 50 + "1 failed", "stderr": ""}
    step = tool_step("bash", json.dumps(content) if as_text else content, {"command": "pytest"})
    (call,) = events_of(session_of([document(user(TASK), step)]), ToolCall)
    assert (call.exit_code, call.output.splitlines()[-1]) == (2, "1 failed")


def test_edits_come_from_patch_summaries_and_churn():
    step = tool_step("apply_patch", "Modified 2 file(s): a.py, b.py", result={"churn": {"linesAdded": 7}})
    (call,) = events_of(session_of([document(user(TASK), step)]), ToolCall)
    assert (call.paths, call.lines_added) == (("a.py", "b.py"), 7)


BLOCKED = {"taskCompletionDecision": {"outcome": "blocked"}}


@pytest.mark.parametrize("place", ["call", "result", "step"])
@pytest.mark.parametrize("extra", [BLOCKED, {"tool_telemetry": BLOCKED}, {"withdrawn": True}])
def test_a_completion_can_be_refused_in_any_place(place, extra):
    session = session_of([document(user(TASK), tool_step("task_complete", **{place: extra}))])
    assert [claim.accepted for claim in events_of(session, Completion)] == [False]


def test_uncommitted_work_leaves_an_earlier_claim_standing():
    steps = tool_step("task_complete"), tool_step("task_complete", step={"fusion": {"committed": False}})
    assert [claim.accepted for claim in events_of(session_of([document(user(TASK), *steps)]), Completion)] == [True]


@pytest.mark.parametrize("embedded_twice", [False, True])
def test_a_subagent_may_refer_to_its_sibling_which_counts_once(embedded_twice):
    leaf = document(agent(1), trajectory_id="leaf")
    middle = document(
        delegating(trajectory_id="leaf"), trajectory_id="middle", subagent_trajectories=[leaf] * embedded_twice
    )
    steps = [delegating(trajectory_id=name) for name in ["middle", "leaf"][: 1 + embedded_twice]]
    session = session_of([document(user(TASK), *steps, subagent_trajectories=[middle, leaf])])
    assert summed(session, "input_tokens") == 100 * len(steps) + 101


@pytest.mark.parametrize(("blocks", "place"), [([{"type": "text"}], "message[0].text: missing"), (["a", 1], "[1]")])
def test_a_damaged_block_does_not_make_a_prompt_vanish(blocks, place):
    assert place in read_events([document(user(blocks))], ADAPTERS).errors[0]
