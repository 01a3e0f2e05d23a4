"""Timing whole processes."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

AFTERACTION = Path(sys.executable).with_name("afteraction")


class Timing(NamedTuple):
    seconds: float
    megabytes: float = 0  # the peak of the largest process

    def __str__(self):
        digits = 1 if self.seconds >= 10 else 2 if self.seconds >= 0.1 else 3
        return f"{self.seconds:.{digits}f} s" + (f", {self.megabytes:.0f} MB" if self.megabytes else "")


def run_once(command, variables=None, status=0):
    with tempfile.TemporaryFile() as errors:
        environment = os.environ | {name: str(value) for name, value in (variables or {}).items()}
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, stderr=errors)
        _, ended, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(ended)
        errors.seek(0)
        assert process.returncode <= status, errors.read().decode()[-2000:]
    return Timing(seconds, usage.ru_maxrss / 1024)


def median(attempt, runs):
    timings = [attempt() for _ in range(runs)]
    return Timing(statistics.median(each.seconds for each in timings), max(each.megabytes for each in timings))


def process(*command, runs=3, **options):
    return median(lambda: run_once(command, **options), runs)


def ours(*arguments, **options):
    return process(AFTERACTION, *arguments, **options)


def call(function, runs=5):
    def attempt():
        started = time.perf_counter()
        function()
        return Timing(time.perf_counter() - started)

    return median(attempt, runs)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*headings):
    print()
    row(*headings)
    print("|---" * len(headings) + "|")
