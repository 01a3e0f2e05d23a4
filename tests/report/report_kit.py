"""Logs and records for the report's tests."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from afteraction.testing import Conversation
from afteraction_task_cost.records import SessionRecord, Spend, TaskRecord
from sessions import write_json, write_lines

KEYWORD = ("--plugin", Path(__file__).with_name("keyword_judge.py"), "--judge", "keyword")
MARCH = datetime(2026, 3, 2, 9, tzinfo=UTC)  # a Monday


def atif(path, *turns, agent="heron", model="heron-1", project="shop", start=MARCH, usd=0.5, **more):
    """Each turn is a prompt, or a prompt and a reply. It takes a minute and one call of 1,000 input tokens."""
    talk = Conversation()
    for turn in turns:
        prompt, reply = (turn, "Done.") if isinstance(turn, str) else turn
        talk.user(prompt).agent(reply)
        talk.events[-1]["metrics"] = {"prompt_tokens": 1000, "completion_tokens": 100, "cost_usd": usd}
    for position, step in enumerate(talk.events):
        step["timestamp"] = start and (start + timedelta(minutes=position)).isoformat()
    info = {"name": agent, "model_name": model, "extra": {"cwd": project}}
    return write_json(path, {"schema_version": "ATIF-v1.7", "agent": info, "steps": talk.events, **more})


def trial(job, task, reward, *turns, model="heron-1", **options):
    folder = job / f"{task}__{model}"
    write_json(folder / "result.json", {"task_name": task, "verifier_result": {"rewards": {"reward": reward}}})
    return atif(folder / "agent/trajectory.json", *(turns or [f"Fix {task}"]), model=model, **options)


def claude(path, turns):
    """A transcript with a task for each letter. Two transcripts with the same letter share that history."""
    lines = []
    for letter in turns:
        time = MARCH + timedelta(minutes=ord(letter))
        common = {"sessionId": path.stem, "timestamp": time.isoformat(), "isSidechain": False, "parentUuid": None}
        uuid = f"00000000-0000-4000-8000-{ord(letter):011}"
        reply = {
            "id": f"msg_01{letter * 22}",
            "role": "assistant",
            "model": "claude-sonnet-4-5",
            "content": [{"type": "text", "text": "Done."}],
            "usage": {"input_tokens": 1000, "output_tokens": 100},
        }
        asked = {"role": "user", "content": f"Next, fix bug {letter}"}
        lines.append({**common, "type": "user", "uuid": f"{uuid}0", "message": asked})
        lines.append({**common, "type": "assistant", "uuid": f"{uuid}1", "message": reply})
    return write_lines(path, lines)


def record(name, *tasks, model="m", basis="checks", kind="bug_fixing", **fields):
    """A session whose tasks are pairs of success and dollars."""
    parts = [
        TaskRecord(
            number,
            number,
            f"event-{number}",
            started=MARCH.timestamp() + 86400 * number,
            spends=[Spend(model, calls=1, input_tokens=1000, recorded_usd=usd)],
            labels={
                "task_outcome": {"outcome": "succeeded" if worked else "failed", "basis": basis},
                "task_taxonomy": {"l1": "code_implementation", "l2": kind},
            },
        )
        for number, (worked, usd) in enumerate(tasks, 1)
    ]
    return SessionRecord(id=name, format="atif", source=f"{name}.json", tasks=parts, **fields)
