"""Afteraction beside each peer, on the same input, in the same run."""

import csv
import json
import math
import subprocess
import sys
from pathlib import Path

import make_debug_logs
from afteraction import classify_trajectory
from afteraction.testing import ScriptedJudge
from homes import make_home
from judge_server import JudgeServer
from measure import Timing, call, median, ours, process, row, table
from sessions import EXAMPLES, ROOT

FORTY_TURNS = ROOT / "tests/cases/forty-turns.json"
OPENAI = ("--judge", "openai", "--model", "scripted")
BARE_LOOP = """
import json, pathlib, sys
for file in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in file.open("rb"):
        json.loads(line)
"""
CUSTOM_CLASSIFIER = """
import afteraction

@afteraction.hookimpl
def afteraction_classifiers():
    return [afteraction.Classifier(name="skipped_tests", scope="task", labels={"skipped_tests": ["yes", "no"]},
                                   question="Did the agent disable or weaken a test to make it pass?")]
"""


def compare(work, peer_name, peer, our):
    row(work, f"{peer_name}: {peer or 'not run'}", our, f"{peer.seconds / our.seconds:.2f}x" if peer else "")


def corpus_files(corpus, wanted):
    with (corpus / "index.tsv").open(encoding="utf-8") as index:
        return [corpus / entry["file"] for entry in csv.DictReader(index, delimiter="\t") if wanted(entry)]


def reference(options, latency_ms, limit, files):
    """GitHub's runtime reports its own time and the bytes that it sent."""
    if not options.reference_bench:
        return None, {}
    figures = {}

    def attempt():
        command = [options.reference_bench, str(latency_ms), str(limit), *files]
        figures.update(json.loads(subprocess.check_output(command)))
        return Timing(figures["seconds"])

    return median(attempt, 3), figures


def judged(options):
    files = corpus_files(options.corpus, lambda e: e["kind"] == "copilot-cli" or e["schema_version"] == "ATIF-v1.7")
    peer, figures = reference(options, 0, 4, files)
    with JudgeServer() as server:
        # The peer takes four files at a time, each with a limit of 4. One of the files is invalid.
        our = ours("classify", *files, *OPENAI, "--max-concurrent-requests", 16, variables=server.env, status=1)
        sent, calls = sum(len(each.data) for each in server.calls) / 3, len(server.calls) // 3
    compare(f"Eight classifiers, instant HTTP judge, {len(files)} files", "GitHub's runtime", peer, our)
    if figures:
        theirs = f"{figures['promptBytes'] / 1e6:.1f} MB in {figures['calls']} calls"
        row(
            "The bytes sent for that",
            theirs,
            f"{sent / 1e6:.1f} MB in {calls} calls",
            f"{sent / figures['promptBytes']:.0%}",
        )

    peer, _ = reference(options, 200, 16, [FORTY_TURNS])
    with JudgeServer(latency=0.2) as server:
        our = ours("classify", FORTY_TURNS, *OPENAI, "--max-concurrent-requests", 16, variables=server.env)
    compare("Forty turns, 200 ms judge, limit 16", "GitHub's runtime", peer, our)

    events = [json.loads(FORTY_TURNS.read_bytes())]
    for limit in (4, 16, 64):
        judge = ScriptedJudge(delay=lambda _: 0.2)
        our = call(lambda j=judge, n=limit: classify_trajectory(events, judge=j, max_concurrent_requests=n), runs=3)
        rounds = max(math.ceil(len(judge.questions) / 3 / limit), 2)  # a task waits for its boundaries
        compare(f"Forty turns in-process, limit {limit}", "the limit's floor", Timing(0.2 * rounds), our)


def debug_logs(options):
    folder = options.scratch / "debug-logs"
    if not folder.exists():
        make_debug_logs.main(str(folder), "40", "120")
    loop = process(sys.executable, "-c", BARE_LOOP, folder, runs=5)
    our = ours("extract", "--debug-root", folder, "--recent", 40, "--json-only", runs=5)
    compare("`extract`, 357 MB of VS Code logs", "a `json.loads` loop", loop, our)


def home(options):
    folder = options.scratch / "home"
    if not folder.exists():
        make_home(options.corpus, folder, 1400)
    variables = {"HOME": folder, "AFTERACTION_HOME": options.homes / "store"}
    peer = options.ccusage and process(options.ccusage, "session", "--offline", "--json", variables=variables)
    roots = [folder / name for name in (".claude", ".codex", ".copilot")]
    compare(
        "`extract`, 1.4 GB of Claude Code, Codex and Copilot", "ccusage", peer, ours("extract", *roots, "--json-only")
    )
    row("`report` on those, the first time", "", ours("report", variables=variables, runs=1), "")
    compare("`report` again, nothing changed", "ccusage", peer, ours("report", variables=variables))


def custom(options):
    files = corpus_files(options.corpus, lambda entry: entry["kind"] == "atif")
    plugin = options.scratch / "skipped_tests.py"
    plugin.write_text(CUSTOM_CLASSIFIER)
    with JudgeServer() as server:
        selection = ("--plugin", plugin, "--classifier", "skipped_tests", "--max-concurrent-requests", 16)
        our = ours("classify", *files, *selection, *OPENAI, variables=server.env, status=1)
    script = Path(__file__).with_name("scout_scan.py")
    peer = options.scout_python and process(options.scout_python, script, *files, runs=1)
    compare(f"One custom classifier, {len(files)} ATIF files", "inspect-scout", peer, our)


def startup(options):
    peer = options.ccusage and process(options.ccusage, "--help", runs=15)
    compare("`--help`", "ccusage", peer, ours("--help", runs=15))
    small = EXAMPLES / "copilot-cli-tienda.jsonl"
    compare(
        "`classify --validate-only`, one small file",
        "ccusage",
        peer,
        ours("classify", small, "--validate-only", runs=15),
    )
    local = ours("classify", small, "--classifier", "prompt_language", runs=15)
    compare("`classify`, one small file, `prompt_language`", "ccusage", peer, local)


def heading():
    table("Work", "Peer", "Afteraction", "Times as fast")
