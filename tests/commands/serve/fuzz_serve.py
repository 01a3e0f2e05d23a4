"""One connection fed any bytes. With atheris installed: python fuzz_serve.py -max_total_time=60"""

import asyncio
import functools
import io
import sys

from serving import read_frame


@functools.cache
def _defaults():
    from afteraction import Plugins
    from afteraction.analysis import Request

    return Request(plugins=Plugins(), judge=None, classifiers=[])


async def _exchange(data, chunk_bytes):
    from afteraction_serve.connection import Connection
    from afteraction_serve.limits import BUDGET_BYTES
    from afteraction_serve.service import Service

    service, source, sink = Service(_defaults(), 30), io.BytesIO(data), io.BytesIO()

    async def read():
        return source.read(chunk_bytes)

    async def write(frame):
        sink.write(frame)

    await Connection(service, read, write, on_socket=False).run()
    assert service.budget.free == BUDGET_BYTES
    sink.seek(0)
    return list(iter(lambda: read_frame(sink), None))


def replies_to(data, chunk_bytes=2**20):
    """Checks that all output is JSON-RPC, that nothing crashed and that the budget is whole again."""
    replies = asyncio.run(_exchange(data, chunk_bytes))
    for reply in replies:
        assert set(reply) in ({"jsonrpc", "id", "result"}, {"jsonrpc", "id", "error"})
        assert reply.get("error", {}).get("code") != -32603, reply
    return replies


def fuzz(data):
    """The first byte sets the size of reads. Parts between 0x1e bytes are framed, or sent bare if they start 0x1f."""
    parts = data[1:].split(b"\x1e")
    framed = (
        part[1:] if part[:1] == b"\x1f" else b"Content-Length: %d\r\n\r\n%b" % (len(part), part) for part in parts
    )
    replies_to(b"".join(framed), 1 + data[0] if data else 1)


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["afteraction_serve", "afteraction"]):
        fuzz(b"")
    atheris.Setup(sys.argv, fuzz)
    atheris.Fuzz()
