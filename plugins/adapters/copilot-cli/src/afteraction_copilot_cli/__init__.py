"""The events of GitHub Copilot CLI and its SDK."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_adapters() -> list[afteraction.Adapter]:
    from afteraction_copilot_cli.adapter import CopilotAdapter

    return [CopilotAdapter()]
