import json
import random

import pytest
from afteraction import JudgeError, Model, Result, classify_trajectory
from afteraction.testing import ScriptedJudge
from hypothesis import given
from hypothesis import strategies as st
from test_scheduler import comparable, conversation, plugins_with, rows_of, splitting_at, yes_no

EVENTS = conversation(4)
SPLIT = splitting_at({3})


def failing(when):
    def script(question):
        if when(question):
            raise JudgeError("throttled", http_status=429, retryable=True)
        return SPLIT(question)

    return ScriptedJudge(script)


def first_try(*names, **options):
    return classify_trajectory(EVENTS, judge=failing(lambda question: question.classifier.name in names), **options)


@given(st.integers(0, 1000))
def test_failing_any_calls_but_boundaries_and_retrying_equals_a_clean_run(seed):
    chance, plugins = random.Random(seed), plugins_with(yes_no("after", depends_on=["task_outcome"]))
    flaky = failing(lambda question: not question.classifier.opens_task and chance.random() < 0.5)
    previous = classify_trajectory(EVENTS, judge=flaky, plugins=plugins)
    judge = ScriptedJudge(SPLIT)
    retried = classify_trajectory(EVENTS, judge=judge, previous_result=json.dumps(previous.to_json()), plugins=plugins)
    assert comparable(retried) == comparable(classify_trajectory(EVENTS, judge=ScriptedJudge(SPLIT), plugins=plugins))
    assert len(judge.questions) == sum(row.unfinished for row in previous.classifications)


def test_only_selected_rows_are_rerun_and_the_rest_keep_their_judge():
    previous = first_try("task_outcome", "task_taxonomy")
    judge = ScriptedJudge()
    judge.offered = [Model("newer")]
    retried = classify_trajectory(EVENTS, ["task_outcome"], judge, "newer", "low", previous_result=previous)
    assert retried.interaction_id != previous.interaction_id
    for before, after in zip(previous.classifications, retried.classifications, strict=True):
        if before.classifier == "task_outcome":
            assert (after.unit_id, after.status, after.interaction_id) == (
                before.unit_id,
                "success",
                retried.interaction_id,
            )
            assert (after.model, after.model_selection_reason, after.reasoning_effort) == (
                "newer",
                "request_override",
                "low",
            )
        else:
            assert after == before


def test_unresolved_boundaries_are_kept():
    previous = first_try("turn_splitting", "task_taxonomy")
    retried = classify_trajectory(EVENTS, judge=ScriptedJudge(SPLIT), previous_result=previous)
    assert rows_of(retried, "turn_splitting") == rows_of(previous, "turn_splitting")
    assert [(row.status, row.unresolved_boundaries) for row in rows_of(retried, "task_taxonomy")] == [("success", 3)]
    assert [row.error_kind for row in rows_of(retried, "task_outcome")] == ["unresolved_boundaries"]


def test_a_retry_adds_no_classifier_and_with_nothing_to_do_discovers_nothing():
    previous, judge = first_try(classifiers=["task_outcome"]), ScriptedJudge()
    assert (
        classify_trajectory(EVENTS, judge=judge, previous_result=previous).classifications == previous.classifications
    )
    assert judge.discoveries == 0


def test_rows_of_a_classifier_since_removed_are_kept():
    previous = first_try("gone", plugins=plugins_with(yes_no("gone")))
    retried = classify_trajectory(EVENTS, judge=ScriptedJudge(), previous_result=previous)
    assert retried.classifications == previous.classifications


def test_large_integers_survive():
    previous = first_try().to_json()
    previous["classifications"][0] |= {"inputTokens": 2**60 + 1, "metrics": {"count": 2**70 + 1}}
    retried = classify_trajectory(EVENTS, judge=ScriptedJudge(), previous_result=json.dumps(previous))
    assert retried.to_json()["classifications"] == previous["classifications"]
    assert Result.from_json(retried.to_json()) == retried


def row(result, classifier):
    return next(each for each in reversed(result["classifications"]) if each["classifier"] == classifier)


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda result: result.update(trajectoryFingerprint="0"), "trajectoryFingerprint"),
        (lambda result: result.pop("classifications"), "classifications"),
        (lambda result: result["validation"].update(valid=False), "failed validation"),
        (lambda result: row(result, "task_outcome").update(classifierVersion=1), "classifierVersion"),
        (lambda result: row(result, "task_outcome").update(status="PRIVATE"), "status"),
        (lambda result: row(result, "task_outcome").update(ordinal="2"), "ordinal"),
        (lambda result: row(result, "task_outcome").update(lastMemberOrdinal=99), "missing or moved"),
        (lambda result: row(result, "turn_splitting").update(labels={}), "not a boundary"),
        (lambda result: row(result, "turn_splitting").update(labels={"boundary": "new_task"}), "missing or moved"),
        (lambda result: result["classifications"].remove(row(result, "turn_splitting")), "missing or moved"),
        (lambda result: result["classifications"].append(row(result, "task_outcome")), "repeat"),
    ],
)
@pytest.mark.parametrize("validate_only", [False, True])
def test_a_bad_previous_result_fails_before_inference(damage, named, validate_only):
    previous, judge = first_try("task_outcome").to_json(), ScriptedJudge()
    damage(previous)
    result = classify_trajectory(EVENTS, judge=judge, previous_result=previous, validate_only=validate_only)
    (error,) = result.validation.errors
    assert named in error and "PRIVATE" not in error
    assert (result.validation.valid, result.classifications, judge.discoveries) == (False, (), 0)


@pytest.mark.parametrize("previous", ["not json", "[]", {}, 5])
def test_something_else_is_no_previous_result(previous):
    (error,) = classify_trajectory(EVENTS, judge=ScriptedJudge(), previous_result=previous).validation.errors
    assert error.startswith("previousResult")
