import json
import os

import pytest
from afteraction.testing import Conversation
from judge_server import JudgeServer
from sessions import write_lines

# Its answers are known: yes for a prompt with an exclamation mark, and a decline for a question.
PLUGIN = """
from afteraction import Answer, Classifier, Decline, hookimpl

def loud(unit):
    text = unit.prompt.text
    return Decline() if "?" in text else Answer({"loud": "yes" if "!" in text else "no"}, {"confidence": 1})

def size(unit):
    return Answer({"size": str(len(unit.turns))})

@hookimpl
def afteraction_classifiers():
    return [
        Classifier(name="shouting", scope="prompt", labels={"loud": ["yes", "no"]}, evidence=loud),
        Classifier(name="task_size", scope="task", labels={"size": list("123456")}, evidence=size),
    ]
"""
PROMPTS = ["Go, größe!", "Now!", "Hurry", "Fine", "Good", "Why?"]
LOUD = ["yes", "yes", "yes", "no", "no", "no"]
EXPECTED = {
    "label": "loud",
    "n": 6,
    "answered": 5,
    "coverage": 0.8333,
    "accuracy": 0.8,
    "kappa": 0.6154,  # (0.8 - 0.48) / (1 - 0.48)
    "confusion": {"no": {"no": 2}, "yes": {"no": 1, "yes": 2}},
}
SHEET = "source,turn,loud\n" + "".join(f"logs/a.json,{turn},{loud}\n" for turn, loud in enumerate(LOUD, 1))


@pytest.fixture
def evaluate(cli, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    conversation = Conversation()
    for prompt in PROMPTS:
        conversation.user(prompt).agent("Done.")
    conversation.save(tmp_path / "logs/a.json")

    def run(labels, *options, **more):
        (tmp_path / "labels").write_bytes(labels.encode() if isinstance(labels, str) else labels)
        return cli("evaluate", "labels", "--plugin", "mine.py", *options, **more)

    return run


def scores(finished):
    return {each["classifier"]: each for each in json.loads(finished.stdout)["classifiers"]}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


TURNS = list(zip(PROMPTS, LOUD, strict=True))
FORMS = {
    "csv": SHEET,
    "spreadsheet": ("My labels\n\n" + SHEET.title().replace(",", ";").replace("Logs/A.Json", "logs\\a.json") + ";;\n")
    .replace("\n", "\r\n")
    .encode("utf-16"),
    "tick boxes": SHEET.replace("yes", "TRUE").replace("no", "FALSE").encode("utf-8-sig"),
    "unit ids": lines(
        {"source": "logs/a.json", "unitId": f"prompt-{n}", "labels": {"loud": v}} for n, v in enumerate(LOUD, 1)
    ),
    "turn file": lines(
        {"conversation": "c", "user": user, "reply": "Done.", "labels": {"loud": v}} for user, v in TURNS
    ),
    "bare prompts": "prompt\tshouting\n" + "".join(f"{user}\t{loud}\n" for user, loud in TURNS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_labels_gives_the_same_scores(evaluate, form):
    finished = evaluate(FORMS[form], "--json")
    (score,) = scores(finished).values()
    assert (score["labels"], score["unanswered"]) == ([EXPECTED], {"nothing_to_classify": 1})
    assert [(each["expected"], each["answered"]) for each in score["disputes"]] == [("yes", "no")]
    assert "Hurry" not in finished.stdout


def test_the_table(evaluate):
    rows = [line.split() for line in evaluate(SHEET).stdout.splitlines()]
    assert ["shouting", "loud", "6", "83%", "80%", "0.62"] in rows
    assert ["yes", "1", "2"] in rows
    assert ["logs/a.json", "prompt-3", "loud", "yes", "no", "1.00"] in rows


@pytest.mark.parametrize(
    "labels",
    [
        "source,size\nlogs/a.json,6\n",
        "source,turn,last_turn,size\nlogs/a.json,1,4,4\nlogs/a.json,5,6,2\n",
        "conversation,user,boundary,size\nc,a,new_task,\nc,b,continuation,2\nc,c,new_task,1\n",
    ],
)
def test_tasks_follow_the_labels(evaluate, labels):
    with JudgeServer("split") as server:
        finished = evaluate(labels, "--classifier=task_size", "--json", "--judge=openai", env=os.environ | server.env)
    assert scores(finished)["task_size"]["labels"][0]["accuracy"] == 1
    assert not server.calls


def test_against_another_judges_output(evaluate, cli):
    with JudgeServer("split") as server:
        options = {"env": os.environ | server.env}
        reference = cli("classify", "logs", "--judge=openai", **options).stdout
        server.mode = "join"
        found = scores(evaluate(reference, "--judge=openai", "--json", **options))
        calls = len(server.calls)
        dry = json.loads(evaluate(reference, "--judge=openai", "--dry-run", **options).stdout)
        assert len(server.calls) == calls and dry["calls"] > 0
        server.mode = "bad-request"
        failed = scores(evaluate(reference, "--judge=openai", "--json", status=1, **options))
    assert found["turn_splitting"]["labels"][0]["confusion"] == {"new_task": {"continuation": 5}}
    for name in ("task_outcome", "task_taxonomy", "session_taxonomy", "requested_task_demand"):
        assert {(each["n"], each["accuracy"], each["kappa"]) for each in found[name]["labels"]} == {(6, 1, None)}
    assert [each["label"] for each in found["requested_task_demand"]["labels"]] == ["scope", "autonomy", "deliverables"]
    assert failed["task_outcome"]["unanswered"] == {"inference": 6}


def test_a_classifier_that_declares_no_labels(evaluate):
    labels = "user,language,notes\nPlease fix the parser,ENG,x\n请修复这个测试,cmn,x\n"
    assert [each["kappa"] for each in scores(evaluate(labels, "--json"))["prompt_language"]["labels"]] == [1]


def test_logs_that_moved_or_changed(evaluate, cli, tmp_path):
    labels = cli("classify", "logs", "--plugin=mine.py", "--classifier=shouting").stdout
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "logs").rename(tmp_path / "elsewhere/logs")
    assert "--logs" in evaluate(labels, status=1).stderr
    assert scores(evaluate(labels, "--logs=elsewhere", "--json"))["shouting"]["labels"][0]["kappa"] == 1
    Conversation().user("Other").save(tmp_path / "logs/a.json")
    assert "has changed" in evaluate(labels, status=1).stderr


def test_a_forks_rows_find_their_own_turns(evaluate, cli, tmp_path):
    def log(session, *prompts):
        start = {"type": "session.start", "id": f"start-{session}", "data": {"sessionId": session}}
        ids = [f"{number:08}-0000-4000-8000-000000000000" for number in range(len(prompts))]
        said = [
            {"type": "user.message", "id": each, "data": {"content": text}}
            for each, text in zip(ids, prompts, strict=True)
        ]
        write_lines(tmp_path / f"forks/{session}.jsonl", [start, *said])

    log("a", "Quiet")
    log("b", "Quiet", "Loud!")
    labels = cli("classify", "forks", "--plugin=mine.py", "--classifier=shouting").stdout
    assert scores(evaluate(labels, "--json"))["shouting"]["labels"][0]["confusion"] == {
        "no": {"no": 1},
        "yes": {"yes": 1},
    }


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (SHEET.replace("3,yes", "3,maybe"), "labels, line 4: loud is 'maybe'; it must be one of yes, no"),
        (SHEET.replace("6,no", "7,no"), "line 7: the log has only 6 turns"),
        (SHEET.replace("6,no", "1,no"), "line 7: loud contradicts"),
        (SHEET.replace("3,yes", "three,yes"), "line 4: turn must be a whole number"),
        (SHEET.replace("3,yes", '3,"yes'), "line 4: not valid CSV"),
        ("source,loud\nlogs/a.json,yes\n", "needs a `turn`"),
        (SHEET.replace("loud", "colour"), "no label belongs to a classifier"),
        ("a,b\n1,2\n", "a column named `source`"),
        ("user,loud\ngröße,no\n".encode("cp1252"), "CSV UTF-8"),
        ('{"user": "a", "loud": "no"}\n{"user": \n{"user": "b", "loud": "no"}\n', "record 2 is not a JSON object"),
    ],
)
def test_bad_labels_are_named(evaluate, labels, message):
    assert message in evaluate(labels, status=1).stderr


def test_a_reports_csv_serves_as_labels(evaluate, cli, tmp_path):
    mine = ["--plugin", "mine.py", "--classifier", "task_size"]
    cli("report", "logs", *mine, "-o", "tasks.csv")
    (scores,) = json.loads(cli("evaluate", "tasks.csv", *mine, "--json").stdout)["classifiers"]
    assert (scores["labels"][0]["label"], scores["labels"][0]["accuracy"]) == ("size", 1)
