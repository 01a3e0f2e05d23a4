"""Which model answers: preferences, the catalog, allowed_models and pins."""

import pytest
from afteraction import Classifier, Plugins, classify_trajectory
from afteraction.plugins import offering
from judge_kit import TWO_PROMPTS, ask_once
from judge_server import failure

OPENAI = [
    {"id": name, "created": created, "owned_by": "system"}
    for created, name in enumerate(["gpt-4o-mini", "gpt-5.6-luna", "gpt-5.6-terra", "gpt-6-luna", "gpt-6-astra", "tts"])
]


def hosted(owner, *names):
    return [{"id": name, "owned_by": owner} for name in names]


def claude(name, *efforts, structured=True, **fields):
    effort = {level: {"supported": level in efforts} for level in ("low", "high")} | {"supported": bool(efforts)}
    return {"id": name, "capabilities": {"effort": effort, "structured_outputs": {"supported": structured}}, **fields}


CLAUDE = [
    claude("claude-opus-5", "low", "high"),
    claude("claude-haiku-9", lifecycle="retired"),
    claude("claude-haiku-8", structured=False),
    claude("claude-sonnet-5", "low", "high"),
    claude("claude-haiku-4-5-20251001"),
]


@pytest.mark.parametrize(
    ("catalog", "chosen"),
    [
        (OPENAI, "gpt-6-luna"),
        (hosted("library", "nomic-embed-text:latest", "big:671b-cloud", "qwen3:8b", "gemma3:4b"), "qwen3:8b"),
        (hosted("vllm", "Qwen/Qwen3-8B"), "Qwen/Qwen3-8B"),
        (hosted("llamacpp", "C:\\models\\qwen [Q4].gguf"), "C:\\models\\qwen [Q4].gguf"),
        (["only-one"], "only-one"),
    ],
)
def test_openai_needs_no_model_flag(server, catalog, chosen):
    server.models = catalog
    row, _ = ask_once("openai", None)
    assert (row.status, row.model, row.model_selection_reason) == ("success", chosen, "preferred_available")
    assert server.calls[0].body["model"] == chosen


@pytest.mark.parametrize("catalog", [["costly-a", "costly-b"], []])
def test_no_guess_is_made_among_billed_models(server, catalog):
    server.models = catalog
    row, notices = ask_once("openai", None)
    assert (row.status, row.error_kind, server.calls) == ("declined", "no_offered_judge", [])
    assert "pin one" in notices


def test_a_self_hosted_model_is_shown_the_schema_and_does_not_sample(server):
    server.models = hosted("library", "qwen3:latest") + OPENAI
    ask_once("openai", "qwen3")
    ask_once("openai", "gpt-6-luna")
    own, vendors = (call.body for call in server.calls)
    assert own["temperature"] == 0 and '"enum"' in own["messages"][0]["content"]
    assert max(server.calls[0].schema["properties"]["confidence"]["enum"]) == 1
    assert "temperature" not in vendors and '"enum"' not in vendors["messages"][0]["content"]


@pytest.mark.parametrize(
    ("judge", "catalog", "outcome", "others"),
    [
        ("openai", OPENAI, "gpt-5.6-terra", "gpt-6-luna"),
        ("anthropic", CLAUDE, "claude-sonnet-5", "claude-haiku-4-5-20251001"),
    ],
)
def test_each_classifier_has_its_preference_from_one_discovery(server, judge, catalog, outcome, others):
    server.models = catalog
    rows = [row for row in classify_trajectory(TWO_PROMPTS, judge=judge).classifications if row.model]
    assert {(row.classifier == "task_outcome", row.model) for row in rows} == {(True, outcome), (False, others)}
    assert len(server.listings) == 1


def test_there_is_no_discovery_without_a_question(server):
    first = classify_trajectory(TWO_PROMPTS, judge="openai")
    server.listings.clear()
    classify_trajectory(TWO_PROMPTS, judge="openai", previous_result=first)
    classify_trajectory(TWO_PROMPTS, judge="openai", validate_only=True)
    classify_trajectory(TWO_PROMPTS, ["prompt_language"], "openai")
    classify_trajectory([{"source": "user"}], judge="openai")
    assert server.listings == []


@pytest.mark.parametrize("model", [None, "scripted"])
def test_a_failed_discovery_is_reported_and_not_repeated(server, model):
    server.models = failure(503, {"Retry-After": "9"})
    rows = classify_trajectory(TWO_PROMPTS, judge="openai", model=model).classifications
    failed = {(row.error_kind, row.http_status, row.retry_after_seconds) for row in rows if row.status == "failed"}
    assert (failed, len(server.listings), server.calls) == ({("model_policy", 503, 9)}, 1, [])


def test_a_gateway_without_a_catalog_takes_a_pin(server):
    server.models = failure(404)
    assert ask_once("openai", "anything")[0].status == "success"
    row, notices = ask_once("openai", None)
    assert (row.status, row.error_kind) == ("failed", "model_policy") and "--model" in notices


@pytest.mark.parametrize(
    ("model", "effort", "cause"),
    [
        ("claude-sonet-5", None, "not on offer (closest: claude-sonnet-5"),
        ("claude-haiku-9", None, "not on offer"),
        ("claude-haiku-4-5", "low", "reasoning effort"),
    ],
)
def test_a_pin_never_falls_back(server, model, effort, cause):
    server.models = CLAUDE
    row, notices = ask_once("anthropic", model, reasoning_effort=effort)
    assert (row.status, row.error_kind, server.calls) == ("failed", "eval_judge_unusable", [])
    assert cause in notices


def test_an_alias_can_be_pinned_and_an_effort_steers_the_preference(server):
    server.models = CLAUDE
    row, _ = ask_once("anthropic", "claude-haiku-4-5")
    assert (row.status, row.model, row.model_selection_reason) == ("success", "claude-haiku-4-5", "request_override")
    assert ask_once("anthropic", None, reasoning_effort="low")[0].model == "claude-sonnet-5"


def test_allowed_models_bind_preferences_and_pins(server, tmp_path, home):
    server.models = OPENAI
    (tmp_path / "afteraction.toml").write_text('allowed_models = ["gpt-4o-*", "gpt-5.6-*"]')
    assert ask_once("openai", None)[0].model == "gpt-5.6-luna"
    assert "not in allowed_models" in ask_once("openai", "gpt-6-luna")[1]
    (home / "afteraction").mkdir(exist_ok=True)
    (home / "afteraction/config.toml").write_text('allowed_models = ["*-mini", "gpt-6-*"]')
    assert ask_once("openai", None)[0].model == "gpt-4o-mini"
    (tmp_path / "afteraction.toml").write_text("allowed_models = []")
    assert ask_once("openai", None)[0].error_kind == "no_offered_judge"
    assert [call.body["model"] for call in server.calls] == ["gpt-5.6-luna", "gpt-4o-mini"]


def test_a_classifier_declares_its_compatible_models(server):
    server.models = OPENAI
    picky = Classifier(name="picky", scope="prompt", question="?", labels={"a": ["b"]}, compatible_models=["*-mini"])
    options = {"classifier": "picky", "plugins": Plugins(extra=[offering(classifiers=[picky])])}
    assert ask_once("openai", None, **options)[0].model == "gpt-4o-mini"
    assert "not compatible with picky, which needs *-mini" in ask_once("openai", "gpt-6-luna", **options)[1]
