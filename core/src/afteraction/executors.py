"""Parsing many archives at once. Judge calls stay with the caller, so that one limit holds."""

from __future__ import annotations

import functools
import gc
import os
import signal
import sys
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar

from afteraction.errors import AfteractionError
from afteraction.plugins import Plugins, PluginSetup, runtime_version

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

    from afteraction.adapter import Adapter
    from afteraction.archives import Archive
    from afteraction.reading import Reading

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_BATCH_BYTES = 4 * 2**20
_BYTES_PER_ARCHIVE = 2**16  # what opening one costs, counted as content
_BATCHES_WORTH_A_POOL = 8


class Executor(ABC):
    name: str

    @abstractmethod
    def map(
        self, work: Callable[[list[Archive]], T], batches: Sequence[list[Archive]], address: str | None
    ) -> Generator[T]:
        """Yield `work(batch)` for each batch, in order, without running far ahead. `work` can be pickled."""


class Pending(Protocol[T_co]):
    def result(self) -> T_co: ...


def in_order(submissions: Iterable[Pending[T]], ahead: int) -> Iterator[T]:
    """The results of futures, drawing only `ahead` of them early so that memory stays bounded."""
    pending: deque[Pending[T]] = deque()
    for future in submissions:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


class LocalExecutor(Executor):
    """Every core of this machine, or this process alone for less work than starting others would take."""

    name = "local"

    def map(
        self, work: Callable[[list[Archive]], T], batches: Sequence[list[Archive]], address: str | None
    ) -> Generator[T]:
        if address:
            raise AfteractionError("--scheduler needs an executor that has a cluster, such as --executor dask")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        if cores == 1 or len(batches) < _BATCHES_WORTH_A_POOL:
            yield from map(work, batches)
            return
        import multiprocessing
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

        workers = min(cores, len(batches) // 4) - 1  # this process is one more
        # A forked worker needs no time to start, but forking is safe only on Linux and before there are threads.
        method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context(method), _prepare_worker, gc.get_threshold())
        try:
            yield from _share(pool, work, batches, ahead=8 + 3 * workers)
        except BrokenProcessPool:
            raise AfteractionError("a worker process died, most likely for lack of memory") from None
        finally:
            pool.shutdown(cancel_futures=True)


def _prepare_worker(*gc_thresholds: int) -> None:
    import multiprocessing

    def leave_with_the_caller() -> None:
        if caller := multiprocessing.parent_process():
            caller.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the caller's to handle
    gc.set_threshold(*gc_thresholds)
    threading.Thread(target=leave_with_the_caller, daemon=True).start()  # else `kill -9` would leave it waiting


def _share(
    pool: ProcessPoolExecutor, work: Callable[[list[Archive]], T], batches: Sequence[list[Archive]], ahead: int
) -> Iterator[T]:
    """Like `in_order`, but rather than wait, as while the pool starts, take back a batch and do it here."""
    futures: dict[int, Future[T]] = {}
    done_here: dict[int, T] = {}
    for first in range(len(batches)):
        for later in range(first + len(futures), min(first + ahead, len(batches))):
            futures[later] = pool.submit(work, batches[later])
        for index, future in futures.items():
            if not futures[first].done() and index not in done_here and future.cancel():
                done_here[index] = work(batches[index])
        future = futures.pop(first)
        yield done_here.pop(first) if first in done_here else future.result()


def read_archives(
    archives: Sequence[Archive],
    plugins: Plugins,
    *,
    keep_text: bool = True,
    fingerprint: bool = False,
    executor: str = "local",
    address: str | None = None,
) -> Generator[Reading]:
    """One reading for each archive, in order."""
    work = functools.partial(
        _read_batch, plugins.setup, _parsers(plugins), keep_text=keep_text, fingerprint=fingerprint
    )
    given = iter(archives)
    for readings in plugins.executor(executor).map(work, list(_batches(archives)), address):
        for reading in readings:
            reading.archive = next(given)  # a worker may know the files by other paths
            yield reading


def _batches(archives: Sequence[Archive]) -> Iterator[list[Archive]]:
    batch, size = [], 0
    for archive in archives:
        batch.append(archive)
        size += archive.size + _BYTES_PER_ARCHIVE
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _parsers(plugins: Plugins) -> frozenset[str]:
    """What decides how a log is read. A worker that lacked an adapter would pass over its logs in silence."""
    adapters = (f"adapter {adapter.name} revision {adapter.revision}" for adapter in plugins.adapters)
    return frozenset([f"afteraction {runtime_version()}", *adapters, *plugins.setup.checksums()])


@functools.lru_cache(maxsize=4)
def _worker_adapters(setup: PluginSetup, parsers: frozenset[str]) -> list[Adapter]:
    """Cached by `parsers` too, since a cluster's worker outlives edits to a plugin file."""
    plugins = Plugins(setup)
    found = _parsers(plugins)
    if found != parsers:
        lacks, extra = (", ".join(sorted(names)) or "nothing" for names in (parsers - found, found - parsers))
        raise AfteractionError(f"a worker's plugins differ from this command's: it lacks {lacks}, and adds {extra}")
    return plugins.adapters


def _read_batch(
    setup: PluginSetup, parsers: frozenset[str], batch: list[Archive], *, keep_text: bool, fingerprint: bool
) -> list[Reading]:
    from afteraction.reading import read_archive

    adapters = _worker_adapters(setup, parsers)
    return [read_archive(archive, adapters, keep_text=keep_text, fingerprint=fingerprint) for archive in batch]
