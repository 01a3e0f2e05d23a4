"""Times, workloads and weights, as people type them."""

import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afteraction.builder import parse_time
from afteraction.cli.times import iso_spelling
from afteraction.errors import FileError
from afteraction.files import read_json
from afteraction.runs import Window, Workload

from afteraction_metrics.documents import Failure

_WEIGHTED = ("cost", "time", "quality")
_ABSOLUTE_PATH = re.compile(r"[/\\]\S*[/\\]|~[/\\]|[A-Za-z]:[/\\]")
_WEIGHT = re.compile(r"""\s*["']?(\w+)["']?\s*[:=]\s*["']?([^\s,;"']+)["']?\s*[,;]?\s*""")


def parse_window(after: str | None, before: str | None) -> Window:
    window = Window(_milliseconds("--after", after), _milliseconds("--before", before))
    if window.before is not None and (window.after or 0) > window.before:
        raise Failure("--after is later than --before")
    return window


def _milliseconds(flag: str, typed: str | None) -> int | None:
    if typed is None:
        return None
    text = typed.strip()
    if re.fullmatch(r"[0-9]{1,15}", text):
        if len(text) == 10 or (len(text) == 8 and parse_time(text)):
            raise Failure(
                f"{flag} reads a number as epoch milliseconds; add 000 to seconds, or write 2026-09-21", typed
            )
        return int(text)
    if (seconds := parse_time(iso_spelling(text))) is None:
        raise Failure(f"{flag} takes a time after 1970 such as 2026-09-21T14:17:00Z, or epoch milliseconds", typed)
    return round(seconds * 1000)


def _number(value: Any) -> float | None:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    if not 0 <= number <= 1e15:
        return None
    return int(number) if number.is_integer() else number


def parse_workload(fields: Mapping[str, Any], where: str = "") -> dict[str, Any]:
    """Overrides for `Run.with_workload`, from flags or from the manifest's entry at `where`."""
    workload: dict[str, Any] = {}
    for name, value in fields.items():
        shown = f"{where}.{name}" if where else f"--{name.replace('_', '-')}"
        if value is None or name not in Workload.__struct_fields__:
            continue
        if name == "unit_count":
            workload[name] = _number(value)
            if (workload[name] or 0) < 1e-9:
                raise Failure(f"{shown} must be a number above 0, in digits without separators")
        elif isinstance(value, dict | list | bool):
            raise Failure(f"{shown} must be text")
        elif _ABSOLUTE_PATH.match(text := str(value).strip()):
            raise Failure(f"{shown} is printed and hashed, so it must not be a path; use a name or a commit", text)
        else:
            workload[name] = text or getattr(Workload(), name)
    return workload


def parse_weights(typed: str) -> dict[str, float]:
    """From a JSON file, JSON, `cost=2,time=1`, or what is left of JSON when a shell has taken its quotes."""
    pairs = typed.strip().strip("'").removeprefix("{").removesuffix("}").strip()
    if os.path.isfile(typed) or not re.search("[{=]|^[^/\\\\]*:[^/\\\\]*$", typed):  # noqa: PTH113 (it may be no path)
        try:
            given = list(read_json(Path(typed), dict[str, Any]).items())
        except FileError as error:
            raise Failure(f"the --weights file: {error.problem}", Path(typed)) from None
    elif _WEIGHT.sub("", pairs):
        raise Failure('--weights takes JSON such as {"cost":2,"time":0.5}, or cost=2,time=0.5, or a JSON file')
    else:
        given = _WEIGHT.findall(pairs)
    weights: dict[str, float] = {}
    for key, value in given:
        name, weight = key.strip().lower(), _number(value)
        if name not in _WEIGHTED or name in weights:
            raise Failure("--weights names cost, time and quality, each at most once", key)
        if weight is None:
            raise Failure(f"--weights: {name} must be a number, 0 or more")
        weights[name] = weight
    if not any(weights.values()):
        raise Failure("--weights needs a weight above 0")
    return dict.fromkeys(_WEIGHTED, 0) | weights
