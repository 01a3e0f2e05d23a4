"""A model server on loopback that speaks OpenAI's chat completions and Anthropic's messages.

    with JudgeServer() as server:
        cli("classify", log, "--judge", "openai", env=os.environ | server.env)

It answers from the request's JSON Schema. `mode` is `join` or `split` (what it says of every task boundary), `garbled`
(prose), or a key of FAULTS. For anything else, set `script` to a function of the call that gives a `Reply`, HANG,
DROP, or None for the usual answer.
"""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "test-key-7f3a9c"
HANG, DROP = object(), object()
PREFERRED = ("bug_fixing", "code_implementation", "succeeded", "satisfied", "neutral", "component", "choose_approach")


@dataclass
class Reply:
    body: object  # bytes, or what becomes JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


def failure(status, headers=None, **error):
    return Reply({"error": {"message": "Try again in 30 seconds.", **error}}, status, headers or {})


FAULTS = {
    "throttled": failure(429, {"Retry-After": "7200"}),
    "throttled-no-header": failure(429),
    "throttled-bad-header": failure(429, {"Retry-After": "soon"}),
    "unauthorized": failure(401),
    "bad-request": failure(400),
    "server-error": failure(503),
}


@dataclass
class Call:
    method: str
    path: str
    headers: Message
    data: bytes
    port: int  # the client's, which tells connections apart
    at: float = field(default_factory=time.monotonic)
    number: int = 0  # among the POSTs, from 1

    @property
    def body(self):
        return json.loads(self.data)

    @property
    def is_anthropic(self):
        return "anthropic-version" in self.headers

    @property
    def schema(self):
        if self.is_anthropic:
            return self.body["output_config"]["format"]["schema"]
        return self.body["response_format"]["json_schema"]["schema"]

    def reply(self, text, stop=None, **message):
        """A 200 in the dialect of this call, for 100 input tokens (5 of them cached) and 10 output tokens."""
        model = self.body["model"]
        if self.is_anthropic:
            usage = {"input_tokens": 93, "cache_read_input_tokens": 5, "cache_creation_input_tokens": 2}
            body = {"id": "msg_1", "type": "message", "role": "assistant", "usage": usage | {"output_tokens": 10}}
            content = [{"type": "text", "text": text}]
            return Reply(body | {"model": model, "content": content, "stop_reason": stop or "end_turn"} | message)
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        usage["prompt_tokens_details"] = {"cached_tokens": 5}
        message = {"role": "assistant", "content": text, **message}
        choices = [{"index": 0, "finish_reason": stop or "stop", "message": message}]
        body = {"id": "1", "object": "chat.completion", "created": 1, "model": model}
        return Reply(body | {"choices": choices, "usage": usage})


def fill(schema, boundary="continuation"):
    """An answer that fits the schema."""

    def value(field):
        if "enum" not in field:
            return 0.9
        return next((each for each in (boundary, *PREFERRED) if each in field["enum"]), field["enum"][0])

    return {name: value(field) for name, field in schema["properties"].items()}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def serve(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.respond(Call(self.command, self.path, self.headers, data, self.client_address[1]))
        if reply in (HANG, DROP):
            self.close_connection = True
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response_only(reply.status)
        usual = {"Date": self.date_time_string(), "Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_CONNECT = serve

    def handle(self):
        with contextlib.suppress(OSError):  # a client that gave up
            super().handle()


class JudgeServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, mode="join", latency=0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.mode, self.latency, self.script = mode, latency, lambda call: None
        self.models = ["scripted"]  # ids, whole entries of the catalog, or in place of the list a `Reply`
        self.calls, self.listings = [], []  # the POSTs, and all else
        self.in_flight = self.peak_in_flight = 0
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": KEY}
        self.env |= {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": KEY}
        self._lock, self._closing = threading.Lock(), threading.Event()

    def respond(self, call):
        if call.method != "POST":
            self.listings.append(call)
            if isinstance(self.models, Reply):
                return self.models
            return Reply({"data": [{"id": each} if isinstance(each, str) else each for each in self.models]})
        with self._lock:
            self.calls.append(call)
            call.number = len(self.calls)
            self.in_flight += 1
            self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            self._closing.wait(self.latency)
            reply = self.script(call) or FAULTS.get(self.mode) or self._answer(call)
            if reply is HANG:
                self._closing.wait()
            return reply
        finally:
            with self._lock:
                self.in_flight -= 1

    def _answer(self, call):
        verdict = fill(call.schema, "new_task" if self.mode == "split" else "continuation")
        return call.reply("I cannot say." if self.mode == "garbled" else json.dumps(verdict))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._closing.set()
        self.shutdown()
        self.server_close()
