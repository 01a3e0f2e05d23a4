"""Fit a head for any classifier from labelled evidence: `save_head(fit_head(classifier, examples))`."""

from collections import Counter
from collections.abc import Mapping, Sequence

import attrs
import numpy as np
from afteraction import AfteractionError, Classifier, Evidence
from afteraction.decoding import encode_json
from numpy.typing import NDArray

from afteraction_embedded import regression
from afteraction_embedded.calibration import calibrate, measure_agreement
from afteraction_embedded.deciding import Matrix, columns
from afteraction_embedded.features import signalled, usual_features
from afteraction_embedded.folders import encoder_id
from afteraction_embedded.head import Feature, Head, Label, Signals
from afteraction_embedded.inputs import read_inputs, relevance

FEWEST_EXAMPLES = 20
COVERAGE = 0.8
PENALTIES = (1.0, 0.2, 0.04)
_FOLDS = 5


@attrs.frozen
class Example:
    evidence: Evidence  # from the classifier's own `evidence`
    labels: Mapping[str, str]  # as a judge would answer, before `interpret`; some may be missing
    group: str = ""  # such as its session or repository; a group is never on both sides of a test


def fit_head(
    classifier: Classifier,
    examples: Sequence[Example],
    *,
    coverage: float | None = None,
    features: Sequence[Feature] | None = None,
    penalties: Sequence[float] = PENALTIES,
    background: Sequence[Example] = (),
    background_weight: float = 0.2,
    signals: Signals | None = None,
) -> Head:
    """Fit, calibrate and cross-validate. The same examples give the same head.

    `coverage` is the share of questions to answer. By default it is `COVERAGE`, or all of them for a classifier with
    `estimates`, which a decline would lose. `background` examples are learnt from, but never tested on.
    `signals` that the judge will add to the head's scores count in its agreement, and change nothing else.
    """
    examples = [each for each in examples if each.labels]
    everything = [*examples, *background]
    if coverage is None:
        coverage = 1 if classifier.estimates else COVERAGE
    _check(classifier, examples, everything, coverage)
    weigh_features = features is None
    features = usual_features(each.evidence for each in everything) if features is None else features
    if not features:
        raise AfteractionError(f"cannot train {classifier.name}: every example has the same evidence")
    tested_labels = {label for each in examples for label in each.labels}
    labels = [attrs.evolve(each, tested=each.name in tested_labels) for each in _labels(classifier, everything)]
    groups = [own for _, own in columns(labels)]
    targets = np.array(
        [[each.labels.get(label.name) == value for label in labels for value in label.values] for each in everything],
        np.float32,
    )
    truth = targets[: len(examples)].copy()
    targets[len(examples) :] *= background_weight
    inputs = read_inputs(features, [each.evidence for each in everything])

    def fit(targets: Matrix, penalties: Sequence[float]) -> list[Matrix]:
        emphasis = relevance(inputs, targets) if weigh_features else np.ones(inputs.scale.shape, np.float32)
        return regression.fit(inputs.values, emphasis, targets, groups, penalties)

    folds = _folds(examples)
    trials = np.zeros((len(penalties), *truth.shape))
    for fold in np.unique(folds):
        tested, others = np.flatnonzero(folds == fold), targets.copy()
        others[tested] = 0
        trials[:, tested] = [regression.score(inputs.values[tested], weights) for weights in fit(others, penalties)]
    best = min(range(len(penalties)), key=lambda place: _calibrated_loss(trials[place], truth, groups))
    calibration = calibrate(classifier, labels, trials[best], truth, coverage)
    offsets = np.array([signalled(signals or {}, labels, each.evidence) for each in examples])

    weights = fit(targets, [penalties[best]])[0] * calibration.factors
    slopes = weights[:-1] * inputs.scale[:, None]
    return Head(
        classifier=classifier.name,
        classifier_version=classifier.version,
        encoder=encoder_id(),
        features=tuple(features),
        labels=calibration.labels,
        least_sureness=calibration.least_sureness,
        agreement=measure_agreement(classifier, labels, trials[best], truth, coverage, folds, offsets),
        weights=np.vstack([slopes, weights[-1] + calibration.shifts - inputs.centre @ slopes]).astype("<f4").tobytes(),
    )


def _check(classifier: Classifier, examples: Sequence[Example], everything: Sequence[Example], coverage: float) -> None:
    def refuse(problem: str) -> AfteractionError:
        return AfteractionError(f"cannot train {classifier.name}: {problem}")

    if not classifier.labels:
        raise refuse("it asks no judge")
    if not 0 < coverage <= 1:
        raise refuse("coverage must be above 0 and at most 1")
    if len(examples) < FEWEST_EXAMPLES:
        raise refuse(f"it takes at least {FEWEST_EXAMPLES} labelled examples, and there are {len(examples)}")
    for place, example in enumerate(everything, 1):
        for label, value in example.labels.items():
            if label not in classifier.labels:
                raise refuse(f"example {place} has the label {label!r}; it asks for {', '.join(classifier.labels)}")
            if value not in classifier.labels[label]:
                raise refuse(f"in example {place}, {label} must be one of {', '.join(classifier.labels[label])}")
    seen = {label: {each.labels.get(label) for each in everything} - {None} for label in classifier.labels}
    if missing := [label for label, values in seen.items() if not values]:
        raise refuse(f"no example has the label {missing[0]}")
    if all(len(values) == 1 for values in seen.values()):
        raise refuse("every example has the same answer, so there is nothing to learn")


def _labels(classifier: Classifier, examples: Sequence[Example]) -> list[Label]:
    labels: list[Label] = []
    for name, allowed in classifier.labels.items():
        seen = {each.labels.get(name) for each in examples}
        values = tuple(value for value in allowed if value in seen)
        labels.append(Label(name=name, values=values, leaning=(0,) * len(values)))
    for place, fine in enumerate(labels):
        for coarse in labels:
            taken = coarse.refines or any(other.refines == fine.name for other in labels)
            if not taken and (parents := _parents(fine, coarse, examples)):
                labels[place] = attrs.evolve(fine, refines=coarse.name, parents=parents)
                break
    return labels


def _parents(fine: Label, coarse: Label, examples: Sequence[Example]) -> tuple[int, ...]:
    """Empty unless each value of `fine` occurs with one value of `coarse` only."""
    both = [each.labels for each in examples if fine.name in each.labels and coarse.name in each.labels]
    pairs = {(labels[fine.name], labels[coarse.name]) for labels in both}
    parent = dict(pairs)
    if len(pairs) == len(parent) == len(fine.values) > len(coarse.values) == len(set(parent.values())) > 1:
        return tuple(coarse.values.index(parent[value]) for value in fine.values)
    return ()


def _folds(examples: Sequence[Example]) -> NDArray[np.intp]:
    """Whole groups, the largest first, each into the fold that is smallest so far."""
    groups: list[str | bytes] = [each.group for each in examples]
    if len(set(groups)) < 3:
        groups = [encode_json(dict(each.evidence), sort_keys=True) for each in examples]
    sizes, fold_of = [0] * _FOLDS, {}
    for group, size in Counter(groups).most_common():
        fold_of[group] = sizes.index(min(sizes))
        sizes[fold_of[group]] += size
    return np.array([fold_of[group] for group in groups])


def _calibrated_loss(scores: Matrix, truth: Matrix, groups: Sequence[slice]) -> float:
    factors, shifts = regression.calibrate(scores, truth, groups)
    return regression.log_loss(scores * factors + shifts, truth, groups)[0]
