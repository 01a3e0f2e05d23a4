"""The transcripts of Claude Code."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_adapters() -> list[afteraction.Adapter]:
    from afteraction_claude_code.adapter import ClaudeCodeAdapter

    return [ClaudeCodeAdapter()]
