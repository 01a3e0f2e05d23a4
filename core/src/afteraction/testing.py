"""A test kit for plugin authors. The built-in plugins are tested with it too."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from afteraction.api import classify_trajectory
from afteraction.classifier import Answer, Classifier, Decline, TokenUsage
from afteraction.decoding import encode_json
from afteraction.judging import Judge, Model, Question
from afteraction.plugins import Plugins, PluginSetup, offering
from afteraction.results import Row


class Conversation:
    """Builds the events of a session, as ATIF steps: `Conversation().user("Fix it").agent("Done.").events`."""

    def __init__(self) -> None:
        self.events: list[dict[str, Any]] = []

    def _step(self, source: str, message: str, **fields: Any) -> Self:
        self.events.append({"step_id": len(self.events) + 1, "source": source, "message": message, **fields})
        return self

    def user(self, text: str) -> Self:
        return self._step("user", text)

    def agent(self, text: str) -> Self:
        return self._step("agent", text)

    def tool(self, name: str, arguments: Mapping[str, Any], output: str = "ok", **metadata: Any) -> Self:
        call_id = f"call-{len(self.events) + 1}"
        call = {"tool_call_id": call_id, "function_name": name, "arguments": arguments}
        result = {"source_call_id": call_id, "content": output, "extra": metadata}
        return self._step("agent", "", tool_calls=[call], observation={"results": [result]})

    def command(self, command: str, output: str = "", exit_code: int = 0) -> Self:
        return self.tool("bash", {"command": command}, output, exit_code=exit_code)

    def edit(self, path: str, old: str = "old", new: str = "new") -> Self:
        return self.tool("edit", {"path": path, "old_str": old, "new_str": new})

    def complete(self, summary: str = "Done.") -> Self:
        return self.tool("task_complete", {"summary": summary})

    def abort(self) -> Self:
        """The user interrupts. ATIF cannot say so, so this one is Copilot's event and needs its adapter."""
        self.events.append({"type": "abort", "id": f"abort-{len(self.events) + 1}", "data": {}})
        return self

    def save(self, path: Path) -> Path:
        """Write it as a log, for testing a command."""
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_json(self.events))
        return path


Script = Callable[[Question], Mapping[str, str] | Decline | None]


class ScriptedJudge(Judge):
    """Answers with the labels given, else with each label's first value, and keeps the questions.

    `labels` may be a function of the question, which may also decline or raise `JudgeError`.
    """

    name = "scripted"
    remote = False

    def __init__(
        self, labels: Mapping[str, str] | Script | None = None, *, delay: Callable[[Question], float] = lambda _: 0
    ) -> None:
        self.questions: list[Question] = []
        self.discoveries = self.peak_in_flight = self._in_flight = 0
        self.offered = [Model("scripted")]
        self._labels, self._delay = labels, delay

    async def models(self) -> Sequence[Model]:
        self.discoveries += 1
        return self.offered

    async def answer(self, question: Question) -> Answer | Decline:
        self.questions.append(question)
        self._in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self._in_flight)
        try:
            await asyncio.sleep(self._delay(question))
        finally:
            self._in_flight -= 1
        wanted = (self._labels(question) if callable(self._labels) else self._labels) or {}
        if isinstance(wanted, Decline):
            return wanted
        classifier = question.classifier
        return Answer(
            {label: wanted.get(label, values[0]) for label, values in classifier.labels.items()},
            dict.fromkeys(("confidence", *classifier.estimates), 0.9),
            usage=TokenUsage(input_tokens=100, output_tokens=10, cached_input_tokens=5),
        )

    def evidence_for(self, classifier: str) -> list[Mapping[str, Any]]:
        return [question.evidence for question in self.questions if question.classifier.name == classifier]


def rows_of(classifier: Classifier, conversation: Conversation, judge: Judge | str | None = None) -> list[Row]:
    """A classifier's rows, whether it is installed or not. What it depends on must be. Raises if any plugin does."""
    installed = Plugins().offers("classifier")
    # An installed copy gives way, and the other classifiers of its plugin stay.
    disabled = tuple(offer.plugin for offer in installed.get(classifier.name, ()))
    siblings = [
        offer.thing
        for name, offers in installed.items()
        for offer in offers
        if offer.plugin in disabled and name != classifier.name
    ]
    plugins = Plugins(PluginSetup(disabled=disabled), extra=[offering(classifiers=[classifier, *siblings])])
    result = classify_trajectory(conversation.events, [classifier.name], judge or ScriptedJudge(), plugins=plugins)
    if not result.validation.valid or any(row.error_kind == "classifier_error" for row in result.classifications):
        raise AssertionError("; ".join([*result.validation.errors, *(result.notices or ())]))
    return [row for row in result.classifications if row.classifier == classifier.name]
