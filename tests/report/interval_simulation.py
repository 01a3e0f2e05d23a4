"""How often do the report's 95% intervals hold the true value? Usage: python interval_simulation.py [RUNS]"""

import math
import random
import sys

from afteraction_task_cost import intervals

SPREAD_BETWEEN, SPREAD_WITHIN, FAILURE_COSTS = 0.7, 0.8, 1.5  # of the logarithm of cost; a failure's multiple


def sessions(dice, count, rate):
    """Tasks of a session share its chance of success (correlation 0.25) and its level of cost. Sizes vary widely."""
    for _ in range(count):
        chance, level = dice.betavariate(3 * rate, 3 * (1 - rate)), dice.gauss(0, SPREAD_BETWEEN)
        outcomes = [dice.random() < chance for _ in range(1 + int(dice.expovariate(1 / 3)))]
        usd = sum(dice.lognormvariate(level, SPREAD_WITHIN) * (1 if worked else FAILURE_COSTS) for worked in outcomes)
        yield sum(outcomes), len(outcomes), usd


def true_cost(rate):
    return math.exp((SPREAD_BETWEEN**2 + SPREAD_WITHIN**2) / 2) * (rate + FAILURE_COSTS * (1 - rate)) / rate


def paired(dice, count, rate):
    """Two agents on the same tasks, whose difficulty and cost vary. The second succeeds 0.8 times as often."""
    for _ in range(count):
        chance, level = dice.betavariate(3 * rate, 3 * (1 - rate)), dice.gauss(0, SPREAD_BETWEEN)
        first, second = (dice.lognormvariate(level, SPREAD_WITHIN) for _ in range(2))
        yield first, dice.random() < chance, second, dice.random() < 0.8 * chance


def coverage(count, rate, runs, seed=1):
    dice, held = random.Random(seed), {}

    def check(name, interval, truth):
        if interval:
            held.setdefault(name, []).append(interval[0] <= truth <= interval[1])

    for _ in range(runs):
        drawn, pairs = list(sessions(dice, count, rate)), list(paired(dice, count, rate))
        check("rate", intervals.proportion([(hits, size) for hits, size, _ in drawn]), rate)
        check("cost", intervals.ratio([(usd, hits) for hits, _, usd in drawn]), true_cost(rate))
        check("paired rate", intervals.paired_difference([each[1] - each[3] for each in pairs]), 0.2 * rate)
        check("paired cost", intervals.ratio(pairs, (1, -1, -1, 1)), 0.8)
        alone = [(task < hits, 1) for hits, size, _ in drawn for task in range(size)]
        check("rate, ignoring sessions", intervals.proportion(alone), rate)
    return {name: sum(each) / len(each) for name, each in held.items()}


if __name__ == "__main__":
    for count in (5, 10, 30, 100, 300):
        for rate in (0.3, 0.6, 0.9):
            found = coverage(count, rate, int(sys.argv[1]) if sys.argv[1:] else 4000)
            print(f"{count:4} sessions, rate {rate}:", ", ".join(f"{name} {found[name]:.1%}" for name in sorted(found)))
