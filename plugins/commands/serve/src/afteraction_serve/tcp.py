"""Frames on a TCP port."""

import asyncio
import contextlib
import socket

from afteraction_serve.connection import Connection
from afteraction_serve.service import Service

_CHUNK_BYTES = 2**20


async def serve(service: Service, listener: socket.socket) -> None:
    clients: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = asyncio.create_task(_serve_client(service, reader, writer))
        clients.add(client)
        client.add_done_callback(clients.discard)

    server = await asyncio.start_server(accept, sock=listener, limit=_CHUNK_BYTES)
    try:
        await asyncio.Future()
    finally:
        server.close()
        for client in clients:
            client.cancel()
        await asyncio.gather(*clients, return_exceptions=True)


async def _serve_client(service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    async def write(data: bytes) -> None:
        if writer.is_closing():
            raise ConnectionResetError
        writer.write(data)
        try:
            async with service.pace.to_send(writer.transport.get_write_buffer_size()):
                await writer.drain()
        except TimeoutError:
            writer.transport.abort()
            raise

    writer.transport.set_write_buffer_limits(0)  # a reply has left only when all of it has
    with contextlib.suppress(OSError):
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    try:
        await Connection(service, lambda: reader.read(_CHUNK_BYTES), write, on_socket=True).run()
    finally:
        writer.close()
