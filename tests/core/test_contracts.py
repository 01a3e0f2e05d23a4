import itertools

import pytest
from afteraction import Adapter, Answer, Classifier, Plugins
from afteraction.contracts import check_adapter, check_classifier
from afteraction.session import ModelCall, Prompt
from afteraction.testing import Conversation, rows_of
from make_debug_logs import main as make_debug_logs
from sessions import ADAPTERS, EXAMPLES, ROOT, readings_in, write_lines


@pytest.mark.parametrize("classifier", Plugins().all("classifier"), ids=lambda each: each.name)
def test_built_in_classifiers(classifier):
    check_classifier(classifier)


def test_built_in_adapters(tmp_path):
    make_debug_logs(tmp_path, 1, 3)
    checked = set()
    for folder in (EXAMPLES, ROOT / "tests/cases/known-usage", tmp_path):
        for reading in readings_in(folder):
            check_adapter(Plugins().get("adapter", reading.session.format), reading.archive.path)
            checked.add(reading.session.format)
    assert checked == {adapter.name for adapter in ADAPTERS} - {"run-metrics"}  # which gives no session


def asking(**fields):
    return Classifier(
        **{"name": "mine", "scope": "task", "question": "Is it?", "labels": {"it": ["yes", "no"]}} | fields
    )


COUNTER = itertools.count()


@pytest.mark.parametrize(
    ("fields", "breach"),
    [
        ({"evidence": lambda unit: {"turns": unit.turns}}, "named texts"),
        ({"evidence": lambda unit: {"all": [turn.prompt.text for turn in unit.turns]}}, "bytes of evidence"),
        ({"evidence": lambda unit: {"call": next(COUNTER)}}, "the same unit"),
        ({"evidence": lambda unit: Answer({"topic": unit.prompt.text})}, "no text of the session"),
        ({"evidence": lambda unit: {"n": unit.turns[-1].events.clear() or 1}}, "not change"),
        ({"interpret": lambda answer, unit: Answer({"it": answer.labels["it"] == "yes"})}, "must be strings"),
        ({"when_unsure": {"it": "maybe"}}, "no value maybe"),
    ],
)
def test_a_classifiers_breach_is_named(fields, breach):
    with pytest.raises(AssertionError, match=breach):
        check_classifier(asking(**fields))


def test_a_dependency_that_declines_is_tried():
    def trusting(unit):
        return {"outcome": unit.rows["task_outcome"][0].labels["outcome"]}

    with pytest.raises(KeyError):
        check_classifier(asking(depends_on="task_outcome", evidence=trusting))


def test_rows_of_shows_a_crash_and_stands_in_for_an_installed_copy():
    conversation = Conversation().user("Fix it").abort()
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        rows_of(asking(evidence=lambda unit: 1 / 0), conversation)
    (row,) = rows_of(asking(name="task_outcome", scope="turn"), conversation)
    assert (row.labels, row.close_reason) == ({"it": "yes"}, "turn_aborted")


class Sound(Adapter):
    name = "sound"

    def recognises(self, record):
        return "said" in record

    def reader(self, builder):
        self.builder = builder
        return self

    def read(self, log):
        for record in log.records(dict):
            self.builder.prompt(record["said"], "said")


class Greedy(Sound):
    def recognises(self, record):
        return "type" in record or "said" in record


class Unredacted(Sound):
    def read(self, log):
        self.builder.add(Prompt(anchor="said", text="a secret"))


class CachedApart(Sound):
    def read(self, log):
        self.builder.add(ModelCall(input_tokens=5, cached_tokens=90))


class Fragile(Sound):
    def read(self, log):
        self.builder.prompt(list(log.records(dict))[9]["said"], "said")


@pytest.mark.parametrize(
    ("adapter", "breach"),
    [(Greedy, "other JSON"), (Unredacted, "redact"), (CachedApart, "include cached"), (Fragile, "cut short")],
)
def test_an_adapters_breach_is_named(tmp_path, adapter, breach):
    log = write_lines(tmp_path / "log.jsonl", [{"said": "Fix it"}] * 10)
    assert len(check_adapter(Sound(), log).events) == 10
    with pytest.raises(AssertionError, match=breach):
        check_adapter(adapter(), log)
