"""Core imports no plugin, and a plugin imports only public names of what it declares."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from sessions import ROOT

MEMBERS = [ROOT / "core", *sorted(ROOT.glob("plugins/*/*/")), *sorted(ROOT.glob("contrib/*/"))]
MEMBERS = [folder for folder in MEMBERS if (folder / "pyproject.toml").exists()]


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def normal(requirement):
    return re.sub(r"[._]", "-", re.match(r"[\w.-]+", requirement)[0].lower())


def declared(folder):
    optional = project(folder).get("optional-dependencies", {}).values()
    return {normal(each) for group in (project(folder)["dependencies"], *optional) for each in group}


OWNERS = {module: set(map(normal, names)) for module, names in packages_distributions().items()}
OWNERS |= {package.name: {project(folder)["name"]} for folder in MEMBERS for package in folder.glob("src/*/")}


def imports(folder):
    for file in folder.glob("src/**/*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", MEMBERS, ids=lambda folder: folder.name)
def test_imports_are_declared_and_public(folder):
    own = project(folder)["name"]
    # Core's libraries are part of its interface: plugins write attrs classes and click commands.
    allowed = {own} | declared(folder) | declared(ROOT / "core")
    for name in imports(folder):
        top, *rest = name.split(".")
        if top not in {*sys.stdlib_module_names, "compression", "backports"}:
            assert OWNERS[top] & allowed, f"{own} imports {name} without declaring it"
            assert own in OWNERS[top] or not any(part.startswith("_") for part in rest), f"{own} imports {name}"


def test_core_depends_on_no_plugin():
    assert not [name for name in declared(ROOT / "core") if name.startswith("afteraction")]


def test_help_loads_nothing_heavy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "afteraction", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"aiohttp", "asyncio", "cattrs", "jinja2", "numpy", "onnxruntime", "rich", "sqlite3"}
