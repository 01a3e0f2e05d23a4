import contextlib
import sqlite3

import pytest
from afteraction.session import Note, Prompt, ToolCall
from afteraction.units import split_turns
from sessions import ROOT, events_of, native, session_in, session_of, summed, write_lines

PROMPT = ("user.message", {"content": "Fix the exporter.", "transformedContent": "<injected/> Fix the exporter."})
REPLY = ("assistant.message", {"content": "Done.", "model": "m", "outputTokens": 50})
RESUME = ("session.resume", {})


def start(version, session="s"):
    return "session.start", {"sessionId": session, "copilotVersion": version, "context": {"cwd": "C:\\work\\shop"}}


def shutdown(calls, tokens, nano_aiu=0):
    usage = {"inputTokens": tokens, "outputTokens": 50 * calls, "cacheReadTokens": tokens // 2}
    return "session.shutdown", {
        "modelMetrics": {"m": {"requests": {"count": calls}, "usage": usage, "totalNanoAiu": nano_aiu}}
    }


def record(sequence, tokens):
    accounting = {"sourceSessionId": "s", "sequence": sequence}
    return "session.usage_record", {
        "usage": {"model": "m", "inputTokens": tokens, "outputTokens": 50, "accounting": accounting}
    }


@pytest.mark.parametrize(
    "folder", sorted((ROOT / "tests/cases/known-usage").glob("copilot*")), ids=lambda path: path.name
)
def test_known_usage(folder):
    session = session_in(folder)
    assert [summed(session, f"{kind}_tokens") for kind in ("input", "cached", "output")] == [3000, 1800, 150]
    assert summed(session, "nano_aiu") is None


@pytest.mark.parametrize("version", ["1.0.39", "1.0.55", "1.0.102", None])
@pytest.mark.parametrize("second", [shutdown(1, 1200), shutdown(2, 2200)], ids=["restarts", "accumulates"])
def test_totals_over_a_resume_belong_to_their_own_segments(version, second):
    """Pitfalls: keeping the last shutdown, summing running totals, and dating all spend to the last day."""
    session = session_of(native(start(version), PROMPT, REPLY, shutdown(1, 1000), RESUME, PROMPT, REPLY, second))
    calls = [
        [call for call in session.model_calls if any(call is each for each in turn.events)]
        for turn in split_turns(session)
    ]
    assert [[call.input_tokens for call in turn] for turn in calls] == [[1000], [1200]]


def test_shutdown_totals_need_no_token_details_and_count_output_once():
    """Pitfalls: costing output alone, and dropping shutdowns that lack `tokenDetails`."""
    session = session_of(native(start("1.0.70"), PROMPT, REPLY, shutdown(1, 1000, nano_aiu=7)))
    (call,) = session.model_calls
    assert (call.input_tokens, call.cached_tokens, call.output_tokens, call.nano_aiu) == (1000, 500, 50, 7)
    assert (call.is_total, session.usage_complete, session.project) == (True, True, "shop")


def test_without_a_shutdown_usage_is_a_lower_bound():
    """Pitfall: `/new` writes no shutdown."""
    session = session_of(native(start("1.0.70"), PROMPT, REPLY, ("session.usage_checkpoint", {"totalNanoAiu": 9})))
    assert [summed(session, each) for each in ("input_tokens", "output_tokens", "nano_aiu")] == [None, 50, 9]
    assert not session.usage_complete


def test_a_crashed_segment_stays_a_lower_bound_after_a_restarted_total():
    session = session_of(native(start("1.0.39"), PROMPT, REPLY, RESUME, PROMPT, REPLY, shutdown(1, 1000)))
    assert (summed(session, "output_tokens"), session.usage_complete) == (100, False)


def test_records_and_totals_are_never_both_counted():
    events = [start("1.0.102"), PROMPT, record(1, 400), REPLY, record(1, 400), record(2, 600), REPLY, shutdown(2, 1000)]
    assert [call.input_tokens for call in session_of(native(*events)).model_calls] == [400, 600]


def test_sessions_in_one_file_have_their_own_totals():
    events = [PROMPT, REPLY, shutdown(1, 1000)]
    session = session_of(native(start("1.0.77"), *events, start("1.0.77", "other"), *events))
    assert summed(session, "input_tokens") == 2000


def test_compaction_is_named_and_the_ledger_is_compared(tmp_path):
    """Pitfall: spend lost at compaction, and a total that disagrees with the ledger."""
    used = {"model": "m", "inputTokens": 300, "outputTokens": 5, "copilotUsage": {"totalNanoAiu": 4}}
    events = [start("1.0.78"), PROMPT, REPLY, ("session.compaction_complete", {"compactionTokensUsed": used})]
    write_lines(tmp_path / "session-state/s/events.jsonl", native(*events, shutdown(1, 1000, nano_aiu=10)))
    with contextlib.closing(sqlite3.connect(tmp_path / "session-store.db")) as store:
        store.executescript("""
            CREATE TABLE sessions AS SELECT 's' id, '2026-12-01T10:00:00Z' created_at, '2026-12-01 10:05:00' updated_at;
            CREATE TABLE assistant_usage_events AS SELECT 's' session_id, 1300 input_tokens, 25 total_nano_aiu;
        """)
    session = session_in(tmp_path)
    assert {call.role: (call.input_tokens, call.nano_aiu) for call in session.model_calls} == {
        "compaction": (300, 4),
        "orchestrator": (1000, 6),
    }
    assert session.ended - session.started == 300
    assert session.warnings == {"session_store_has_more_usage": 1}


def test_evidence():
    edits = {
        "fileEdits": [{"path": "/home/dev/a.py"}],
        "toolTelemetry": {"metrics": {"linesAdded": 5, "linesRemoved": 2}},
    }
    events = native(
        PROMPT,
        ("skill.invoked", {"name": "pdf"}),
        ("permission.completed", {"result": {"kind": "denied-interactively-by-user", "feedback": "Leave it."}}),
        ("permission.completed", {"result": {"kind": "approved"}}),
        ("session.error", {"message": "slow down"}),
        ("tool.execution_start", {"toolCallId": "1", "toolName": "bash", "arguments": '{"command": "make"}'}),
        ("tool.execution_complete", {"toolCallId": "1", "success": True, "shellExecution": {"exitCode": 2}}),
        ("tool.execution_start", {"toolCallId": "2", "toolName": "edit", "parentToolCallId": "sub"}),
        ("tool.execution_complete", {"toolCallId": "2", "success": True, **edits}),
        ("session.idle", {"aborted": True}),
    )
    session = session_of(events)
    assert events_of(session, Prompt)[0].text == "Fix the exporter."
    notes = [(note.kind, note.text) for note in events_of(session, Note)]
    assert notes == [("skill", "pdf"), ("denial", "Leave it."), ("error", "slow down")]
    command, edit = events_of(session, ToolCall)
    assert (command.command, command.exit_code, command.agent) == ("make", 2, None)
    assert (edit.paths, edit.lines_added, edit.lines_removed, edit.agent) == (("/home/[user]/a.py",), 5, 2, "sub")
    assert split_turns(session)[0].close_reason == "turn_aborted"
