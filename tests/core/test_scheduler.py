import asyncio
import json
import random

import pytest
from afteraction import Answer, Classifier, Plugins, aclassify_trajectory, classify_trajectory
from afteraction.plugins import offering
from afteraction.testing import Conversation, ScriptedJudge
from hypothesis import given
from hypothesis import strategies as st


def conversation(turns):
    built = Conversation()
    for number in range(1, turns + 1):
        built.user(f"Please change the exporter, part {number}").complete()
    return built.events


def turn_of(question):
    return int(question.evidence["prompt"].split()[-1])


def splitting_at(openers):
    def script(question):
        return {"boundary": "new_task"} if question.classifier.opens_task and turn_of(question) in openers else {}

    return script


def yes_no(name, scope="task", **fields):
    return Classifier(name=name, scope=scope, question="Is it so?", labels={name: ["yes", "no"]}, **fields)


def plugins_with(*classifiers):
    return Plugins(extra=[offering(classifiers=classifiers)])


def rows_of(result, classifier):
    return [row for row in result.classifications if row.classifier == classifier]


def comparable(result):
    return [{**row, "interactionId": None} for row in result.to_json()["classifications"]]


@given(st.sets(st.integers(2, 7)), st.integers(0, 1000), st.integers(1, 9))
def test_tasks_partition_the_turns_in_any_order_of_answers(openers, seed, limit):
    chance = random.Random(seed)
    shuffled = ScriptedJudge(splitting_at(openers), delay=lambda _: chance.random() / 1000)
    result = classify_trajectory(conversation(7), judge=shuffled, max_concurrent_requests=limit)
    in_order = classify_trajectory(
        conversation(7), judge=ScriptedJudge(splitting_at(openers)), max_concurrent_requests=1
    )
    assert comparable(result) == comparable(in_order)
    tasks = [range(row.first_member_ordinal, row.last_member_ordinal + 1) for row in rows_of(result, "task_outcome")]
    assert [turn for task in tasks for turn in task] == list(range(1, 8))
    assert {task[0] for task in tasks} == {1, *openers}


@pytest.mark.parametrize("limit", [1, 4, 16])
def test_one_limit_covers_all_classifiers_and_discovery_happens_once(limit):
    judge = ScriptedJudge(delay=lambda _: 0.002)
    classify_trajectory(conversation(12), judge=judge, max_concurrent_requests=limit)
    assert (judge.peak_in_flight, judge.discoveries) == (limit, 1)


def test_local_work_needs_no_discovery():
    judge = ScriptedJudge()
    classify_trajectory(conversation(2), ["prompt_language"], judge=judge)
    assert classify_trajectory(conversation(2), judge=judge, validate_only=True).interaction_id is None
    assert judge.discoveries == 0


def test_a_task_starts_when_its_own_ends_are_settled():
    class Stalling(ScriptedJudge):
        """Holds the second turn's boundary until the last task has been asked about."""

        released = asyncio.Event()

        async def answer(self, question):
            if question.classifier.opens_task and turn_of(question) == 2:
                await self.released.wait()
            elif question.evidence.get("request", "").endswith("part 4"):
                self.released.set()
            return await super().answer(question)

    result = classify_trajectory(conversation(4), ["task_outcome"], judge=Stalling({"boundary": "new_task"}))
    assert [(row.ordinal, row.status) for row in rows_of(result, "task_outcome")] == [
        (n, "success") for n in (1, 2, 3, 4)
    ]


def test_cancelling_keeps_finished_rows_and_a_retry_completes_the_rest():
    async def cancel_midway():
        judge = ScriptedJudge(delay=lambda question: 0 if question.classifier.opens_task else 3600)
        task = asyncio.create_task(aclassify_trajectory(conversation(3), judge=judge))
        while len(judge.questions) < 6:
            await asyncio.sleep(0)
        task.cancel()
        return await task

    result = asyncio.run(cancel_midway())
    assert {row.status for row in rows_of(result, "turn_splitting")} == {"success"}
    assert [row.status for row in rows_of(result, "task_outcome")] == ["abandoned"]
    retried = classify_trajectory(conversation(3), judge=ScriptedJudge(), previous_result=result)
    assert comparable(retried) == comparable(classify_trajectory(conversation(3), judge=ScriptedJudge()))


def test_a_cancelled_loop_does_not_start_the_next_analysis():
    judge = ScriptedJudge(delay=lambda _: 3600)

    async def cancel_loop():
        async def loop():
            for _ in range(2):
                await aclassify_trajectory(conversation(1), ["task_outcome"], judge=judge)

        task = asyncio.create_task(loop())
        while not judge.questions:
            await asyncio.sleep(0)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_loop())
    assert len(judge.questions) == 1


def test_the_sync_api_works_inside_a_running_loop():
    async def notebook():
        return classify_trajectory(conversation(1), ["task_outcome"], judge=ScriptedJudge())

    assert len(asyncio.run(notebook()).classifications) == 2


@pytest.mark.parametrize(
    ("scope", "dependency", "seen"),
    [
        ("task", "task_outcome", [1, 1]),
        ("task", "user_message_sentiment", [2, 1]),
        ("task", "requested_task_demand", [1, 1]),
        ("prompt", "task_outcome", [1, 1, 1]),
        ("prompt", "requested_task_demand", [1, 0, 1]),
        ("session", "task_outcome", [1, 2]),
        ("task", "session_taxonomy", [1, 1]),
    ],
)
def test_a_dependent_sees_the_rows_that_overlap_its_unit(scope, dependency, seen):
    counting = Classifier(
        name="counting",
        scope=scope,
        depends_on=[dependency],
        evidence=lambda unit: Answer({}, {"seen": len(unit.rows[dependency])}),
    )
    judge = ScriptedJudge(splitting_at({3}))
    result = classify_trajectory(conversation(3), ["counting"], judge=judge, plugins=plugins_with(counting))
    assert [row.metrics["seen"] for row in rows_of(result, "counting")] == seen
    assert rows_of(result, dependency)


def test_a_team_can_split_tasks_its_own_way():
    every_turn = Classifier(
        name="every_turn", scope="turn", opens_task=("opens", "yes"), evidence=lambda unit: Answer({"opens": "yes"})
    )
    plugins = plugins_with(every_turn)
    result = classify_trajectory(conversation(3), ["every_turn", "task_outcome"], ScriptedJudge(), plugins=plugins)
    assert (len(rows_of(result, "task_outcome")), rows_of(result, "turn_splitting")) == (3, [])


@pytest.mark.parametrize(
    ("classifiers", "named"),
    [
        ([yes_no("hen", depends_on=["egg"]), yes_no("egg", depends_on=["hen"])], ["cycle", "hen", "egg"]),
        ([yes_no("orphan", depends_on=["absent"])], ["orphan", "absent"]),
        ([yes_no("task_outcome")], ["'task_outcome' and 'offering'"]),
        ([yes_no("rival", "turn", opens_task=("rival", "yes"))], ["rival", "turn_splitting"]),
    ],
)
def test_a_broken_plan_is_named_before_anything_is_asked(classifiers, named):
    judge = ScriptedJudge()
    result = classify_trajectory(conversation(2), judge=judge, plugins=plugins_with(*classifiers))
    (error,) = result.validation.errors
    assert all(name in error for name in named)
    assert (result.classifications, judge.discoveries) == ((), 0)


def test_a_classifier_that_raises_costs_one_row():
    def evidence(unit):
        if unit.first == 2:
            raise KeyError(unit.prompt.text)
        return {"prompt": unit.prompt.text}

    plugins = plugins_with(yes_no("fragile", "prompt", evidence=evidence))
    result = classify_trajectory(conversation(3), judge=ScriptedJudge(), plugins=plugins)
    failed = [(row.classifier, row.ordinal, row.error_kind) for row in result.classifications if row.unfinished]
    assert failed == [("fragile", 2, "classifier_error")]
    assert "'fragile' raised KeyError at test_scheduler.py" in result.notices[0]
    assert "exporter" not in json.dumps(result.to_json())


@given(st.text("ABCDEFGH", min_size=12, max_size=12), st.booleans())
def test_no_archive_text_reaches_a_result(marker, echoing):
    events = (
        Conversation().user(f"Fix {marker}").edit(marker).command(marker, marker).complete(marker).user(marker).events
    )
    judge = ScriptedJudge(lambda question: dict.fromkeys(question.classifier.labels, marker) if echoing else {})
    assert marker not in json.dumps(classify_trajectory(events, judge=judge).to_json())
    assert marker in str(judge.evidence_for("turn_splitting"))
