"""Who may call a port."""

import os
import secrets

from afteraction import AfteractionError

# The first is how the Copilot SDK tells a server that it starts which token it will send.
TOKEN_VARIABLES = ("COPILOT_CONNECTION_TOKEN", "AFTERACTION_SERVE_TOKEN")


def take_token() -> str | None:
    """The token in the environment, which is removed so that no program that a judge starts inherits it."""
    tokens = {name: os.environ.pop(name, "").strip() for name in TOKEN_VARIABLES}
    for name, token in tokens.items():
        if not (token.isascii() and token.isprintable()):
            raise AfteractionError(f"{name} must be printable ASCII")
    return next(filter(None, tokens.values()), None)


def is_token(given: str | None, token: str | None) -> bool:
    return token is None or (given is not None and given.isascii() and secrets.compare_digest(given, token))
