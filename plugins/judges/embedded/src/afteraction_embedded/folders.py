"""Where weights live."""

import os
from pathlib import Path

from afteraction.config import home

WEIGHTS = Path(__file__).with_name("weights")
SHIPPED_HEADS = WEIGHTS / "heads"
BRIDGES = WEIGHTS / "bridges"  # a file for each earlier release's encoder, named by its id
HEAD_SUFFIX = ".head"
SIGNALS_SUFFIX = ".signals.json"


def own_heads() -> Path:
    """The folder of the heads that a team trained."""
    named = os.environ.get("AFTERACTION_HEADS")
    return Path(named).expanduser() if named else home() / "heads"


def encoder_id() -> str:
    """A digest of the encoder's files, which a head records because it reads that encoder's vectors."""
    return (WEIGHTS / "encoder.id").read_text("ascii").strip()


def bridges() -> dict[str, Path]:
    return {path.stem: path for path in BRIDGES.glob("*.npy")}
