"""Where weights live."""

import os
from pathlib import Path

from afteraction.config import home

WEIGHTS = Path(__file__).with_name("weights")
SHIPPED_HEADS = WEIGHTS / "heads"
HEAD_SUFFIX = ".head"
SIGNALS_SUFFIX = ".signals.json"


def own_heads() -> Path:
    """The folder of the heads that a team trained."""
    named = os.environ.get("AFTERACTION_HEADS")
    return Path(named).expanduser() if named else home() / "heads"


def encoder_id() -> str:
    """A digest of the encoder's files, which a head records because it works with no other."""
    return (WEIGHTS / "encoder.id").read_text("ascii").strip()
