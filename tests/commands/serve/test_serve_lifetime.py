"""Clients that leave, servers that stop, and the standard streams."""

import io
import os
import signal
import subprocess
import sys

import pytest
from judge_server import HANG, JudgeServer
from serving import CLASSIFY, COMMAND, PATIENCE, PROBE, Server, conversation, eventually, framed, message, read_frame

SLOW = {"events": conversation(5), "classifiers": ["probe"], "maxConcurrentRequests": 1}
TWO_DONE = ["success"] * 2 + ["abandoned"] * 3
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and poll")

# Its adapter holds a parse until a file appears, and it prints in every way that a plugin might.
PLUGIN = """
import os, pathlib, subprocess, sys, time
import afteraction

print("loading", flush=True)

class Held(afteraction.Adapter):
    name = "held"
    def recognises(self, record):
        while "hold" in record and not pathlib.Path("go").exists():
            pathlib.Path("parsing").touch()
            time.sleep(0.01)
        return False
    def reader(self, builder): ...

class Noisy(afteraction.Judge):
    name, remote = "noisy", False
    async def answer(self, question):
        print("python")
        os.write(1, b"descriptor\\n")
        subprocess.run([sys.executable, "-c", "import sys; print('child', repr(sys.stdin.read()))"])
        return afteraction.Decline("low_confidence")

@afteraction.hookimpl
def afteraction_adapters():
    return [Held()]

@afteraction.hookimpl
def afteraction_judges():
    return [Noisy()]
"""


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    return tmp_path / "plugin.py"


@pytest.fixture
def judge():
    with JudgeServer() as judge:
        judge.script = lambda call: HANG if call.number == 3 else None
        yield judge


def start_slow(server, judge):
    client = server.client()
    client.send(message(CLASSIFY, SLOW, id="slow"))
    eventually(lambda: len(judge.calls) == 3)
    return client


def statuses(reply):
    return [row["status"] for row in reply["result"]["classifications"]]


def replies_in(output):
    stream = io.BytesIO(output)
    return {reply["id"]: reply for reply in iter(lambda: read_frame(stream), None)}


@pytest.mark.parametrize("source", ["file", "pipe"])
def test_requests_are_answered_in_full_after_standard_input_ends(tmp_path, source):
    requests = b"\xef\xbb\xbf" + b"".join(framed(message(CLASSIFY, SLOW, id)) + b"\r\n" for id in (1, 2))
    (tmp_path / "requests").write_bytes(requests)
    (tmp_path / "afteraction.toml").write_text(PROBE)
    with JudgeServer() as judge, (tmp_path / "requests").open("rb") as file, (tmp_path / "replies").open("wb") as out:
        command = [*COMMAND, "--stdio", "--judge", "openai", "--model", "scripted"]
        given = {"stdin": file} if source == "file" else {"input": requests}
        subprocess.run(
            command, **given, stdout=out, cwd=tmp_path, env=os.environ | judge.env, timeout=PATIENCE, check=True
        )
    replies = replies_in((tmp_path / "replies").read_bytes())
    assert {id: statuses(reply) for id, reply in replies.items()} == {1: ["success"] * 5, 2: ["success"] * 5}


def test_nothing_but_frames_reaches_standard_output(plugin):
    with Server("stdio", "--plugin", plugin, "--judge", "noisy") as server:
        client = server.client()
        assert statuses(client.call(CLASSIFY, SLOW | {"events": conversation()})) == ["declined"]
        client.writer.close()
        assert client.receive() is None
        assert server.process.wait(PATIENCE) == 0
        assert set(server.stderr.splitlines()) == {"loading", "python", "descriptor", "child ''"}


def test_a_large_request_holds_up_neither_others_nor_its_own_cancellation(plugin):
    with JudgeServer() as judge, Server("stdio", "--plugin", plugin, judge=judge) as server:
        client = server.client()
        events = [{"hold": "x" * 2**20}, *conversation(5)]
        client.send(message(CLASSIFY, SLOW | {"events": events}, id="large"))
        eventually((server.folder / "parsing").exists)
        client.cancel("large")
        assert statuses(client.call(CLASSIFY, SLOW)) == ["success"] * 5
        (server.folder / "go").touch()
        assert client.receive()["id"] == "large"
        assert len(judge.calls) == 5


def test_a_request_cancelled_at_once_has_every_row_abandoned():
    with JudgeServer() as judge, Server("stdio", judge=judge) as server:
        judge.script = lambda call: HANG
        client = server.client()
        client.write(framed(message(CLASSIFY, SLOW)) + framed(message("$/cancelRequest", {"id": 1}, None)) * 2)
        assert statuses(client.receive()) == ["abandoned"] * 5


@pytest.mark.parametrize("transport", ["stdio", "tcp"])
def test_shutdown_returns_the_rows_so_far_and_ends_the_connection(judge, transport):
    with Server(transport, judge=judge) as server:
        client = start_slow(server, judge)
        assert client.call("runtime.shutdown")["result"] == {}
        assert statuses(client.receive()) == TWO_DONE
        assert client.receive() is None
        if transport == "stdio":
            assert server.process.wait(PATIENCE) == 0
        else:  # other clients may be using the port
            assert server.client().call("ping")["result"]


def test_a_socket_that_ends_cancels_its_own_requests_only(judge):
    judge.script = lambda call: HANG if call.number >= 3 else None
    with Server("tcp", judge=judge) as server:
        leaving, staying = start_slow(server, judge), server.client()
        staying.send(message(CLASSIFY, SLOW, id="slow"))
        eventually(lambda: len(judge.calls) == 4)
        leaving.socket.shutdown(1)
        assert statuses(leaving.receive()) == TWO_DONE
        staying.send(message("$/cancelRequest", {"id": "slow"}, id=2))
        assert staying.receive()["result"] == {"cancelled": True}


def test_an_http_client_that_leaves_cancels_its_request(judge):
    with Server("http", judge=judge) as server:
        leaving, staying = start_slow(server, judge), server.client()
        judge.script = lambda call: HANG
        staying.send(message(CLASSIFY, SLOW, id="slow"))
        eventually(lambda: len(judge.calls) == 4)
        # While two requests have this id, neither can be cancelled by it.
        canceller = server.client()
        assert canceller.call("$/cancelRequest", {"id": "slow"})["error"]["code"] == -32602
        leaving.close()
        eventually(lambda: "result" in canceller.call("$/cancelRequest", {"id": "slow"}))
        assert statuses(staying.receive()) == ["abandoned"] * 5
        assert len(judge.calls) == 4


@posix_only
def test_the_server_stops_spending_when_its_parent_closes_both_pipes(judge):
    with Server("stdio", judge=judge) as server:
        start_slow(server, judge).close()
        assert server.process.wait(PATIENCE) == 0
        assert len(judge.calls) == 3


@posix_only
@pytest.mark.parametrize("transport", ["stdio", "tcp", "http"])
@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 0), ("SIGINT", 130)])
def test_a_signal_lets_requests_reply_with_what_they_have(judge, transport, name, status):
    with Server(transport, judge=judge) as server:
        client = start_slow(server, judge)
        server.process.send_signal(getattr(signal, name))
        assert statuses(client.receive()) == TWO_DONE
        assert server.process.wait(PATIENCE) == status


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--stdio", "--http"], "choose one of"),
        (["--stdio", "--port", "1"], "takes no --host or --port"),
        (["--stdio", "--judge", "nope"], "no judge named 'nope'"),
    ],
)
def test_a_wrong_command_is_refused(cli, arguments, cause):
    finished = cli("serve", *arguments, status=None, stdin=subprocess.DEVNULL)
    assert finished.returncode and cause in finished.stderr and not finished.stdout


def test_a_port_in_use_is_named(cli):
    with Server("tcp") as server:
        assert f"cannot listen on 127.0.0.1, port {server.port}" in cli("serve", "--port", server.port, status=1).stderr
