"""What a tool call did, read from its arguments and output.

Agents name their tools differently but their arguments much alike, so every adapter shares this.
"""

import contextlib
import functools
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from afteraction.decoding import InvalidJson, WrongShape, decode_json

EXIT_CODE_KEYS = ("exit_code", "exitCode", "returncode", "return_code")
_COMMAND_KEYS = ("command", "cmd", "keystrokes")
_PATH_KEYS = ("path", "file_path", "filePath", "notebook_path", "target_file", "filename")
_OLD_KEYS = ("old_str", "old_string", "oldString", "oldText", "old_text")
_NEW_KEYS = ("new_str", "new_string", "newString", "newText", "new_text", "file_text", "content", "new_source", "code")
_EDITING_TOOL = re.compile(r"edit|write(?!_(?:stdin|bash|powershell))|create(?:_?file)?$|replace|patch|insert", re.I)
_PATCHED_FILE = re.compile(r"^(?:\*\*\* (?:Add File|Update File|Delete File|Move to): |\+\+\+ b/)(.+)", re.MULTILINE)
_PATCH_SUMMARY = re.compile(r"^(?:(?:Added|Modified|Updated|Deleted) \d+ file\(s\): |[AMD] )(.+)", re.MULTILINE)
_EXIT_FOOTER = re.compile(
    r"(?:with exit code|exited with code|exit[ _]code[\"']?[:=]?|<returncode>) ?(-?\d{1,10})"
    r"(?:[>\].}]|,[^\n]{0,40}\}|</returncode>)*\s*\Z",
    re.IGNORECASE,
)
_EXIT_HEADER = re.compile(r"^(?:Process exited with code |Exit code:? |exit_code=|<returncode>)(-?\d{1,10})", re.M)
_TERMINAL_TOOL = re.compile(r"bash|shell|terminal|stdin", re.IGNORECASE)
_ESCAPE_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Each starts with plain text, which lets the search skip ahead.
_PADDING = [(unit * 8, re.compile(re.escape(unit * 8) + "+"), unit * 2) for unit in " \n=-_."]


class Edit(NamedTuple):
    paths: list[str]
    lines_added: int
    lines_removed: int


def as_object(value: Any) -> Mapping[str, Any]:
    """`value` if it is an object or the JSON text of one, else nothing."""
    if isinstance(value, str) and value.startswith("{"):
        with contextlib.suppress(InvalidJson, WrongShape):
            value = decode_json(value.encode(errors="replace"))
    return value if isinstance(value, dict) else {}


def text_of(content: Any) -> str:
    """The text of a string or of a list of content blocks. Images and audio have none."""
    if isinstance(content, list):
        texts = (block.get("text") if isinstance(block, dict) else block for block in content)
        return "\n".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def _first_text(arguments: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if isinstance(value := arguments.get(key), str):
            return value
    return ""


@functools.lru_cache(1024)
def _edits_files(tool: str) -> bool:
    return bool(_EDITING_TOOL.search(tool))


def command_of(name: str, arguments: Mapping[str, Any]) -> str:
    if _edits_files(name) or "task_list" in arguments:  # there, `command` picks an action
        return ""
    if isinstance(words := arguments.get("command"), list):
        return " ".join(map(str, words[2:] if words[1:2] in (["-c"], ["-lc"]) else words))
    return _first_text(arguments, _COMMAND_KEYS)


def edit_of(name: str, arguments: Mapping[str, Any], free_text: str) -> Edit | None:
    """The files that a call writes. `free_text` is its command, or its arguments where they are no object."""
    patch = _first_text(arguments, ("input", "patch", "diff")) or free_text
    if "*** Begin Patch" in patch or (patch and "patch" in name):
        return Edit([path.strip() for path in _PATCHED_FILE.findall(patch)], *changed_lines(patch.split("\n")))
    if not _edits_files(name) or arguments.get("command") == "view":
        return None
    several = arguments.get("edits") or arguments.get("replacements")
    changes = [arguments, *map(as_object, several if isinstance(several, list) else ())]
    paths = [path for change in changes if (path := _first_text(change, _PATH_KEYS))]
    added = sum(_count_lines(_first_text(change, _NEW_KEYS)) for change in changes)
    removed = sum(_count_lines(_first_text(change, _OLD_KEYS)) for change in changes)
    return Edit(paths, added, removed) if paths else None


def patched_paths(summary: str) -> list[str]:
    """The files that a patch tool says it changed."""
    return [path.strip() for paths in _PATCH_SUMMARY.findall(summary) for path in paths.split(", ")]


def changed_lines(diff: Iterable[str]) -> tuple[int, int]:
    """How many lines a diff adds and removes."""
    signs = [line[:1] for line in diff if not line.startswith(("+++", "---"))]
    return signs.count("+"), signs.count("-")


def written_paths(telemetry: Mapping[str, Any]) -> list[str]:
    paths = telemetry.get("filePaths") or telemetry.get("writtenPaths") or telemetry.get("written_paths")
    if isinstance(paths, str):  # telemetry properties are text, so a list arrives as JSON
        paths = as_object(f'{{"paths": {paths}}}').get("paths")
    return [path for path in paths if isinstance(path, str)] if isinstance(paths, list) else []


def _count_lines(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n")) if text else 0


def is_terminal(name: str) -> bool:
    """Called with no command, such a tool waits for more of the last one's output."""
    return bool(_TERMINAL_TOOL.search(name))


def without_layout(output: str) -> str:
    """Drop colours, padding and rules, which would crowd a test run's summary out of the end that is kept."""
    output = _ESCAPE_CODE.sub("", output)
    for run, pattern, short in _PADDING:
        if run in output:
            output = pattern.sub(short, output)
    return output


def shell_output(content: Any) -> tuple[str, int | None]:
    """What a command printed and its exit code, whether its tool gives text or an object."""
    text = text_of(content)
    fields = as_object(text or content)
    code = next((fields[key] for key in EXIT_CODE_KEYS if type(fields.get(key)) is int), None)
    if code is None:
        return text, _exit_code_in(text)
    return text_of([fields.get(key) for key in ("output", "stdout", "stderr")]) or text, code


def _exit_code_in(output: str) -> int | None:
    """The exit code that a shell tool wrote after or before a command's output."""
    start, end = output[:100], output[-100:]
    match = ("code" in end.lower() and _EXIT_FOOTER.search(end)) or ("code" in start and _EXIT_HEADER.search(start))
    return int(match[1]) if match else None
