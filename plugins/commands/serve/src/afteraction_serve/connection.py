"""One client on a byte stream: stdio or TCP."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from afteraction_serve.framing import FrameReader, NotAHeader, frame
from afteraction_serve.limits import SMALL_BYTES, Reservation
from afteraction_serve.messages import Call, Code, RpcError, parse_call
from afteraction_serve.service import SHUTDOWN, Job, Peer, Service

_FAREWELL_SECONDS = 5


class Connection:
    """`read` gives no bytes at the end, and `write` raises OSError once nobody listens."""

    def __init__(
        self,
        service: Service,
        read: Callable[[], Awaitable[bytes]],
        write: Callable[[bytes], Awaitable[None]],
        *,
        on_socket: bool,
    ) -> None:
        self._service, self._write, self._on_socket = service, write, on_socket
        self._frames = FrameReader(read, service.pace)
        self._peer = Peer(service, admitted=service.token is None)
        self._replying: set[asyncio.Task[None]] = set()
        self._speaks_frames = not on_socket

    async def run(self) -> None:
        """Serve until the client leaves or this is cancelled. Work under way then replies with the rows that it has."""
        try:
            await self._take_messages()
        except EOFError:
            # The end of standard input is only the end of the requests, as in `cat requests | afteraction serve`.
            if self._replying and not self._on_socket:
                await asyncio.wait(self._replying)
        except OSError:  # the client is gone, or out of time
            pass
        finally:
            self._peer.cancel_all()
            if self._replying:
                await asyncio.wait(self._replying, timeout=_FAREWELL_SECONDS)

    async def _take_messages(self) -> None:
        async with asyncio.timeout(self._service.pace.seconds) as time_to_connect:
            while True:
                if self._peer.admitted:
                    time_to_connect.reschedule(None)
                if not await self._take_message():
                    return
                await asyncio.sleep(0)  # messages that are already buffered must not starve the other work

    async def _take_message(self) -> bool:
        """Whether to go on."""
        with contextlib.ExitStack() as held:
            reservation = Reservation(self._service.budget)
            held.callback(reservation.release)
            try:
                call = await self._receive(reservation)
            except RpcError as error:
                reservation.release()
                await self._write(frame(error.encode()))
                # A web page can put a frame in the body of a POST, so nothing after a foreign opening is read.
                return self._speaks_frames or not isinstance(error, NotAHeader)
            finally:
                self._speaks_frames = True
            outcome = self._peer.handle(call, reservation)
            if isinstance(outcome, Job):
                task = asyncio.create_task(self._reply(outcome, held.pop_all()))
                self._replying.add(task)
                task.add_done_callback(self._replying.discard)
            elif outcome:
                await self._write(frame(outcome))
            return not (call.method == SHUTDOWN and self._peer.admitted)

    async def _receive(self, reservation: Reservation) -> Call:
        length = await self._frames.length()
        if length > SMALL_BYTES:
            try:
                self._peer.check_admitted()
                reservation.cover(length)
            except RpcError as error:
                error.id = await self._frames.skip(length)
                raise
        try:
            return parse_call(await self._frames.body(length))
        except RpcError as error:
            if error.code == Code.PARSE_ERROR:  # the length may have counted characters, which leaves bytes over
                self._frames.lose_place()
            raise

    async def _reply(self, job: Job, held: contextlib.ExitStack) -> None:
        with held:  # until the reply has left, or else a client that never reads could pile replies up
            try:
                await self._write(frame(await job.reply))
            except OSError:
                self._peer.cancel_all()
