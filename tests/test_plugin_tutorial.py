"""docs/plugins.md, step by step: each named block is saved, and each command is run."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from judge_server import JudgeServer
from sessions import EXAMPLES, ROOT
from test_installs import OWN_ENVIRONMENT, SCRIPTS, UV, run

BLOCKS = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", (ROOT / "docs/plugins.md").read_text("utf-8"), re.DOTALL | re.M)


def follow(folder, scripts, install):
    """What each command printed, in order."""
    folder.mkdir()
    shutil.copy(EXAMPLES / "copilot-cli-billing.jsonl", folder / "session.jsonl")
    printed = []
    with JudgeServer() as server:
        for language, name, text in BLOCKS:
            if name:
                (folder / name).write_text(text, encoding="utf-8")
            for program, *arguments in map(shlex.split, text.splitlines() if language == "sh" else ()):
                if program == "pip":
                    install(folder)
                    continue
                options = {"cwd": folder, "env": os.environ | server.env, "capture_output": True, "encoding": "utf-8"}
                finished = subprocess.run([scripts / program, *arguments], check=False, **options)
                assert finished.returncode == 0 and "Warning" not in finished.stderr, finished.stdout + finished.stderr
                printed.append(finished.stdout)
    return printed


def answered(output):
    rows = json.loads(output)["result"]["classifications"]
    return {row["classifier"] for row in rows if row["status"] == "success"}


def assert_works(printed, *, installed):
    declared, report, from_file, tests, listing, everything, line, analysis = printed
    assert "asked_for_help" in answered(declared) and "yes" in report.split()
    assert "scope_creep" in answered(from_file)
    assert "2 passed" in tests
    assert ("scope_creep" in listing) == ("scope_creep" in answered(everything)) == installed
    assert line == "1200 tokens read\n"
    assert json.loads(analysis)["formats"] == ["acme"]


def test_all_but_the_installation(tmp_path):
    assert_works(follow(tmp_path / "work", Path(sys.executable).parent, lambda folder: None), installed=False)


@pytest.mark.skipif(OWN_ENVIRONMENT.get("CI") != "true", reason="set CI=true to test installs")
def test_in_a_clean_environment(tmp_path):
    scripts = tmp_path / "venv" / SCRIPTS

    def install(*packages):
        run(*UV, "pip", "install", "-q", "--no-sources", "--python", scripts.parent, *packages, cwd=tmp_path)

    run(*UV, "venv", "-q", "--python", sys.executable, scripts.parent, cwd=tmp_path)
    install("pytest", ROOT / "core", *(file.parent for file in ROOT.glob("plugins/*/*/pyproject.toml")))
    assert_works(follow(tmp_path / "work", scripts, install), installed=True)

    # The page's command, and the examples that it links to.
    project = tmp_path / "work/pyproject.toml"
    project.write_text(
        project.read_text("utf-8").replace("scope_creep", "acme").replace("scope-creep", "more"), "utf-8"
    )
    install(project.parent, *ROOT.glob("contrib/example-*"))
    assert "acme" in run(scripts / "afteraction", "formats", cwd=tmp_path).split()
    assert {"skipped_tests", "failure_cause"} <= set(run(scripts / "afteraction", "plugins", cwd=tmp_path).split())
    shutil.rmtree(scripts.parent)
