"""Cutting text to size. Sizes are in UTF-16 units, as JavaScript counts them."""

from collections.abc import Iterable

from afteraction.redaction import redact, redact_private_keys

GAP = " […] "


class Clipped(str):
    """Text of which a part was cut. A row reports `textTruncated` when its evidence holds any."""

    __slots__ = ()


def clip(text: str, limit: int, *, tail: float = 0.25) -> str:
    """At most `limit` units of `text`. The share `tail` comes from its end, where people put their question."""
    if len(text) <= limit // 2 or (len(text) <= limit and text.isascii()):
        return text
    if len(text) <= limit and len(text.encode("utf-16-le", "replace")) <= 2 * limit:
        return text
    gap = GAP if 0 < tail < 1 else ""
    from_end = int((limit - len(gap)) * tail)
    from_start = limit - len(gap) - from_end
    start = text[:from_start].encode("utf-16-le", "replace")[: 2 * from_start]
    end = text[-from_end:].encode("utf-16-le", "replace")[-2 * from_end :] if from_end else b""
    # "ignore" drops half of a surrogate pair at the cut.
    return Clipped(start.decode("utf-16-le", "ignore") + gap + end.decode("utf-16-le", "ignore"))


def join(parts: Iterable[str], separator: str = "") -> str:
    """Like `str.join`, but remembers that a part was clipped."""
    parts = list(parts)
    text = separator.join(parts)
    return Clipped(text) if any(isinstance(part, Clipped) for part in parts) else text


def retain(raw: str, limit: int, *, tail: float = 0.25) -> str:
    """Turn raw text into evidence. Redaction comes first, so that no cut leaves half a secret."""
    if not raw:
        return ""
    text = redact_private_keys(raw)
    # Other secrets lie within one line, so whole lines from the middle can go unread.
    head_end = text.find("\n", int(limit * (1 - tail)))
    tail_start = text.rfind("\n", 0, len(text) - int(limit * tail)) if tail else len(text)
    if len(text) > limit and 0 <= head_end < tail_start:
        text = ("" if tail == 1 else text[:head_end]) + text[tail_start:]
        return Clipped(clip(redact(text), limit, tail=tail))
    return clip(redact(text), limit, tail=tail)
