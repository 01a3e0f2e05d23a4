"""Whatever a field holds, an adapter reads the log or names the fault. It never crashes."""

# A record is one line.

import json

import pytest
from afteraction.decoding import encode_json
from afteraction.measuring import measure
from afteraction.reading import read_events
from sessions import ADAPTERS

LOGS = {
    "atif": """
{"schema_version":"ATIF-v1.7","agent":{"name":"a","model_name":"m","extra":{"cwd":"/a"}},"final_metrics":{"total_prompt_tokens":9,"total_cost_usd":1},"steps":[{"step_id":1,"source":"user","message":"Hi","timestamp":"2026-12-01T10:00:00Z"},{"step_id":2,"source":"agent","message":[{"type":"text","text":"Done"}],"reasoning_effort":"low","llm_call_count":1,"metrics":{"prompt_tokens":5,"cached_tokens":1,"completion_tokens":1,"cost_usd":0.5},"tool_calls":[{"tool_call_id":"c","function_name":"bash","arguments":{"command":"ls"}}],"observation":{"results":[{"source_call_id":"c","content":"a","extra":{"exit_code":0,"status":"ok"},"subagent_trajectory_ref":[{"trajectory_id":"t"}]}]}}]}
""",
    "copilot-cli": """
{"type":"session.start","id":"1","timestamp":"2026-12-01T10:00:00Z","data":{"sessionId":"s","copilotVersion":"1.0.70","selectedModel":"m","reasoningEffort":"low"}}
{"type":"user.message","id":"2","data":{"content":"Hi","source":"user"}}
{"type":"assistant.message","id":"3","data":{"content":"Done","model":"m","outputTokens":1,"apiCallId":"a"}}
{"type":"tool.execution_start","id":"4","data":{"toolCallId":"c","toolName":"bash","arguments":{"command":"ls"}}}
{"type":"tool.execution_complete","id":"5","data":{"toolCallId":"c","result":{"content":"a"},"shellExecution":{"exitCode":0},"toolTelemetry":{"metrics":{"linesAdded":1}}}}
{"type":"session.usage_record","id":"6","data":{"usage":{"model":"m","inputTokens":5,"accounting":{"sourceSessionId":"s","sequence":1}}}}
{"type":"session.shutdown","id":"7","data":{"totalNanoAiu":3,"modelMetrics":{"m":{"requests":{"count":2},"usage":{"inputTokens":9,"outputTokens":2}}}}}
""",
    "vscode": """
{"ts":1796000000000,"dur":0,"sid":"s","type":"user_message","name":"u","spanId":"1","status":"ok","attrs":{"content":"Hi"}}
{"ts":1796000000001,"dur":5,"sid":"s","type":"llm_request","name":"r","spanId":"2","status":"ok","attrs":{"model":"m","inputTokens":5,"copilotUsageNanoAiu":3,"requestOptions":{"reasoning":{"effort":"low"}},"userRequest":"Hi"}}
{"ts":1796000000007,"dur":1,"sid":"s","type":"tool_call","name":"run_in_terminal","spanId":"3","status":"ok","attrs":{"args":{"command":"ls"},"result":"a"}}
{"ts":1796000000009,"dur":0,"sid":"s","type":"agent_response","name":"a","spanId":"4","attrs":{"response":[{"parts":[{"type":"text","content":"Done"}]}]}}
""",
    "claude-code": """
{"type":"user","sessionId":"s","uuid":"1","timestamp":"2026-12-01T10:00:00Z","cwd":"/a","origin":{"kind":"human"},"message":{"content":"Hi"}}
{"type":"assistant","sessionId":"s","uuid":"2","effort":"low","message":{"id":"m","model":"m","stop_reason":null,"usage":{"input_tokens":5,"output_tokens":1},"content":[{"type":"text","text":"Done"},{"type":"tool_use","id":"c","name":"Agent","input":{"subagent_type":"a"}}]}}
{"type":"user","sessionId":"s","toolUseResult":{"agentId":"a","structuredPatch":[{"lines":["+a"]}]},"message":{"content":[{"type":"tool_result","tool_use_id":"c","content":"a"}]}}
{"type":"progress","data":{"agentId":"a","message":{"type":"assistant","message":{"content":"Done"}}}}
{"type":"attachment","attachment":{"type":"queued_command","prompt":"Also"}}
{"type":"cost-state","totalCostUSD":1,"startTime":1,"modelUsage":{"m":{"inputTokens":9,"costUSD":1}}}
""",
    "codex": """
{"type":"session_meta","timestamp":"2026-12-01T10:00:00Z","payload":{"id":"s","cwd":"/a","source":"cli","forked_from_id":"p"}}
{"type":"turn_context","payload":{"turn_id":"t","model":"m","effort":"low"}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":[{"text":"Hi"}]}}}
{"type":"response_item","payload":{"type":"function_call","call_id":"c","name":"shell","arguments":{"command":["ls"]}}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"c","output":"a"}}
{"type":"event_msg","payload":{"type":"patch_apply_end","call_id":"c","changes":{"a":{"type":"add","content":"a"}}}}
{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":9},"last_token_usage":{"input_tokens":5}}}}
{"type":"token_usage_record","payload":{"response_id":"r","usage":{"input_tokens":4}}}
{"type":"event_msg","payload":{"type":"task_complete","last_agent_message":"Done"}}
""",
}
ODD_VALUES = [None, True, -1, 1e308, 10**400, "", "²" * 9, [{}], {"text": []}]


def log_of(name):
    return [json.loads(line) for line in LOGS[name].strip().splitlines()]


def fields_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from fields_in(value[key])


def crashes_in(events):
    reading = read_events(events, ADAPTERS)
    if session := reading.session:
        encode_json(measure(session, next(adapter for adapter in ADAPTERS if adapter.name == session.format)))
    return [error for error in reading.errors if "adapter raised" in error]


@pytest.mark.parametrize("name", LOGS)
def test_any_field_may_hold_anything(name):
    events = log_of(name)
    session = read_events(events, ADAPTERS).session
    assert (session.format, bool(session.model_calls)) == (name, True)
    for holder, key in list(fields_in(events)):
        usual = holder[key]
        for holder[key] in ODD_VALUES:
            assert crashes_in(events) == [], (key, holder[key])
        holder[key] = usual
