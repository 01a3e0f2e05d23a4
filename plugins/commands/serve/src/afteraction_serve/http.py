"""One message in each HTTP POST."""

import asyncio
import contextlib
import logging
import socket

from afteraction.network import is_loopback
from aiohttp import web
from aiohttp.http import HttpProcessingError

from afteraction_serve.access import is_token
from afteraction_serve.limits import SMALL_BYTES, Reservation
from afteraction_serve.messages import Code, RpcError, parse_call
from afteraction_serve.service import Job, Peer, Service

# For a body that could not be taken. Once one is read, any JSON-RPC error comes with 200.
_STATUS = {Code.TOO_LARGE: 413, Code.BUSY: 503, Code.STALLED: 408}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 405: {"Allow": "POST"}}


async def serve(service: Service, listener: socket.socket) -> None:
    endpoint = Endpoint(service, on_loopback=is_loopback(listener.getsockname()[0]))
    # aiohttp logs a traceback for each malformed request, which it has answered with 400.
    logger = logging.getLogger(__name__)
    logger.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))
    server = web.Server(
        endpoint.handle, handler_cancellation=True, auto_decompress=False, read_bufsize=2**20, logger=logger
    )
    runner = web.ServerRunner(server, shutdown_timeout=5)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        await asyncio.Future()
    finally:
        endpoint.peer.cancel_all()
        await runner.cleanup()


class Endpoint:
    def __init__(self, service: Service, *, on_loopback: bool) -> None:
        self._service, self._on_loopback = service, on_loopback
        # One for all, since a cancellation comes on another connection than its request. Each POST brings the token.
        self.peer = Peer(service, admitted=True)

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if refusal := self._refusal(request):
            status, problem = refusal
            code = Code.UNAUTHORIZED if status in (401, 403) else Code.INVALID_REQUEST
            return _refuse(status, RpcError(code, problem))
        reservation = Reservation(self._service.budget)
        try:
            try:
                body = await self._receive(request, reservation)
            except RpcError as error:
                return _refuse(_STATUS.get(error.code, 400), error)
            reply = await self._answer(body, reservation)
            if reply is None:
                return web.Response(status=204)
            return await self._send(request, reply)
        finally:
            reservation.release()

    def _refusal(self, request: web.BaseRequest) -> tuple[int, str] | None:
        if "Origin" in request.headers:
            return 403, "web pages may not call this server"
        if self._on_loopback and not is_loopback(_host(request)):  # a page's own name may resolve to 127.0.0.1
            return 403, "Host: expected localhost or a loopback address"
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if not is_token(token.strip() if scheme.lower() == "bearer" else None, self._service.token):
            return 401, "send the server's token as `Authorization: Bearer TOKEN`"
        if request.method != "POST":
            return 405, "send each JSON-RPC message in a POST"
        # No form can send this type, and a script must first ask for a permission that is never given.
        if request.content_type != "application/json":
            return 415, "Content-Type: expected application/json"
        if request.headers.get("Content-Encoding", "identity") != "identity":
            return 415, "Content-Encoding: compressed bodies are not accepted"
        return None

    async def _receive(self, request: web.BaseRequest, reservation: Reservation) -> memoryview:
        body = bytearray()

        def reserve(size: int) -> None:
            if size > SMALL_BYTES:
                reservation.cover(size)

        async def read_more() -> int | None:
            chunk = await request.content.readany()
            reserve(len(body) + len(chunk))  # a chunked body states no length beforehand
            body.extend(chunk)
            return len(body) if chunk else None

        reserve(request.content_length or 0)
        if request.transport and request.headers.get("Expect", "").lower() == "100-continue":
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")  # curl waits a second for this
        try:
            await self._service.pace.receive(read_more)
        except (web.RequestPayloadError, HttpProcessingError, OSError):
            raise RpcError(Code.PARSE_ERROR, "the body is damaged or cut short") from None
        return memoryview(body)

    async def _answer(self, body: memoryview, reservation: Reservation) -> bytes | None:
        try:
            outcome = self.peer.handle(parse_call(body), reservation)
        except RpcError as error:
            return error.encode()
        if not isinstance(outcome, Job):
            return outcome
        try:
            return await asyncio.shield(outcome.reply)
        except asyncio.CancelledError:  # the client has left
            outcome.cancel()
            await asyncio.wait([outcome.reply])
            raise

    async def _send(self, request: web.BaseRequest, reply: bytes) -> web.Response:
        """Sent from here rather than by aiohttp, so that a client that does not read runs out of time."""
        response = web.Response(body=reply, content_type="application/json")
        with contextlib.suppress(ConnectionError):
            try:
                async with self._service.pace.to_send(len(reply)):
                    await response.prepare(request)
                    await response.write_eof()
            except TimeoutError:
                if request.transport:
                    request.transport.abort()
        return response


def _host(request: web.BaseRequest) -> str:
    name = request.headers.get("Host", "").lower()
    return name[1:].partition("]")[0] if name.startswith("[") else name.partition(":")[0]


def _refuse(status: int, error: RpcError) -> web.Response:
    headers = _HEADERS.get(status)
    response = web.Response(status=status, body=error.encode(), content_type="application/json", headers=headers)
    response.force_close()
    return response
