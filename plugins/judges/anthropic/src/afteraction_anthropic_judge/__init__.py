"""The `anthropic` judge: Claude through the Messages API."""

import afteraction


@afteraction.hookimpl
def afteraction_judges() -> "list[afteraction.Judge]":
    from afteraction_anthropic_judge.judge import AnthropicJudge

    return [AnthropicJudge()]
