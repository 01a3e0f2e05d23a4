"""What core itself offers, registered through an entry point like any other plugin."""

from __future__ import annotations

from typing import TYPE_CHECKING

import afteraction

if TYPE_CHECKING:
    import click


@afteraction.hookimpl
def afteraction_commands() -> list[click.Command]:
    from afteraction.cli.classify import classify
    from afteraction.cli.plugins import list_plugins

    return [classify, list_plugins]


@afteraction.hookimpl
def afteraction_executors() -> list[afteraction.Executor]:
    from afteraction.executors import LocalExecutor

    return [LocalExecutor()]
