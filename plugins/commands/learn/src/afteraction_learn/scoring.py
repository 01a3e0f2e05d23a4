"""How far a judge's answers agree with the labels."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from afteraction import Judgment
from afteraction_embedded.calibration import kappa

from afteraction_learn.cases import Case

_DIGITS = 4


def score(classifier: str, cases: Sequence[Case]) -> dict[str, Any]:
    """JSON data. Like a result, it holds no text of a session."""
    judged = [(case, case.judgment) for case in cases if case.judgment]
    labels = dict.fromkeys(label for case in cases for label in case.expected)
    disputes = [
        {
            "source": case.source,
            "unit": case.unit.id,
            "last_turn": case.unit.last,
            "label": label,
            "expected": expected,
            "answered": answered,
            "confidence": judgment.metrics.get("confidence"),
        }
        for case, judgment in judged
        for label, expected in case.expected.items()
        if (answered := _answer(judgment, label)) not in (None, expected)
    ]
    return {
        "classifier": classifier,
        "models": sorted({judgment.model for _, judgment in judged if judgment.model}),
        "units": len(cases),
        "unanswered": dict(Counter(each.error_kind for _, each in judged if each.status != "success").most_common()),
        "labels": [
            _agreement(
                label, [(case.expected[label], _answer(each, label)) for case, each in judged if label in case.expected]
            )
            for label in labels
        ],
        # Where the judge is surest, the label is likeliest to be the wrong one.
        "disputes": sorted(disputes, key=lambda dispute: -(dispute["confidence"] or 0)),
    }


def _answer(judgment: Judgment, label: str) -> str | None:
    """`interpret` may have moved one of the judge's labels into the metrics."""
    value = judgment.labels.get(label, judgment.metrics.get(label))
    return None if value is None else str(value)


def _agreement(label: str, answers: Sequence[tuple[str, str | None]]) -> dict[str, Any]:
    pairs = [(expected, answered) for expected, answered in answers if answered is not None]
    confusion: dict[str, dict[str, int]] = {}
    for (expected, answered), count in sorted(Counter(pairs).items()):
        confusion.setdefault(expected, {})[answered] = count
    return {
        "label": label,
        "n": len(answers),
        "answered": len(pairs),
        "coverage": round(len(pairs) / len(answers), _DIGITS),
        "accuracy": round(sum(one == other for one, other in pairs) / len(pairs), _DIGITS) if pairs else None,
        # With one value on both sides, chance agrees just as well and kappa is undefined.
        "kappa": round(kappa(pairs), _DIGITS) if len({value for pair in pairs for value in pair}) > 1 else None,
        "confusion": confusion,
    }
