"""Copied history counts once, whether its keys are in memory or have moved to disk."""

import sqlite3

import pytest
from afteraction import Session
from afteraction.history import CopiedHistory
from afteraction.session import Event
from hypothesis import given
from hypothesis import strategies as st

ARCHIVES = st.lists(st.tuples(st.sampled_from("xyz"), st.text("abcdefgh-", max_size=6)), max_size=8)


def kept(archives, **options):
    """Each archive is a session's id and a letter for each event's key, with - for an event that has none."""
    history = CopiedHistory(**options)
    sessions = [Session(id=name, events=[Event(key=key.strip("-") or None) for key in keys]) for name, keys in archives]
    for session in sessions:
        history.drop_from(session)
    return ["".join(event.key or "-" for event in session.events) for session in sessions]


@pytest.mark.parametrize(("keys_in_memory", "databases"), [(0, 1), (2, 1), (100, 0)])
@pytest.mark.parametrize(("across_sessions_only", "backup"), [(False, ""), (True, "abc")])
def test_a_fork_keeps_only_its_own_events(monkeypatch, keys_in_memory, databases, across_sessions_only, backup):
    opened, connect = [], sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda name, **options: opened.append(name) or connect(name, **options))
    archives = [("one", "abc"), ("two", "de"), ("fork", "a-dz-"), ("one", "abc")]
    left = kept(archives, keys_in_memory=keys_in_memory, across_sessions_only=across_sessions_only)
    assert (left, len(opened)) == (["abc", "de", "z-", backup], databases)


@given(ARCHIVES, st.integers(0, 4), st.booleans())
def test_moving_to_disk_changes_nothing(archives, keys_in_memory, across_sessions_only):
    in_memory = kept(archives, across_sessions_only=across_sessions_only)
    assert kept(archives, across_sessions_only=across_sessions_only, keys_in_memory=keys_in_memory) == in_memory
