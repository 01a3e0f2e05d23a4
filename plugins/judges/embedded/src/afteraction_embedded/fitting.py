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
from afteraction_embedded.encoder import shipped_encoder
from afteraction_embedded.features import measure, usual_features
from afteraction_embedded.folders import encoder_id
from afteraction_embedded.head import Feature, Head, Label

FEWEST_EXAMPLES = 20
MOST_NUMBERS = 500_000_000  # examples times the numbers that describe one: 2 GB
COVERAGE = 0.8
PENALTIES = (1.0, 0.2, 0.04)
_FOLDS = 5
_WIDE = 16  # a feature with more numbers than this is a vector, scaled as a whole
_SCALAR_WEIGHT = 0.3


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
) -> Head:
    """Fit, calibrate and cross-validate. The same examples give the same head.

    `coverage` is the share of questions to answer. By default it is `COVERAGE`, or all of them for a classifier with
    `estimates`, which a decline would lose. `background` examples are learnt from, but never tested on.
    """
    everything = [*examples, *background]
    if coverage is None:
        coverage = 1 if classifier.estimates else COVERAGE
    _check(classifier, examples, everything, coverage)
    features = usual_features(each.evidence for each in everything) if features is None else features
    if not features:
        raise AfteractionError(f"cannot train {classifier.name}: every example has the same evidence")
    labels = _labels(classifier, everything)
    groups = [own for _, own in columns(labels)]
    targets = np.array(
        [[each.labels.get(label.name) == value for label in labels for value in label.values] for each in everything],
        np.float32,
    )
    truth = targets[: len(examples)].copy()
    targets[len(examples) :] *= background_weight
    inputs, centre, scale = _inputs(features, everything)
    reduced, way_back = _reduce(inputs)

    folds = _folds(examples)
    trials = {penalty: _held_out_scores(reduced, targets, groups, folds, penalty) for penalty in penalties}
    penalty = min(trials, key=lambda each: _calibrated_loss(trials[each], truth, groups))
    calibration = calibrate(classifier, labels, trials[penalty], truth, coverage)

    fitted = regression.fit(reduced, targets, groups, penalty) * calibration.factors
    slopes = (fitted[:-1] if way_back is None else inputs.T @ (way_back @ fitted[:-1])) * scale[:, None]
    return Head(
        classifier=classifier.name,
        classifier_version=classifier.version,
        encoder=encoder_id(),
        features=tuple(features),
        labels=calibration.labels,
        least_sureness=calibration.least_sureness,
        agreement=measure_agreement(classifier, labels, trials[penalty], truth, coverage, folds),
        weights=np.vstack([slopes, fitted[-1] + calibration.shifts - centre @ slopes]).astype("<f4").tobytes(),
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


def _inputs(features: Sequence[Feature], examples: Sequence[Example]) -> tuple[Matrix, Matrix, Matrix]:
    """The examples' features, centred and scaled so that each feature counts as its weight says, and how."""
    encoder = shipped_encoder()
    widths = [len(measure(encoder, feature, {})) for feature in features]
    if len(examples) * sum(widths) > MOST_NUMBERS:
        raise AfteractionError(f"too many examples to train on; use at most {MOST_NUMBERS // sum(widths):,}")
    inputs = np.empty((len(examples), sum(widths)), np.float32)
    for row, example in zip(inputs, examples, strict=True):
        np.concatenate([measure(encoder, feature, example.evidence) for feature in features], out=row)
    centre = inputs.mean(axis=0, dtype=float)
    inputs -= centre
    variances = np.split(np.einsum("ij,ij->j", inputs, inputs) / len(inputs), np.cumsum(widths)[:-1])
    scales = []
    for feature, variance in zip(features, variances, strict=True):
        if len(variance) > _WIDE:
            # Damps the encoder's few loud dimensions without making much of rare words.
            spread = variance + variance.mean() + 1e-12
            scales.append(feature.weight / np.sqrt(spread * max(1.0, (variance / spread).sum())))
        else:
            scales.append(feature.weight * _SCALAR_WEIGHT / np.sqrt(variance + 1e-4))
    scale = np.concatenate(scales) * (np.concatenate(variances) > 1e-10)
    inputs *= scale
    return inputs, centre, scale


def _reduce(inputs: Matrix) -> tuple[Matrix, Matrix | None]:
    """With far fewer examples than numbers, the same fit takes one number an example. Also gives the way back."""
    if 3 * len(inputs) > inputs.shape[1]:
        return inputs, None
    spreads, directions = np.linalg.eigh(inputs @ inputs.T)
    kept = spreads > 1e-5 * spreads[-1]
    return directions[:, kept] * np.sqrt(spreads[kept]), directions[:, kept] / np.sqrt(spreads[kept])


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


def _held_out_scores(
    inputs: Matrix, targets: Matrix, groups: Sequence[slice], folds: NDArray[np.intp], penalty: float
) -> Matrix:
    scores = np.zeros((len(folds), targets.shape[1]))
    for fold in np.unique(folds):
        tested, others = np.flatnonzero(folds == fold), targets.copy()
        others[tested] = 0
        scores[tested] = regression.score(inputs[tested], regression.fit(inputs, others, groups, penalty))
    return scores


def _calibrated_loss(scores: Matrix, truth: Matrix, groups: Sequence[slice]) -> float:
    factors, shifts = regression.calibrate(scores, truth, groups)
    return regression.log_loss(scores * factors + shifts, truth, groups)[0]
