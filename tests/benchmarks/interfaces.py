"""Every command, the Python API and the server, on a small input and a large one."""

import json

from afteraction import classify_trajectory
from judge_server import JudgeServer
from measure import AFTERACTION, call, ours, process, row, table
from peers import OPENAI
from serving import Server
from sessions import EXAMPLES


def records(log):
    return [json.loads(line) for line in log.read_bytes().splitlines()]


def commands(options):
    table("Command", "The examples", "The corpus")
    timings = {}
    for name, logs in {"small": EXAMPLES, "large": options.corpus}.items():
        labels, metrics = options.scratch / f"{name}-labels.jsonl", options.scratch / f"{name}-metrics.json"
        save = ("sh", "-c", 'file=$1; shift; "$@" > "$file"', "-")
        settings = {"runs": 1, "status": 1, "variables": {"AFTERACTION_HOME": options.homes / name}}
        learn = (labels, "--classifier", "turn_splitting")
        with JudgeServer() as server:
            server.script = lambda call: setattr(server, "mode", "split" if call.number % 3 else "join")
            remote = process(
                *save, labels, AFTERACTION, "classify", logs, *OPENAI, **settings | {"variables": server.env}
            )
        for work, timing in {
            "`classify`": ours("classify", logs, **settings),
            "`classify`, instant HTTP judge": remote,
            "`extract`": process(*save, metrics, AFTERACTION, "extract", logs, **settings),
            "`analyze`": ours("analyze", metrics, **settings),
            "`snapshot`": ours("snapshot", logs, **settings),
            "`report`": ours("report", logs, **settings),
            "`report` again": ours("report", logs, **settings),
            "`report --format html`": ours("report", logs, "--format", "html", **settings),
            "`evaluate`": ours("evaluate", *learn, **settings),
            "`train`": ours("train", *learn, **settings),
        }.items():
            timings.setdefault(work, []).append(timing)
    for work, pair in timings.items():
        row(work, *pair)


def calls(options):
    largest = max((options.corpus / "copilot-cli").rglob("*.jsonl"), key=lambda log: log.stat().st_size)
    inputs = [records(EXAMPLES / "copilot-cli-tienda.jsonl"), records(largest)]
    table("A warm call, all classifiers, embedded judge", "12 KB", f"{largest.stat().st_size / 1e6:.1f} MB")
    row("`classify_trajectory`", *(call(lambda events=events: classify_trajectory(events)) for events in inputs))
    for transport in ("stdio", "tcp", "http"):
        with Server(transport) as server:
            client = server.client()
            row(f"`serve --{transport}`", *(call(lambda c=client, e=events: c.classify(events=e)) for events in inputs))
