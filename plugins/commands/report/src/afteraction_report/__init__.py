"""`afteraction report`: find sessions, classify them, measure them and compare."""

from __future__ import annotations

from typing import TYPE_CHECKING

import afteraction

if TYPE_CHECKING:
    import click


@afteraction.hookimpl
def afteraction_commands() -> list[click.Command]:
    from afteraction_report.command import report

    return [report]
