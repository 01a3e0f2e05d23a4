import pytest
from afteraction import Plugins, classify_trajectory
from afteraction.testing import Conversation, ScriptedJudge

EVENTS = (
    Conversation()
    .user("Fix the exporter, key sk-" + "abcdef0123456789abcdef")
    .edit("export.py")
    .complete("WORK ONE")
    .user("Write the guide")
    .complete("WORK TWO")
    .user("FUTURE request")
    .events
)


@pytest.fixture
def asked():
    judge = ScriptedJudge({"boundary": "new_task", "l1": "research", "l2": "bug_fixing", "deliverables": "2"})
    return judge, classify_trajectory(EVENTS, judge=judge)


@pytest.mark.parametrize(
    ("name", "labels", "metrics"),
    [
        ("user_message_sentiment", {"sentiment": "neutral", "confidence": "high"}, {}),
        ("task_completion_criteria", {"verdict": "satisfied", "confidence": "high"}, {}),
        ("turn_splitting", {"boundary": "new_task"}, {"new_task": 1, "confidence": 0.9}),
        ("requested_task_demand", {"scope": "local", "autonomy": "execute"}, {"deliverables": 2}),
        ("task_taxonomy", {"l1": "code_implementation", "l2": "bug_fixing"}, {"confidence": 0.9}),
        ("session_taxonomy", {"l1": "code_implementation", "l2": "bug_fixing"}, {"confidence": 0.9}),
    ],
)
def test_rows_have_the_documented_labels(asked, name, labels, metrics):
    row = [row for row in asked[1].classifications if row.classifier == name][-1]
    assert row.labels == labels
    assert metrics.items() <= row.metrics.items()
    assert (row.model, row.input_tokens, row.cached_input_tokens) == ("scripted", 100, 5)


def test_demand_is_judged_from_the_request_alone(asked):
    assert "WORK TWO" not in str(asked[0].evidence_for("requested_task_demand")[:2])


def test_a_snapshot_sees_only_its_prefix(asked):
    assert sorted("FUTURE" in str(evidence) for evidence in asked[0].evidence_for("session_taxonomy")) == [
        False,
        False,
        True,
    ]


def test_judges_see_only_redacted_text(asked):
    sent = str([question.evidence for question in asked[0].questions])
    assert "[secret]" in sent and "abcdef0123" not in sent


def test_schemas_are_closed_and_versions_differ():
    classifiers = Plugins().all("classifier")
    assert len({classifier.version for classifier in classifiers}) == len(classifiers)
    for classifier in classifiers:
        assert 0 <= classifier.version < 2**32
        assert classifier.schema["additionalProperties"] is False
        assert classifier.schema["required"] == list(classifier.schema["properties"])


def test_a_long_task_stays_whole_and_its_evidence_is_sampled():
    conversation, judge = Conversation(), ScriptedJudge()
    for number in range(100):
        conversation.user(f"Attempt {number}").agent("Tried.")
    row = classify_trajectory(conversation.events, ["task_taxonomy"], judge).classifications[-1]
    assert (row.last_member_ordinal, row.text_truncated) == (100, True)
    assert len(str(judge.evidence_for("task_taxonomy"))) < 1000
