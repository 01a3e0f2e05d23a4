"""The shipped weights, through the real classifiers. The sentences here are not in the training data."""

import asyncio
import json
import os
import random
import subprocess
import sys

import attrs
import pytest
from afteraction import Answer, Classifier, Decline, Plugins, Question, classify_trajectory
from afteraction.contracts import check_judge
from afteraction.testing import Conversation, ScriptedJudge
from afteraction_embedded.folders import SHIPPED_HEADS, WEIGHTS, encoder_id
from afteraction_embedded.head import load_head, load_signals
from afteraction_embedded.judge import EmbeddedJudge
from hypothesis import given
from hypothesis import strategies as st

PLUGINS = Plugins()
HEADS = {path.stem: load_head(path) for path in SHIPPED_HEADS.glob("*.head")}
JUDGE = EmbeddedJudge(WEIGHTS / "none")
FIRST = "The invoice export crashes with a KeyError when a customer has no address. Fix it."


def ask(name, **evidence):
    return asyncio.run(JUDGE.ask(Question(PLUGINS.classifier(name), evidence)))


def session(*prompts):
    conversation = Conversation()
    for prompt in prompts:
        conversation.user(prompt).edit("billing/export.py").agent("I made the change, and it works.").complete()
    return conversation.events


def last_row(name, *prompts):
    return [row for row in classify_trajectory(session(*prompts), [name]).classifications if row.classifier == name][-1]


def test_it_keeps_the_judge_contract():
    check_judge(EmbeddedJudge())


@pytest.mark.parametrize(
    ("prompt", "sentiment", "verdict"),
    [
        ("Are you kidding me? Third time I tell you, it STILL crashes!!", "negative", "not_satisfied"),
        ("我都说了多少遍了，还是报错，你到底会不会", "negative", "not_satisfied"),
        ("да сколько можно, опять всё падает, ты вообще читаешь что я пишу?", "negative", "not_satisfied"),
        ("The export now fails with a TypeError on line 40.", "neutral", "not_satisfied"),
        ("Perfecto, gracias. Ahora haz commit de los cambios.", "neutral", "satisfied"),
        ("ありがとう、動きました。次はテストを追加してください", "neutral", "satisfied"),
    ],
)
def test_it_reads_reactions_in_many_languages(prompt, sentiment, verdict):
    # A share of calm prompts is declined by design, but none of these may be called negative.
    assert last_row("user_message_sentiment", FIRST, prompt).labels.get("sentiment", "neutral") == sentiment
    assert last_row("task_completion_criteria", FIRST, prompt).labels["verdict"] == verdict


@pytest.mark.parametrize(
    ("prompt", "l1", "l2"),
    [
        (FIRST, "code_implementation", "bug_fixing"),
        ("Escribe pruebas unitarias para el módulo de facturas", "code_validation", "testing"),
        ("把这个分支 rebase 到 main 上然后推送", "engineering_operations", "repo_management"),
        ("Explain what the retry decorator in client.py does", "code_understanding", "code_qa"),
        (f"{FIRST}\n```\n" + "  File 'a/b/export.py', line 3\n" * 900 + "```", "code_implementation", "bug_fixing"),
    ],
    ids=range(5),
)
def test_it_tells_kinds_of_work(prompt, l1, l2):
    for name in ("task_taxonomy", "session_taxonomy"):
        assert last_row(name, prompt).labels == {"l1": l1, "l2": l2}


def test_it_tells_a_small_request_from_a_large_one():
    small = last_row("requested_task_demand", "run git status")
    large = last_row(
        "requested_task_demand",
        "Design and build a whole ride-sharing platform from scratch: mobile apps, a dispatch service, payments, "
        "an admin portal and the infrastructure for all of it. You choose the architecture.",
    )
    assert small.labels == {"scope": "local", "autonomy": "execute"}
    assert large.labels["scope"] in ("system", "multi_component")


def test_it_splits_tasks():
    assert last_row("turn_splitting", FIRST, "the export still crashes").labels == {"boundary": "continuation"}
    other = "Different topic: set up a GitHub Actions workflow that publishes our Docker image on every tag."
    assert last_row("turn_splitting", FIRST, other).labels == {"boundary": "new_task"}


def test_the_users_next_words_move_the_outcome_without_any_rule():
    def p_succeeded(next_prompt):
        return ask("task_outcome", last_reply="Done.", next_prompt=next_prompt).metrics["p_succeeded"]

    assert p_succeeded("works nicely, cheers. on to the docs") > p_succeeded("nothing works, I give up on this one")


def test_a_failed_test_run_outweighs_a_claim():
    def row(output, exit_code):
        events = Conversation().user(FIRST).edit("export.py").command("pytest", output, exit_code).complete().events
        return classify_trajectory(events, ["task_outcome"]).classifications[-1]

    assert row("9 passed", 0).metrics["p_succeeded"] > 0.5 > row("4 failed, 5 passed", 1).metrics["p_succeeded"]


@given(st.text(st.characters(), max_size=300), st.floats())
def test_any_evidence_gets_a_sound_answer(text, number):
    for name, head in HEADS.items():
        evidence = {field: text for feature in head.features for field in feature.fields}
        answer = ask(name, **evidence, run_length=number)
        if isinstance(answer, Decline):
            assert answer.reason == "low_confidence"
            assert name not in ("turn_splitting", "task_outcome")
        else:
            assert all(sum(each.values()) == pytest.approx(1, abs=0.01) for each in answer.probabilities.values())


def test_no_answer_depends_on_what_else_was_asked():
    prompts = [FIRST, "no, undo that", "好的，继续", "add a dark mode to the settings page " * 30, "why?"]
    program = (
        "import asyncio, json, sys, afteraction as a; p = a.Plugins(); judge = p.judge('embedded')\n"
        "async def main(texts):\n"
        "    asked = (judge.ask(a.Question(p.classifier('turn_splitting'), {'prompt': text})) for text in texts)\n"
        "    return [answer.probabilities for answer in await asyncio.gather(*asked)]\n"
        "print(json.dumps(asyncio.run(main(json.loads(sys.argv[1])))))"
    )
    shuffled = random.Random(1).sample(prompts * 3, 15)
    together = json.loads(subprocess.check_output([sys.executable, "-c", program, json.dumps(shuffled)]))
    assert together == [ask("turn_splitting", prompt=prompt).probabilities for prompt in shuffled]


def test_it_declines_what_it_has_not_learnt():
    stranger = Classifier(name="rhymes", scope="prompt", question="Does it rhyme?", labels={"rhymes": ["yes", "no"]})
    namesake = attrs.evolve(stranger, name="user_message_sentiment")
    for classifier in (stranger, namesake):
        assert asyncio.run(JUDGE.ask(Question(classifier, {"prompt": "hi"}))).reason == "no_offered_judge"


def test_each_shipped_head_reads_fields_that_its_classifier_packs():
    recorder = ScriptedJudge()
    classify_trajectory(session(FIRST, "and the tests"), judge=recorder)
    assert {question.classifier.name for question in recorder.questions} == HEADS.keys() == JUDGE.agreement.keys()
    for name, head in HEADS.items():
        assert {field for each in head.features for field in each.fields} <= recorder.evidence_for(name)[0].keys()
        assert head.fits(PLUGINS.classifier(name))
        assert head.encoder == encoder_id()
        for label, numbers in load_signals(SHIPPED_HEADS, name).items():
            assert {value for adds in numbers.values() for value in adds} <= set(PLUGINS.classifier(name).labels[label])
    assert isinstance(ask("task_outcome"), Answer)


def test_the_weights_stay_within_40_mb():
    assert sum(path.stat().st_size for path in WEIGHTS.rglob("*")) < 40_000_000


def test_nothing_heavy_loads_until_a_question_and_telemetry_is_off_by_then():
    program = (
        "import os, sys, afteraction as a\n"
        "judge = a.Plugins().judge('embedded'); judge.identity; judge.agreement\n"
        "assert not {'numpy', 'onnxruntime', 'sentencepiece'} & sys.modules.keys()\n"
        "seen = []\n"
        "def watch(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'onnxruntime':\n"
        "        seen.append(os.environ.get('ORT_DISABLE_TELEMETRY'))\n"
        "sys.addaudithook(watch)\n"
        "a.classify_trajectory([{'source': 'user', 'message': 'Fix the build'}], judge=judge)\n"
        "assert seen == ['1'], seen\n"
    )
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", program], check=True, env=environment)
