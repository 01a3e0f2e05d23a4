"""Spreading batches of archives over a cluster."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

from afteraction import AfteractionError, Executor
from afteraction.executors import in_order

if TYPE_CHECKING:
    from afteraction.archives import Archive

    from afteraction_dask.cluster import Cluster

T = TypeVar("T")


class DaskExecutor(Executor):
    name = "dask"

    def map(
        self, work: Callable[[list[Archive]], T], batches: Sequence[list[Archive]], address: str | None
    ) -> Generator[T]:
        from afteraction_dask.cluster import Cluster

        with Cluster(address) as cluster:
            yield from in_order((_Submitted(cluster, work, batch) for batch in batches), cluster.batches_ahead())


class _Submitted(Generic[T]):
    def __init__(self, cluster: Cluster, work: Callable[[list[Archive]], T], batch: list[Archive]) -> None:
        from afteraction_dask.errand import Errand

        self._cluster, self._errand = cluster, Errand.of(work, batch)
        self._future = cluster.submit(self._errand)

    def result(self) -> T:
        from afteraction_dask.errand import OtherFile, stamp

        outcome: T | OtherFile = self._cluster.wait_for(self._future, self._errand.batch[0].path)
        if not isinstance(outcome, OtherFile):
            return outcome
        if stamp(outcome.path) != self._errand.stamps[outcome.path]:  # a session that is still being written
            return self._errand.work(self._errand.batch)
        raise AfteractionError(
            f"a Dask worker {outcome.problem} {outcome.path}; every worker needs the logs at the same absolute path"
        )
