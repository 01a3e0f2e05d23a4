"""Make `afteraction` depend on core and on every distribution in plugins/."""

import os
import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class WorkspaceMembers(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root)
        # pip cannot see workspace members, so it is told where each one lies.
        by_path = "PIP_BUILD_TRACKER" in os.environ
        metadata["dependencies"] = []
        for file in [root / "core/pyproject.toml", *sorted(root.glob("plugins/*/*/pyproject.toml"))]:
            project = tomllib.loads(file.read_text(encoding="utf-8"))["project"]
            where = f" @ {file.parent.as_uri()}" if by_path else f"=={project['version']}"
            metadata["dependencies"].append(project["name"] + where)
