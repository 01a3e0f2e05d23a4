"""Lays out a home folder of distinct Claude Code, Codex and Copilot CLI sessions, of any size.

Usage: python tests/benchmarks/homes.py CORPUS HOME MEGABYTES

CORPUS has the folders `claude-code`, `codex` and `copilot-cli`, with real logs anywhere below them. These are copied
round after round, with new ids each time, so that no reader can skip a copy as history that it has already seen.
"""

import hashlib
import itertools
import json
import re
import sys
import uuid
from datetime import datetime, timedelta
from pathlib import Path

KINDS = ("claude-code", "codex", "copilot-cli")
# A UUID keeps its start, which tells its age. Each match is replaced by as many other characters.
ID_END = re.compile(
    rb"(?:(?<=-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)[0-9a-f]{12}|(?<=msg_|req_)\w{20,}|(?<=call_|resp_)\w{20,}"
    rb"|(?<=toolu_)\w{20,})"
)
# Codex's counts have no ids, so a reader may tell copies by their times. Those change too.
TIME = re.compile(rb'(?<="timestamp":")\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d')


def logs_in(corpus):
    """Each log with its kind, the kinds mixed so that a small home has all three."""
    found = [[(kind, path) for path in sorted((Path(corpus) / kind).rglob("*.jsonl"))] for kind in KINDS]
    return [log for row in itertools.zip_longest(*found) for log in row if log]


def place(kind, content, number):
    """Where the tool would keep this log. `number` stands in for an id that the log lacks."""
    key = {"claude-code": "sessionId", "codex": "id", "copilot-cli": "sessionId"}[kind]
    stated = re.search(rf'"{key}":\s*"([\w-]+)"'.encode(), content)
    session = stated[1].decode() if stated else uuid.UUID(int=number)
    if kind == "claude-code":
        return Path(".claude", "projects", f"-work-project-{number % 40}", f"{session}.jsonl")
    if kind == "codex":
        started = json.loads(content.partition(b"\n")[0])["timestamp"][:19]
        name = f"rollout-{started.replace(':', '-')}-{session}.jsonl"
        return Path(".codex", "sessions", *started[:10].split("-"), name)
    return Path(".copilot", "session-state", str(session), "events.jsonl")


def template(content):
    """The log cut at its ids and times, so that each round is a quick join."""
    pattern = re.compile(b"(" + ID_END.pattern + b"|" + TIME.pattern + b")")
    return pattern.split(content)


def fill(parts, number):
    def renew(old):
        if b":" in old:
            return (datetime.fromisoformat(old.decode()) + timedelta(seconds=number)).isoformat().encode()
        return hashlib.shake_128(b"%d %s" % (number, old)).hexdigest(len(old))[: len(old)].encode()

    renewed = {old: renew(old) for old in set(parts[1::2])}
    return b"".join(renewed[part] if index % 2 else part for index, part in enumerate(parts))


def make_home(corpus, home, megabytes):
    """Write sessions until `home` holds that many megabytes, and return their paths."""
    logs, templates, written, size = logs_in(corpus), {}, [], 0
    if not logs:
        raise SystemExit(f"{corpus} has no logs under {', '.join(KINDS)}")
    for number, (kind, source) in enumerate(itertools.cycle(logs), 1):
        if size >= megabytes * 10**6:
            break
        if source not in templates:
            templates[source] = template(source.read_bytes())
        content = fill(templates[source], number)
        path = Path(home) / place(kind, content, number)
        if path.exists():  # its id is not of a form that gets renewed
            path = Path(home) / place(kind, content.replace(b'"sessionId"', b""), number)
        path.parent.mkdir(parents=True, exist_ok=True)
        size += path.write_bytes(content)
        written.append(path)
    return written


if __name__ == "__main__":
    if len(sys.argv) != 4:
        raise SystemExit(__doc__)
    print(len(make_home(sys.argv[1], sys.argv[2], float(sys.argv[3]))), "sessions")
