"""Settings: the user's own, and the few that a working directory may add."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from afteraction.errors import AfteractionError
from afteraction.plugins import Plugins, PluginSetup, offering

if TYPE_CHECKING:
    from afteraction.config_file import ConfigFile
    from afteraction.judging import Judge

DEFAULT_JUDGE = "embedded"
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh")
PROJECT_FILE = "afteraction.toml"
USER_FILE = "config.toml"


def home() -> Path:
    """Where the user's settings, store and trained weights live."""
    if folder := os.environ.get("AFTERACTION_HOME"):
        return Path(folder).expanduser()
    import platformdirs

    return platformdirs.user_data_path("afteraction", appauthor=False)


class Settings:
    """The user's settings and the working directory's, merged, and the plugins that they give."""

    def __init__(self, plugin_files: Sequence[Path] = (), *, plugins: Plugins | None = None) -> None:
        user, project = _load(home() / USER_FILE), _load(Path(PROJECT_FILE))
        files = [file for file in (user, project) if file]
        # A cloned repository must not choose a judge or load code, so only the user's own file sets these.
        self.judge = os.environ.get("AFTERACTION_JUDGE") or (user and user.judge) or DEFAULT_JUDGE
        self.model = user.model if user and user.judge == self.judge else None
        self.reasoning_effort = user.reasoning_effort if user and user.judge == self.judge else None
        self.allowed_models = [file.allowed_models for file in files if file.allowed_models is not None]
        self.prices: dict[str, dict[str, Any]] = {name: price for file in files for name, price in file.prices.items()}
        if plugins is None:
            named = [home() / Path(name).expanduser() for name in user.plugins] if user else []
            paths = dict.fromkeys(path.resolve() for path in (*named, *plugin_files))
            plugins = Plugins(PluginSetup(tuple(paths), tuple(user.disabled_plugins) if user else ()))
            _add_declared(plugins, user, USER_FILE, by_name_only=False)
            _add_declared(plugins, project, PROJECT_FILE, by_name_only=True)
            if project and (ignored := project.personal_keys):
                plugins.problems.append(f"{PROJECT_FILE} cannot set {', '.join(ignored)}; only your {USER_FILE} can")
        self.plugins = plugins

    def find_judge(self, name: str) -> Judge | None:
        """Local classifiers need no judge, so the default one may be absent."""
        absent = name == DEFAULT_JUDGE and name not in self.plugins.offers("judge")
        return None if absent else self.plugins.judge(name)


def _load(path: Path) -> ConfigFile | None:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises where a folder is closed to us)
        return None
    from afteraction.config_file import read_config

    return read_config(path)


def _add_declared(plugins: Plugins, file: ConfigFile | None, name: str, *, by_name_only: bool) -> None:
    if file and file.classifiers:
        try:
            classifiers = [each.build(key, by_name_only) for key, each in file.classifiers.items()]
        except ValueError as error:
            raise AfteractionError(f"{name}: {error}") from None
        plugins.add(offering(classifiers=classifiers), name)
