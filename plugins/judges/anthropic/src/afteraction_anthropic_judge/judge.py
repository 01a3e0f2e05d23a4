"""Messages with a JSON Schema as the output format."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from afteraction import Answer, Model, Question
from afteraction.chat import instructions_for, parse_answer, render_evidence
from afteraction_http_judge import HttpJudge

from afteraction_anthropic_judge.replies import Catalog, Message, Usage, check_stop_reason

if TYPE_CHECKING:
    from yarl import URL

API_VERSION = "2026-10-21"
MAX_TOKENS = 8192  # an answer takes under 100, but thinking counts too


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
        # Anthropic's own client sends a bearer, and gateways written for its earlier releases read x-api-key.
        credentials = {"Authorization": f"Bearer {key}", "x-api-key": key} if key else {}
        return {"anthropic-version": API_VERSION, **credentials}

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
        check_stop_reason(message.stop_reason, usage)
        text = "".join(block.text for block in message.content if block.type == "text")
        return parse_answer(text, question.classifier, usage)
