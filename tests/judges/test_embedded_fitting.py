"""Fitting, saving and loading a team's own head."""

import asyncio
import itertools
import random
import subprocess
import sys
from pathlib import Path

import attrs
import pytest
from afteraction import AfteractionError, Classifier, Decline, JudgeError, Plugins, Question
from afteraction_embedded.calibration import kappa
from afteraction_embedded.fitting import Example, fit_head
from afteraction_embedded.head import load_head, save_head
from afteraction_embedded.judge import EmbeddedJudge

AREA = Classifier(name="area", scope="prompt", question="Which area?", labels={"area": ["database", "styling", "both"]})
THINGS = {
    "database": ["the SQL index", "this migration", "the Postgres query", "a foreign key", "the table schema"],
    "styling": ["the button colour", "this CSS grid", "the font size", "a hover effect", "the page margins"],
}
EXAMPLES = [
    Example({"prompt": f"{verb} {thing}", "tool_calls": len(verb)}, {"area": area}, group=verb)
    for verb in ("fix", "please change", "explain", "remove", "review", "speed up")
    for area, things in THINGS.items()
    for thing in things
]


@pytest.fixture(scope="module")
def head():
    return fit_head(AREA, EXAMPLES)


def ask(evidence, classifier=AREA, folder=None):
    return asyncio.run(EmbeddedJudge(folder).ask(Question(classifier, evidence)))


def test_a_saved_head_answers_for_words_and_languages_that_it_never_saw(head):
    before = EmbeddedJudge().identity
    save_head(head)
    assert ask({"prompt": "arregla la consulta SQL de la tabla"}).labels == {"area": "database"}
    answer = ask({"prompt": "make the heading font blue", "tool_calls": 3})
    assert answer.labels == {"area": "styling"}
    assert answer.probabilities["area"]["both"] == 0
    assert EmbeddedJudge().identity != before
    (agreement,) = EmbeddedJudge().agreement["area"]
    assert (agreement.kappa, agreement.n) == (1, 60)


def test_the_same_examples_give_the_same_file(head, tmp_path):
    path = save_head(fit_head(AREA, EXAMPLES), tmp_path)
    assert load_head(path) == head
    assert b"Postgres" not in path.read_bytes()


def test_a_named_folder_is_read(head, tmp_path, monkeypatch):
    save_head(head, tmp_path)
    assert "area" not in EmbeddedJudge().agreement
    assert "area" in EmbeddedJudge(tmp_path).agreement
    monkeypatch.setenv("AFTERACTION_HEADS", str(tmp_path))
    assert "area" in EmbeddedJudge().agreement


def test_random_labels_show_no_agreement():
    chance = random.Random(0)
    examples = [attrs.evolve(each, labels={"area": chance.choice(list(THINGS))}) for each in EXAMPLES]
    assert fit_head(AREA, examples).agreement[0].kappa < 0.3


def test_a_number_is_found_among_texts_that_do_not_matter():
    examples = [
        Example({**each.evidence, "lines": lines}, {"area": "both" if lines > 100 else "styling"}, each.group)
        for each, lines in zip(EXAMPLES, itertools.cycle([2, 900, 11, 400, 0, 7, 1500]), strict=False)
    ]
    save_head(fit_head(AREA, examples))
    assert [ask({"prompt": "hi", "lines": lines}).labels["area"] for lines in (4, 2000)] == ["styling", "both"]


def test_an_unsure_answer_is_declined_or_takes_the_classifiers_fallback(head):
    save_head(attrs.evolve(head, least_sureness=(0.9, 0.9)))
    vague = {"prompt": "hello there"}
    assert ask(vague) == Decline("low_confidence")
    assert ask(vague, attrs.evolve(AREA, when_unsure={"area": "both"})).labels == {"area": "both"}


def share_of_a_rare_value(classifier, count, share, its_size):
    """The true share, and what a head answers for the examples that it learnt from."""
    chance = random.Random(0)
    rare = [chance.random() < share for _ in range(count)]
    examples = [
        Example({"lines": chance.lognormvariate(its_size if each else 3, 1)}, {"area": "both" if each else "styling"})
        for each in rare
    ]
    save_head(fit_head(classifier, examples))
    judge = EmbeddedJudge()

    async def ask_all():
        return [await judge.ask(Question(classifier, each.evidence)) for each in examples]

    return sum(rare) / count, [each.labels["area"] for each in asyncio.run(ask_all()) if not isinstance(each, Decline)]


def test_declining_does_not_thin_out_a_rare_value():
    share, answered = share_of_a_rare_value(AREA, 400, 0.15, 5)
    assert 0.75 < len(answered) / 400 < 0.9
    assert answered.count("both") / len(answered) == pytest.approx(share, abs=0.025)


def test_a_fallback_does_not_thin_out_the_other_value():
    share, answered = share_of_a_rare_value(attrs.evolve(AREA, when_unsure={"area": "styling"}), 600, 0.2, 4.2)
    assert answered.count("both") / 600 == pytest.approx(share, rel=0.12)


def test_a_second_level_stays_within_its_first():
    things = [thing for each in THINGS.values() for thing in each]
    nested = attrs.evolve(AREA, labels={"area": list(THINGS), "thing": things})
    examples = [
        attrs.evolve(each, labels={**each.labels, "thing": thing})
        for each, thing in zip(EXAMPLES, itertools.cycle(things), strict=False)
    ]
    save_head(fit_head(nested, examples, coverage=1))
    for prompt in ("hello", "the colour of the SQL", "a foreign font", "index margins"):
        labels = ask({"prompt": prompt}, nested).labels
        assert labels["thing"] in THINGS[labels["area"]]


def test_signals_beside_a_head_shift_its_odds_and_change_the_identity(head):
    path = save_head(head)
    before, evidence = EmbeddedJudge().identity, {"prompt": "fix the SQL index", "css_files": 2}
    assert ask(evidence).labels == {"area": "database"}
    path.with_suffix(".signals.json").write_text('{"format": 1, "signals": {"area": {"css_files": {"styling": 20}}}}')
    assert ask(evidence).labels == {"area": "styling"}
    assert EmbeddedJudge().identity != before


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda content: content[:-8], "damaged"),
        (lambda content: content[:40], "damaged"),
        (lambda content: b"", "damaged"),
        (lambda content: content.replace(b'"view":"words"', b'"view":"other"'), "damaged"),
        (lambda content: content.replace(b'"format":1', b'"format":2'), "format"),
    ],
)
def test_an_unusable_head_costs_only_its_own_classifier(head, spoil, problem):
    path = save_head(head)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(JudgeError, match=f"area.head.*{problem}"):
        ask({"prompt": "fix the SQL index"})
    assert ask({}, Plugins().classifier("task_outcome")).labels


def test_a_head_for_another_encoder_is_refused(head):
    save_head(attrs.evolve(head, encoder="0123456789abcdef"))
    with pytest.raises(JudgeError, match="an encoder that this release does not know"):
        ask({"prompt": "fix the SQL index"})


def test_a_head_is_refused_once_its_question_changes(head):
    save_head(head)
    with pytest.raises(JudgeError, match="train it again"):
        ask({"prompt": "fix the SQL index"}, attrs.evolve(AREA, question="Which area is left alone?"))


@pytest.mark.parametrize(
    ("examples", "problem"),
    [
        (EXAMPLES[:5], "at least 20"),
        ([*EXAMPLES, Example({}, {"area": "Database"})], "example 61, area must be one of"),
        ([*EXAMPLES, Example({}, {"region": "database"})], "example 61 has the label 'region'"),
        ([each for each in EXAMPLES if each.labels["area"] == "styling"], "same answer"),
        ([attrs.evolve(each, evidence={"prompt": "hi"}) for each in EXAMPLES], "same evidence"),
    ],
)
def test_examples_that_cannot_teach_are_refused(examples, problem):
    with pytest.raises(AfteractionError, match=problem):
        fit_head(AREA, examples)


def test_kappa():
    assert kappa([("y", "y")] * 20 + [("y", "n")] * 5 + [("n", "y")] * 10 + [("n", "n")] * 15) == pytest.approx(0.4)


def test_the_written_examples_reach_every_recipe_through_its_classifier():
    program = (
        "import afteraction, retrain\n"
        "from afteraction_embedded.head import load_head\n"
        "written = retrain.read_turns(min(retrain.WRITTEN.glob('*.jsonl')))[:40]\n"
        "for name, recipe in retrain.RECIPES.items():\n"
        "    assert len(retrain.examples(afteraction.Plugins().classifier(name), written)) > 20, name\n"
        "    assert load_head(retrain.SHIPPED_HEADS / f'{name}.head').features == tuple(recipe.features), name\n"
    )
    training = Path(__file__).parents[2] / "plugins/judges/embedded/training"
    subprocess.run([sys.executable, "-c", program], cwd=training, check=True)


def test_a_label_that_only_the_background_has_does_not_blur_the_confidence():
    both = attrs.evolve(AREA, labels={**AREA.labels, "coin": ["heads", "tails"]})
    chance = random.Random(0)
    background = [Example(each.evidence, {"coin": chance.choice(["heads", "tails"])}) for each in EXAMPLES]
    save_head(fit_head(both, EXAMPLES, background=background, coverage=1))
    answer = ask({"prompt": "fix the SQL index"}, both)
    assert answer.metrics["confidence"] == answer.probabilities["area"]["database"]
