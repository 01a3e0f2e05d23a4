"""The one JSON decoder, and its encoder."""

import functools
import json
import re
from collections import Counter
from typing import Annotated, Any, TypeVar, overload

import msgspec

T = TypeVar("T")
Json = bytes | memoryview | msgspec.Raw
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]  # for a field of a Struct

_MAX_ODD_FIELDS = 16
_PATH_STEP = re.compile(r"\.(\w+)|\[(\d+)\]|\[\.\.\.\]")


class InvalidJson(ValueError):
    """The bytes are not JSON."""


class WrongShape(ValueError):
    """The JSON is not what was expected at `path`, which reads like `.data.content`."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f"{path.lstrip('.')}: {problem}" if path else problem)
        self.path, self.problem = path, problem


class TooDeep(WrongShape):
    """The JSON is past the limit on nesting."""


def _number(text: str) -> float:
    # JavaScript writes 1.0 as 1. Reading both alike lets a file and its copy sent by a client agree.
    value = float(text)
    return int(value) if value.is_integer() else value


@functools.cache
def decoder_of(shape: Any) -> msgspec.json.Decoder[Any]:
    """The first step of `decode_json`, for a loop that hands it whatever this refuses."""
    return msgspec.json.Decoder(shape, float_hook=_number)


@overload
def decode_json(data: Json, shape: type[T], warnings: Counter[str] | None = None) -> T: ...
@overload
def decode_json(data: Json, shape: Any = Any, warnings: Counter[str] | None = None) -> Any: ...
def decode_json(data: Json, shape: Any = Any, warnings: Counter[str] | None = None) -> Any:
    """Decode `data` as `shape`, any type that msgspec knows. Fields that a Struct lacks are skipped unread."""
    try:
        try:
            return decoder_of(shape).decode(data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeDecodeError):
            # The standard library reads what msgspec refuses: a BOM, UTF-16, NaN and lone surrogates.
            value = json.loads(decode_text(bytes(data), warnings), parse_constant=lambda _: None)
            return decoder_of(shape).decode(encode_json(value))
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        # Messages that begin so quote the value.
        problem = "unsupported value" if problem.startswith("Invalid") else problem[0].lower() + problem[1:]
        if problem.startswith("object missing required field"):
            problem, path = "missing", f"{path.rstrip('`')}.{problem.split('`')[1]}"
        raise WrongShape(path.rstrip("`"), problem.replace("`", "")) from None
    except json.JSONDecodeError as error:
        raise InvalidJson(f"not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})") from None
    except RecursionError:
        raise TooDeep("", "JSON is nested too deeply") from None
    except ValueError:
        raise WrongShape("", "a number is out of range") from None


def decode_leniently(data: Json, shape: Any, warnings: Counter[str]) -> Any:
    """For a format without a schema: a field of an unexpected type is taken as absent, and counted in `warnings`."""
    value = decode_json(data, Any, warnings)
    for _ in range(_MAX_ODD_FIELDS):
        try:
            return decode_json(encode_json(value), shape)
        except WrongShape as error:
            holder: Any = None
            step: Any = None
            part = value
            for name, index in _PATH_STEP.findall(error.path):
                if not (name or index):  # msgspec does not say which entry of a dict, so the whole of it goes
                    break
                holder, step = part, name or int(index)
                part = holder[step]
            if holder is None:
                raise
            del holder[step]
            warnings["odd_fields_skipped"] += 1
    warnings["odd_records_skipped"] += 1
    return shape()


def decode_text(data: bytes, warnings: Counter[str] | None = None) -> str:
    """Turn a file that a user saved into text, by the rule that `json.loads` applies to bytes."""
    text = data.decode(json.detect_encoding(data), "replace")
    if warnings is not None and text.count("\ufffd") > data.count("\ufffd".encode()):
        warnings["invalid_utf8_replaced"] += 1
    return text


def as_utf8(data: bytes) -> bytes:
    """A file's bytes in the one encoding in which they can be split into lines or searched."""
    return data if json.detect_encoding(data) == "utf-8" else decode_text(data).encode()


def _plain_text(value: Any) -> str:
    """msgspec refuses subclasses of str, such as clipped text. Any other type raises TypeError here."""
    return str.__str__(value)


def encode_json(value: Any, *, sort_keys: bool = False) -> bytes:
    """Compact UTF-8 JSON."""
    try:
        return msgspec.json.encode(value, enc_hook=_plain_text, order="sorted" if sort_keys else None)
    except UnicodeEncodeError:  # a lone surrogate, which UTF-8 cannot hold
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=sort_keys)
        return text.encode(errors="replace")
