"""Packing a unit into evidence: the named texts and numbers that a judge reads."""

from collections.abc import Mapping, Sequence

from afteraction.session import Note, ToolCall
from afteraction.text import Clipped, clip, join
from afteraction.units import Turn, Unit

Evidence = Mapping[str, str | float | Sequence[str]]


def is_truncated(evidence: Evidence) -> bool:
    groups = ([value] if isinstance(value, str | int | float) else value for value in evidence.values())
    return any(isinstance(item, Clipped) for group in groups for item in group)


def sample(items: Sequence[str] | Sequence[Turn], count: int, limit: int) -> list[str]:
    """Up to `count` texts, or prompts of turns, evenly spread and with both ends, each clipped to `limit`."""
    whole = len(items) <= count
    chosen = items if whole else [items[round(index * (len(items) - 1) / max(1, count - 1))] for index in range(count)]
    texts = [clip(item if isinstance(item, str) else item.prompt.text, limit) for item in chosen]
    return texts if whole else [Clipped(text) for text in texts]


def previous_reply(unit: Unit, limit: int = 600) -> str:
    """The end of what the agent said before this unit, which is what the user answers."""
    return join(clip(turn.reply, limit, tail=1) for turn in unit.earlier(1))


def files_changed(calls: Sequence[ToolCall]) -> list[str]:
    return list(dict.fromkeys(path for call in calls if call.ok is not False for path in call.paths))


def describe_command(call: ToolCall) -> str:
    ending = f" → exit {call.exit_code}" if call.exit_code is not None else " → failed" if call.ok is False else ""
    return join([call.command, ending])


def _last(texts: list[str], count: int) -> list[str]:
    return texts if len(texts) <= count else [Clipped(text) for text in texts[-count:]]


def describe_work(turns: Sequence[Turn]) -> Evidence:
    """What the agent did in these turns. What subagents did is counted apart."""
    evidence: dict[str, str | float | Sequence[str]] = {}
    all_calls = [call for turn in turns for call in turn.of(ToolCall)]
    for prefix, delegated in (("", False), ("subagent_", True)):
        calls = [call for call in all_calls if bool(call.agent) == delegated]
        if calls or not delegated:
            done = [call for call in calls if call.ok is not False]
            evidence |= {
                f"{prefix}tool_calls": len(calls),
                f"{prefix}tool_failures": len(calls) - len(done),
                f"{prefix}files_changed": sample(files_changed(calls), 12, 120),
                f"{prefix}lines_added": sum(call.lines_added for call in done),
                f"{prefix}lines_removed": sum(call.lines_removed for call in done),
                f"{prefix}last_commands": _last([describe_command(call) for call in calls if call.command], 8),
            }
    notes = [note for turn in turns for note in turn.of(Note)]
    for kind in sorted({note.kind for note in notes}):
        evidence[f"{kind}s"] = sample([note.text or "(no detail)" for note in notes if note.kind == kind], 4, 300)
    return evidence


def default_evidence(unit: Unit) -> Evidence:
    """What a classifier gets unless it packs its own."""
    labels = {
        name: [", ".join(f"{label}={value}" for label, value in row.labels.items()) or row.status for row in rows[-20:]]
        for name, rows in unit.rows.items()
    }
    if unit.scope == "prompt":
        return {**labels, "previous_reply": previous_reply(unit), "prompt": unit.prompt.text}
    turns = unit.turns
    return {
        **labels,
        "request": unit.prompt.text,
        "later_prompts": sample(turns[1:], 8, 500),
        **describe_work(turns[-50:] if unit.scope == "session" else turns),  # or snapshots would grow quadratically
        "earlier_replies": sample([turn.reply for turn in turns[-9:-1] if turn.reply], 8, 400),
        "last_reply": turns[-1].reply,
    }
