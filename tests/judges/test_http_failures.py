"""Every way in which a call can fail, for both HTTP judges, over real sockets."""

import json
import socket

import pytest
from afteraction import Plugins, classify_trajectory
from conformance import CASES, assert_conforms
from judge_kit import ask_once
from judge_server import DROP, HANG, KEY, JudgeServer, Reply, failure, fill

pytestmark = pytest.mark.parametrize("judge", ["openai", "anthropic"])
NOW = {"Date": "Sun, 06 Nov 1994 08:49:37 GMT"}


def test_recorded_failures(server, judge):
    cases = [case for case in CASES if case["judge"] not in ("join", "split")]
    assert cases
    for case in cases:
        server.mode, request = case["judge"], case["request"]
        result = classify_trajectory(request["events"], request.get("classifiers"), judge, "scripted")
        assert_conforms(case, result.to_json())


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7200"}, 7200),
        ({"Retry-After": "1.5"}, 1.5),
        ({"Retry-After": "0"}, 0),
        ({"Retry-After": "Mon, 31 Feb 2027 10:00:00 GMT"}, None),
        ({"retry-after-ms": "250", "Retry-After": "1"}, 0.25),
        ({"retry-after-ms": "soon", "Retry-After": "1"}, 1),
        (NOW | {"Retry-After": "Sun, 06 Nov 1994 08:51:37 GMT"}, 120),
        (NOW | {"Retry-After": "Sunday, 06-Nov-94 08:51:37 GMT"}, 120),
        (NOW | {"Retry-After": "Sun Nov  6 08:51:37 1994"}, 120),
        ({"Retry-After": "Sun, 06 Nov 1994 08:51:37 GMT"}, 0),
        ({}, None),
        *(({"Retry-After": bad}, None) for bad in ("soon", "", "-5", "nan", "inf", "1e9", "9" * 400, "1, 2")),
    ],
)
def test_the_delay_comes_from_headers_alone(server, judge, headers, seconds):
    server.script = lambda call: failure(429, headers)  # its text says "30 seconds"
    row, _ = ask_once(judge)
    assert (row.status, row.error_kind, row.http_status, row.retryable) == ("failed", "inference", 429, True)
    assert (row.retry_after_seconds, row.model, len(server.calls)) == (seconds, "scripted", 1)


@pytest.mark.parametrize(
    ("reply", "retryable", "cause"),
    [
        *((failure(status), True, "server failed") for status in (408, 500, 502, 503, 529)),
        (Reply(b"<html>Bad gateway</html>", 502), True, "server failed"),
        (failure(503, {"x-should-retry": "false"}), False, "server failed"),
        (failure(400), False, "objects to the request"),
        (failure(400, code="content_filter"), False, "content filter"),
        (failure(500, type="exceed_context_size_error"), False, "context window"),
        (failure(401, message=f"Incorrect API key provided: {KEY}"), False, "_API_KEY"),
        (failure(403), False, "denied"),
        (failure(404), False, "no such model"),
        (failure(429, code="insufficient_quota"), False, "quota"),
        (failure(400, message="Your credit balance is too low to access the API."), False, "credit"),
    ],
)
def test_a_status_is_explained_in_our_own_words(server, judge, reply, retryable, cause):
    server.script = lambda call: reply
    row, notices = ask_once(judge)
    assert (row.status, row.http_status, row.retryable, len(server.calls)) == ("failed", reply.status, retryable, 1)
    assert cause in notices
    assert KEY not in notices and "Try again" not in notices


def test_a_hang_meets_the_ceiling(server, judge):
    impatient = Plugins().judge(judge)
    assert impatient.call_ceiling_seconds == 30
    ask_once(impatient)  # so that no import falls under the short ceiling
    impatient.call_ceiling_seconds, server.script = 0.5, lambda call: HANG
    row, notices = ask_once(impatient)
    assert (row.status, row.retryable, row.http_status) == ("failed", True, None)
    assert "no answer within" in notices


@pytest.mark.parametrize("reply", [DROP, Reply(b'{"choi', headers={"Content-Length": 500, "Connection": "close"})])
def test_a_dropped_connection_is_retryable_but_not_retried(server, judge, reply):
    server.script = lambda call: reply
    row, notices = ask_once(judge)
    assert (row.status, row.retryable, row.http_status, len(server.calls)) == ("failed", True, None, 1)
    assert "broke" in notices


def test_a_server_that_is_down_is_named(server, judge, monkeypatch):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unserved.getsockname()[1]}"
        monkeypatch.setenv(f"{judge.upper()}_BASE_URL", f"http://me:hunter2@{place}")
        row, notices = ask_once(judge)
    assert (row.status, row.error_kind, row.retryable) == ("failed", "model_policy", True)
    assert f"cannot connect to {place}" in notices and "hunter2" not in notices


@pytest.mark.parametrize(
    "text",
    [
        "I would say satisfied.",
        "",
        "[]",
        '{"verdict": "satisfied"}',
        '{"verdict": "delighted", "confidence": 0.9}',
        '{"verdict": ["satisfied"], "confidence": 0.9}',
        '{"verdict": "satisfied", "confidence": 90}',
        '{"verdict": "satisfied", "confidence": NaN}',
        '{"verdict": "satisfied", "confidence": true}',
        '{"verdict": "satisfied", "confi',
    ],
)
def test_an_answer_outside_the_schema_is_no_label_and_its_tokens_count(server, judge, text):
    server.script = lambda call: call.reply(text)
    row, _ = ask_once(judge)
    assert (row.status, row.error_kind, row.labels) == ("failed", "parse", {})
    assert (row.input_tokens, row.cached_input_tokens, row.output_tokens) == (100, 5, 10)


@pytest.mark.parametrize("wrapping", ["```json\n{}\n```", "```\n{}\n```", "<think>Hm.</think>\n{}"])
def test_an_answer_in_a_common_wrapping_is_read(server, judge, wrapping):
    server.script = lambda call: call.reply(wrapping.format(json.dumps(fill(call.schema))))
    assert ask_once(judge)[0].labels["verdict"] == "satisfied"


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b"", {"error": {"message": "Busy"}}, {"choices": []}])
def test_a_200_of_another_kind_fails(server, judge, body):
    server.script = lambda call: Reply(body)
    assert ask_once(judge)[0].error_kind == "parse"


def test_a_reply_past_the_size_limit_fails(server, judge):
    server.script = lambda call: Reply(b" " * (17 * 2**20))
    assert "over 16 MiB" in ask_once(judge)[1]


def test_a_refusal_or_a_cut_is_no_label_even_if_it_parses(server, judge):
    endings = {
        "openai": [
            ({"refusal": "No."}, "refusal"),
            ({"stop": "content_filter"}, "refusal"),
            ({"stop": "length"}, "parse"),
        ],
        "anthropic": [({"stop": "refusal"}, "refusal"), ({"stop": "max_tokens"}, "parse")],
    }
    for ending, kind in endings[judge]:
        server.script = lambda call, ending=ending: call.reply(json.dumps(fill(call.schema)), **ending)
        row, _ = ask_once(judge)
        assert (row.status, row.error_kind, row.labels, row.output_tokens) == ("failed", kind, {}, 10)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_no_redirect_is_followed(server, judge, status):
    with JudgeServer() as elsewhere:
        server.script = lambda call: Reply(b"", status, {"Location": elsewhere.url + call.path})
        row, notices = ask_once(judge)
    assert (row.http_status, row.retryable, elsewhere.calls, elsewhere.listings) == (status, False, [], [])
    assert "_BASE_URL" in notices


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("BASE_URL", "localhost:11434"),
        ("BASE_URL", "http://[hunter2"),
        ("API_KEY", "hunter2\nX: y"),
        ("API_KEY", "“k”"),
    ],
)
def test_a_mistyped_variable_is_named_and_not_shown(server, judge, monkeypatch, variable, value):
    monkeypatch.setenv(f"{judge.upper()}_{variable}", value)
    row, notices = ask_once(judge)
    assert (row.status, row.retryable, server.listings) == ("failed", False, [])
    assert f"{judge.upper()}_{variable}" in notices and "hunter2" not in notices
