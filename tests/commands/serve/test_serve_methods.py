"""What a request gets, on every transport."""

import json

import pytest
from afteraction import classify_trajectory
from conformance import CASES, assert_conforms
from judge_server import HANG, KEY, JudgeServer
from serving import CLASSIFY, Server, conversation, eventually, message

PROBE = ["probe"]


@pytest.fixture(scope="module", params=["stdio", "tcp", "http"])
def running(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve")
    env = {"AFTERACTION_HOME": str(folder)}
    with JudgeServer() as judge, Server(request.param, judge=judge, env=env) as server:
        yield judge, server, server.client()


@pytest.fixture
def judge(running):
    judge = running[0]
    judge.mode, judge.models, judge.script = "join", ["scripted", "other"], lambda call: None
    judge.calls.clear()
    judge.listings.clear()
    return judge


@pytest.fixture
def client(running, judge):
    return running[2]


def test_every_recorded_case(client, judge):
    for case in CASES:
        judge.mode = case["judge"]
        print(case["name"])
        assert_conforms(case, client.classify(**case["request"]))


def test_handshake_and_ping(client):
    hello = client.call("connect", {"supportedTaskKinds": ["agent"]})["result"]
    assert (hello["ok"], hello["protocolVersion"]) == (True, 3)
    assert client.call("status.get")["result"] == {"version": hello["version"], "protocolVersion": 3}
    assert client.call("ping", {"message": "héllo"})["result"]["message"] == "héllo"


@pytest.mark.parametrize("id", [0, -1, 2**53 + 1, 10**30, "", 'a"é'])
def test_an_id_comes_back_as_it_went(client, id):
    assert client.call("ping", id=id)["id"] == id


@pytest.mark.parametrize("padding", [0, 2**20])
def test_the_fingerprint_is_that_of_the_python_api(client, padding):
    def fingerprint(number):
        events = conversation(number=number, text="é😀\ud800" + "x" * padding)
        result = client.classify(events=events, validateOnly=True)
        direct = classify_trajectory(events, validate_only=True).to_json()
        assert result["validation"] == direct["validation"] | {"valid": True}
        assert result["trajectoryFingerprint"] == direct["trajectoryFingerprint"]
        return result["trajectoryFingerprint"]

    assert len({fingerprint(number) for number in (2**53, 2**53 + 1, 2**70, 2**70 + 1)}) == 4


def test_a_retry_asks_only_for_what_failed_and_keeps_large_integers(client, judge):
    judge.mode = "throttled"
    first = client.classify(events=conversation(), classifiers=[*PROBE, "prompt_language"])
    failed, kept = sorted(first["classifications"], key=lambda row: row["classifier"])
    assert (kept["status"], failed["status"], failed["retryAfterSeconds"]) == ("success", "failed", 7200)
    kept["inputTokens"] = 2**53 + 1
    judge.mode = "join"
    rows = client.classify(events=conversation(), classifiers=PROBE, previousResult=first)["classifications"]
    assert kept in rows
    assert [row["status"] for row in rows] == ["success", "success"]
    assert len(judge.calls) == 2


@pytest.mark.parametrize("previous", ["text", [], {"classifications": 3}])
def test_a_damaged_previous_result_fails_validation(client, judge, previous):
    validation = client.classify(events=conversation(), previousResult=previous)["validation"]
    assert validation["errors"][0].startswith("previousResult")
    assert not judge.calls


def test_a_request_pins_a_model_for_itself_alone(client, judge):
    pin = {"model": "other", "reasoningEffort": "low"}
    (row,) = client.classify(events=conversation(), classifiers=PROBE, judge=pin)["classifications"]
    assert (row["model"], row["reasoningEffort"], row["modelSelectionReason"]) == ("other", "low", "request_override")
    client.classify(events=conversation(), classifiers=PROBE)
    assert [call.body["model"] for call in judge.calls] == ["other", "scripted"]


def test_null_stands_for_an_absent_option(client):
    options = dict.fromkeys(["classifiers", "judge", "validateOnly", "previousResult", "maxConcurrentRequests"])
    assert len({row["classifier"] for row in client.classify(events=conversation(), **options)["classifications"]}) >= 8


@pytest.mark.parametrize(
    ("params", "place"),
    [
        ({"events": {}}, "params.events"),
        ({"classifiers": "task_outcome"}, "params.classifiers"),
        ({"classifiers": [1]}, "params.classifiers[0]"),
        ({"maxConcurrentRequests": "2"}, "params.maxConcurrentRequests"),
        ({"maxConcurrentRequests": True}, "params.maxConcurrentRequests"),
        ({"validateOnly": "false"}, "params.validateOnly"),
        ({"validate_only": True}, "validate_only"),
        ({"judge": "anthropic"}, "params.judge"),
        ({"judge": {"model": "scripted", "backend": "anthropic"}}, "backend"),
    ],
)
def test_wrong_parameters_are_named_and_spend_nothing(client, judge, params, place):
    reply = client.call(CLASSIFY, {"events": conversation()} | params, id=7)
    assert (reply["id"], reply["error"]["code"]) == (7, -32602)
    assert place in reply["error"]["message"]
    assert not judge.calls and not judge.listings


@pytest.mark.parametrize(
    ("body", "code", "id"),
    [
        (b"", -32700, None),
        (b'{"jsonrpc":"2.0","id":1,', -32700, None),
        (b"\xff\xfe\xfd", -32700, None),
        (b"3", -32600, None),
        (b"[" + message("ping") + b"]", -32600, None),
        (b'{"id":5,"method":"ping"}', -32600, 5),
        (b'{"jsonrpc":"2.0","id":5,"method":7}', -32600, 5),
        (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600, None),
        (b'{"jsonrpc":"2.0","id":5,"params":' + b"[" * 100_000, -32600, 5),
        (message("session.create", id=5), -32601, 5),
        (message(CLASSIFY, id=5), -32602, 5),
        (message(CLASSIFY, [[]], id=5), -32602, 5),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_message_gets_an_error_and_the_server_goes_on(client, body, code, id):
    client.send(body)
    reply = client.receive()
    assert (reply["jsonrpc"], reply["id"], reply["error"]["code"]) == ("2.0", id, code)
    assert client.call("ping", id=6)["id"] == 6


def test_a_notification_gets_no_reply_and_spends_nothing(running, client, judge):
    for method in (CLASSIFY, "unknown", "$/cancelRequest"):
        client.send(message(method, {"events": conversation()}, id=None))
        if running[1].transport == "http":
            assert (client.receive(), client.response.status) == (None, 204)
    assert len(client.classify(events=conversation(), classifiers=PROBE)["classifications"]) == 1
    assert len(judge.calls) == 1


def test_cancelling_keeps_finished_rows_and_a_retry_completes_the_rest(client, judge):
    judge.script = lambda call: HANG if call.number == 3 else None
    params = {"events": conversation(5), "classifiers": PROBE, "maxConcurrentRequests": 1}
    client.send(message(CLASSIFY, params, id="slow"))
    eventually(lambda: len(judge.calls) == 3)
    client.cancel("slow")
    result = client.receive()["result"]
    assert [row["status"] for row in result["classifications"]] == ["success"] * 2 + ["abandoned"] * 3
    assert len(judge.calls) == 3

    rows = client.classify(**params, previousResult=result)["classifications"]
    assert [row["status"] for row in rows] == ["success"] * 5
    assert len(judge.calls) == 6


def test_the_judge_outlives_requests_and_a_bad_key(running, client, judge):
    judge.mode = "unauthorized"
    refused = client.classify(events=conversation(), classifiers=PROBE)
    assert refused["classifications"][0]["httpStatus"] == 401
    assert KEY not in json.dumps(refused) + running[1].stderr
    judge.mode = "join"
    assert client.classify(events=conversation(), classifiers=PROBE)["classifications"][0]["status"] == "success"
