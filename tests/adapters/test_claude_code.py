import json
import uuid

import pytest
from afteraction.archives import find_archives
from afteraction.reading import read_archive
from afteraction.session import Note, Reply, ToolCall
from afteraction.units import split_turns
from sessions import (
    ADAPTERS,
    EXAMPLES,
    ROOT,
    events_of,
    prompts_of,
    readings_in,
    session_in,
    session_of,
    sessions_once,
    summed,
    tokens,
    write_lines,
)

EITHER_ORDER = pytest.mark.parametrize("step", [1, -1], ids=["parent first", "fork first"])
MODEL = "claude-sonnet-4-5"


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def assistant(name, block="Done.", *, stop="end_turn", model=MODEL, usage=(), **fields):
    block = {"type": "text", "text": block} if isinstance(block, str) else block
    usage = {"input_tokens": 400, "cache_read_input_tokens": 600, "output_tokens": 50, **dict(usage)}
    message = {"id": f"msg_{name:0>24}", "model": model, "content": [block], "stop_reason": stop, "usage": usage}
    return {"type": "assistant", "message": message, **fields}


def use(name, tool, arguments, *, response=None, **fields):
    block = {"type": "tool_use", "id": name, "name": tool, "input": arguments}
    return assistant(response or name, block, stop="tool_use", **fields)


def result(name, content="ok", *, error=False, **fields):
    return user([{"type": "tool_result", "tool_use_id": name, "content": content, "is_error": error}], **fields)


def command(name, arguments=""):
    return user(f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>")


def cost_state(usd, calls, started=1, **others):
    usage = {"inputTokens": 400 * calls, "cacheReadInputTokens": 600 * calls, "outputTokens": 50 * calls}
    models = {f"{MODEL}[1m]": {**usage, "costUSD": usd}, **others}
    total = sum(each["costUSD"] for each in models.values())
    return {"type": "cost-state", "totalCostUSD": total, "startTime": started, "modelUsage": models}


def transcript(*records, session="one", start=0, **fields):
    """Gives each record an id, and a time a second after the last."""
    return [
        {
            "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{session} {fields} {second}")),
            "timestamp": f"2026-12-01T10:00:{second:06.3f}Z",
            "sessionId": session,
            "cwd": "/home/dev/shop",
            **fields,
            **record,
        }
        for second, record in ((start + number, record) for number, record in enumerate(records))
    ]


def subagent(*records, start):
    return transcript(*records, start=start, isSidechain=True, agentId="a1")


def read(*records):
    return session_of(transcript(*records))


@EITHER_ORDER
@pytest.mark.parametrize("keep_text", [True, False])
def test_known_usage(step, keep_text):
    folder = ROOT / "tests/cases/known-usage/claude-code-resumed-and-forked"
    sessions = sessions_once(readings_in(folder, keep_text=keep_text)[::step])
    assert tokens(*sessions) == [3000, 1800, 150]
    assert sum(summed(session, "usd") or 0 for session in sessions) == pytest.approx(0.00639)
    assert len(prompts_of(*sessions)) == 3
    assert all(session.usage_complete for session in sessions)


@pytest.mark.parametrize("request_id", ["req_1", None])
def test_a_response_counts_once_with_its_last_usage_all_its_blocks_and_its_first_time(request_id):
    """Pitfalls: summing every line, keeping only the first, and needing `requestId`."""
    session = read(
        user("Tidy up."),
        assistant("m", "Looking.", stop=None, usage={"output_tokens": 2}, requestId=request_id),
        use("t1", "Read", {}, response="m", usage={"output_tokens": 9}, requestId=request_id),
        result("t1"),
        use("t2", "Grep", {}, response="m", requestId=request_id),
    )
    (call,) = session.model_calls
    assert (tokens(session), call.time % 60, session.usage_complete) == ([1000, 600, 50], 1, True)
    assert [tool.name for tool in events_of(session, ToolCall)] == ["Read", "Grep"]


@EITHER_ORDER
def test_copied_history_counts_once(tmp_path, step):
    """Pitfall: keying records by file and offset."""
    shared = transcript(user("First."), assistant("m1"))
    write_lines(tmp_path / "one.jsonl", [*shared, *transcript(user("Left."), assistant("m2"), start=2)])
    copied = [{**record, "sessionId": "two"} for record in shared]
    own = transcript(user("Right."), assistant("m3"), session="two", start=9)
    write_lines(tmp_path / "two.jsonl", [*copied, *own])
    sessions = sessions_once(readings_in(tmp_path)[::step])
    assert tokens(*sessions) == [3000, 1800, 150]
    assert sorted(prompts_of(*sessions)) == ["First.", "Left.", "Right."]


def test_short_ids_from_a_gateway_do_not_match_across_sessions(tmp_path):
    reply = assistant("m")
    reply["message"]["id"] = "msg_1"
    for start, name in enumerate(["one", "two"]):
        write_lines(tmp_path / f"{name}.jsonl", transcript(user("Hello."), reply, session=name, start=start))
    assert tokens(*sessions_once(readings_in(tmp_path))) == [2000, 1200, 100]


def test_cache_writes_are_input_and_keep_their_lifetime():
    """Pitfall: pricing one-hour writes as five-minute ones."""
    split = {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 200}
    usage = {"cache_creation_input_tokens": 300, "cache_creation": split}
    (call,) = read(user("Hello."), assistant("m", usage=usage)).model_calls
    assert (call.input_tokens, call.cache_write_tokens, call.cache_write_1h_tokens) == (1300, 300, 200)


def test_missing_usage_is_unknown_and_unfinished_usage_a_lower_bound():
    bare = assistant("m")
    del bare["message"]["usage"]
    assert tokens(read(user("Hello."), bare)) == [None, None, None]
    assert not read(user("Hello."), assistant("m", stop=None)).usage_complete


@pytest.mark.parametrize("second", [cost_state(3, 2), cost_state(1.5, 1, started=2)], ids=["accumulates", "restarts"])
def test_recorded_cost_over_a_resume(second):
    session = read(user("One."), assistant("m1"), cost_state(1.5, 1), user("Two."), assistant("m2"), second)
    assert [call.usd for call in session.model_calls] == [1.5, 1.5]


def test_calls_that_no_total_covers_have_no_cost():
    records = user("One."), assistant("m1"), user("Two."), assistant("m2"), cost_state(2, 1), assistant("m3")
    assert [call.usd for call in read(*records).model_calls] == [None, 2, None]


def test_a_total_with_an_unpriced_model_is_not_money():
    state = {**cost_state(2, 1), "hasUnknownModelCost": True}
    assert summed(read(user("Hello."), assistant("m"), state), "usd") is None


@EITHER_ORDER
def test_side_calls_count_once_although_a_fork_inherits_the_total(tmp_path, step):
    title = {"claude-haiku-4-5": {"inputTokens": 70, "outputTokens": 7, "costUSD": 0.25}}
    shared = transcript(user("First."), assistant("m1", requestSessionId="one"))
    write_lines(tmp_path / "one.jsonl", [*shared, cost_state(1, 1, **title)])
    own = transcript(user("Second."), assistant("m2"), session="two", start=9)
    copied = [{**record, "sessionId": "two"} for record in shared]
    write_lines(tmp_path / "two.jsonl", [*copied, *own, cost_state(2, 2, **title)])
    sessions = sessions_once(readings_in(tmp_path)[::step])
    assert tokens(*sessions) == [2070, 1200, 107]
    assert sum(summed(session, "usd") for session in sessions) == 2.25


@pytest.mark.parametrize("order", [1, -1])
def test_copied_history_counts_for_the_parent_whichever_is_found_first(order):
    logs = sorted((ROOT / "tests/cases/known-usage").glob("claude-code*/projects/*/*.jsonl"))
    readings = [read_archive(archive, ADAPTERS) for archive in find_archives(logs[::order], ADAPTERS)]
    by_id = {session.id: summed(session, "output_tokens") for session in sessions_once(readings)}
    assert by_id == {logs[0].stem: 100, logs[1].stem: 50}


def test_a_total_under_another_model_name_adds_no_tokens():
    session = read(user("Hello."), assistant("m", model="gateway/sonnet"), cost_state(2, 1))
    assert (tokens(session), summed(session, "usd")) == ([1000, 600, 50], 2)


DELEGATION = (
    user("Audit the exports."),
    use("t1", "Agent", {"subagent_type": "Explore", "prompt": "Look."}),
    result("t1", toolUseResult={"status": "async_launched", "agentId": "a1"}),
    assistant("m1", "Started."),
    user("Meanwhile, what day is it?"),
    assistant("m2", "Tuesday."),
)


@pytest.mark.parametrize("place", ["one/subagents/agent-a1", "one/subagents/workflows/w/agent-a1", "agent-a1"])
def test_a_subagent_works_in_the_turn_that_instructed_it(tmp_path, place):
    main = write_lines(tmp_path / "one.jsonl", transcript(*DELEGATION))
    # The first job runs on beside the second turn, in which the subagent gets another.
    first = subagent(user("Look."), start=1.5) + subagent(use("s1", "Bash", {"command": "ls"}), start=4.2)
    write_lines(tmp_path / f"{place}.jsonl", first + subagent(user("Look again."), assistant("s2"), start=4.5))
    for path in (tmp_path, main):
        session = session_in(path)
        turns = split_turns(session)
        assert [[event.agent for event in turn.of(ToolCall) + turn.of(Reply)] for turn in turns] == [
            [None, "a1", None],
            ["a1", None],
        ]
        assert [call.role for call in session.model_calls if call.agent] == ["Explore", "Explore"]
        assert (tokens(session), session.log_files, session.usage_complete) == ([5000, 3000, 250], 2, True)


@pytest.mark.parametrize("has_log", [True, False])
def test_a_subagent_echoed_in_the_main_log_counts_once(tmp_path, has_log):
    work = subagent(user("Look."), use("s1", "Bash", {"command": "ls"}), start=1.5)
    echo = {"type": "progress", "data": {"type": "agent_progress", "agentId": "a1", "message": work[1]}}
    write_lines(tmp_path / "one.jsonl", transcript(*DELEGATION[:2], echo, *DELEGATION[2:]))
    if has_log:
        write_lines(tmp_path / "one/subagents/agent-a1.jsonl", work)
    session = session_in(tmp_path)
    assert (tokens(session), session.usage_complete) == ([4000, 2400, 200], has_log)
    assert session.warnings["subagent_logs_missing"] == (not has_log)


@pytest.mark.parametrize(
    "record",
    [
        user("Skill text.", isMeta=True),
        user("Earlier, the user asked for a cache.", isCompactSummary=True),
        user("A job ended.", origin={"kind": "task-notification"}),
        user("<task-notification>\n<status>completed</status>\n</task-notification>\nRead the output file."),
        user("<bash-input>ls</bash-input>"),
        user("<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>"),
        user([{"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}]),
        user([{"type": "image", "source": {}}]),
        user("Search the code.", isSidechain=True),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "x", "commandMode": "bash"}},
        {"type": "something-new", "message": 5, "data": [1]},
    ],
)
def test_injected_text_is_no_prompt(record):
    assert prompts_of(read(user("Hello."), record, assistant("m"))) == ["Hello."]


def test_context_beside_a_prompt_is_removed():
    blocks = ["<system-reminder>Be brief.</system-reminder>", "Why does <system-reminder> show up in the page?"]
    session = read(user([{"type": "text", "text": text} for text in blocks]))
    assert (prompts_of(session), session.project) == (blocks[1:], "shop")


def test_a_slash_command_is_a_prompt_when_it_is_for_the_agent():
    output = user("<local-command-stdout>ok</local-command-stdout>")
    session = read(
        *(command("clear"), command("model", "opus"), output),
        *(command("review"), user("Review the diff.", isMeta=True), assistant("m1")),
        *(command("plan", "a cache"), output, assistant("m2")),
        *(command("compact"), output, assistant("m3")),
        command("fix", "the login bug"),
    )
    assert prompts_of(session) == ["/review", "/plan a cache", "/fix the login bug"]
    assert [note.text for note in events_of(session, Note)] == ["review", "fix"]


@pytest.mark.parametrize("attached", [True, False])
def test_a_steering_message_is_one_prompt(attached):
    def queue(operation, content=None):
        return {"type": "queue-operation", "operation": operation, "content": content, "uuid": None}

    attachment = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Use tabs."}}
    session = read(
        *(queue("enqueue", "Format it."), queue("dequeue"), user("Format it."), use("t", "Read", {})),
        *(queue("enqueue", '{"task_id":"b1"}'), queue("enqueue", "Use tabs."), result("t")),
        *(queue("remove"), queue("remove"), *[attachment] * attached, assistant("m")),
    )
    turns = [(turn.prompt.text, turn.close_reason) for turn in split_turns(session)]
    assert turns == [("Format it.", "superseded"), ("Use tabs.", "turn_complete")]


def test_how_turns_end():
    failure = assistant("e", "API Error: 529", model="<synthetic>", isApiErrorMessage=True)
    session = read(
        *(user("One."), assistant("m1")),
        *(user("Two."), assistant("m2", "Well", stop=None), user("[Request interrupted by user]")),
        *(user("Three."), failure),
        *(user("Four."), assistant("s", "No response requested.", model="<synthetic>")),
        *(user("Five."), assistant("m3", "Looking.", stop="tool_use")),
    )
    turns = split_turns(session)
    assert [turn.claimed_done for turn in turns] == [True, False, False, False, False]
    assert [turn.close_reason for turn in turns[:3]] == ["turn_complete", "turn_aborted", "superseded"]
    assert [(note.kind, note.text) for note in turns[2].of(Note)] == [("error", "API Error: 529")]
    assert [(call.model, call.failed) for call in session.model_calls] == [(MODEL, each) for each in (0, 0, 1, 0)]


def test_tools():
    refusal = (
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nKeep it."
    )
    patch = {"structuredPatch": [{"lines": [" same", "-old", "+new", "+newer"]}]}
    session = read(
        user("Fix it."),
        *(use("t1", "Bash", {"command": "pytest"}), result("t1", "Exit code 2\n1 failed", error=True)),
        *(use("t2", "Bash", {"command": "cat ci.log"}), result("t2", "Ended with exit code 1")),
        use("t3", "Edit", {"file_path": "a.py", "old_string": "same\nold", "new_string": "same\nnew\nnewer"}),
        result("t3", toolUseResult=patch),
        *(use("t4", "Bash", {"command": "rm a.py"}), result("t4", refusal, error=True)),
        use("t5", "Skill", {"skill": "release"}),
    )
    tests, log, edit, denied, skill = events_of(session, ToolCall)
    assert (tests.ok, tests.exit_code, tests.output) == (False, 2, "Exit code 2\n1 failed")
    assert (log.exit_code, denied.ok, skill.ok) == (0, False, None)
    assert (edit.paths, edit.lines_added, edit.lines_removed) == (("a.py",), 2, 1)
    assert [(note.kind, note.text) for note in events_of(session, Note)] == [
        ("denial", "Keep it."),
        ("skill", "release"),
    ]


def test_a_field_of_an_odd_type_costs_only_that_field():
    session = read(user("Hello.", isMeta={}), assistant("m", usage={"input_tokens": 400.0, "output_tokens": "many"}))
    assert (prompts_of(session), tokens(session)) == (["Hello."], [1000, 600, None])
    assert session.warnings["odd_fields_skipped"] == 2


def test_roots(home, tmp_path, monkeypatch):
    (adapter,) = (each for each in ADAPTERS if each.name == "claude-code")
    assert list(adapter.roots()) == [home / ".claude/projects", home / ".config/claude/projects"]
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    assert list(adapter.roots()) == [tmp_path / "projects"]


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_no_other_format_is_claimed(name):
    (adapter,) = (each for each in ADAPTERS if each.name == name)
    claimed = {
        path
        for folder in (EXAMPLES, ROOT / "tests/cases/known-usage", ROOT / "tests/cases/metrics")
        for path in folder.rglob("*.jsonl")
        for line in path.read_bytes().splitlines()
        if line.startswith(b"{") and line.endswith(b"}") and adapter.recognises(json.loads(line))
    }
    assert claimed
    assert all(name in str(path.relative_to(ROOT)) for path in claimed)
