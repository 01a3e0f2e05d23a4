"""Frames on standard input and output.

Threads do the reading and writing, because asyncio can do neither on a file, nor on a Windows pipe or console.
"""

import asyncio
import contextlib
import os
import queue
import select
import sys
import threading
from collections.abc import Callable

from afteraction_serve.connection import Connection
from afteraction_serve.service import Service

_CHUNK_BYTES = 2**20
_CHUNKS_AHEAD = 16


class Stdio:
    """Takes both streams for itself. What a plugin or its child prints goes to standard error."""

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.dup(1)
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout.flush()
        self._chunks: asyncio.Queue[bytes] = asyncio.Queue()
        self._room = threading.Semaphore(_CHUNKS_AHEAD)
        self._ended = False
        self._frames: queue.SimpleQueue[tuple[bytes, asyncio.Event]] = queue.SimpleQueue()

    async def serve(self, service: Service) -> None:
        self._loop = asyncio.get_running_loop()
        self._serving = asyncio.create_task(Connection(service, self._read, self._write, on_socket=False).run())
        # Daemons, since a blocked read or write cannot be interrupted.
        for work in (self._read_all, self._write_all, self._watch_output):
            threading.Thread(target=work, daemon=True).start()
        try:
            await asyncio.wait([self._serving])
        finally:
            self._stop()
            with contextlib.suppress(asyncio.CancelledError):
                await self._serving

    def _stop(self) -> None:
        if not self._serving.cancelling():
            self._serving.cancel()

    async def _read(self) -> bytes:
        if self._ended:
            return b""
        chunk = await self._chunks.get()
        self._room.release()
        self._ended = not chunk
        return chunk

    async def _write(self, data: bytes) -> None:
        written = asyncio.Event()
        self._frames.put((data, written))
        await written.wait()

    def _in_loop(self, function: Callable[..., object], *arguments: object) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(function, *arguments)

    def _read_all(self) -> None:
        with contextlib.suppress(OSError):
            while self._room.acquire() and (chunk := os.read(self._input, _CHUNK_BYTES)):
                self._in_loop(self._chunks.put_nowait, chunk)
        self._in_loop(self._chunks.put_nowait, b"")

    def _write_all(self) -> None:
        while True:
            data, written = self._frames.get()
            rest = memoryview(data)
            try:
                while rest:
                    rest = rest[os.write(self._output, rest) :]
            except OSError:
                self._in_loop(self._stop)
            self._in_loop(written.set)

    def _watch_output(self) -> None:
        """Stop spending as soon as the client has died. Without `poll`, as on Windows, the next write tells."""
        if sys.platform != "win32":
            watcher = select.poll()
            watcher.register(self._output, 0)
            if any(events & (select.POLLERR | select.POLLHUP) for _, events in watcher.poll()):
                self._in_loop(self._stop)
