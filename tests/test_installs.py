"""Each way of installing, into a fresh environment outside the checkout. Only with CI=true: it takes minutes."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from sessions import EXAMPLES, ROOT
from test_boundaries import MEMBERS, project

pytestmark = pytest.mark.skipif(os.environ.get("CI") != "true", reason="set CI=true to test installs")

UV = [sys.executable, "-m", "uv"]
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
OWN_ENVIRONMENT = dict(os.environ)  # the package caches and index settings are in the real home folder


def run(*command, cwd=None, **variables):
    environment = OWN_ENVIRONMENT | {"AFTERACTION_HOME": os.environ.get("AFTERACTION_HOME", "")} | variables
    finished = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, in a folder whose name needs quoting."""
    folder = tmp_path_factory.mktemp("source") / "after action"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__", "uv.lock", "dist"))
    run("git", "init", "-q", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "test", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheels(repository):
    run(*UV, "build", "-q", "--all-packages", cwd=repository)
    return repository / "dist"


@pytest.fixture
def environment(tmp_path):
    run(*UV, "venv", "-q", "--python", sys.executable, tmp_path / "venv", cwd=tmp_path)
    yield tmp_path / "venv" / SCRIPTS
    shutil.rmtree(tmp_path / "venv")


def pip_install(scripts, *arguments):
    run(sys.executable, "-m", "pip", "--python", scripts.parent, "install", "-q", "--no-compile", *arguments)


def assert_reports(scripts):
    report = json.loads(run(scripts / "afteraction", "report", EXAMPLES, "--format", "json", cwd=scripts))
    assert report["totals"]["tasks"] >= report["totals"]["sessions"] >= 4


def test_pip_from_a_checkout(environment, repository):
    pip_install(environment, repository)
    assert_reports(environment)


def test_pip_from_git(environment, repository):
    pip_install(environment, f"git+{repository.as_uri()}")
    assert_reports(environment)


def test_pip_from_wheels(environment, wheels):
    pip_install(environment, "--find-links", wheels, "afteraction")
    assert_reports(environment)


def test_uv_tool_from_git(tmp_path, repository):
    folders = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path)}
    run(*UV, "tool", "install", "-q", "--python", sys.executable, f"git+{repository.as_uri()}", cwd=tmp_path, **folders)
    assert_reports(tmp_path)


def test_core_with_one_adapter_and_one_classifier(environment, repository):
    folders = ("core", "plugins/adapters/atif", "plugins/classifiers/prompt-language")
    pip_install(environment, *(repository / folder for folder in folders))
    output = run(environment / "afteraction", "classify", EXAMPLES, cwd=environment)
    rows = [row for line in output.splitlines() for row in json.loads(line)["result"]["classifications"]]
    assert {(row["classifier"], row["labels"]["language"]) for row in rows} == {("prompt_language", "eng")}


IMPORT_EVERYTHING = """
import importlib, pkgutil, sys
for module in pkgutil.walk_packages(importlib.import_module(sys.argv[1]).__path__, sys.argv[1] + "."):
    importlib.import_module(module.name)
"""


@pytest.mark.parametrize("folder", MEMBERS, ids=lambda folder: folder.name)
def test_each_distribution_alone(environment, wheels, folder):
    run(
        *UV,
        "pip",
        "install",
        "-q",
        "--python",
        environment.parent,
        "-f",
        wheels,
        project(folder)["name"],
        cwd=environment,
    )
    (package,) = folder.glob("src/*/")
    run(environment / "python", "-c", IMPORT_EVERYTHING, package.name, cwd=environment)
    listing = json.loads(run(environment / "afteraction", "plugins", "--json", cwd=environment))
    assert listing.pop("problems") == []
    offering = {entry["plugin"] for entries in listing.values() for entry in entries}
    assert offering >= set(project(folder).get("entry-points", {}).get("afteraction", {}))
