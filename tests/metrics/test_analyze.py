import json

import pytest
from afteraction import Plugins, Run
from afteraction.quality import LEVELS, Quality, read_gate
from afteraction.runs import Cost, Operations, Timing, Tokens, Workload
from debug_logs import request, write_log
from hypothesis import given
from hypothesis import strategies as st
from sessions import write_json

COMPARE = Plugins().analyzer("comparison").analyze
REVIEW = Workload("review", "r1", unit_count=1, fingerprint="f")
PASSED = Quality("GATE_SUPPORTED", True)


def run(label, aiu=None, seconds=1, *, usd=None, **fields):
    fields = {"workload": REVIEW, "evidence": PASSED} | fields
    return Run(label=label, cost=Cost(total_aiu=aiu, total_usd=usd).per(1), timing=Timing(seconds), **fields)


def compare(*runs, **options):
    return COMPARE(runs, **options)["comparison"]


@pytest.fixture
def analyze(cli, tmp_path):
    for name, aiu in (("a", 10), ("b", 20)):
        metrics = {"question_count": 10, "timing": {"review_elapsed_seconds": 100}, "cost": {"total_aiu": aiu}}
        write_json(tmp_path / f"runs/{name}.json", metrics)
    write_json(tmp_path / "pass.json", {"verdict": "PASS"})
    write_json(tmp_path / "fail.json", {"verdict": "FAIL"})

    def command(*arguments, manifest=None, **options):
        flags = ["--manifest", write_json(tmp_path / "manifest.json", {"runs": manifest})] if manifest else []
        printed = cli("analyze", *arguments, *flags, **options).stdout
        return printed if "--table" in arguments else json.loads(printed)

    return command


@pytest.mark.parametrize(
    ("first", "second", "level"),
    [
        (REVIEW, REVIEW, "HIGH"),
        (REVIEW, Workload("review", "r2", unit_count=5, fingerprint="g"), "MEDIUM"),
        (Workload("review"), Workload("review"), "MEDIUM"),
        (REVIEW, Workload("review", "r1", unit_count=1), "LOW"),
        (REVIEW, Workload("review", unit_name="file", fingerprint="g"), "LOW"),
        (REVIEW, Workload("docs", fingerprint="g"), "LOW"),
        (Workload().fingerprinted(None), Workload().fingerprinted(None), "LOW"),
    ],
)
def test_comparability(first, second, level):
    found = compare(run("a", workload=first), run("b", workload=second))["comparability"]
    assert (found["level"], bool(found["reasons"])) == (level, True)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(1, 3), st.booleans()), min_size=2))
def test_pareto_frontier_is_what_no_passing_run_beats(points):
    runs = [run(str(n), c, t, evidence=Quality(LEVELS[level], ok)) for n, (c, t, level, ok) in enumerate(points)]
    passing = {str(n): (cost, time, -level) for n, (cost, time, level, ok) in enumerate(points) if ok}
    expected = [
        label
        for label, point in passing.items()
        if not any(other != point and all(map(int.__le__, other, point)) for other in passing.values())
    ]
    assert compare(*runs)["pareto_frontier"] == expected


def test_different_units_are_never_ranked_together():
    found = compare(run("a", 50), run("b", 40), run("c", usd=0.5), weights={"cost": 1})
    assert found["winners"]["lowest_cost_per_unit"]["status"] == "INCOMPARABLE"
    assert {unit: each["label"] for unit, each in found["lowest_cost_by_metric"].items()} == {"AIU": "b", "USD": "c"}
    assert (found["pareto_frontier"], found["weighted_ranking"]["ranking"]) == (["b", "c"], [])


def test_tokens_stand_in_for_cost_and_a_lower_bound_never_wins():
    partial = Tokens(1, output_tokens=1, lower_bounds=("input_tokens",))
    runs = [run("a", tokens=Tokens(90, output_tokens=10)), run("b", tokens=partial)]
    found = compare(*runs)
    assert (found["cost_metrics"], found["winners"]["lowest_cost_per_unit"]["label"]) == (["tokens"], "a")


def test_ties_are_named_and_outliers_take_four_runs():
    found = compare(run("a", 1), run("b", 1), run("c", 90))
    assert found["winners"]["lowest_cost_per_unit"]["tied_with"] == ["b"]
    assert found["groups"][0]["outliers"]["aiu_per_unit"] == []
    found = compare(run("a", 1), run("b", 1), run("c", 90), run("d", 1))
    assert found["groups"][0]["outliers"]["aiu_per_unit"] == ["c"]


@pytest.mark.parametrize(
    ("aiu", "tools", "status"), [(5, 40, "MATCH"), (5, 42, "CUTOFF_DRIFT"), (5, 60, "DIFFERENT"), (6, 41, "DIFFERENT")]
)
def test_a_few_more_tool_calls_alone_are_cutoff_drift(aiu, tools, status):
    first = run("a", 5, session_id="s", operations=Operations(tool_calls=40))
    second = run("b", aiu, session_id="s", operations=Operations(tool_calls=tools))
    assert [check["status"] for check in compare(first, second)["boundary_checks"]] == [status]


@pytest.mark.parametrize(
    ("gate", "passes"),
    [
        ({"overall_status": "Pass"}, True),
        ({"result": "PASS"}, True),
        ({"status": "completed", "result": {"verdict": "pass"}}, True),
        ({"status": "PASS", "final_verdict": "BLOCKED"}, False),
        ({"status": "PASS", "result": {"status": "FAIL"}}, False),
        ({"verdict": "PASS_WITH_WARNINGS"}, False),
        ({"passed": True}, False),
    ],
)
def test_gate(tmp_path, gate, passes):
    assert read_gate(write_json(tmp_path / "gate.json", gate)) is passes


def test_overrides_recompute_the_fingerprint_and_the_cost_per_unit(analyze, tmp_path):
    write_json(tmp_path / "c.json", {"workload": {"unit_count": 10, "fingerprint": "old"}, "cost": {"aiu_per_unit": 3}})
    workload = {"task_kind": "review", "unit_name": "file", "unit_count": 5}
    document = analyze(manifest=[{"metrics_path": path, "workload": workload} for path in ("runs/a.json", "c.json")])
    assert [each["metrics"]["aiu_per_unit"] for each in document["sessions"]] == [2, 6]
    assert document["comparison"]["comparability"]["level"] == "HIGH"


def test_a_manifest_as_people_type_it(analyze, tmp_path):
    evidence = {"level": "verified", "gate_paths": "pass.json", "adjudicated_residual_defects": "2"}
    workload = {"unit_count": "5", "revision": 7}
    runs = [
        {"label": "x", "metrics_path": "runs\\a.json", "workload": workload, "quality_evidence": evidence},
        {
            "label": "x",
            "metrics_path": "./runs/b.json",
            "quality_evidence": {"passed": True, "gate_paths": ["fail.json"]},
        },
    ]
    (tmp_path / "typed.json").write_text(json.dumps(runs, indent=2), encoding="utf-16", newline="\r\n")
    first, second = analyze("--manifest", tmp_path / "typed.json", cwd=tmp_path / "runs")["sessions"]
    assert list(first["quality"].values()) == ["VERIFIED", True, 1, 0, 2]
    assert (first["metrics"]["aiu_per_unit"], first["workload"]["revision"]) == (2, "7")
    assert (second["label"], second["quality"]["passed"]) == ("x (2)", False)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"metrics_path": "gone.json"}, "runs[0].metrics_path does not exist"),
        ({"metrics_path": "pass.json"}, "runs[0].metrics_path: events[0]: no installed adapter"),
        ({"quality_evidence": {"level": "VERIFIED", "passed": True}}, "VERIFIED needs gate_paths"),
        ({"quality_evidence": {"gate_paths": ["gone.json"]}}, "gate_paths[0] does not exist"),
        ({"quality_evidence": {"passed": "maybe"}}, "must be true or false"),
        ({"workload": {"unit_count": "1,000"}}, "runs[0].workload.unit_count must be a number"),
    ],
)
def test_a_faulty_manifest_names_the_cause(analyze, entry, cause):
    assert cause in analyze(manifest=[{"metrics_path": "runs/a.json"} | entry], status=1)["error"]


@pytest.mark.parametrize(
    ("metrics", "cause"),
    [
        ({"schema_version": 2, "timing": {}, "cost": {}}, "this release reads version 1"),
        ({"timing": {}, "cost": {"total_aiu": -1}}, "cost.total_aiu"),
        ({"timing": [], "cost": {}}, "timing"),
        ({"runs": [{"metrics_path": "a.json"}]}, "pass it with --manifest"),
    ],
)
def test_faulty_metrics_name_the_cause(analyze, tmp_path, metrics, cause):
    assert cause in analyze(write_json(tmp_path / "bad.json", metrics), status=1)["error"]


@pytest.mark.parametrize("typed", ["cost=2, time=0.5", "{cost:2,time:.5}", "{'Cost': 2, 'time': 0.5}", "weights.json"])
def test_weights_as_people_type_them(analyze, tmp_path, typed):
    (tmp_path / "weights.json").write_text('{"cost": 2, "time": 0.5}', encoding="utf-8-sig")
    ranking = analyze("runs", "--weights", typed)["comparison"]["weighted_ranking"]["ranking"]
    assert [(each["label"], each["score"]) for each in ranking] == [("a", 0.4), ("b", 0)]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("speed=1", "cost, time and quality"),
        ("cost=-1", "0 or more"),
        ("cost=0", "above 0"),
        ("cost=0,5", "takes JSON"),
    ],
)
def test_faulty_weights_name_the_cause(analyze, typed, cause):
    assert cause in analyze("runs", "--weights", typed, status=1)["error"]


def test_the_table_flags_a_failed_winner_and_low_comparability(analyze):
    failed = {"label": "cheap", "metrics_path": "runs/a.json", "quality_evidence": {"gate_paths": ["fail.json"]}}
    table = analyze("--table", manifest=[failed, {"metrics_path": "runs/b.json"}])
    assert "Cheapest in AIU: cheap (FAILED its gate) (comparability is LOW)" in table


def test_a_manifest_picks_one_session_of_many(analyze, tmp_path):
    write_log(tmp_path / "logs/one", [request(0, aiu=1)])
    write_log(tmp_path / "logs/two", [request(0, aiu=2)])
    (only,) = analyze(manifest=[{"metrics_path": "logs", "session_id": "two"}])["sessions"]
    assert (only["label"], only["metrics"]["total_aiu"]) == ("two", 2)


def test_a_strangers_analyzer_adds_findings_and_its_crash_costs_only_those(analyze, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import afteraction\n"
        "@afteraction.hookimpl\n"
        "def afteraction_analyzers():\n"
        "    total = lambda runs, **options: {'spend': sum(run.cost.total_aiu for run in runs)}\n"
        "    return [afteraction.Analyzer(name='spend', reads='runs', analyze=total),\n"
        "            afteraction.Analyzer(name='broken', reads='runs', analyze=lambda runs, **options: 1 / 0)]\n"
    )
    document = analyze("runs", "--plugin", "mine.py")
    assert (document["spend"], document["failed_analyzers"], len(document["sessions"])) == (30, ["broken"], 2)


def test_one_section_of_metrics_is_enough_where_its_fields_tell(cli, tmp_path):
    write_json(tmp_path / "alone/run.json", {"cost": {"total_aiu": 2}})
    write_json(tmp_path / "alone/invoice.json", {"cost": {"euros": 2}})
    (session,) = json.loads(cli("analyze", "alone").stdout)["sessions"]
    assert session["metrics"]["total_aiu"] == 2


def test_tables_count_the_calls_that_a_lower_bound_lacks(cli, tmp_path):
    cost = {"total_aiu": 2, "coverage": {"llm_calls_missing_aiu": 37}}
    write_json(tmp_path / "run.json", {"cost": cost, "timing": {}})
    for command in ("extract", "analyze"):
        assert {">=2", "37"} <= set(cli(command, "run.json", "--table").stdout.split())
