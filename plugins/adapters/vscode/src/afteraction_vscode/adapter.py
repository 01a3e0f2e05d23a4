"""Telling VS Code's debug logs by content, and finding them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from afteraction import Adapter, ArchiveError, Log, SessionBuilder
from afteraction.files import plain_name

from afteraction_vscode.children import SUBAGENT_PREFIXES, siblings
from afteraction_vscode.reader import VsCodeReader

_BUILDS = ("Code", "Code - Insiders", "VSCodium")
_SERVERS = (".vscode-server", ".vscode-server-insiders")
_KNOWN_SIBLINGS = (*SUBAGENT_PREFIXES, "title-", "models.json", "system_prompt_", "tools_")


class VsCodeAdapter(Adapter):
    name = "vscode"
    source_format = "vscode-copilot-chat-debug-log"
    # Fingerprints hash this text, so it must never change.
    measurement_scope = "orchestrator and runSubagent/searchSubagent llm_request events within the selected time window"

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return "ts" in record and "type" in record and ("attrs" in record or "spanId" in record)

    def reader(self, builder: SessionBuilder) -> VsCodeReader:
        return VsCodeReader(builder)

    def roots(self) -> Iterable[Path]:
        import platformdirs

        users = [platformdirs.user_config_path(build, appauthor=False, roaming=True) / "User" for build in _BUILDS]
        users += [Path.home() / server / "data" / "User" for server in _SERVERS]
        if portable := os.environ.get("VSCODE_PORTABLE"):
            users.append(Path(portable, "user-data", "User"))
        # The case of the extension's folder varies. A window with no folder open uses globalStorage.
        found = [
            folder
            for user in users
            for storage in ("workspaceStorage/*", "globalStorage")
            for folder in sorted(user.glob(f"{storage}/[Gg]it[Hh]ub.copilot-chat/debug-logs"))
        ]
        return found or [users[0] / "workspaceStorage/*/GitHub.copilot-chat/debug-logs"]  # to say where they would be

    def companions(self, path: Path) -> Iterable[Path]:
        return [file for file in siblings(path) if file.name.startswith(_KNOWN_SIBLINGS) or self._is_child(file)]

    def _is_child(self, file: Path) -> bool:
        """A log of another format may lie beside a main log, and is a session of its own."""
        if "-" not in file.name or not plain_name(file).endswith(".jsonl"):
            return False
        try:
            return any(map(self.recognises, Log.open(file).head(3)))
        except ArchiveError:
            return False
