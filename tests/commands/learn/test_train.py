import json
import os

import pytest
from afteraction.testing import Conversation
from judge_server import JudgeServer

DECLARED = """
[classifiers.about]
scope = "task"
question = "What is the request about?"
labels = ["database", "styling"]
"""
THINGS = {
    "database": ["SQL query", "Postgres index", "table migration", "foreign key", "database backup", "slow join"],
    "styling": ["button colour", "page font", "CSS margin", "dark theme", "header layout", "icon size"],
}
ORDERS = ["Fix the {}.", "Please look at the {}", "The {} is wrong", "Can you improve the {}?"]


@pytest.fixture(autouse=True)
def declared(tmp_path):
    (tmp_path / "afteraction.toml").write_text(DECLARED)


def answers(finished):
    rows = [row for line in finished.stdout.splitlines() for row in json.loads(line)["result"]["classifications"]]
    return [row["labels"].get("about", row.get("errorKind")) for row in rows if row["classifier"] == "about"]


def test_label_with_a_large_model_then_train_then_run_for_free(cli, tmp_path):
    requests = [order.format(thing) for things in THINGS.values() for thing in things for order in ORDERS]
    for number, request in enumerate(requests):
        Conversation().user(request).agent("Done.").save(tmp_path / f"old/{number}.json")
    for number, request in enumerate(["Speed up the SQL database query", "Make the button's font colour blue"]):
        Conversation().user(request).agent("Done.").save(tmp_path / f"new/{number}.json")

    before = cli("classify", "new", "--classifier=about")
    assert answers(before) == ["no_offered_judge"] * 2
    assert before.stderr.count("afteraction train LABELS --classifier about") == 1

    def large_model(call):
        about = next(kind for kind, things in THINGS.items() if any(each.encode() in call.data for each in things))
        return call.reply(json.dumps({"about": about, "confidence": 0.9}))

    with JudgeServer() as server:
        server.script = large_model
        labelled = cli("classify", "old", "--classifier=about", "--judge=openai", env=os.environ | server.env)
    (tmp_path / "labels.jsonl").write_text(labelled.stdout)

    (trained,) = json.loads(cli("train", "labels.jsonl", "--classifier=about", "--coverage=1", "--json").stdout)[
        "classifiers"
    ]
    (agreement,) = trained["agreement"]
    assert agreement["n"] == 48 and agreement["kappa"] > 0.8
    assert answers(cli("classify", "new", "--classifier=about")) == ["database", "styling"]


def test_labels_that_cannot_be_learnt_are_flagged_and_a_head_can_go_elsewhere(cli, tmp_path, home):
    # Each request has both labels, in sessions of one group.
    rows = [f"g{number},Fix item {number},{about}\n" for number in range(15) for about in THINGS]
    (tmp_path / "labels.csv").write_text("group,user,about\n" + "".join(rows))
    finished = cli("train", "labels.csv", "--classifier=about", "-o", "heads")
    assert "too low to rely on" in finished.stderr and "AFTERACTION_HEADS" in finished.stdout
    assert [path.name for path in tmp_path.glob("heads/*")] == ["about.head"]
    assert not list(home.rglob("*.head"))


def test_too_few_labels_change_nothing(cli, tmp_path, home):
    (tmp_path / "labels.csv").write_text("user,about\nFix the index,database\nFix the font,styling\n")
    assert "at least 20" in cli("train", "labels.csv", "--classifier=about", status=1).stderr
    assert not list(home.rglob("*.head"))


def test_report_says_what_to_do_about_an_unlearnt_classifier(cli, tmp_path):
    Conversation().user("Fix the index").agent("Done.").save(tmp_path / "log.json")
    assert "afteraction train" in cli("report", "log.json", "--classifier=about").stderr
