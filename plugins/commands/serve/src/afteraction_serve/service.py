"""The methods, whichever transport calls them."""

import asyncio
from datetime import UTC, datetime
from typing import Any

from afteraction.analysis import Request
from afteraction.plugins import runtime_version
from msgspec import Struct

from afteraction_serve.access import is_token
from afteraction_serve.classifying import Classifying
from afteraction_serve.limits import Budget, Pace, Reservation
from afteraction_serve.messages import Call, Code, Id, RpcError

PROTOCOL_VERSION = 3
CLASSIFY = "taskAnalytics.classifyTrajectory"
SHUTDOWN = "runtime.shutdown"


class Service:
    """What all clients share."""

    def __init__(self, defaults: Request, stall_seconds: float, token: str | None = None) -> None:
        self.classifying = Classifying(defaults)
        self.budget, self.pace, self.token = Budget(), Pace(stall_seconds), token


class Job:
    """A classification in flight. `reply` completes whether or not it is cancelled."""

    def __init__(self, classifying: Classifying, call: Call) -> None:
        self.id = call.id
        self._cancelled = asyncio.Future[None]()
        self.reply = asyncio.create_task(classifying.answer(call, self._cancelled))

    def cancel(self) -> None:
        if not self._cancelled.done():
            self._cancelled.set_result(None)


class ConnectParams(Struct):
    token: str | None = None


class PingParams(Struct):
    message: str | None = None


class CancelParams(Struct):
    id: Id


class Peer:
    """The calls of one client, within which request ids have meaning."""

    def __init__(self, service: Service, *, admitted: bool) -> None:
        self.admitted = admitted
        self._service = service
        self._jobs: set[Job] = set()

    def check_admitted(self, id: Id = None) -> None:
        if not self.admitted:
            raise RpcError(Code.UNAUTHORIZED, "call connect with the server's token first", id)

    def handle(self, call: Call, reservation: Reservation) -> bytes | Job | None:
        """The reply, a job that will give it, or None for a notification."""
        try:
            if call.method != "connect":
                self.check_admitted()
            if call.method == CLASSIFY:
                # Nobody would get a notification's result, so nothing is spent on one.
                return None if call.is_notification else self._start(call, reservation)
            reply = call.reply(self._result(call))
        except RpcError as error:
            error.id = call.id
            reply = error.encode()
        return None if call.is_notification else reply

    def cancel_all(self) -> None:
        for job in self._jobs:
            job.cancel()

    def _start(self, call: Call, reservation: Reservation) -> Job:
        reservation.cover(call.size)
        job = Job(self._service.classifying, call)
        self._jobs.add(job)
        job.reply.add_done_callback(lambda _: self._jobs.discard(job))
        return job

    def _result(self, call: Call) -> dict[str, Any]:
        if call.method == "connect":
            self.admitted = self.admitted or is_token(call.params(ConnectParams).token, self._service.token)
            if not self.admitted:
                raise call.error(Code.UNAUTHORIZED, "the token is missing or wrong")
            return {"ok": True, "protocolVersion": PROTOCOL_VERSION, "version": runtime_version()}
        if call.method == "$/cancelRequest":
            id = call.params(CancelParams).id
            jobs = [job for job in self._jobs if job.id == id]
            if len(jobs) > 1:  # HTTP clients share their ids, and one must not stop another's work
                raise call.error(Code.INVALID_PARAMS, "params.id: several requests in flight have this id")
            for job in jobs:
                job.cancel()
            return {"cancelled": bool(jobs)}
        if call.method == "ping":
            message, now = call.params(PingParams).message, datetime.now(UTC).isoformat()
            return {"message": message or "pong", "timestamp": now, "protocolVersion": PROTOCOL_VERSION}
        if call.method == "status.get":
            return {"version": runtime_version(), "protocolVersion": PROTOCOL_VERSION}
        if call.method == SHUTDOWN:  # ending the connection is the transport's part
            return {}
        raise call.error(Code.METHOD_NOT_FOUND, f"no method {call.method[:80]!r}; this server offers {CLASSIFY}")
