"""Times `afteraction serve` on each transport, beside the same work in this process.

    PYTHONPATH=tests python tests/benchmarks/serve_transports.py

Requests only validate, so that no judge hides what the server costs. Each time is the best of several.
"""

import asyncio
import threading
import time

from afteraction import Plugins
from afteraction.analysis import Request, analyse
from afteraction.decoding import decode_json, encode_json
from afteraction.reading import read_events
from msgspec import Raw
from serving import CLASSIFY, Server, conversation, message


def document(tool_calls):
    """Ten turns, and tool calls of about 5 kB each."""
    (events,) = conversation(10)
    output = "".join(f'src/module_{line}.py:{line}: assert name == "value"\n' for line in range(100))
    for number in range(tool_calls):
        call = {"tool_call_id": f"c{number}", "function_name": "bash", "arguments": {"command": "grep -rn name src"}}
        result = {"source_call_id": f"c{number}", "content": output}
        step = {"source": "agent", "message": "", "tool_calls": [call], "observation": {"results": [result]}}
        events["steps"].append({"step_id": 100 + number, **step})
    return [events]


def best(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def in_process(events, repeats):
    plugins, data = Plugins(), encode_json(events)
    request = Request(plugins=plugins, judge=None, validate_only=True)
    with asyncio.Runner() as runner:
        return best(
            lambda: runner.run(analyse(read_events(decode_json(data, list[Raw]), plugins.adapters), request)), repeats
        )


def exchange(client, body):
    client.send(body)
    assert client.receive()["result"]["validation"]["valid"]


def longest_ping_during(server, body):
    client, other = server.client(), server.client()
    sending = threading.Thread(target=exchange, args=(client, body))
    sending.start()
    longest = 0
    while sending.is_alive():
        longest = max(longest, best(lambda: other.call("ping"), 1))
        time.sleep(0.005)
    return longest


def main():
    sizes = [(document(calls), repeats) for calls, repeats in [(0, 500), (200, 20), (4000, 5)]]
    bodies = [(message(CLASSIFY, {"events": events, "validateOnly": True}), repeats) for events, repeats in sizes]

    def show(name, seconds):
        print(f"{name:12}", *(f"{each * 1000:12.2f} ms" for each in seconds), flush=True)

    print(" " * 12, *(f"{len(body) / 1000:12,.0f} kB" for body, _ in bodies), "   longest ping")
    show("in process", [in_process(*size) for size in sizes])
    for transport in ("stdio", "tcp", "http"):
        with Server(transport) as server:
            client = server.client()
            seconds = [best(lambda: exchange(client, body), repeats) for body, repeats in bodies]  # noqa: B023
            if transport != "stdio":
                seconds.append(min(longest_ping_during(server, bodies[-1][0]) for _ in range(2)))
            show(transport, seconds)


if __name__ == "__main__":
    main()
