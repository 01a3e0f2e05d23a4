"""Getting at text that the logger wrapped in JSON and then cut at 5,000 characters."""

import contextlib
import re
from typing import Any

from afteraction.decoding import InvalidJson, WrongShape, decode_json
from afteraction.injected import without_injected
from afteraction.tools import as_object

_STRING = r'"((?:[^"\\]|\\u[0-9a-fA-F]{4}|\\[^u])*+)'  # up to its closing quote, or to the cut
_TEXT_PART = re.compile(rf'"type":\s*"text",\s*"(?:content|text)":\s*{_STRING}')
_STRING_FIELD = re.compile(rf'[{{,]\s*"(\w{{1,40}})":\s*{_STRING}')
_PARTS_START = re.compile(r'\[\s*(?:\{\s*"|\]$)')
_CUT_MARK = "[truncated]"


def _unescape(text: str) -> str:
    with contextlib.suppress(InvalidJson, WrongShape):
        return decode_json(f'"{text}"'.encode(errors="replace"), str)
    return text


def _texts_in(value: Any) -> list[str]:
    if isinstance(value, list):
        return [text for each in value if isinstance(each, dict) for text in _texts_in(each)]
    if not isinstance(value, dict):
        return [value] if isinstance(value, str) else []
    if value.get("type") not in (None, "text", "input_text"):
        return []
    return _texts_in(value.get("parts") or value.get("content") or value.get("text"))


def message_text(value: Any) -> str:
    """The text of messages or their parts, without reasoning and tool calls."""
    if isinstance(value, str) and _PARTS_START.match(value):
        try:
            value = decode_json(value.encode(errors="replace"))
        except (InvalidJson, WrongShape):
            return "\n".join(map(_unescape, _TEXT_PART.findall(value.removesuffix(_CUT_MARK))))
    return "\n".join(_texts_in(value))


def typed_text(message: str) -> str:
    """What the user typed. A rendered prompt puts it in a tag, after the editor's context."""
    _, tag, rest = message.rpartition("<userRequest>")
    if tag and message.lstrip().startswith("<"):
        message = rest.partition("</userRequest>")[0]
    return "" if message.startswith("[Terminal ") and " notification:" in message[:100] else without_injected(message)


def arguments_of(value: Any) -> Any:
    """A tool's arguments. Of those that were cut, the strings before the cut still name the file or command."""
    if isinstance(value, str) and value.startswith("{"):
        return as_object(value) or {key: _unescape(text) for key, text in _STRING_FIELD.findall(value)}
    return value
