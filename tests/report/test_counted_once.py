"""However logs are copied, compressed, ordered or named again, each model call counts once."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from afteraction.cli.main import shell
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from report_kit import atif, trial

ROOT = Path(__file__).parents[2]
FOLDERS = [*sorted((ROOT / "tests/cases/known-usage").iterdir()), ROOT / "docs/examples/harbor-job"]
INPUT_TOKENS = [3000] * (len(FOLDERS) - 1) + [60_100]
NO_JUDGE = ("--classifier", "prompt_language")


def compressed_copy(folder, target):
    for file in [path for path in shutil.copytree(folder, target).rglob("*") if path.is_file()]:
        file.with_name(f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    return target


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    """For each folder: itself, a backup and a compressed backup."""
    root = tmp_path_factory.mktemp("copies")
    return [
        [each, shutil.copytree(each, root / "backup" / each.name), compressed_copy(each, root / "packed" / each.name)]
        for each in FOLDERS
    ]


# The examples share one store, so that earlier reports cannot change a total either.
@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(picks=st.lists(st.tuples(st.integers(0, len(FOLDERS) - 1), st.integers(0, 2)), min_size=2, max_size=12))
def test_usage_is_never_counted_twice(findings_of, copies, picks):
    paths = [str(copies[folder][copy]) for folder, copy in picks]
    expected = sum(INPUT_TOKENS[folder] for folder in dict(picks))
    assert findings_of(*paths, *NO_JUDGE)["totals"]["input_tokens"] == expected
    sessions = json.loads(CliRunner().invoke(shell, ["extract", *paths]).stdout)["sessions"]
    assert sum(session["tokens"]["input_tokens"] or 0 for session in sessions) == expected


def test_a_compressed_job_keeps_its_rewards_and_its_copy_adds_no_task(findings_of, copies):
    job, backup, packed = copies[-1]
    for paths in ([packed], [job, backup, packed]):
        assert [task["evidence"] for task in findings_of(*paths, *NO_JUDGE)["tasks"]] == ["verified"] * 2


def test_runs_that_only_look_alike_all_count(findings_of, tmp_path):
    trial(tmp_path / "jobs/monday", "parser", 0)
    trial(tmp_path / "jobs/tuesday", "parser", 1)
    atif(tmp_path / "jobs/a.json", "Fix the parser", trajectory_id="root")
    atif(tmp_path / "jobs/b.json", "Fix the lexer", trajectory_id="root")
    assert findings_of("jobs", *NO_JUDGE)["totals"]["input_tokens"] == 4000


def test_a_trial_without_its_trajectory_counts_by_its_reward(findings_of, cli, tmp_path):
    whole = trial(tmp_path / "job", "parser", 1)
    trial(tmp_path / "job", "lexer", 0).unlink()
    for _ in ("read", "stored"):
        findings = findings_of("job", *NO_JUDGE)
        verified = findings["totals"]["success"]["verified"]
        assert (verified["rate"]["value"], verified["rate"]["n"]) == (0.5, 2)
        assert [task["fully_priced"] for task in findings["tasks"] if task["outcome"] == "failed"] == [False]
        assert findings["totals"]["sessions_with_missing_usage"] == 1
    assert "name the trial's folder" in cli("extract", whole.parent.parent / "result.json", status=1).stderr
