import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from afteraction.testing import Conversation
from sessions import EXAMPLES, write_json

EVENTS = Conversation().user("Fix the crash in the exporter").complete().user("It still crashes on startup").events
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, pseudo-terminals or /dev/full")

JUDGES = """
import asyncio, sys
import afteraction
from afteraction.testing import ScriptedJudge

class Steady(ScriptedJudge):
    name = "steady"

class Splitting(ScriptedJudge):
    name = "splitting"

class Flaky(ScriptedJudge):
    name = "flaky"
    async def answer(self, question):
        if question.classifier.name == "task_outcome":
            raise afteraction.JudgeError("busy", http_status=429, retryable=True)
        return await super().answer(question)

class Stuck(ScriptedJudge):
    name = "stuck"
    async def answer(self, question):
        if question.classifier.name == "task_outcome":
            print("stuck", file=sys.stderr, flush=True)
            await asyncio.Event().wait()
        return await super().answer(question)

@afteraction.hookimpl
def afteraction_judges():
    return [Steady(), Splitting({"boundary": "new_task"}), Flaky(), Stuck()]
"""


@pytest.fixture
def judges(tmp_path):
    (tmp_path / "judges.py").write_text(JUDGES)
    write_json(tmp_path / "logs/a.json", EVENTS)
    return ["--plugin", "judges.py", "--judge"]


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def statuses(line, classifier):
    return [row["status"] for row in line["result"]["classifications"] if row["classifier"] == classifier]


def start(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "afteraction", *map(str, arguments)], text=True, **options)


def test_the_examples_are_classified_by_default(cli):
    results = [line["result"] for line in lines(cli("classify", EXAMPLES).stdout)]
    assert len(results) >= 4
    answered = {row["classifier"] for result in results for row in result["classifications"] if row["labels"]}
    assert len(answered) == 8


def test_one_bad_file_does_not_stop_the_others(cli, tmp_path, judges):
    (tmp_path / "logs/0\x1b[31m.json" if os.name == "posix" else tmp_path / "logs/0.json").write_text('{"steps": [')
    write_json(tmp_path / "logs/config.json", {"not": "a session"})
    (tmp_path / "logs/tsconfig.app.json").write_text('{\n  // Bundler mode\n  "compilerOptions": {},\n}')
    finished = cli("classify", "logs", "absent.json", *judges, "steady", status=1)
    assert [line["result"]["validation"]["valid"] for line in lines(finished.stdout)] == [False, True, False]
    assert "not valid JSON" in finished.stderr and "absent.json: cannot be read" in finished.stderr
    assert "\x1b" not in finished.stdout + finished.stderr


def test_previous_output_is_continued(cli, tmp_path, judges):
    first = cli("classify", "logs", *judges, "flaky", status=1)
    assert statuses(lines(first.stdout)[0], "task_outcome") == ["failed"]
    (tmp_path / "first.jsonl").write_text(first.stdout, encoding="utf-16")
    write_json(tmp_path / "logs/new.json", EVENTS[:2])
    old, new = lines(cli("classify", tmp_path / "logs", "--previous", "first.jsonl", *judges, "steady").stdout)
    assert statuses(old, "task_outcome") == statuses(new, "task_outcome") == ["success"]
    fresh = [
        row for row in old["result"]["classifications"] if row.get("interactionId") == old["result"]["interactionId"]
    ]
    assert [row["classifier"] for row in fresh] == ["task_outcome"]

    (tmp_path / "torn.jsonl").write_text(first.stdout + '{"source": "logs/new.js')
    assert "1 of its lines are damaged" in cli("classify", "logs", "--previous", "torn.jsonl", *judges, "steady").stderr

    write_json(tmp_path / "logs/a.json", EVENTS[:1])
    assert "has changed" in cli("classify", "logs", "--previous", "first.jsonl", *judges, "steady", status=1).stderr


def test_a_run_that_stopped_among_the_boundaries_can_be_finished(cli, tmp_path, judges):
    def shape(line):
        rows = line["result"]["classifications"]
        return [(row["classifier"], row["unitId"], row["status"], row["labels"]) for row in rows]

    write_json(tmp_path / "logs/a.json", Conversation().user("One").user("Two").user("Three").user("Four").events)
    run = ["classify", "logs", *judges, "splitting"]
    stopped = cli(*run, "--max-calls", "1", status=1)
    assert "--retry-boundaries" in stopped.stderr
    (tmp_path / "first.jsonl").write_text(stopped.stdout)
    (kept,) = lines(cli(*run, "--previous", "first.jsonl", status=1).stdout)
    assert statuses(kept, "turn_splitting") == ["success", "success", "abandoned", "abandoned"]
    (finished,) = lines(cli(*run, "--previous", "first.jsonl", "--retry-boundaries").stdout)
    assert shape(finished) == shape(*lines(cli(*run).stdout))
    paid = [row for row in lines(stopped.stdout)[0]["result"]["classifications"] if "inputTokens" in row]
    assert len(paid) == 1 and paid[0] in finished["result"]["classifications"]


@posix_only
def test_ctrl_c_in_a_retry_passes_on_the_logs_that_it_did_not_reach(cli, tmp_path, judges):
    write_json(tmp_path / "logs/b.json", EVENTS[:2])
    first = cli("classify", "logs", *judges, "flaky", status=1).stdout
    (tmp_path / "first.jsonl").write_text(first)
    flags = ["--previous", "first.jsonl", "--max-concurrent-archives", "1", *judges, "stuck"]
    with start("classify", "logs", *flags, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline() == "stuck\n"
        process.send_signal(signal.SIGINT)
        interrupted, unreached = lines(process.communicate()[0])
    assert statuses(interrupted, "task_outcome") == ["abandoned"]
    assert unreached["result"] == lines(first)[1]["result"]


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("def afteraction_classifiers(): return []", "mark its hooks"),
        ("@afteraction.hookimpl\ndef afteraction_classifier(): return []", "which is no hook"),
        ("afteraction.Classifier(name='a', scope='task', question='?', labels=['yes'])", "give each label its values"),
    ],
)
def test_a_plugins_common_mistakes_are_named(cli, tmp_path, judges, source, advice):
    (tmp_path / "mine.py").write_text(f"import afteraction\n{source}")
    assert advice in cli("classify", "logs", "--validate-only", "--plugin", "mine.py").stderr


def test_workers_give_what_one_process_gives(cli, tmp_path, judges):
    for number in range(600):
        write_json(tmp_path / f"many/{number:03}.json", Conversation().user(f"Request {number}").events)
    many = lines(cli("classify", "many", "--validate-only").stdout)
    assert [Path(line["source"]).name for line in many] == [f"{number:03}.json" for number in range(600)]
    assert lines(cli("classify", Path("many/599.json"), "--validate-only").stdout) == many[-1:]


def test_a_plugin_that_fails_to_import_costs_only_itself(cli, tmp_path, judges):
    (tmp_path / "broken.py").write_text("import not_installed_anywhere")
    finished = cli("classify", "logs", "--plugin", "broken.py", *judges, "steady")
    assert statuses(lines(finished.stdout)[0], "task_outcome") == ["success"]
    assert "broken.py" in finished.stderr and "not_installed_anywhere" in finished.stderr


def test_plugins_lists_classifiers_in_running_order(cli):
    names = [entry["name"] for entry in json.loads(cli("plugins", "--json").stdout)["classifiers"]]
    assert names.index("turn_splitting") < names.index("task_outcome")
    assert "embedded" in cli("plugins").stdout


def test_a_working_directory_cannot_choose_a_judge_load_code_or_spend(cli, tmp_path, judges):
    config = (
        'judge = "flaky"\nplugins = ["judges.py"]\n[classifiers.polite]\nquestion = "Polite?"\nlabels = ["yes", "no"]'
    )
    (tmp_path / "afteraction.toml").write_text(config, encoding="utf-8-sig")
    finished = cli("classify", "logs")
    assert "cannot set judge, plugins" in finished.stderr
    assert statuses(lines(finished.stdout)[0], "polite") == []
    selected = cli("classify", "logs", "--classifier", "polite", *judges, "steady")
    assert statuses(lines(selected.stdout)[0], "polite") == ["success"]


def test_the_users_own_config_can(cli, tmp_path, home, judges):
    (home / "afteraction").mkdir()
    config = f"judge = 'steady'\nplugins = '{tmp_path / 'judges.py'}'\ndisabled_plugins = ['prompt_language']"
    (home / "afteraction/config.toml").write_text(config)
    (line,) = lines(cli("classify", "logs").stdout)
    assert {row.get("model") for row in line["result"]["classifications"]} == {None, "scripted"}
    assert statuses(line, "prompt_language") == []


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("allowed_model = []", "allowed_model"),
        ("allowed_models = [1]", "allowed_models"),
        ("judge = ", "line 1"),
        ('[classifiers.x]\nlabels = ["a"]', "question"),
        ('[classifiers.x]\nquestion = "?"\nlabels = [true, false]', "list of strings"),
        ('[classifiers.x]\nquestion = "?"\nlabels = ["a"]\nscope = "tasks"', "scope must be"),
    ],
)
def test_a_bad_config_names_its_fault(cli, tmp_path, config, cause):
    (tmp_path / "afteraction.toml").write_text(config + "\n")
    error = cli("plugins", status=1).stderr
    assert "afteraction.toml" in error and cause in error


@posix_only
def test_ctrl_c_prints_the_finished_rows(tmp_path, judges):
    process = start("classify", "logs", *judges, "stuck", cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert process.stderr.readline() == "stuck\n"
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=60)
    (line,) = lines(output)
    assert (statuses(line, "turn_splitting"), statuses(line, "task_outcome")) == (["success"] * 2, ["abandoned"])
    assert (process.returncode, "Traceback" in errors) == (130, False)


@posix_only
def test_a_closed_pipe_and_a_full_disk(cli):
    reader, writer = os.pipe()
    os.close(reader)
    options = {"capture_output": False, "stderr": subprocess.PIPE}
    assert cli("classify", EXAMPLES, "--validate-only", stdout=writer, status=141, **options).stderr == ""
    os.close(writer)
    if Path("/dev/full").exists():
        with Path("/dev/full").open("w") as full:
            assert (
                "No space left" in cli("classify", EXAMPLES, "--validate-only", stdout=full, status=1, **options).stderr
            )


@posix_only
def test_progress_shows_on_a_terminal_and_stays_out_of_the_output():
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    process = start("classify", EXAMPLES, "--validate-only", stdout=subprocess.PIPE, stderr=terminal, env=environment)
    assert lines(process.communicate(timeout=60)[0])
    assert b"Classifying" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)


def test_ctrl_c_while_the_command_loads_shows_no_traceback(cli, tmp_path):
    (tmp_path / "click.py").write_text("raise KeyboardInterrupt")  # found first, in the working directory
    cli("plugins", status=130)
