"""The rollouts of Codex."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_adapters() -> list[afteraction.Adapter]:
    from afteraction_codex.adapter import CodexAdapter

    return [CodexAdapter()]
