"""Telling ATIF by content, and finding the files of one run."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from afteraction import Adapter, ArchiveError, SessionBuilder
from afteraction.adapter import path_inside
from afteraction.decoding import InvalidJson, WrongShape, as_utf8, decode_json
from afteraction.files import plain_name, read_bytes
from afteraction.tools import as_object

from afteraction_atif.harbor import is_trial_result, later_steps, trial_files
from afteraction_atif.reader import AtifReader

_STEP_KEYS = {"source", "step_id", "message"}
_REFERENCE = re.compile(rb'trajectory_(?:path|ref)"\s*:\s*("(?:[^"\\]|\\.){1,1000}+")')


class AtifAdapter(Adapter):
    name = "atif"

    def recognises(self, record: Mapping[str, Any]) -> bool:
        if "steps" in record:  # so has many a pipeline or training configuration
            if any(key in record for key in ("schema_version", "session_id", "trajectory_id")):
                return True
            steps = record["steps"]
            return isinstance(steps, list) and (not steps or any(_STEP_KEYS & as_object(step).keys() for step in steps))
        if is_trial_result(record):
            return True
        if "source" not in record or "type" in record:
            return False
        return "step_id" in record or ("message" in record and record["source"] in ("user", "agent", "system"))

    def reader(self, builder: SessionBuilder) -> AtifReader:
        return AtifReader(builder)

    def companions(self, path: Path) -> Iterable[Path]:
        if not plain_name(path).endswith(".json") or plain_name(path) == "result.json":
            return ()
        files = [path, *later_steps(path)]
        for file in files:
            files += [found for found in _referenced(file) if found not in files]
        return [*files[1:], *trial_files(path)]


def _referenced(file: Path) -> list[Path]:
    """Searching the bytes is far quicker than parsing, which a worker does later."""
    try:
        with os.scandir(file.parent) as entries:
            if all(entry.name in (file.name, "result.json") for entry in entries):
                return []  # there is nothing to refer to
        references = {decode_json(text, str): None for text in _REFERENCE.findall(as_utf8(read_bytes(file)))}
    except (ArchiveError, OSError, InvalidJson, WrongShape):
        return []
    return [path for reference in references if (path := path_inside(file.parent, reference))]
