"""The parts of the API's replies that are read."""

from afteraction import TokenUsage
from msgspec import Struct


class Listed(Struct):
    id: str
    created: float | None = None
    owned_by: str | None = None
    aliases: list[str] | None = None


class Catalog(Struct):
    data: list[Listed] | None  # null from an Ollama that has no model yet


class PromptDetails(Struct):
    cached_tokens: int | None = None


class Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: PromptDetails | None = None

    def counted(self) -> TokenUsage:
        cached = (self.prompt_tokens_details or PromptDetails()).cached_tokens
        return TokenUsage(
            input_tokens=self.prompt_tokens, output_tokens=self.completion_tokens, cached_input_tokens=cached
        )


class Message(Struct):
    content: str | None = None
    refusal: str | None = None


class Choice(Struct):
    message: Message | None = None
    finish_reason: str | None = None


class Completion(Struct):
    choices: list[Choice] | None = None
    usage: Usage | None = None
