# mypy: disable-error-code="empty-body"
"""Everything that a plugin can add. Each hook returns things with a `name`, unique within their kind.

Hooks run only when their kind is needed, so import the implementation inside the hook.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    import click

    from afteraction import Adapter, Analyzer, Classifier, Executor, Judge, Reporter

hookspec = pluggy.HookspecMarker("afteraction")
hookimpl = pluggy.HookimplMarker("afteraction")


@hookspec
def afteraction_adapters() -> Iterable[Adapter]:
    """Log formats."""


@hookspec
def afteraction_classifiers() -> Iterable[Classifier]:
    """Questions to ask of each prompt, turn, task or session."""


@hookspec
def afteraction_judges() -> Iterable[Judge]:
    """Backends that answer those questions. Making one must not connect or load anything."""


@hookspec
def afteraction_analyzers() -> Iterable[Analyzer]:
    """Ways to turn runs and rows into findings."""


@hookspec
def afteraction_reporters() -> Iterable[Reporter]:
    """Output formats for findings."""


@hookspec
def afteraction_commands() -> Iterable[click.Command]:
    """Subcommands of `afteraction`."""


@hookspec
def afteraction_executors() -> Iterable[Executor]:
    """Places to parse archives: other processes or machines."""
