import gzip
import json
import sys

import pytest
from afteraction import Plugins
from afteraction.measuring import measure
from afteraction.session import Completion, Prompt, Reply, ToolCall
from afteraction.units import split_turns
from debug_logs import entry, prompt, request, response, tool, write_log
from sessions import events_of, native, readings_in, session_in, session_of, write_lines

ADAPTER = Plugins().get("adapter", "vscode")


def run_in(folder):
    return measure(session_in(folder), ADAPTER)


def test_conversation_is_in_time_order_not_file_order(tmp_path):
    slow_tool = tool(3, "run_in_terminal", {"command": "pytest"}, seconds=60, result="1 failed\nexit code 1")
    entries = [request(0), prompt(0), response(2, "Testing."), prompt(30, "Stop"), slow_tool, response(70, "Stopped.")]
    session = session_in(write_log(tmp_path / "s1", entries))
    first, second = split_turns(session)
    assert (session.id, first.prompt.text, second.prompt.text) == ("s1", "Fix the parser", "Stop")
    assert [(call.command, call.exit_code) for call in first.of(ToolCall)] == [("pytest", 1)]
    assert [reply.text for reply in second.of(Reply)] == ["Stopped."]
    assert session.model_calls[0] in first.events


def test_text_cut_inside_its_json_is_still_read():
    cut_reply, cut_edit = (
        response(2, 'Say "é"\n' + "x" * 50),
        tool(3, "create_file", {"filePath": "a.py", "content": "y" * 50}),
    )
    cut_reply["attrs"]["response"] = cut_reply["attrs"]["response"][:-52] + "[truncated]"
    cut_edit["attrs"]["args"] = cut_edit["attrs"]["args"][:-20] + "[truncated]"
    session = session_of([prompt(0), cut_reply, cut_edit, tool(4, "task_complete", {"summary": "Made it"})])
    assert events_of(session, Reply)[0].text == 'Say "é"\nxxx'
    assert events_of(session, ToolCall)[0].paths == ("a.py",)
    assert events_of(session, Completion)[0].summary == "Made it"


def test_reasoning_and_tool_calls_are_not_replies():
    parts = [
        {"type": "reasoning", "content": "hmm"},
        {"type": "tool_call", "name": "x"},
        {"type": "text", "content": "Hi"},
    ]
    session = session_of([prompt(0), entry("agent_response", 1, response=json.dumps([{"parts": parts}]))])
    assert [reply.text for reply in events_of(session, Reply)] == ["Hi"]


def test_only_what_the_user_typed_is_a_prompt(tmp_path):
    rendered = "<context>\nToday is Monday\n</context>\n<userRequest>\nAdd a flag\n</userRequest>"
    write_log(tmp_path, [prompt(0, rendered), prompt(9, "[Terminal 4 notification: command completed]")])
    write_log(tmp_path, [prompt(1, "Search the code"), request(2)], "runSubagent-Explore-call_1.jsonl", "call_1")
    assert [each.text for each in events_of(session_in(tmp_path), Prompt)] == ["Add a flag"]


def test_a_request_stands_in_for_a_first_message_that_was_compacted_away():
    session = session_of([request(0, userRequest="Add a flag"), request(5, userRequest="Add a flag")])
    assert [each.text for each in events_of(session, Prompt)] == ["Add a flag"]


@pytest.mark.parametrize(
    ("name", "sid", "role"),
    [
        ("runSubagent-code-reviewer-call_9f.jsonl", "call_9f", "code-reviewer"),
        ("runSubagent-Explore-toolu_vrtx_01Ab-Cd.jsonl", "other", "Explore"),
        ("searchSubagent-search-21636369-8b52-4b4a-97b7-50923ceb3ffd.jsonl", "other", "search"),
        ("runSubagent-gpt-5-review-xyz.jsonl", "xyz", "gpt-5-review"),
        ("runSubagent-call_9f.jsonl", "call_9f", "subagent"),
    ],
)
def test_role_is_the_label_without_prefix_and_child_id(tmp_path, name, sid, role):
    write_log(tmp_path, [request(0)])
    write_log(tmp_path, [request(1)], name, sid)
    assert {bucket.role for bucket in run_in(tmp_path).usage} == {"orchestrator", role}


def test_other_children_are_out_of_scope_and_other_formats_are_sessions(tmp_path):
    write_log(tmp_path, [request(0)])
    write_log(tmp_path, [request(1)], "title-1.jsonl")
    write_log(tmp_path, [request(2)], "categorization-1.jsonl")
    write_lines(tmp_path / "copilot-1.jsonl", native(("user.message", {"content": "Hi"})))
    sessions = {reading.session.format: reading.session for reading in readings_in(tmp_path)}
    assert len(readings_in(tmp_path)) == len(sessions) == 2
    assert len(sessions["vscode"].model_calls) == 1


def test_a_repeated_event_counts_once_but_a_reused_span_id_is_no_repeat(tmp_path):
    write_log(tmp_path, [request(0, span="1"), request(0, span="1"), request(60, span="1") | {"rIdx": 1}])
    write_log(tmp_path, [request(0, span="1")], "runSubagent-A-call_1.jsonl", "call_1")
    run = run_in(tmp_path)
    assert (run.cost.total_aiu, run.warnings) == (2, ({"code": "duplicate_events_skipped", "count": 2},))


@pytest.mark.parametrize(
    ("options", "effort"),
    [
        ({"reasoning": {"effort": "high"}, "output_config": {"effort": "low"}}, "high"),
        ('{"output_config": {"effort": "low"}}', "low"),
        ('{"reasoning": {"eff[truncated]', "default"),
        ({"reasoning": "high"}, "default"),
    ],
)
def test_effort(options, effort):
    assert measure(session_of([request(0, requestOptions=options)]), ADAPTER).primary_model.reasoning_effort == effort


def test_a_request_without_a_model_or_with_nonsense_for_counts():
    run = measure(session_of([request(0, model=None, inputTokens=-1, copilotUsageNanoAiu=10**400)]), ADAPTER)
    assert (run.primary_model.model, run.tokens.input_tokens, run.cost.total_aiu) == ("unknown", None, None)
    assert run.warnings == ({"code": "llm_requests_missing_model", "count": 1},)


def test_pitfall_23_an_unlogged_cache_split_is_unknown(tmp_path):
    run = run_in(write_log(tmp_path, [request(0, cachedTokens=None)]))
    assert (run.tokens.input_tokens, run.tokens.cached_tokens, run.usage[0].cached_tokens) == (1000, None, None)
    run = run_in(write_log(tmp_path, [request(0, cachedTokens=None), request(5)]))
    assert (run.tokens.cached_tokens, run.tokens.lower_bounds) == (600, ("cached_tokens",))


def test_pitfall_24_recorded_aiu_is_the_cost_and_no_dollars_are_made_up(tmp_path):
    run = run_in(write_log(tmp_path, [request(0, aiu=3), request(5, aiu=0)]))
    assert (run.cost.total_aiu, run.cost.total_usd, run.tokens.cache_write_tokens) == (3, None, None)


@pytest.mark.parametrize(
    "delegation", [tool(3, "runSubagent"), entry("child_session_ref", 3, childLogFile="runSubagent-A-call_1.jsonl")]
)
def test_pitfall_25_delegation_without_a_child_log_is_missing_data(tmp_path, delegation):
    run = run_in(write_log(tmp_path, [request(0), delegation]))
    assert (run.cost.total_aiu, run.cost.aiu_lower_bound, run.cost.coverage.complete) == (None, 1, False)
    assert run.warnings == ({"code": "subagent_logs_missing", "count": 1},)
    run = run_in(write_log(tmp_path, [request(4)], "runSubagent-A-call_1.jsonl", "call_1"))
    assert (run.cost.total_aiu, run.warnings) == (2, ())


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
def test_a_child_log_outside_the_folder_is_not_followed(tmp_path):
    write_log(tmp_path / "elsewhere", [request(1)])
    folder = write_log(tmp_path / "s1", [request(0)])
    (folder / "runSubagent-A-call_1.jsonl").symlink_to(tmp_path / "elsewhere" / "main.jsonl")
    run = run_in(folder / "main.jsonl")
    assert (run.operations.llm_calls, run.warnings) == (1, ({"code": "subagent_logs_missing", "count": 1},))


def test_compressed_logs_read_the_same(tmp_path):
    write_log(tmp_path, [prompt(0), request(0)])
    clean = run_in(write_log(tmp_path, [request(1)], "runSubagent-A-call_1.jsonl", "call_1"))
    for file in list(tmp_path.iterdir()):
        file.with_suffix(".jsonl.gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    assert run_in(tmp_path) == clean


@pytest.mark.skipif(sys.platform != "linux", reason="the folder differs by system")
def test_finds_this_users_logs(cli, home):
    write_log(home / ".config/Code/User/workspaceStorage/1/GitHub.copilot-chat/debug-logs/a", [request(0)])
    write_log(home / ".config/Code - Insiders/User/workspaceStorage/2/github.copilot-chat/debug-logs/b", [request(0)])
    write_log(home / ".vscode-server/data/User/globalStorage/github.copilot-chat/debug-logs/c", [request(0)])
    assert [each["session_id"] for each in json.loads(cli("extract").stdout)["sessions"]] == ["a", "b", "c"]
