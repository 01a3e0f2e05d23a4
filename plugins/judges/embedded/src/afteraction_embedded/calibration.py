"""What held-out scores say of a head: how to read its scores, when it is unsure, and how often it is right."""

from collections import Counter
from collections.abc import Hashable, Sequence

import attrs
import numpy as np
from afteraction import Classifier
from afteraction.judging import Agreement
from numpy.typing import NDArray

from afteraction_embedded import regression
from afteraction_embedded.deciding import Decisions, Matrix, columns, decide, leading_label, softmax
from afteraction_embedded.head import Label

_LEANINGS = np.linspace(0, 0.8, 9)
_ALWAYS_SURE = 0.9  # an easy classifier answers more than its `coverage`
_FEWEST_FOR_OWN_BAR = 6
_SURE_ENOUGH = 0.55  # for a classifier that says what to answer when unsure


@attrs.frozen
class Calibration:
    factors: Matrix
    shifts: Matrix
    labels: tuple[Label, ...]
    least_sureness: tuple[float, ...]


def kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float:
    """Cohen's kappa, or 0 where agreement by chance is certain."""
    first, second = Counter(one for one, _ in pairs), Counter(other for _, other in pairs)
    by_chance, most = sum(first[value] * second[value] for value in first), len(pairs) ** 2
    agreed = len(pairs) * sum(one == other for one, other in pairs)
    return (agreed - by_chance) / (most - by_chance) if by_chance < most else 0.0


def calibrate(
    classifier: Classifier, labels: Sequence[Label], scores: Matrix, truth: Matrix, coverage: float
) -> Calibration:
    factors, shifts = regression.calibrate(scores, truth, [own for _, own in columns(labels)])
    scores = scores * factors + shifts
    probabilities = decide(labels, scores).probabilities
    fallbacks = classifier.when_unsure or {}
    # Leaning would give labels at odds with a classifier's estimates.
    leaned = tuple(
        label if classifier.estimates else _lean(label, probabilities[label.name], fallbacks.get(label.name))
        for label in labels
    )
    values = range(len(leading_label(labels).values))
    if classifier.when_unsure or coverage == 1:
        least = [_SURE_ENOUGH if classifier.when_unsure else 0 for _ in values]
    else:
        decisions = decide(leaned, scores)
        least = [_least_sureness(decisions, value, coverage) for value in values]
    return Calibration(factors, shifts, leaned, tuple(least))


def _least_sureness(decisions: Decisions, value: int, coverage: float) -> float:
    """Each value loses the same share of its answers. One bar for all would thin out the rare ones and skew rates."""
    own = decisions.sureness[decisions.leading == value]
    known = own if len(own) >= _FEWEST_FOR_OWN_BAR else decisions.sureness
    return min(_ALWAYS_SURE, float(np.quantile(known, 1 - coverage)) - 1e-4)


def _lean(label: Label, probabilities: Matrix, fallback: str | None) -> Label:
    """Always choosing the likeliest value would make rare ones rarer still, and reports count values.

    So choices lean towards rare values, until each is chosen about as often as it is expected.
    """
    if label.refines:
        return label
    expected = probabilities.sum(axis=0)
    rarity = -np.log((expected + 1) / expected.sum())

    def miscount(strength: float) -> float:
        leaned = softmax(np.log(probabilities + 1e-30) + strength * rarity)
        chosen = leaned.argmax(axis=1)
        if fallback is not None and fallback in label.values:  # it gets the unsure answers too
            chosen[leaned.max(axis=1) < _SURE_ENOUGH] = label.values.index(fallback)
        return float(np.abs(np.bincount(chosen, minlength=len(expected)) - expected).sum())

    return attrs.evolve(label, leaning=tuple((min(_LEANINGS, key=miscount) * rarity).round(4).tolist()))


def measure_agreement(
    classifier: Classifier,
    labels: Sequence[Label],
    scores: Matrix,
    truth: Matrix,
    coverage: float,
    folds: NDArray[np.intp],
    signalled: Matrix,
) -> tuple[Agreement, ...]:
    """Each fold is answered as the other folds' calibration would have it."""
    answered: dict[str, list[tuple[int, int]]] = {label.name: [] for label in labels}
    for fold in np.unique(folds):
        tested = folds == fold
        calibration = calibrate(classifier, labels, scores[~tested], truth[~tested], coverage)
        calibrated = scores[tested] * calibration.factors + calibration.shifts
        decisions = decide(calibration.labels, calibrated + signalled[tested])
        sure = decisions.sure(calibration.least_sureness)
        for label, own in columns(labels):
            choices, counted = decisions.choices[label.name], truth[tested, own].any(axis=1)
            if not classifier.when_unsure:
                counted = counted & sure
            elif (fallback := classifier.when_unsure.get(label.name)) is not None:
                choices = np.where(sure, choices, label.values.index(fallback) if fallback in label.values else -1)
            answered[label.name] += zip(truth[tested, own].argmax(axis=1)[counted], choices[counted], strict=True)
    counts = {label.name: int(truth[:, own].sum()) for label, own in columns(labels)}
    return tuple(
        Agreement(name, round(float(kappa(pairs)), 3), round(len(pairs) / counts[name], 3), counts[name])
        for name, pairs in answered.items()
        if counts[name]
    )
