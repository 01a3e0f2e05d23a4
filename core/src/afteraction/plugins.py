"""Finding plugins and collecting what they offer."""

from __future__ import annotations

import functools
import importlib.util
import sys
import types
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import importlib_metadata
import pluggy

from afteraction import hookspecs
from afteraction.errors import AfteractionError

if TYPE_CHECKING:
    from afteraction import Adapter, Analyzer, Classifier, Executor, Judge, Reporter

KINDS = ("adapter", "classifier", "judge", "analyzer", "reporter", "command", "executor")


class PluginSetup(NamedTuple):
    """All that a worker needs to rebuild its caller's plugins."""

    files: tuple[Path, ...] = ()
    disabled: tuple[str, ...] = ()  # entry point names

    def checksums(self) -> list[str]:
        """Of the files, which change without a version."""
        return [f"{file.name} with checksum {zlib.crc32(file.read_bytes()):08x}" for file in self.files]


class Offer(NamedTuple):
    plugin: str
    thing: Any


class Plugins:
    """The installed plugins, those in `setup.files`, and `extra`: modules or objects with hook functions.

    A plugin that fails is left out, and `problems` says so.
    """

    def __init__(self, setup: PluginSetup | None = None, *, extra: Iterable[object] = ()) -> None:
        self.setup = setup or PluginSetup()
        self.problems: list[str] = []
        self._offers: dict[str, dict[str, list[Offer]]] = {}
        self._manager = pluggy.PluginManager("afteraction")
        self._manager.add_hookspecs(hookspecs)
        for entry in _entry_points(tuple(sys.path)):
            if entry.name not in self.setup.disabled:
                self._register(entry.name, entry.load)
        for file in self.setup.files:
            if not file.is_file():
                raise AfteractionError(f"the plugin file {file} does not exist")
            self._register(str(file), functools.partial(_import_file, file))
        for plugin in extra:
            self.add(plugin, getattr(plugin, "__name__", type(plugin).__name__))

    def add(self, plugin: object, name: str) -> None:
        # Sharing a plugin's name does no harm. Sharing a classifier's or a judge's is reported where it is used.
        while self._manager.has_plugin(name):
            name += " (another)"
        self._manager.register(plugin, name)
        hooks = {caller.name for caller in self._manager.get_hookcallers(plugin) or ()}
        if unknown := sorted(hooks - {f"afteraction_{kind}s" for kind in KINDS}):
            self.problems.append(f"plugin {name!r} has {unknown[0]}, which is no hook; hooks end in s")
        elif not hooks:
            self.problems.append(f"plugin {name!r} offers nothing; mark its hooks with @afteraction.hookimpl")
        self._offers.clear()

    def _register(self, name: str, load: Callable[[], object]) -> None:
        try:
            self.add(load(), name)
        except (Exception, SystemExit) as error:
            self.problems.append(f"plugin {name!r} failed to load: {type(error).__name__}: {error}")

    def offers(self, kind: str) -> dict[str, list[Offer]]:
        """What is offered of one kind, by name. More than one offer under a name is a clash."""
        if kind not in self._offers:
            found: dict[str, list[Offer]] = {}
            # Called one by one, as pluggy would let one plugin's exception take the others' results with it.
            for hook in getattr(self._manager.hook, f"afteraction_{kind}s").get_hookimpls():
                try:
                    named = [(thing.name, thing) for thing in hook.function() or ()]
                except Exception as error:
                    self.problems.append(
                        f"plugin {hook.plugin_name!r} failed to give its {kind}s: {type(error).__name__}: {error}"
                    )
                    continue
                for name, thing in named:
                    found.setdefault(name, []).append(Offer(hook.plugin_name, thing))
            self._offers[kind] = dict(sorted(found.items()))
        return self._offers[kind]

    def get(self, kind: str, name: str) -> Any:
        offers = self.offers(kind)
        if name not in offers:
            missing = f"no {kind} named {name!r} is installed (installed: {', '.join(offers) or 'none'})"
            raise AfteractionError("; ".join([missing, *self.problems]))
        if len(offers[name]) > 1:
            rivals = " and ".join(repr(offer.plugin) for offer in offers[name])
            raise AfteractionError(f"the plugins {rivals} each offer a {kind} named {name!r}; remove or disable one")
        return offers[name][0].thing

    def all(self, kind: str) -> list[Any]:
        return [self.get(kind, name) for name in self.offers(kind)]

    @property
    def adapters(self) -> list[Adapter]:
        return self.all("adapter")

    def classifier(self, name: str) -> Classifier:
        return self.get("classifier", name)  # type: ignore[no-any-return]

    def judge(self, name: str) -> Judge:
        return self.get("judge", name)  # type: ignore[no-any-return]

    def analyzer(self, name: str) -> Analyzer:
        return self.get("analyzer", name)  # type: ignore[no-any-return]

    def reporter(self, name: str) -> Reporter:
        return self.get("reporter", name)  # type: ignore[no-any-return]

    def executor(self, name: str) -> Executor:
        return self.get("executor", name)  # type: ignore[no-any-return]


def offering(**things: Iterable[Any]) -> object:
    """A plugin made on the spot, as in `offering(classifiers=[...])`."""
    plugin = types.ModuleType("offering")
    for kinds, offered in things.items():
        setattr(plugin, f"afteraction_{kinds}", hookspecs.hookimpl(lambda offered=offered: offered))
    return plugin


@functools.cache
def _entry_points(search_path: tuple[str, ...]) -> list[importlib_metadata.EntryPoint]:
    """Scanning takes longer than a small analysis, so it is done once for each `sys.path`."""
    return sorted(importlib_metadata.entry_points(group="afteraction"), key=lambda entry: entry.name)


def _import_file(file: Path) -> object:
    spec = importlib.util.spec_from_file_location(f"afteraction_file_{file.stem}", file)
    if spec is None or spec.loader is None:
        raise ImportError("not a .py file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@functools.cache
def runtime_version() -> str:
    return importlib_metadata.version("afteraction-core")
