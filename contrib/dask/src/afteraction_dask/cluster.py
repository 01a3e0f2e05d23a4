# mypy: disable-error-code="no-untyped-call"
"""The connection to a scheduler, with its failures in plain words."""

import contextlib
import logging
import pickle
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any, Self

import dask
import distributed
from afteraction import AfteractionError
from afteraction.errors import describe_crash
from dask.utils import parse_timedelta

_PATIENCE = "distributed.comm.timeouts.connect"
_SECONDS_WITHOUT_WORKERS = "afteraction.worker-timeout"


class _Client(distributed.Client):
    def start(self, **options: Any) -> None:
        """Dask sets no limit on the handshake, so the port of another program, such as its dashboard, would hang."""
        super().start(callback_timeout=parse_timedelta(dask.config.get(_PATIENCE)), **options)

    def __del__(self) -> None:
        """`Cluster` closes it. Dask's own attempt, on a client that failed to start, hangs and prints a traceback."""


class Cluster:
    def __init__(self, address: str | None) -> None:
        # Defaults only: the user's Dask configuration wins.
        dask.config.update_defaults({"afteraction": {"worker-timeout": "60s"}})
        dask.config.update_defaults({"distributed": {"comm": {"timeouts": {"connect": "10s"}}}})
        self._address = address or dask.config.get("scheduler-address", None)
        if not self._address:
            raise AfteractionError("--executor dask needs --scheduler ADDRESS, such as tcp://scheduler:8786")
        for name in ("distributed", "distributed.client"):  # they log tracebacks for what is reported here
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = _Client(self._address, name="afteraction", set_as_default=False)
        except OSError:
            patience = dask.config.get(_PATIENCE)
            raise AfteractionError(f"no Dask scheduler answered at {self._address} within {patience}") from None
        except (ValueError, TypeError, RuntimeError) as error:
            raise AfteractionError(f"--scheduler {self._address}: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with contextlib.suppress(TimeoutError):
            self._client.close(timeout=5)

    def batches_ahead(self) -> int:
        """Enough to keep every thread busy, and to make a cluster that scales with demand grow."""
        return 8 + 2 * self._threads()

    def _threads(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except (OSError, RuntimeError):
            raise self._lost() from None

    def _lost(self) -> AfteractionError:
        return AfteractionError(f"lost the Dask scheduler at {self._address}, or it cancelled the work")

    def submit(self, errand: Callable[[], Any]) -> distributed.Future[bytes]:
        # Both ways go as bytes, through a function that is sent by value, so that only workers need Afteraction.
        def run(pickled: bytes) -> bytes:
            return pickle.dumps(pickle.loads(pickled)())

        try:
            return self._client.submit(run, pickle.dumps(errand), key=f"afteraction-{uuid.uuid4().hex}")
        except distributed.client.ClosedClientError:
            raise self._lost() from None

    def wait_for(self, future: distributed.Future[bytes], first_log: Path) -> Any:
        """The outcome. If a worker dies meanwhile, the scheduler gives its work to another."""
        patience, worker_seen = parse_timedelta(dask.config.get(_SECONDS_WITHOUT_WORKERS)), time.monotonic()
        while not self._finishes_soon(future):
            if self._threads():
                worker_seen = time.monotonic()
            elif time.monotonic() - worker_seen > patience:
                raise AfteractionError(f"the Dask scheduler at {self._address} has had no worker for {patience:g} s")
        try:
            return pickle.loads(future.result())
        except CancelledError:
            raise self._lost() from None
        except distributed.KilledWorker:
            problem = f"Dask workers died, most likely for lack of memory, on the logs from {first_log} on"
        except ImportError as error:
            problem = f"a Dask worker cannot import {error.name}; install afteraction-dask and the adapters there"
        except AfteractionError as error:
            problem = f"on the Dask cluster, {error}"
        except Exception as error:
            problem = f"the Dask cluster raised {describe_crash(error)}"
        raise AfteractionError(problem)

    def _finishes_soon(self, future: distributed.Future[bytes]) -> bool:
        try:
            future.exception(timeout=1)
        except TimeoutError:
            return False
        except CancelledError:
            raise self._lost() from None
        return True
