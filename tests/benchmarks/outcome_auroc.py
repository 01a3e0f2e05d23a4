"""How well p_succeeded ranks Harbor trials by their rewards, with the default judge.

python tests/benchmarks/outcome_auroc.py FOLDER...    one benchmark a folder
"""

import asyncio
import sys
from pathlib import Path

import numpy as np
from afteraction import Plugins
from afteraction.analysis import Request, analyse
from afteraction.archives import find_archives
from afteraction.reading import read_archive


def auroc(runs):
    passed, failed = (np.array([chance for chance, ok in runs if ok == side]) for side in (True, False))
    return (np.sign(passed[:, None] - failed).mean() + 1) / 2 if len(passed) and len(failed) else np.nan


async def runs_by_task(folder, plugins):
    request = Request(plugins=plugins, judge=plugins.judge("embedded"), classifiers=["task_outcome"])
    found = {}
    for archive in find_archives([folder], plugins.adapters):
        reading = read_archive(archive, plugins.adapters)
        trial = reading.session and reading.session.trial
        if trial and trial.reward is not None:
            row = (await analyse(reading, request)).classifications[-1]
            found.setdefault(trial.task, []).append((row.metrics["p_succeeded"], trial.reward >= 1))
    return list(found.values())


def main(*folders):
    for folder in map(Path, folders):
        tasks = asyncio.run(runs_by_task(folder, Plugins()))
        runs = [run for task in tasks for run in task]
        # Runs of one task are alike, so whole tasks are drawn.
        draws = np.random.default_rng(0).integers(len(tasks), size=(1000, len(tasks)))
        low, high = np.nanpercentile(
            [auroc([run for each in draw for run in tasks[each]]) for draw in draws], [2.5, 97.5]
        )
        predicted, passed = np.mean(runs, axis=0)
        print(
            f"{folder.name}: {len(runs)} runs of {len(tasks)} tasks, "
            f"AUROC {auroc(runs):.2f} ({low:.2f} to {high:.2f}), "
            f"{passed:.0%} passed, mean p_succeeded {predicted:.2f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
