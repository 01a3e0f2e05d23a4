"""The contracts for analyzers, which compute findings, and reporters, which only render them."""

from collections.abc import Callable, Mapping
from typing import Any

from attrs import frozen

Findings = Mapping[str, Any]  # JSON data, free of archive text


@frozen(kw_only=True)
class Analyzer:
    """`analyze(inputs, **options)` gives findings. Commands run the analyzers that read what they have."""

    name: str
    reads: str  # the kind of input, such as "runs"
    analyze: Callable[..., Findings]


@frozen(kw_only=True)
class Reporter:
    name: str  # the value of `--format`
    render: Callable[[Findings], str | bytes]
    suffix: str = ""  # of output files that imply this format
