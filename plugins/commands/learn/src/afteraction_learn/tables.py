"""Scores for the terminal."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from afteraction.cli.output import printable

_MOST_DISPUTES = 10
_MOST_COLUMNS = 6  # of a confusion table; with more values it is a list of the commonest mistakes


def _print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, texts: int) -> None:
    """The first `texts` columns are aligned left, and the numbers after them right."""
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell.ljust(widths[at]) if at < texts else cell.rjust(widths[at]) for at, cell in enumerate(line))
        print("  ".join(cells).rstrip())


def _number(value: float | None, style: str = ".2f") -> str:
    return "-" if value is None else format(value, style)


def print_scores(judge: str | None, scores: Sequence[Mapping[str, Any]]) -> None:
    print(f"Judge: {judge or 'none'}. Kappa and accuracy are of the answered units.\n")
    _print_table(
        ["classifier", "label", "n", "coverage", "accuracy", "kappa"],
        [
            [
                *(each["classifier"], label["label"], label["n"]),
                *(_number(label["coverage"], ".0%"), _number(label["accuracy"], ".0%"), _number(label["kappa"])),
            ]
            for each in scores
            for label in each["labels"]
        ],
        texts=2,
    )
    for each in scores:
        print(f"\n{each['classifier']}\n{'=' * len(each['classifier'])}")
        if each["unanswered"]:
            print("Unanswered: " + ", ".join(f"{count} {reason}" for reason, count in each["unanswered"].items()))
        for label in each["labels"]:
            _print_confusion(label["label"], label["confusion"])
        _print_disputes(each["disputes"])


def _print_confusion(label: str, confusion: Mapping[str, Mapping[str, int]]) -> None:
    values = sorted({*confusion, *(value for answers in confusion.values() for value in answers)})
    if not values:
        return
    print()
    if len(values) <= _MOST_COLUMNS:
        rows = [[one, *(answers.get(other, 0) for other in values)] for one, answers in confusion.items()]
        _print_table([f"{label}: expected \\ answered", *values], rows, texts=1)
        return
    mistakes = Counter(
        {(one, other): n for one, each in confusion.items() for other, n in each.items() if one != other}
    )
    rows = [[*pair, count] for pair, count in mistakes.most_common(_MOST_DISPUTES)]
    _print_table([f"{label}: expected", "confused with", "times"], rows, texts=2)


def _print_disputes(disputes: Sequence[Mapping[str, Any]]) -> None:
    if not disputes:
        return
    more = f"; the surest {_MOST_DISPUTES}, and --json has all" if len(disputes) > _MOST_DISPUTES else ""
    print(f"\nIn dispute ({len(disputes)}{more}):")
    columns = ["source", "unit", "label", "expected", "answered"]
    rows = [[*(each[name] for name in columns), _number(each["confidence"])] for each in disputes[:_MOST_DISPUTES]]
    _print_table([*columns, "confidence"], rows, texts=len(columns))


def print_training(trained: Sequence[Mapping[str, Any]], *, in_use: bool) -> None:
    print("Agreement on held-out sessions, by cross-validation:\n")
    rows = [
        [each["classifier"], label["label"], label["n"], _number(label["coverage"], ".0%"), _number(label["kappa"])]
        for each in trained
        for label in each["agreement"]
    ]
    _print_table(["classifier", "label", "n", "coverage", "kappa"], rows, texts=2)
    print()
    for each in trained:
        print(printable(f"Saved {each['file']}"))
    if in_use:
        print("The embedded judge answers from this now, in place of any head it came with. Delete it to undo that.")
    else:
        print("To use it, set AFTERACTION_HEADS to that folder.")
