"""The `afteraction` command. Its subcommands come from plugins."""

import functools
import gc
import io
import os
import sys

import click

from afteraction.cli.output import say, warn
from afteraction.errors import AfteractionError
from afteraction.plugins import Plugins

EXIT_INTERRUPTED = 130
EXIT_PIPE_CLOSED = 141


class Shell(click.Group):
    @functools.cached_property
    def plugins(self) -> Plugins:
        return Plugins()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.plugins.offers("command"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.plugins.offers("command"):
            warn(*self.plugins.problems)
            return None
        return self.plugins.get("command", cmd_name)  # type: ignore[no-any-return]

    def invoke(self, ctx: click.Context) -> None:
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except KeyboardInterrupt:
            say("Interrupted.")
            sys.exit(EXIT_INTERRUPTED)
        except BrokenPipeError:
            _discard_output()
            sys.exit(EXIT_PIPE_CLOSED)


def _discard_output() -> None:
    """Python flushes again on exit, and would fail again with a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=Shell, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="afteraction-core", prog_name="afteraction")
def shell() -> None:
    """Tell what AI coding agents were asked, whether it worked and what it cost, from their logs."""


def main() -> None:
    # Parsing makes many objects and few cycles. Collecting at the default of 700 slows it by a tenth.
    gc.set_threshold(50_000)
    if sys.stdout is None:
        sys.exit("Error: standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows would otherwise get a legacy code page
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        shell(prog_name="afteraction")
    except AfteractionError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        _discard_output()
        say(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
        sys.exit(1)
    finally:
        gc.freeze()  # the process is ending, so a last collection would only take time
