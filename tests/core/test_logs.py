import gzip
import json
import sys

import pytest
from afteraction import classify_trajectory, files
from afteraction.session import Prompt, Reply
from afteraction.testing import Conversation
from sessions import events_of, json_lines, native, readings_in, session_in, write_json

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

EVENTS = native(
    ("user.message", {"content": "Répare\u2028le test 😀", "cost": 1.0}),
    ("assistant.message", {"content": "Fait."}),
    ("user.message", {"content": "Merci"}),
)
CLEAN = json_lines(EVENTS)
FIRST, SECOND, THIRD = CLEAN.splitlines(keepends=True)


def read(tmp_path, content, name="журнал.jsonl"):
    (tmp_path / name).write_bytes(content)
    (reading,) = readings_in(tmp_path / name, fingerprint=True)
    return reading


@pytest.mark.parametrize(
    ("name", "content"),
    {
        "raw-u2028.jsonl": CLEAN,
        "bom.jsonl": b"\xef\xbb\xbf" + CLEAN,
        "crlf.jsonl": CLEAN.replace(b"\n", b"\r\n"),
        "powershell.jsonl": CLEAN.replace(b"\n", b"\r\n").decode().encode("utf-16"),
        "blank-lines.jsonl": b"\n" + CLEAN.replace(b"\n", b"\n \n  "),
        "no-last-newline.txt": CLEAN.rstrip(),
        "array.jsonl": json.dumps(EVENTS, indent=2).encode(),
        "array.json": json.dumps(EVENTS).encode("utf-16"),
        "javascript.jsonl": CLEAN.replace(b"1.0", b"1"),
        "packed.jsonl.gz": gzip.compress(CLEAN),
        "PACKED.JSONL.GZ": gzip.compress(CLEAN),
        "packed.jsonl.zst": zstd.compress(CLEAN),
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_resaved_file_equals_the_events(tmp_path, name, content):
    reading = read(tmp_path, content, name)
    assert reading.session.warnings == {}
    assert [prompt.text for prompt in events_of(reading.session, Prompt)] == ["Répare\u2028le test 😀", "Merci"]
    result = classify_trajectory(EVENTS, validate_only=True)
    assert (reading.fingerprint, reading.input_bytes) == (result.trajectory_fingerprint, result.validation.input_bytes)


@pytest.mark.parametrize(
    ("content", "warnings"),
    {
        "torn end": (CLEAN + FIRST[:40], {"invalid_json_lines_skipped": 1}),
        "torn start": (FIRST[20:] + CLEAN, {"invalid_json_lines_skipped": 1}),
        "torn at a brace": (CLEAN + FIRST.rstrip()[:-1], {"invalid_json_lines_skipped": 1}),
        "nul padding": (CLEAN + b"\0" * 1728, {"nul_padding_skipped": 1}),
        "nuls inside": (FIRST + b"\0" * 99 + SECOND + THIRD, {"nul_padding_skipped": 1}),
        "half then whole": (
            FIRST + SECOND[:55] + SECOND + THIRD,
            {"events_salvaged": 1, "invalid_json_lines_skipped": 1},
        ),
        "two on a line": (FIRST + SECOND.rstrip() + THIRD, {"events_salvaged": 1}),
        "unescaped newlines": (
            FIRST + b'{"type":"x","data":"a\nb\nc"}\n' + SECOND + THIRD,
            {"invalid_json_lines_skipped": 3},
        ),
        "not objects": (FIRST + b"[1]\nnull\n" + SECOND + THIRD, {"non_object_json_lines_skipped": 2}),
    }.values(),
)
def test_damage_costs_no_whole_event_and_is_counted(tmp_path, content, warnings):
    damaged, clean = read(tmp_path, content), read(tmp_path, CLEAN)
    assert damaged.session.events == clean.session.events
    assert damaged.session.warnings == warnings


def test_lone_surrogates_nan_and_invalid_bytes(tmp_path):
    content = CLEAN.replace(b"Fait.", b"Fait\\ud83d").replace(b"1.0", b"NaN").replace(b"Merci", b"Merc\xed")
    session = read(tmp_path, content).session
    assert events_of(session, Reply)[0].text == "Fait?"
    assert events_of(session, Prompt)[1].text == "Merc\ufffd"
    assert session.warnings == {"invalid_utf8_replaced": 1}
    assert classify_trajectory(Conversation().user("half \ud83d").events, validate_only=True).validation.valid


def test_a_long_line_is_ordinary_and_an_error_names_its_line(tmp_path):
    long = json_lines([{"type": "assistant.message", "data": {"content": "word " * 400_000}}])
    assert len(events_of(read(tmp_path, CLEAN + long).session, Reply)) == 2
    errors = read(tmp_path, CLEAN + b"\n" + long + b'{"type": "user.message", "data": {"content": 5}}').errors
    assert errors == ["events[4].data.content (line 6): expected str, got int"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.json", b'{"steps": [\n{"source": "user", "message": "PRIVATE"},\n{"sou', "not valid JSON at line 3"),
        ("source.json", b'{"steps": [{"source": "PRIVATE"}]}', "events[0].steps[0].source (line 1): unsupported value"),
        ("deep.json", b'{"steps": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "nested too deeply"),
        ("blank.jsonl", CLEAN + b"\n" * 300_000, "200,000 blank or damaged lines"),
        ("wide.json", b"[" + b"1," * 20_000_001 + b"1]", "20,000,000 values"),
        ("cut.jsonl.gz", gzip.compress(CLEAN)[:30], "damaged or cut short"),
        ("other.json", b'{"name": "PRIVATE"}', "no installed adapter"),
        ("empty.jsonl", b"", "holds no JSON object"),
        ("photo.jsonl", bytes(range(256)), "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_cause_and_quote_nothing(tmp_path, name, content, cause):
    (error,) = read(tmp_path, content, name).errors
    assert cause in error and "PRIVATE" not in error


def test_size_limits_hold_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    big = CLEAN + b" " * 2**21
    for name, content in {"a.jsonl": big, "a.jsonl.gz": gzip.compress(big), "a.jsonl.zst": zstd.compress(big)}.items():
        assert read(tmp_path, content, name).errors == ["larger than the limit of 1 MiB a file"]


def test_symlink_loops_end_and_each_log_is_read_once(tmp_path):
    log = write_json(tmp_path / "logs/a.json", EVENTS)
    (tmp_path / "logs/loop").symlink_to(tmp_path)
    (tmp_path / "logs/b.json").symlink_to(log)
    (tmp_path / "logs/self.json").symlink_to("self.json")
    assert len(events_of(session_in(tmp_path), Prompt)) == 2
