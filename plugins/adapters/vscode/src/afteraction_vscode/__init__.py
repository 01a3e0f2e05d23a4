"""The debug logs of Copilot Chat in VS Code."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_adapters() -> list[afteraction.Adapter]:
    from afteraction_vscode.adapter import VsCodeAdapter

    return [VsCodeAdapter()]
