"""Starting and stopping."""

import asyncio
import contextlib
import os
import secrets
import signal
import socket
import sys
from collections.abc import Coroutine
from typing import Any

from afteraction import AfteractionError
from afteraction.analysis import Request
from afteraction.cli.output import say, warn
from afteraction.network import is_loopback

from afteraction_serve.access import TOKEN_VARIABLES, take_token
from afteraction_serve.service import Service
from afteraction_serve.stdio import Stdio


def run_on_stdio(stdio: Stdio, defaults: Request, stall_seconds: float) -> None:
    service = Service(defaults, stall_seconds)
    _report_problems(defaults)
    asyncio.run(_run(service, stdio.serve(service)))


def run_on_port(defaults: Request, stall_seconds: float, host: str, port: int, *, http: bool) -> None:
    if http:
        from afteraction_serve.http import serve
    else:
        from afteraction_serve.tcp import serve

    token = take_token()
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        if not is_loopback(address):
            warn("traffic to this port is not encrypted. Outside a network that you trust, use a tunnel.")
        # Any user of this machine can reach loopback, and must not spend what a remote judge costs.
        if token is None and (not is_loopback(address) or (defaults.judge and defaults.judge.remote)):
            token = secrets.token_hex(24)
            say(f"Clients need a token. As {TOKEN_VARIABLES[-1]} is not set, this run's token is {token}")
        service = Service(defaults, stall_seconds, token)
        _report_problems(defaults)
        url = f"{'http' if http else 'tcp'}://{f'[{address}]' if ':' in address else address}:{port}"
        print(f"listening on port {port} ({url})", flush=True)  # the Copilot SDK waits for these words
        asyncio.run(_run(service, serve(service, listener)))


def _listen(host: str, port: int) -> socket.socket:
    try:
        # One address, IPv4 if the name has both, so that there is one port to announce.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda found: found[0])
        return socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        raise AfteractionError(f"cannot listen on {host}: no such host") from None
    except OSError as error:
        raise AfteractionError(f"cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}") from None


def _report_problems(defaults: Request) -> None:
    """Other commands do this as they end, which a server may never do."""
    warn(*defaults.plugins.problems)


async def _run(service: Service, transport: Coroutine[Any, Any, None]) -> None:
    """Serve until the transport ends, or until Ctrl-C or SIGTERM cancels it."""
    # While a thread parses, the loop waits this long for the interpreter after each read or write. The default is 5 ms.
    sys.setswitchinterval(0.0005)
    serving = asyncio.create_task(transport)
    with contextlib.suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, serving.cancel)
    try:
        await serving
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():  # Ctrl-C
            raise
    finally:
        await service.classifying.close()
