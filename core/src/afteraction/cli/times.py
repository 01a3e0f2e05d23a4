"""Dates and times as people type them."""

import re

_YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?!\d)")


def iso_spelling(typed: str) -> str:
    """`2026/3/1 9:00 UTC` as `2026-03-01 09:00`, for `parse_time`."""
    text = _YEAR_FIRST.sub(lambda match: "{}-{:0>2}-{:0>2}".format(*match.groups()), typed.strip().upper())
    text = re.sub(r"(?<=[ T])(\d:\d\d)", r"0\1", text, count=1)
    return re.sub(r" ?(?:UTC|GMT)$| (?=[-+]\d|Z$)", "", text)
