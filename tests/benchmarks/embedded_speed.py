"""Prompts a second through all eight classifiers: `python tests/benchmarks/embedded_speed.py TURNS.jsonl`.

Each line has `conversation`, `user` and `reply`. Every reply claims to be done, so that every classifier is asked.
"""

import asyncio
import sys
import time
from pathlib import Path

from afteraction import Plugins, aclassify_trajectory
from afteraction.decoding import decode_json
from afteraction.testing import Conversation


async def main(path):
    turns, conversations = [decode_json(line) for line in path.read_bytes().splitlines()], {}
    for turn in turns:
        conversations.setdefault(turn["conversation"], Conversation()).user(turn["user"]).complete(turn["reply"])
    plugins, started = Plugins(), time.perf_counter()
    await aclassify_trajectory(Conversation().user("Please load the weights").events, plugins=plugins)
    print(f"first answer after {time.perf_counter() - started:.2f} s")
    started, cpu_started = time.perf_counter(), time.process_time()
    await asyncio.gather(*(aclassify_trajectory(each.events, plugins=plugins) for each in conversations.values()))
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_started
    print(f"{len(turns)} prompts: {len(turns) / seconds:.0f} a second, {1000 * cpu / len(turns):.1f} ms of CPU each")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
