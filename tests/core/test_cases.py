import pytest
from afteraction import JudgeError, classify_trajectory
from afteraction.testing import ScriptedJudge
from conformance import CASES, assert_conforms

FAULTS = {
    "throttled": {"http_status": 429, "retryable": True, "retry_after_seconds": 7200},
    "throttled-no-header": {"http_status": 429, "retryable": True},
    "bad-request": {"http_status": 400, "retryable": False},
}


def judge_in(mode):
    def script(question):
        if mode in FAULTS:
            raise JudgeError("scripted fault", **FAULTS[mode])
        if mode == "garbled":
            return dict.fromkeys(question.classifier.labels, "I cannot say.")
        return {"boundary": "new_task" if mode == "split" else "continuation"}

    return ScriptedJudge(script)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_recorded_case(case):
    request = case["request"]
    result = classify_trajectory(
        request["events"],
        classifiers=request.get("classifiers"),
        judge=judge_in(case["judge"]),
        model=request.get("judge", {}).get("model"),
        reasoning_effort=request.get("judge", {}).get("reasoningEffort"),
        max_concurrent_requests=request.get("maxConcurrentRequests", 4),
        validate_only=request.get("validateOnly", False),
    )
    assert_conforms(case, result.to_json())
