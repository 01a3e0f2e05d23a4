"""The `claude-code` judge: Claude through the signed-in Claude Code CLI."""

import afteraction


@afteraction.hookimpl
def afteraction_judges() -> "list[afteraction.Judge]":
    from afteraction_claude_code_judge.judge import ClaudeCodeJudge

    return [ClaudeCodeJudge()]
