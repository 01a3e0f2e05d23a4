"""Small VS Code debug logs. Times are seconds after START."""

import json

from sessions import write_lines

START = 1_790_000_000_000


def entry(kind, second, *, name=None, seconds=0, status="ok", span=None, **attrs):
    envelope = {"ts": START + round(second * 1000), "dur": seconds * 1000, "type": kind, "name": name or kind}
    return {**envelope, "spanId": span or f"{kind}-{second}", "status": status, "attrs": attrs}


def prompt(second, text="Fix the parser"):
    return entry("user_message", second, content=text)


def request(second, aiu=1, **fields):
    usage = {"model": "gpt", "inputTokens": 1000, "cachedTokens": 600, "outputTokens": 50}
    cost = {} if aiu is None else {"copilotUsageNanoAiu": aiu * 10**9}
    return entry("llm_request", second, **{"seconds": 2, **usage, **cost, **fields})


def response(second, text="Done."):
    messages = [{"role": "assistant", "parts": [{"type": "text", "content": text}]}]
    return entry("agent_response", second, response=json.dumps(messages))


def tool(second, name="read_file", arguments=None, **fields):
    return entry("tool_call", second, name=name, **{"args": json.dumps(arguments or {}), **fields})


def write_log(folder, entries, name="main.jsonl", sid=None):
    write_lines(folder / name, [{"sid": sid or folder.name, **each} for each in entries])
    return folder
