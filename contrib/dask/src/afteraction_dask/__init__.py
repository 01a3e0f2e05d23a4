"""The `dask` executor: parses logs on an existing Dask cluster."""

import afteraction


@afteraction.hookimpl
def afteraction_executors() -> list[afteraction.Executor]:
    from afteraction_dask.executor import DaskExecutor

    return [DaskExecutor()]
