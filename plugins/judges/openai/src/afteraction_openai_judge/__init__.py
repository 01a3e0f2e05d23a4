"""The `openai` judge: chat completions from OpenAI, Azure OpenAI, Ollama, vLLM or llama.cpp."""

import afteraction


@afteraction.hookimpl
def afteraction_judges() -> "list[afteraction.Judge]":
    from afteraction_openai_judge.judge import OpenAIJudge

    return [OpenAIJudge()]
