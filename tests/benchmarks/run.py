"""Times Afteraction beside its peers, through each interface, and as its input grows. Needs Linux.

CORPUS is a folder of real logs in atif/, claude-code/, codex/ and copilot-cli/, with an index.tsv that gives each
one's file, kind and schema_version. Peers that are not given are left out.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import growth
import interfaces
import peers

PEER_PARTS = [peers.judged, peers.debug_logs, peers.home, peers.custom, peers.startup]
PARTS = {part.__name__: part for part in [*PEER_PARTS, interfaces.commands, interfaces.calls, growth.growth]}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--scratch", type=Path, help="keep generated inputs here between runs (3 GB)")
    parser.add_argument("--ccusage", help="the ccusage command")
    parser.add_argument("--scout-python", help="a Python with inspect-scout and harbor")
    parser.add_argument(
        "--reference-bench",
        help="a command that takes LATENCY_MS LIMIT FILE..., times GitHub's runtime against a mock judge, and prints "
        "JSON with seconds, calls and promptBytes",
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        options.scratch = options.scratch or Path(temporary)
        options.scratch.mkdir(exist_ok=True)
        options.homes = Path(temporary)
        os.environ["AFTERACTION_HOME"] = temporary
        if any(PARTS[name] in PEER_PARTS for name in options.only):
            peers.heading()
        for name in options.only:
            PARTS[name](options)
