"""The `copilot` judge: the models of a GitHub Copilot subscription."""

import afteraction


@afteraction.hookimpl
def afteraction_judges() -> "list[afteraction.Judge]":
    from afteraction_copilot_judge.judge import CopilotJudge

    return [CopilotJudge()]
