"""What clients may hold of the server: bytes, and for how long."""

import asyncio
from collections.abc import Awaitable, Callable

from afteraction_serve.messages import Code, RpcError

BUDGET_BYTES = 256 * 2**20
OVERHEAD_BYTES = 4096  # charged for each request, so that the budget bounds their number too
# A message this small is read even when the budget is spent or the client is unknown: it may cancel, or connect.
SMALL_BYTES = 16 * 1024
SLICE_BYTES = 8 * 2**20


class Budget:
    """The bytes of all requests in flight, over all connections."""

    def __init__(self) -> None:
        self.free = BUDGET_BYTES


class Reservation:
    """One request's share of the budget."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._held = budget, 0

    def cover(self, size: int) -> None:
        """Hold enough for a body of `size`, or refuse. To wait instead would hold up cancellations sent after it."""
        needed, limit = size + OVERHEAD_BYTES, f"{BUDGET_BYTES // 2**20} MiB"
        if needed > BUDGET_BYTES:
            raise RpcError(Code.TOO_LARGE, f"the request, with {OVERHEAD_BYTES} bytes of overhead, is over {limit}")
        if needed > self._held + self._budget.free:
            raise RpcError(Code.BUSY, f"requests in flight share {limit}; send this again when one has finished")
        if needed > self._held:
            self._budget.free -= needed - self._held
            self._held = needed

    def release(self) -> None:
        self._budget.free += self._held
        self._held = 0


class Pace:
    """A deadline for each slice of a message. One for each read would let a trickle hold the budget for days."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    async def receive(self, read_more: Callable[[], Awaitable[int | None]]) -> None:
        """Call `read_more`, which gives the size so far, until it gives None."""
        slices, now = 0, asyncio.get_running_loop().time
        try:
            async with asyncio.timeout(self.seconds) as deadline:
                while (size := await read_more()) is not None:
                    if size // SLICE_BYTES > slices:
                        slices = size // SLICE_BYTES
                        deadline.reschedule(now() + self.seconds)
        except TimeoutError:
            raise RpcError(Code.STALLED, f"the rest of the message did not come in {self.seconds:g} seconds") from None

    def to_send(self, size: int) -> asyncio.Timeout:
        return asyncio.timeout(self.seconds * (1 + size // SLICE_BYTES))
