"""Damaged framing costs one error, and the next frame is still read."""

import pytest
from fuzz_serve import replies_to
from hypothesis import given
from hypothesis import strategies as st
from serving import CLASSIFY, framed, message

PING = message("ping", id="next")
ACCENTED = '{"jsonrpc":"2.0","id":1,"method":"ping","params":{"message":"ééé"}}'


def outcomes(data, chunk_bytes=2**20):
    return [(reply["id"], reply.get("error", {}).get("code")) for reply in replies_to(data, chunk_bytes)]


@pytest.fixture(params=[1, 7, 2**20])
def chunk_bytes(request):
    return request.param


@pytest.mark.parametrize(
    "header",
    [
        b"content-length:%d\n\n",
        b"Content-Type: application/vscode-jsonrpc; charset=utf-8\r\nContent-Length: %d\r\n\r\n",
        b"\r\n\r\nCONTENT-LENGTH:  %d \r\nX-Other: 1\r\n\r\n",
        b"\xef\xbb\xbfContent-Length: %d\r\n\r\n",
    ],
)
def test_headers_as_clients_write_them(header, chunk_bytes):
    assert outcomes((header % len(PING) + PING) * 2, chunk_bytes) == [("next", None)] * 2


@pytest.mark.parametrize(
    "damage",
    [
        b"Content-Length: many\r\n\r\n{}",
        b"Content-Length: -2\r\n\r\n{}",
        b"Content-Length: 1_0\r\n\r\n{}",
        b"Content-Length:\r\n\r\n",
        b"Content-Length: 2\r\nContent-Length: 3\r\n\r\n{}",
        b"Content-Type: text/plain\r\n\r\n{}",
        b"Content-Length: " + b"9" * 5000 + b"\r\n\r\n",
        b"Content-Length: %d\r\n\r\n%b" % (len(ACCENTED), ACCENTED.encode()),
        b"X" * 5000,
        PING + b"\n",
        b"\0\xff",
    ],
    ids=lambda damage: str(damage[:30]),
)
def test_damage_gets_one_error(damage, chunk_bytes):
    assert outcomes(damage + framed(PING), chunk_bytes) == [(None, -32700), ("next", None)]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b'Content-Length: 999999999\r\n\r\n{b, ": {"tok}', -32010),
        (b"Cont4445: 2\r\n\r\n{}", -32700),
        (b"Content-Type: a\r\nContent-Length: 3\r\n\r\n{}", -32700),
        (b"C\xffg:", -32700),
        (framed(b'[{"j\xff\xff\xff: g{molsultcl'), -32600),
        (framed(b'"{jso0",t": \x98x"}}]}}'), -32600),
    ],
)
def test_inputs_from_the_fuzzer(data, code, chunk_bytes):
    assert outcomes(data, chunk_bytes) == [(None, code)]


def test_input_that_ends_inside_a_body():
    assert outcomes(framed(PING)[:-1]) == [("next", -32700)]


def test_a_length_that_no_body_follows(chunk_bytes):
    assert outcomes(b"Content-Length: 999999999999\r\n\r\n" + framed(PING), chunk_bytes) == [
        (None, -32010),
        ("next", None),
    ]


@pytest.mark.parametrize(
    ("layout", "id"),
    [
        (b'{"jsonrpc":"2.0","id":9007199254740993,"method":"m","params":%b}', 2**53 + 1),
        (b'{"method": "m", "params": %b, "id": "a\\"b", "jsonrpc": "2.0"}', 'a"b'),
        (b'{"jsonrpc":"2.0","method":"m","params":%b}', None),
    ],
)
def test_a_refusal_carries_the_id_of_the_request_and_none_from_within_it(monkeypatch, layout, id, chunk_bytes):
    monkeypatch.setattr("afteraction_serve.limits.BUDGET_BYTES", 20_000)
    body = layout % (b'{"id":1,"text":"Content-Length: 2\\r\\n\\r\\n%b","id":2}' % (b"x" * 20_000))
    assert outcomes(framed(body) + framed(PING), chunk_bytes) == [(id, -32010), ("next", None)]


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "model", "steps"]), inner),
    max_leaves=5,
)
_KEYS = st.sampled_from(["events", "classifiers", "judge", "previousResult", "maxConcurrentRequests", "validateOnly"])


@given(st.sampled_from([CLASSIFY, "connect", "ping", "$/cancelRequest"]), st.dictionaries(_KEYS, _JSON, max_size=2))
def test_any_parameters_get_one_reply(method, params):
    assert [id for id, _ in outcomes(framed(message(method, {"events": []} | params)))] == [1]


@given(st.binary(max_size=40), st.integers(1, 50))
def test_a_frame_is_found_after_any_bytes(noise, chunk_bytes):
    assert outcomes(b"{" + noise + framed(PING), chunk_bytes)[-1] == ("next", None)
