import shutil

from benchmarks.homes import KINDS, make_home
from sessions import EXAMPLES, readings_in, sessions_once


def test_no_session_is_a_copy_of_another(tmp_path):
    for kind in KINDS:
        (folder := tmp_path / "corpus" / kind).mkdir(parents=True)
        shutil.copy(min(EXAMPLES.glob(f"{kind}*.jsonl")), folder)
    written = make_home(tmp_path / "corpus", tmp_path / "home", megabytes=0.4)
    sessions = sessions_once(readings_in(tmp_path / "home"))
    assert len({session.id for session in sessions}) == len(written) > 2 * len(KINDS)
    assert not any(session.warnings["copied_events_skipped"] for session in sessions)
