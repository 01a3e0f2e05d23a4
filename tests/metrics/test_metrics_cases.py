"""The recorded output of the scripts that `extract` and `analyze` replace, and logs whose usage is known."""

import json
from pathlib import Path

import make_debug_logs
import pytest

CASES = Path(__file__).parents[1] / "cases"
RECORDED = json.loads((CASES / "metrics" / "commands.json").read_text())


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    make_debug_logs.main(str(folder), *RECORDED["make-debug-logs"][1:])
    return folder


def without_extra_keys(actual, expected):
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: without_extra_keys(actual[key], expected[key]) for key in expected if key in actual}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(without_extra_keys, actual, expected))
    return actual


@pytest.mark.parametrize("name", RECORDED["commands"])
def test_recorded_command(cli, logs, name):
    arguments = [argument.replace("LOGS", str(logs)) for argument in RECORDED["commands"][name]]
    actual = json.loads(cli(*arguments, cwd=CASES / "metrics").stdout)
    expected = json.loads((CASES / "metrics" / "expected" / f"{name}.json").read_text())
    assert without_extra_keys(actual, expected) == expected


@pytest.mark.parametrize("folder", sorted((CASES / "known-usage").glob("*/")), ids=lambda folder: folder.name)
def test_known_usage_adds_up(cli, folder):
    sessions = json.loads(cli("extract", folder).stdout)["sessions"]
    buckets = [bucket for session in sessions for bucket in session["usage"]]
    for name, amount in {"input_tokens": 3000, "cached_tokens": 1800, "output_tokens": 150}.items():
        assert sum(bucket[name] or 0 for bucket in buckets) == amount
        assert sum(session["tokens"][name] or 0 for session in sessions) == amount
    assert sum(session["operations"]["llm_calls"] for session in sessions) == 3
    assert all(session["cost"]["total_aiu"] is None for session in sessions)  # no provider here charged in AIU
