"""The commands that score a judge against labels and train the embedded judge on them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import afteraction

if TYPE_CHECKING:
    import click


@afteraction.hookimpl
def afteraction_commands() -> list[click.Command]:
    from afteraction_learn.commands import evaluate, train

    return [evaluate, train]
