"""Chat completions with a JSON Schema as the response format."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from afteraction import Answer, JudgeError, Model, Question
from afteraction.chat import cut_off, instructions_for, parse_answer, refusal, render_evidence
from afteraction_http_judge import HttpJudge

from afteraction_openai_judge.replies import Catalog, Completion, Listed, Message, Usage

if TYPE_CHECKING:
    from yarl import URL

SMALL_MODELS = ("gpt-*-luna", "gpt-5.?-mini", "gpt-5-mini", "gpt-4.1-mini", "gpt-4o-mini")
# What Ollama, vLLM, llama.cpp and LM Studio give as a model's owner.
SELF_HOSTED_OWNERS = ("library", "vllm", "llamacpp", "organization_owner")
_AZURE_HOST = re.compile(
    r"(?i)https?://[\w.-]+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)(:\d+)?(/|$)"
)
_AZURE_DEPLOYMENT = re.compile(r"/openai/deployments/([^/?]+)")  # the older route, with the model in the URL
# Models that cannot chat, and those that a local Ollama passes on to its cloud.
_NEVER_A_DEFAULT = re.compile(r"embed|rerank|whisper|minilm|\bbge\b|[:-]cloud$", re.IGNORECASE)


class OpenAIJudge(HttpJudge):
    name = "openai"
    url_variable = "OPENAI_BASE_URL"
    key_variable = "OPENAI_API_KEY"
    default_url = "https://api.openai.com/v1"
    preferences = MappingProxyType({"*": SMALL_MODELS, "task_outcome": ("gpt-*-terra", *SMALL_MODELS)})

    def __init__(self, base_url: str | None = None, api_key: str | None = None) -> None:
        super().__init__(base_url, api_key)
        self._self_hosted: set[str] = set()  # names of models, learned from the catalog
        deployment = _AZURE_DEPLOYMENT.search(self.base_url)
        self._deployment = deployment[1] if deployment else None
        self._azure = bool(deployment or _AZURE_HOST.match(self.base_url))
        if self._azure and os.environ.get("AZURE_OPENAI_API_KEY"):
            self.key_variable = "AZURE_OPENAI_API_KEY"

    @property
    def api_root(self) -> URL:
        if self.url.path.strip("/"):
            return self.url
        return self.url.with_path("/openai/v1" if self._azure else "/v1", keep_query=True)

    def headers(self) -> Mapping[str, str]:
        key = self.key()
        if self._azure and key and not key.startswith("eyJ"):  # a Microsoft Entra token goes as a bearer
            return {"api-key": key}
        return {"Authorization": f"Bearer {key}"} if key else {}

    async def models(self) -> Sequence[Model] | None:
        if self._azure:  # its catalog lists base models, but a request names a deployment
            return [Model(self._deployment)] if self._deployment else None
        catalog = await self.catalog("models", Catalog)
        if catalog is None:
            return None
        listed = sorted(catalog.data or (), key=lambda model: -(model.created or 0))
        self._self_hosted = {
            name for model in listed if model.owned_by in SELF_HOSTED_OWNERS for name in (model.id, *_aliases(model))
        }
        return [Model(model.id, aliases=_aliases(model)) for model in listed]

    def preferred_models(self, classifier: str, offered: Sequence[Model]) -> Sequence[str]:
        """After the named ones, a model that the user hosts or a server's only one. Never a guess among billed ones."""
        if not offered:
            return ()
        usable = [model.id for model in offered if not _NEVER_A_DEFAULT.search(model.id)]
        defaults = [glob.escape(name) for name in usable if len(usable) == 1 or name in self._self_hosted]
        return [*super().preferred_models(classifier, offered), *defaults]

    def _body(self, question: Question) -> dict[str, Any]:
        classifier, self_hosted = question.classifier, question.model in self._self_hosted
        schema = _with_listed_probabilities(classifier.schema) if self_hosted else classifier.schema
        body: dict[str, Any] = {
            "model": question.model,
            "messages": [
                # A self-hosted server holds the model to the schema without showing it.
                {"role": "system", "content": instructions_for(classifier, with_schema=self_hosted)},
                {"role": "user", "content": render_evidence(question.evidence)},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": classifier.name, "strict": True, "schema": schema},
            },
        }
        if question.reasoning_effort:
            body["reasoning_effort"] = question.reasoning_effort
        if self_hosted:  # OpenAI's reasoning models refuse a temperature
            body["temperature"] = 0
        if not self._azure:  # Azure stores nothing unasked, and its older versions refuse the field
            body["store"] = False
        return body

    async def answer(self, question: Question) -> Answer:
        completion = await self.request("chat/completions", Completion, self._body(question))
        usage = (completion.usage or Usage()).counted()
        if not completion.choices:
            raise JudgeError("the reply holds no answer", kind="parse", usage=usage)
        choice = completion.choices[0]
        message = choice.message or Message()
        if message.refusal or choice.finish_reason == "content_filter":
            raise refusal(usage)
        if choice.finish_reason == "length":
            raise cut_off(usage)
        return parse_answer(message.content or "", question.classifier, usage)


def _with_listed_probabilities(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A grammar cannot bound a fraction, and small models would answer 95 or write digits without end."""
    listed = {"type": "number", "enum": [step / 20 for step in range(21)]}
    fields = {name: listed if field["type"] == "number" else field for name, field in schema["properties"].items()}
    return {**schema, "properties": fields}


def _aliases(model: Listed) -> tuple[str, ...]:
    return (*(model.aliases or ()), model.id.removesuffix(":latest"))
