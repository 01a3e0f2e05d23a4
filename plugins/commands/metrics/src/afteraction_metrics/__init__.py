"""The commands that measure and compare sessions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import afteraction

if TYPE_CHECKING:
    import click


@afteraction.hookimpl
def afteraction_commands() -> list[click.Command]:
    from afteraction_metrics.commands import analyze, extract, snapshot

    return [extract, analyze, snapshot]
