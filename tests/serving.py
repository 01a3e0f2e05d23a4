"""Starts the real `afteraction serve`, and speaks to it over each transport."""

import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CLASSIFY = "taskAnalytics.classifyTrajectory"
COMMAND = [sys.executable, "-m", "afteraction", "serve"]
TOKEN = "test-token-5c1e"
PATIENCE = 60
# A classifier that makes exactly one judge call for each prompt.
PROBE = '[classifiers.probe]\nscope = "prompt"\nquestion = "Is it polite?"\nlabels = ["yes", "no"]\n'


def message(method, params=None, id=1):
    """A request, or with `id=None` a notification."""
    fields = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
    return json.dumps({key: value for key, value in fields.items() if value is not None}).encode()


def framed(body):
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def read_frame(stream):
    """The next message, or None at the end. Anything but a frame fails the test."""
    if not (header := stream.readline()):
        return None
    length = re.fullmatch(rb"Content-Length: (\d+)\r\n", header)
    assert length, header
    assert stream.readline() == b"\r\n"
    return json.loads(stream.read(int(length[1])))


def conversation(turns=1, **extra):
    """`events` for an ATIF document."""
    steps = []
    for turn in range(turns):
        steps.append({"step_id": 2 * turn + 1, "source": "user", "message": f"Please fix failing test number {turn}."})
        steps.append({"step_id": 2 * turn + 2, "source": "agent", "message": "It passes now."})
    return [{"schema_version": "ATIF-v1.7", "session_id": "s1", "steps": steps, "extra": extra}]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class Client:
    def call(self, method, params=None, id=1):
        self.send(message(method, params, id))
        return self.receive()

    def classify(self, **params):
        reply = self.call(CLASSIFY, params)
        assert "result" in reply, reply
        return reply["result"]


class StreamClient(Client):
    def __init__(self, reader, writer, connection=None):
        self.reader, self.writer, self.socket = reader, writer, connection

    def write(self, data):
        self.writer.write(data)
        self.writer.flush()

    def send(self, body):
        self.write(b"Content-Length: %d\r\n\r\n" % len(body))
        self.write(body)

    def announce(self, length, start):
        """The beginning of a message of which the rest may never come."""
        self.write(b"Content-Length: %d\r\n\r\n%b" % (length, start))

    def receive(self):
        return read_frame(self.reader)

    def cancel(self, id):
        self.send(message("$/cancelRequest", {"id": id}, None))

    def close(self):
        for each in filter(None, (self.writer, self.reader, self.socket)):
            with contextlib.suppress(OSError):
                each.close()


class HttpClient(Client):
    def __init__(self, port, token):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        self.headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._port, self._token = port, token

    def send(self, body, headers=None, method="POST"):
        self.connection.request(method, "/", body, self.headers | (headers or {}))

    def announce(self, length, start):
        self.send(start, {"Content-Length": str(length)})

    def receive(self):
        self.response = self.connection.getresponse()
        return json.loads(self.response.read() or "null")

    def cancel(self, id):
        with contextlib.closing(HttpClient(self._port, self._token)) as other:
            assert other.call("$/cancelRequest", {"id": id}, None) is None

    def close(self):
        self.connection.close()


class Server:
    """With `judge`, a JudgeServer, it uses the openai judge. Leaving the `with` block checks for tracebacks."""

    def __init__(self, transport, *arguments, judge=None, token=TOKEN, env=None):
        self.transport, self.token, self._clients = transport, token, []
        env = os.environ | {"AFTERACTION_SERVE_TOKEN": token or ""} | (judge.env if judge else {}) | (env or {})
        command = [*COMMAND, f"--{transport}", *(["--judge", "openai"] if judge else []), *map(str, arguments)]
        command += ["--model", "scripted"] if judge else []
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)
        (self.folder / "afteraction.toml").write_text(PROBE)
        with (self.folder / "stderr").open("wb") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            self.process = subprocess.Popen(command, env=env, cwd=self.folder, **pipes)
        if transport != "stdio":
            self.announcement = self.process.stdout.readline().decode()
            assert self.announcement.startswith("listening on port "), self.stderr
            self.port = int(self.announcement.split()[3])

    @property
    def stderr(self):
        return (self.folder / "stderr").read_text("utf-8")

    def client(self, *, with_token=True):
        token = self.token if with_token else None
        if self.transport == "http":
            client = HttpClient(self.port, token)
        elif self.transport == "stdio":
            client = StreamClient(self.process.stdout, self.process.stdin)
        else:
            connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            client = StreamClient(connection.makefile("rb"), connection.makefile("wb"), connection)
            assert not token or client.call("connect", {"token": token})["result"]["ok"]
        self._clients.append(client)
        return client

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for client in self._clients:
            client.close()
        self.process.terminate()
        with self.process, self._scratch:
            try:
                self.process.wait(PATIENCE)
            finally:
                self.process.kill()
            assert "Traceback" not in self.stderr, self.stderr
