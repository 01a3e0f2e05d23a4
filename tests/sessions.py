"""Small helpers for reading logs in tests."""

import json
from pathlib import Path

from afteraction import Plugins
from afteraction.archives import find_archives
from afteraction.history import CopiedHistory
from afteraction.reading import read_archive, read_events
from afteraction.session import Prompt
from afteraction.usage import total

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "docs/examples"
ADAPTERS = Plugins().adapters


def session_of(events):
    reading = read_events(events, ADAPTERS)
    assert reading.errors == []
    return reading.session


def readings_in(path, **options):
    readings = [read_archive(archive, ADAPTERS, **options) for archive in find_archives([path], ADAPTERS)]
    return [reading for reading in readings if reading.session or reading.errors]


def session_in(path):
    (reading,) = readings_in(path)
    assert reading.errors == []
    return reading.session


def events_of(session, kind):
    return [event for event in session.events if isinstance(event, kind)]


def summed(session, quantity):
    return total(session.model_calls, quantity).value


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")
    return path


def json_lines(events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events).encode()


def write_lines(path, events):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(json_lines(events))
    return path


def native(*events):
    """Copilot events from pairs of type and data."""
    return [{"type": kind, "id": f"e{number}", "data": data} for number, (kind, data) in enumerate(events, 1)]


def sessions_once(readings):
    """The sessions, without the history that an earlier one holds."""
    history = CopiedHistory()
    for reading in readings:
        assert reading.errors == []
        history.drop_from(reading.session)
    return [reading.session for reading in readings]


def tokens(*sessions):
    calls = [call for session in sessions for call in session.model_calls]
    return [total(calls, f"{kind}_tokens").value for kind in ("input", "cached", "output")]


def prompts_of(*sessions):
    return [prompt.text for session in sessions for prompt in events_of(session, Prompt)]
