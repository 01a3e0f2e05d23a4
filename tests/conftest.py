import signal
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test reads or writes the developer's own settings, store or logs."""
    folder = tmp_path_factory.mktemp("home")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("AFTERACTION_HOME", str(folder / "afteraction"))
    for name in ("AFTERACTION_JUDGE", "COPILOT_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in `tmp_path`, and checks its exit status unless `status` is None."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "afteraction", *map(str, arguments)]
        options = {"cwd": tmp_path, "capture_output": True, "encoding": "utf-8", "timeout": 300} | options
        finished = subprocess.run(command, check=False, **options)
        assert "Traceback" not in (finished.stderr or ""), finished.stderr
        assert status in (None, finished.returncode), finished.stderr
        return finished

    return run
