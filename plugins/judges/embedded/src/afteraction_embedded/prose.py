"""Shorten a text to what its writer said, so that pasted matter does not use up the encoder's window."""

import re

_HEAD, _TAIL = 3000, 1000
_FENCED = re.compile(r"```[\w+-]*\s*(.*?)(?:```|\Z)", re.DOTALL)
_URL = re.compile(r"https?://([\w.-]+)[!-~]*", re.ASCII)
_FOLDERS = re.compile(r"(?<![\w.~-])(?:[\w.~-]*[/\\]){2,}", re.ASCII)
_HASH = re.compile(r"\b[0-9a-f-]{12,}\b")
_RUN = re.compile(r"([^\w\s]|_)\1{3,}")


def prose(text: str) -> str:
    """Keep the start of each code block, the host of a URL and the last part of a path."""
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]} {text[-_TAIL:]}"
    text = _FENCED.sub(lambda block: f" ``` {block[1][:80]} ``` ", text)
    text = _URL.sub(r"https://\1", text)
    text = _FOLDERS.sub("/", text)
    text = _HASH.sub("0", text)
    return _RUN.sub(r"\1\1\1", text)
