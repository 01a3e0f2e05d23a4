"""Who may call a port, and how much of the server they may hold."""

import re
import socket

import pytest
from judge_server import HANG, JudgeServer
from serving import CLASSIFY, TOKEN, Server, conversation, eventually, framed, message

MIB = 2**20
BUDGET = 256 * MIB
UNAUTHORIZED, TOO_LARGE, BUSY, STALLED = -32002, -32010, -32011, -32012
PAID = {"events": conversation(), "classifiers": ["probe"]}
START = b'{"jsonrpc":"2.0","id":9,"method":"taskAnalytics.classifyTrajectory","params":{"events":["'
on_ports = pytest.mark.parametrize("transport", ["tcp", "http"])


def code(reply):
    return reply.get("error", {}).get("code")


def validate(client, size=0):
    return client.call(CLASSIFY, {"events": conversation(padding="x" * size), "validateOnly": True})


@on_ports
def test_loopback_and_a_local_judge_need_no_token(transport):
    with Server(transport, token=None) as server:
        assert f"{transport}://127.0.0.1:" in server.announcement
        assert validate(server.client())["result"]["validation"]["valid"]
        assert not server.stderr


@on_ports
@pytest.mark.parametrize("cause", ["remote judge", "other address"])
def test_a_token_is_made_when_one_is_needed(transport, cause):
    with JudgeServer() as judge:
        arguments, options = ([], {"judge": judge}) if cause == "remote judge" else (["--host", "0.0.0.0"], {})
        with Server(transport, *arguments, token=None, **options) as server:
            assert code(server.client().call(CLASSIFY, PAID)) == UNAUTHORIZED
            assert not judge.calls and not judge.listings
            server.token = re.search(r"token is (\w{32,})", server.stderr)[1]
            assert validate(server.client())["result"]


def test_a_tcp_client_gets_nothing_before_the_right_token():
    with Server("tcp") as server:
        client = server.client(with_token=False)
        for token in (None, "", TOKEN[:-1], TOKEN + "x", "é"):
            assert code(client.call("connect", {"token": token})) == UNAUTHORIZED
        assert code(client.call("runtime.shutdown")) == code(client.call("ping")) == UNAUTHORIZED
        refused = validate(client, MIB)
        assert (refused["id"], code(refused)) == (1, UNAUTHORIZED)
        assert client.call("connect", {"token": TOKEN})["result"]["ok"]
        assert validate(client, MIB)["result"]
        assert code(server.client(with_token=False).call("ping")) == UNAUTHORIZED
        assert TOKEN not in server.stderr + server.announcement


def test_a_tcp_client_that_never_connects_is_dropped():
    with Server("tcp", "--stall-timeout", 0.1) as server:
        assert server.client(with_token=False).receive() is None


@pytest.mark.parametrize("opening", [b"POST / HTTP/1.1\r\nHost: localhost\r\n", b"\x16\x03\x01"])
def test_a_web_page_cannot_put_a_frame_through_the_tcp_port(opening):
    with Server("tcp", token=None) as server:
        client, body = server.client(), framed(message("ping"))
        client.write(opening + b"Content-Type: text/plain\r\n" + framed(b"\r\n" + body))
        assert code(client.receive()) == -32700
        assert client.receive() is None
        assert server.client().call("ping")["result"]


def test_a_web_page_cannot_call_the_http_port():
    refusals = [
        ("POST", {"Origin": "https://example.test"}, 403),
        ("POST", {"Origin": "null"}, 403),
        ("POST", {"Origin": "http://localhost:3000"}, 403),
        ("OPTIONS", {"Origin": "https://example.test", "Access-Control-Request-Method": "POST"}, 403),
        ("POST", {"Host": "rebound.example.test:80"}, 403),
        ("POST", {"Host": "localhost.example.test"}, 403),
        ("POST", {"Content-Type": "text/plain; application/json"}, 415),
        ("POST", {"Content-Type": "application/x-www-form-urlencoded"}, 415),
        ("POST", {"Content-Encoding": "gzip"}, 415),
        ("GET", {}, 405),
    ]
    with Server("http", token=None) as server:
        client = server.client()
        for method, headers, status in refusals:
            client.send(message("ping"), headers, method)
            assert "error" in client.receive()
            assert client.response.status == status, headers
            assert not client.response.getheader("Access-Control-Allow-Origin")
        for host in ("localhost:1", "LOCALHOST", "[::1]:1"):
            client.send(message("ping"), {"Host": host, "Content-Type": "application/json; charset=utf-8"})
            assert client.receive()["result"]


def test_each_http_request_brings_the_token():
    with Server("http") as server:
        client = server.client()
        assert client.call("ping")["result"]
        for header in ("", "Bearer", f"Basic {TOKEN}", f"Bearer {TOKEN}x", "Bearer é"):
            client.send(message("ping"), {"Authorization": header})
            assert (code(client.receive()), client.response.status) == (UNAUTHORIZED, 401)


def test_http_as_other_clients_speak_it():
    with Server("http", token=None) as server:
        client, body = (
            server.client(),
            message(CLASSIFY, {"events": conversation(padding="x" * MIB), "classifiers": []}),
        )
        client.send(iter([body[:100], body[100:]]))  # chunked
        assert client.receive()["result"]["validation"]["valid"]

        head = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        for request, status in [
            (head + b"Expect: 100-continue\r\nContent-Length: 2000000\r\n\r\n", b"100"),
            (head + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % BUDGET, b"413"),
            (head + b"Transfer-Encoding: chunked\r\n\r\nnonsense\r\n", b"400"),
            (framed(message("ping")), b"400"),
        ]:
            with socket.create_connection(("127.0.0.1", server.port), 60) as raw:
                raw.sendall(request)
                assert raw.recv(4096).split()[1] == status
        assert client.call("ping")["result"]


@pytest.mark.parametrize("transport", ["stdio", "tcp", "http"])
@pytest.mark.parametrize("length", [BUDGET, 10**15])
def test_an_oversized_request_is_refused_before_its_body_comes(transport, length):
    with Server(transport) as server:
        client = server.client()
        client.announce(length, START)
        reply = client.receive()
        assert (code(reply), reply["id"]) == (TOO_LARGE, None if transport == "http" else 9)
        assert validate(client)["result"]


@on_ports
def test_the_budget_is_shared_and_reserved_before_a_body_is_read(transport):
    with JudgeServer() as judge, Server(transport, judge=judge) as server:
        judge.script = lambda call: HANG
        working, hog, other = server.client(), server.client(), server.client()
        working.send(message(CLASSIFY, PAID | {"events": conversation(padding="x" * MIB)}, id="held"))
        eventually(lambda: judge.calls)
        hog.announce(BUDGET - MIB - 10_000, START)
        eventually(lambda: code(validate(other)) == BUSY)
        assert code(validate(other, MIB // 2)) == BUSY
        assert other.call("ping")["result"]

        working.cancel("held")  # gets through although the budget is spent
        assert working.receive()["result"]["classifications"][0]["status"] == "abandoned"
        eventually(lambda: "result" in validate(other, MIB // 2))
        assert code(validate(other, 2 * MIB)) == BUSY
        hog.close()
        eventually(lambda: "result" in validate(other, 2 * MIB))


@on_ports
def test_a_client_that_stops_sending_loses_its_share(transport):
    with Server(transport, "--stall-timeout", 0.5, token=None) as server:
        stalled = server.client()
        stalled.announce(BUDGET - 10_000, START)
        assert code(stalled.receive()) == STALLED
        assert validate(server.client(), 20_000)["result"]


def test_a_client_that_stops_reading_loses_its_share():
    with Server("tcp", "--stall-timeout", 0.2, token=None) as server:
        deaf, other = server.client(), server.client()

        def fits():
            other.announce(BUDGET - 8 * MIB, START)
            return code(other.receive()) != BUSY

        # An id comes back in the reply, which makes this one larger than the sockets' buffers.
        deaf.send(message(CLASSIFY, {"events": []}, id="x" * 24 * MIB))
        assert deaf.reader.readline().startswith(b"Content-Length")
        eventually(fits)
        with pytest.raises((AssertionError, ConnectionError)):
            assert len(deaf.reader.read()) > 24 * MIB
