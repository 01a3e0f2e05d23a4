"""`afteraction serve`: classifyTrajectory over JSON-RPC."""

import afteraction
import click


@afteraction.hookimpl
def afteraction_commands() -> list[click.Command]:
    from afteraction_serve.command import serve

    return [serve]
