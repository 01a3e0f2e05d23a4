"""Messages on a byte stream, each after a Content-Length header."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable

from afteraction_serve.limits import Pace
from afteraction_serve.messages import EDGE_BYTES, Code, Id, RpcError, id_at_end, id_at_start

MAX_HEADER_BYTES = 4096
_PAUSE_SECONDS = 1  # after this long a silence, a refusal stops waiting for its request's id

_PADDING = re.compile(rb"[\s\xef\xbb\xbf]*")  # some writers begin with a byte-order mark
_HEADER = re.compile(rb"(?:[\w-]++:[^\n]*+\n)++\r?\n")
_START_OF_HEADER = re.compile(rb"(?:[\w-]++:[^\n]*+\n)*+(?:[\w-]++(?::[^\n]*+)?|\r)?")
_LENGTH = re.compile(rb"^content-length:([^\n]*)", re.IGNORECASE | re.MULTILINE)
# JSON cannot hold this, as its strings have no raw newlines. So after any fault, it marks where to go on.
_NEXT_FRAME = re.compile(rb"content-length:[ \t]{0,8}\d{1,20}\r?\n", re.IGNORECASE)


class NotAHeader(RpcError):
    """Not a damaged header, but something else: an HTTP request, TLS, or bare JSON."""

    def __init__(self) -> None:
        super().__init__(Code.PARSE_ERROR, "expected a Content-Length header before each message")


def frame(body: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class FrameReader:
    """Call `length`, then `body` or `skip`. `length` raises EOFError once `read` gives no more bytes."""

    def __init__(self, read: Callable[[], Awaitable[bytes]], pace: Pace) -> None:
        self._read, self._pace = read, pace
        self._buffer = bytearray()
        self._lost = False

    def lose_place(self) -> None:
        """Pass over whatever comes before the next frame."""
        self._lost = True

    async def _fill(self) -> None:
        if not (chunk := await self._read()):
            raise EOFError
        self._buffer += chunk

    def _next_frame(self) -> int | None:
        # Most bodies have no newline, and looking for one is far quicker than the pattern.
        found = _NEXT_FRAME.search(self._buffer) if b"\n" in self._buffer else None
        return found.start() if found else None

    async def _find_place(self) -> None:
        while (start := self._next_frame()) is None:
            del self._buffer[:-EDGE_BYTES]
            await self._fill()
        del self._buffer[:start]
        self._lost = False

    async def _header(self) -> bytes:
        buffer = self._buffer
        while True:
            del buffer[: _PADDING.match(buffer).end()]  # type: ignore[union-attr]
            if header := _HEADER.match(buffer, 0, MAX_HEADER_BYTES):
                text = header[0]
                del buffer[: len(text)]
                return text
            if len(buffer) >= MAX_HEADER_BYTES or not _START_OF_HEADER.fullmatch(buffer):
                del buffer[:1]
                raise NotAHeader
            await self._fill()

    async def length(self) -> int:
        if self._lost:
            await self._find_place()
        self._lost = True  # until the header proves sound
        lengths = [value.strip() for value in _LENGTH.findall(await self._header())]
        if len(lengths) != 1 or not lengths[0].isdigit():
            raise RpcError(Code.PARSE_ERROR, "Content-Length: expected one whole number of bytes")
        self._lost = False
        return int(lengths[0])

    async def body(self, length: int) -> memoryview:
        async def read_more() -> int | None:
            await self._fill()
            return len(self._buffer) if len(self._buffer) < length else None

        if len(self._buffer) >= length:
            body = self._buffer[:length]
            del self._buffer[:length]
            return memoryview(body)
        try:
            await self._pace.receive(read_more)
        except (EOFError, RpcError) as fault:
            cut_short = RpcError(Code.PARSE_ERROR, "the input ended before Content-Length bytes had come")
            error = fault if isinstance(fault, RpcError) else cut_short
            error.id, self._lost = id_at_start(self._buffer), True
            raise error from None
        body, self._buffer = self._buffer, self._buffer[length:]  # a large body is handed over, not copied
        return memoryview(body)[:length]

    async def skip(self, length: int) -> Id:
        """Keep none of a refused body, and give its id as soon as that shows."""
        self._lost, buffer, remaining = True, self._buffer, length
        with contextlib.suppress(EOFError, TimeoutError):
            while True:
                if remaining == length and (id := id_at_start(buffer)) is not None:
                    return id
                if (start := self._next_frame()) is not None and start < remaining:  # the length was wrong
                    return None
                if len(buffer) >= remaining:
                    return id_at_end(buffer[:remaining])
                remaining -= max(0, len(buffer) - EDGE_BYTES)
                del buffer[:-EDGE_BYTES]
                async with asyncio.timeout(_PAUSE_SECONDS):
                    await self._fill()
        return None
