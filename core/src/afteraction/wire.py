"""Results to and from JSON: camelCase keys, with absent values left out."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from afteraction.decoding import InvalidJson, WrongShape, decode_json
from afteraction.errors import AfteractionError
from afteraction.results import Result


def strict_converter(**options: Any) -> cattrs.Converter:
    """A converter that checks types where cattrs would coerce. Numbers stay as they are, however large."""

    def check(*allowed: type) -> Callable[[Any, Any], Any]:
        def hook(value: Any, _: Any) -> Any:
            if type(value) not in allowed:
                raise TypeError
            return value

        return hook

    converter = cattrs.Converter(**options)
    for kind, allowed in {str: (str,), bool: (bool,), int: (int,), float: (int, float)}.items():
        converter.register_structure_hook(kind, check(*allowed))
    return converter


def _wire_names(cls: type) -> dict[str, Any]:
    names = {}
    for field in attrs.fields(cls):
        first, *rest = field.name.split("_")
        names[field.name] = override(
            rename=first + "".join(map(str.title, rest)), omit_if_default=field.default is None
        )
    return names


@functools.cache
def _converter() -> cattrs.Converter:
    converter = strict_converter(unstruct_collection_overrides={tuple: list})
    converter.register_unstructure_hook_factory(
        attrs.has, lambda cls: make_dict_unstructure_fn(cls, converter, **_wire_names(cls))
    )
    converter.register_structure_hook_factory(
        attrs.has, lambda cls: make_dict_structure_fn(cls, converter, **_wire_names(cls))
    )
    return converter


def to_json(result: Result) -> dict[str, Any]:
    return _converter().unstructure(result)  # type: ignore[no-any-return]


def result_from_json(data: Mapping[str, Any] | str | bytes) -> Result:
    try:
        if isinstance(data, str | bytes):
            data = decode_json(data.encode() if isinstance(data, str) else data)
        return _converter().structure(data, Result)
    except (InvalidJson, WrongShape) as error:
        raise AfteractionError(f"previousResult: {error}") from None
    except (cattrs.BaseValidationError, TypeError, AttributeError) as error:
        problem, _, place = cattrs.transform_error(error, "previousResult")[0].rpartition(" @ ")
        # cattrs quotes the value in errors that it does not know.
        raise AfteractionError(
            f"{place}: {'unsupported value' if problem.startswith('unknown') else problem}"
        ) from None
