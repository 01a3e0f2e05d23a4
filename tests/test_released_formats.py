"""What a release stored opens whole. The files in released/ were written by that release, and are never rewritten."""

import asyncio
import json
import os
import shutil
from pathlib import Path

import pytest
from afteraction import Classifier, Question
from afteraction_embedded.judge import EmbeddedJudge

RELEASES = sorted(Path(__file__).with_name("released").glob("[0-9]*"))


@pytest.fixture(params=RELEASES, ids=lambda release: release.name, autouse=True)
def released_home(request, home):
    shutil.copytree(request.param, home / "afteraction")


@pytest.mark.skipif(os.name != "posix", reason="the store names its deleted logs by POSIX paths")
def test_the_store(cli):
    findings = json.loads(cli("report", "/srv/logs", "--format", "json").stdout)
    totals = findings["totals"]
    assert (totals["sessions_from_deleted_logs"], totals["input_tokens"]) == (3, 219_411)
    assert totals["usd"] == pytest.approx(0.123747, abs=1e-6)
    assert totals["success"]["verified"]["outcomes"]["failed"] == 1
    kinds = [(task["labels"] | task["outdated_labels"])["task_taxonomy.l2"] for task in findings["tasks"]]
    assert kinds == ["frontend_interfaces", "bug_fixing", "bug_fixing"]


def test_snapshots(cli):
    (session,) = json.loads(cli("snapshot", "--saved").stdout)["sessions"]
    assert (session["lower_bound"]["total_nano_aiu"], session["lower_bound"]["llm_calls"]) == (8_462_412_500, 9)


@pytest.mark.parametrize(
    ("prompt", "area"),
    [
        ("arregla la consulta SQL de la tabla", "database"),
        ("给用户表加一个索引", "database"),
        ("make the heading font blue", "styling"),
        ("поменяй цвет кнопки и отступы", "styling"),
    ],
)
def test_a_teams_head_answers_beyond_the_words_that_it_saw(prompt, area):
    labels = {"area": ["database", "styling", "both"]}
    classifier = Classifier(name="area", scope="prompt", question="Which area?", labels=labels)
    assert asyncio.run(EmbeddedJudge().ask(Question(classifier, {"prompt": prompt}))).labels == {"area": area}
