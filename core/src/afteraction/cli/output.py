"""Writing to the terminal."""

import contextlib
import functools
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

# Control characters, and those that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


_say_once = functools.cache(say)


def warn(*messages: str) -> None:
    """Each warning is said once, however many archives or requests give rise to it."""
    for message in messages:
        _say_once(f"Warning: {message}")


def print_json_line(value: Any) -> None:
    import json

    # ASCII, so that neither a terminal nor a reader that splits on U+2028 can misread a name.
    print(json.dumps(value, separators=(",", ":")), flush=True)


@contextlib.contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each item. The bar shows only on a terminal, and only for several items."""
    if total < 2 or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True, soft_wrap=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(description, total=total)
        yield lambda: bar.advance(task)
