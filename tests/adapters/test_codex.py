import gzip
import json
import sys
from datetime import UTC, datetime

import pytest
from afteraction.session import ModelCall, Note, Reply, ToolCall
from afteraction.units import split_turns
from sessions import (
    ADAPTERS,
    ROOT,
    events_of,
    json_lines,
    prompts_of,
    readings_in,
    session_in,
    session_of,
    sessions_once,
    tokens,
    write_lines,
)

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

EITHER_ORDER = pytest.mark.parametrize("step", [1, -1], ids=["parent first", "fork first"])


def made_at(moment):
    """An id that tells its age, as Codex's do."""
    return f"01a20000-{moment:04x}-7000-8000-000000000000"


PARENT, CHILD = made_at(0), made_at(50)


def meta(thread=PARENT, **fields):
    return "session_meta", {"id": thread, "cwd": "/home/dev/shop", **fields}


def event(kind, **fields):
    return "event_msg", {"type": kind, **fields}


def item(kind, **fields):
    return "response_item", {"type": kind, **fields}


def message(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def usage(calls):
    return {"input_tokens": 1000 * calls, "cached_input_tokens": 600 * calls, "output_tokens": 50 * calls}


def count(total, last=1):
    return event("token_count", info={"total_token_usage": usage(total), "last_token_usage": last and usage(last)})


def record(response):
    return "token_usage_record", {"response_id": response, "model": "gpt-5-mini", "usage": usage(1)}


def turn(turn_id, text, *work):
    return [
        ("turn_context", {"turn_id": turn_id, "model": "gpt-5", "effort": "high"}),
        *(message("user", text), event("user_message", message=text)),
        *(event("agent_message", message="Done."), message("assistant", "Done.")),
        *work,
        event("task_complete", last_agent_message="Done."),
    ]


def call(name, tool, arguments, output):
    return [
        item("function_call", call_id=name, name=tool, arguments=json.dumps(arguments)),
        item("function_call_output", call_id=name, output=output),
    ]


def rollout(*records, start=0, pace=1):
    return [
        {
            "timestamp": datetime.fromtimestamp(1_796_000_000 + start + pace * number, UTC).isoformat(),
            "type": kind,
            "payload": payload,
        }
        for number, (kind, payload) in enumerate(records)
    ]


def read(*records):
    return session_of(rollout(meta(), *records))


@EITHER_ORDER
@pytest.mark.parametrize("keep_text", [True, False])
def test_known_usage(step, keep_text):
    folder = ROOT / "tests/cases/known-usage/codex-resumed-and-forked"
    sessions = sessions_once(readings_in(folder, keep_text=keep_text)[::step])
    assert tokens(*sessions) == [3000, 1800, 150]
    assert len(prompts_of(*sessions)) == 3
    assert all(session.usage_complete for session in sessions)


NO_TOTAL = {"total_token_usage": {"input_tokens": None}, "last_token_usage": usage(1)}


@pytest.mark.parametrize(
    ("counts", "calls"),
    [
        pytest.param([count(1), count(1), event("token_count", info=None), count(2), count(2)], 2, id="repeated"),
        pytest.param([count(1), count(2), count(1), count(2)], 4, id="restarted"),
        pytest.param([count(1), count(2, last=2)], 3, id="restarted higher"),
        pytest.param([count(1, None), count(3, None), count(1, None)], 4, id="totals only"),
        pytest.param([event("token_count", info=NO_TOTAL), count(2)], 2, id="a total unknown"),
        pytest.param([count(1), count(3)], 3, id="a count unwritten"),
        pytest.param([record("r1"), count(1), count(1), record("r2"), record("r2"), count(2)], 2, id="records first"),
        pytest.param([count(1), record("r1"), count(2), record("r2")], 2, id="counts first"),
    ],
)
def test_each_call_counts_once(counts, calls):
    """Pitfall: counting a `token_count` whose total did not move."""
    session = read(*turn("t", "Hello.", *counts))
    assert (tokens(session), session.usage_complete) == (list(usage(calls).values()), True)


def test_a_session_resumed_by_a_release_with_records():
    session = read(*turn("t1", "One.", count(1)), *turn("t2", "Two.", count(1), record("r"), count(2)))
    assert [(call.model, call.effort) for call in session.model_calls] == [("gpt-5", "high"), ("gpt-5-mini", "high")]


@pytest.mark.parametrize(("counts", "expected"), [([], None), ([count(5)], 1000)], ids=["none", "earlier ones"])
def test_missing_counts_make_a_lower_bound(counts, expected):
    session = read(*turn("t", "Hello.", *counts))
    assert (tokens(session)[0], session.usage_complete) == (expected, False)


@EITHER_ORDER
@pytest.mark.parametrize("name", [made_at, "turn-{}".format, lambda _: None], ids=["dated", "opaque", "no turn ids"])
def test_a_replayed_history_counts_once_and_equal_counts_prove_nothing(tmp_path, step, name):
    """Pitfall: charging a fork for its parent's lines under new times."""
    shared = [meta(), *turn(name(1), "First.", count(1))]
    write_lines(tmp_path / "1.jsonl", rollout(*shared, *turn(name(20), "Left.", count(2))))
    replay = rollout(meta(CHILD, forked_from_id=PARENT), *shared, start=50, pace=0.001)
    write_lines(tmp_path / "2.jsonl", replay + rollout(*turn(name(60), "Right.", count(1), count(2)), start=60))
    sessions = sessions_once(readings_in(tmp_path)[::step])
    assert tokens(*sessions) == [3000, 1800, 150]
    assert sorted(prompts_of(*sessions)) == ["First.", "Left.", "Right."]
    assert {session.id for session in sessions} == {PARENT, CHILD}


@pytest.mark.parametrize("replay", [[], [meta(), *turn(made_at(1), "First.", count(1))]])
def test_an_unused_fork_costs_nothing(replay):
    """Pitfall: taking a copied settings event for the end of the replay."""
    records = meta(CHILD, forked_from_id=PARENT), *replay, event("thread_settings_applied"), count(2)
    session = session_of(rollout(*records))
    assert (session.events, session.usage_complete) == ([], True)


def test_a_fork_starts_from_its_parents_total():
    session = session_of(rollout(meta(CHILD, forked_from_id=PARENT), *turn(made_at(60), "Go on.", count(8))))
    assert (tokens(session), session.usage_complete) == ([1000, 600, 50], True)


@pytest.mark.parametrize(("suffix", "pack"), [("", bytes), (".zst", zstd.compress), (".gz", gzip.compress)])
def test_archived_rollouts_are_found_and_count_once(home, suffix, pack):
    """Pitfall: usage that vanishes, or doubles, when a rollout is archived."""
    moved, copied = (rollout(meta(name), *turn("t", "Hello.", count(1))) for name in (PARENT, CHILD))
    write_lines(home / ".codex/sessions/2026/12/01/rollout-b.jsonl", copied)
    (archive := home / ".codex/archived_sessions").mkdir()
    for name, lines in (("a", moved), ("b", copied)):
        (archive / f"rollout-{name}.jsonl{suffix}").write_bytes(pack(json_lines(lines)))
    (adapter,) = (each for each in ADAPTERS if each.name == "codex")
    sessions = sessions_once([reading for root in adapter.roots() for reading in readings_in(root)])
    assert tokens(*sessions) == [2000, 1200, 100]


def spawned(thread, parent):
    return meta(thread, source={"subagent": {"thread_spawn": {"parent_thread_id": parent, "agent_role": "explorer"}}})


DELEGATION = [meta(), *turn(made_at(1), "Audit it.", *call("c", "spawn_agent", {}, "ok"), count(1))]


def test_subagents_work_in_the_turn_that_delegated(tmp_path):
    lines = rollout(*DELEGATION, *turn(made_at(90), "Thanks.", count(2)))
    main = write_lines(tmp_path / "sessions/2026/12/01/rollout-1.jsonl", lines)
    replay = rollout(spawned(CHILD, PARENT), *DELEGATION, start=6.5, pace=0)
    work = rollout(*turn(made_at(51), "Look.", count(2)), start=6.5, pace=30)
    write_lines(tmp_path / "sessions/2026/12/02/rollout-2.jsonl", replay + work)
    nested = rollout(spawned(made_at(52), CHILD), *turn(made_at(53), "Look closer.", count(1)), start=7)
    (tmp_path / "archived_sessions").mkdir()
    (tmp_path / "archived_sessions/rollout-3.jsonl.zst").write_bytes(zstd.compress(json_lines(nested)))
    for path in (tmp_path, main):
        session = session_in(path)
        assert [[call.role for call in turn.of(ModelCall)] for turn in split_turns(session)] == [
            ["explorer", "explorer", "orchestrator"],
            ["orchestrator"],
        ]
        assert (tokens(session), session.log_files, session.usage_complete) == ([4000, 2400, 200], 3, True)


def test_a_subagent_without_a_log_makes_a_lower_bound():
    session = session_of(rollout(*DELEGATION))
    assert (session.warnings["subagent_logs_missing"], session.usage_complete) == (1, False)


def test_a_subagent_without_its_parent_has_usage_and_no_prompts():
    session = session_of(rollout(spawned(CHILD, PARENT), *turn(made_at(51), "Look.", count(1))))
    assert (prompts_of(session), tokens(session)) == ([], [1000, 600, 50])


TYPED = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nRename it.\n"
AS_EVENT = event("user_message", message=TYPED)
AS_PAGE = event("item_completed", item={"type": "UserMessage", "content": [{"type": "text", "text": TYPED}]})


@pytest.mark.parametrize("events", [[], [AS_EVENT], [AS_PAGE], [AS_PAGE, AS_EVENT]])
def test_each_prompt_and_reply_is_read_once_without_injected_text(events):
    context = ["# AGENTS.md instructions for /shop\nBe brief.", "<environment_context>\n</environment_context>"]
    skill = message("user", "<skill>\n<name>rename</name>\nSteps.</skill>")
    exchange = [
        message("user", TYPED),
        *events,
        skill,
        message("assistant", "Done."),
        event("agent_message", message="Done."),
    ]
    session = read(message("developer", "Rules."), *(message("user", text) for text in context), *exchange, *exchange)
    assert (prompts_of(session), session.project) == (["Rename it."] * 2, "shop")
    for each in split_turns(session):
        assert [reply.text for reply in each.of(Reply)] == ["Done."]
        assert [(note.kind, note.text) for note in each.of(Note)] == [("skill", "rename")]
        assert each.claimed_done


def test_how_turns_end():
    session = read(
        *turn("t1", "One."),
        *(event("user_message", message="Two."), event("agent_message", message="Well"), event("turn_aborted")),
        *(event("user_message", message="Three."), event("error", message="Limit reached."), event("task_complete")),
        *(event("user_message", message="Four."), event("agent_message", message="Looking.", phase="commentary")),
        event("user_message", message="Use tabs."),
    )
    turns = split_turns(session)
    assert [each.claimed_done for each in turns] == [True, False, False, False, False]
    reasons = ["turn_complete", "turn_aborted", "turn_complete", "superseded", "session_end"]
    assert [each.close_reason for each in turns] == reasons
    assert [note.text for note in turns[2].of(Note)] == ["Limit reached."]


@pytest.mark.parametrize(
    ("output", "ok", "exit_code"),
    [
        ("Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n1 failed", False, 2),
        ("Exit code: 0\nOutput:\nProcess exited with code 1", True, 0),
        ('{"output":"1 failed","metadata":{"exit_code":1,"duration_seconds":0.2}}', False, 1),
        ("aborted by user after 3s", False, None),
        ("exec command rejected by user", False, None),
        ([{"type": "input_text", "text": "Script failed\nOutput:\n"}], False, None),
    ],
)
def test_results_agree_with_and_without_text(tmp_path, output, ok, exit_code):
    records = call("c", "shell", {"command": ["bash", "-lc", "pytest"]}, output)
    path = write_lines(tmp_path / "log.jsonl", rollout(meta(), *records))
    session, bare = session_in(path), readings_in(path, keep_text=False)[0].session
    (tool,) = events_of(session, ToolCall)
    assert (tool.command, tool.ok, tool.exit_code) == ("pytest", ok, exit_code)
    assert [each.ok for each in events_of(bare, ToolCall)] == [ok]
    assert [note.kind for note in events_of(session, Note)] == ["denial"] * ("rejected" in output)


def test_a_long_command_gets_the_exit_code_that_a_later_poll_saw():
    started = call("c1", "exec_command", {"cmd": "cargo test"}, "Process running with session ID 7\nOutput:\n")
    polled = call("c2", "write_stdin", {"session_id": 7}, "Process exited with code 101\nOutput:\n2 failed")
    tests, _ = events_of(read(*started, *polled), ToolCall)
    assert (tests.exit_code, tests.output.endswith("2 failed")) == (101, True)


def test_commands_and_edits_within_a_script():
    script = 'await tools.exec_command({cmd:"go test \\"./...\\""}); await tools.apply_patch("*** Begin Patch\\n")'
    changes = {"a.go": {"type": "update", "unified_diff": "@@\n-a\n+b\n"}, "b.go": {"type": "add", "content": "c\nd\n"}}
    session = read(
        item("custom_tool_call", call_id="c", name="exec", input=script),
        event("patch_apply_end", call_id="inner", success=True, changes=changes),
    )
    ran, edit = events_of(session, ToolCall)
    assert (ran.command, ran.paths) == ('go test "./..."', ())
    assert (edit.paths, edit.lines_added, edit.lines_removed) == (("a.go", "b.go"), 3, 1)


def test_codex_home_moves_the_roots(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    (adapter,) = (each for each in ADAPTERS if each.name == "codex")
    assert list(adapter.roots()) == [tmp_path / "sessions", tmp_path / "archived_sessions"]
