"""The outside programs that some tests need."""

import os
from pathlib import Path

import pytest

NODE_MODULES = Path(os.environ.get("AFTERACTION_TEST_NPM") or Path.home() / ".cache/afteraction-peers") / "node_modules"


def require(present, what):
    """Skip the test where a program is absent, except in CI, which must have them all."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")
