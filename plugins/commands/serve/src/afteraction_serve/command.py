"""The command's flags."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click
from afteraction.cli.options import JudgeChoice, with_judge, with_settings
from afteraction.config import Settings

if TYPE_CHECKING:
    from afteraction_serve.stdio import Stdio


def _ignored(name: str, **options: Any) -> click.Option:
    return click.Option([name], hidden=True, expose_value=False, **options)


# What the Copilot SDK appends to the command that it starts.
_SDK_FLAGS: list[click.Parameter] = [
    *(_ignored(name, is_flag=True) for name in ("--headless", "--no-auto-update", "--no-auto-login")),
    *(_ignored(name) for name in ("--log-level", "--auth-token-env", "--session-idle-timeout")),
]


def _take_stdio(context: click.Context, option: click.Parameter, wanted: bool) -> Stdio | None:
    """Done while the flags are read, since a plugin file may print as it loads."""
    if not wanted:
        return None
    from afteraction_serve.stdio import Stdio

    return Stdio()


@click.command(params=_SDK_FLAGS)
@click.option("--stdio", is_flag=True, callback=_take_stdio, help="Exchange frames on standard input and output.")
@click.option("--tcp", is_flag=True, help="Exchange frames on a TCP port. This is the default.")
@click.option("--http", is_flag=True, help="Take one message in each HTTP POST.")
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="[default: a free one]")
@click.option(
    "--stall-timeout",
    type=click.FloatRange(0, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How long a client may take over each 8 MiB of a message.",
)
@with_judge
@with_settings
def serve(
    stdio: Stdio | None,
    tcp: bool,
    http: bool,
    host: str | None,
    port: int | None,
    stall_timeout: float,
    choice: JudgeChoice,
    settings: Settings,
) -> None:
    """Answer taskAnalytics.classifyTrajectory over JSON-RPC.

    --model, --reasoning-effort and --max-concurrent-requests apply to each request that does not set its own.

    A port needs a token if it is not on loopback or the judge is remote. Set AFTERACTION_SERVE_TOKEN, or one is made
    and printed.
    """
    if bool(stdio) + tcp + http > 1:
        raise click.UsageError("choose one of --stdio, --tcp and --http")
    if stdio and (host is not None or port is not None):
        raise click.UsageError("--stdio takes no --host or --port")
    from afteraction_serve import server

    if stdio:
        server.run_on_stdio(stdio, choice.request(settings), stall_timeout)
    else:
        server.run_on_port(choice.request(settings), stall_timeout, host or "127.0.0.1", port or 0, http=http)
