import runpy

import pytest
from afteraction.contracts import check_classifier
from afteraction.testing import Conversation, ScriptedJudge, rows_of
from sessions import ROOT

TASK = Conversation().user("Make the tests pass.").edit("test_a.py").complete()


def example(name):
    """From its source, since installed it would add rows to every other test's results."""
    (source,) = ROOT.glob(f"contrib/example-{name}/src/*/__init__.py")
    (classifier,) = runpy.run_path(str(source))["afteraction_classifiers"]()
    return classifier


@pytest.mark.parametrize("name", ["skipped-tests", "failure-cause"])
def test_example_keeps_the_contract(name):
    check_classifier(example(name))


def test_a_question_and_labels_are_enough():
    judge = ScriptedJudge({"skipped_tests": "no"})
    assert [row.labels for row in rows_of(example("skipped-tests"), TASK, judge)] == [{"skipped_tests": "no"}]
    assert judge.evidence_for("skipped_tests")[0]["files_changed"] == ["test_a.py"]


@pytest.mark.parametrize(("outcome", "labels"), [("succeeded", {}), ("failed", {"cause": "environment"})])
def test_a_cause_is_asked_only_of_a_task_that_fell_short(outcome, labels):
    judge = ScriptedJudge({"outcome": outcome, "cause": "environment"})
    assert [row.labels for row in rows_of(example("failure-cause"), TASK, judge)] == [labels]
    assert len(judge.evidence_for("failure_cause")) == len(labels)
