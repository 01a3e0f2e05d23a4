"""Messages with a JSON Schema as the output format."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from afteraction import Answer, Model, Question
from afteraction.chat import cut_off, instructions_for, parse_answer, refusal, render_evidence
from afteraction_http_judge import HttpJudge

from afteraction_anthropic_judge.replies import Catalog, Message, Usage

if TYPE_CHECKING:
    from yarl import URL

API_VERSION = "2026-10-21"
MAX_TOKENS = 8192  # an answer takes under 100, but thinking counts too
CUT_SHORT = ("max_tokens", "model_context_window_exceeded", "schema_enforcement_failed")


class AnthropicJudge(HttpJudge):
    name = "anthropic"
    url_variable = "ANTHROPIC_BASE_URL"
    key_variable = "ANTHROPIC_API_KEY"
    default_url = "https://api.anthropic.com"
    preferences = MappingProxyType(
        {"*": ("claude-haiku-*", "claude-sonnet-*"), "task_outcome": ("claude-sonnet-*", "claude-haiku-*")}
    )

    @property
    def api_root(self) -> URL:
        return self.url.with_path(re.sub(r"(/v1)?/*$", "", self.url.path) + "/v1", keep_query=True)

    def headers(self) -> Mapping[str, str]:
        key = self.key()
        return {"anthropic-version": API_VERSION} | ({"x-api-key": key} if key else {})

    async def models(self) -> Sequence[Model] | None:
        catalog = await self.catalog("models?limit=1000", Catalog)  # newest first
        return None if catalog is None else [listed.model() for listed in catalog.data if listed.usable]

    async def answer(self, question: Question) -> Answer:
        output: dict[str, Any] = {"format": {"type": "json_schema", "schema": question.classifier.schema}}
        if question.reasoning_effort:
            output["effort"] = question.reasoning_effort
        body = {
            "model": question.model,
            "max_tokens": MAX_TOKENS,
            "system": instructions_for(question.classifier),
            "messages": [{"role": "user", "content": render_evidence(question.evidence)}],
            "output_config": output,
        }
        message = await self.request("messages", Message, body)
        usage = (message.usage or Usage()).counted()
        if message.stop_reason == "refusal":
            raise refusal(usage)
        if message.stop_reason in CUT_SHORT:
            raise cut_off(usage)
        text = "".join(block.text for block in message.content if block.type == "text")
        return parse_answer(text, question.classifier, usage)
