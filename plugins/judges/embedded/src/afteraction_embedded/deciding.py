"""From a head's scores to labels. Fitting and answering share this, so measured agreement is that of real answers."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from afteraction_embedded.head import Label

Matrix = NDArray[np.floating]


@attrs.frozen
class Decisions:
    """Each array has a row for each question."""

    probabilities: dict[str, Matrix]
    choices: dict[str, NDArray[np.intp]]
    confidence: Matrix  # the probability that a chosen value is right
    sureness: Matrix  # the same after leaning: how far the choice is from being another
    leading: NDArray[np.intp]  # the choices for the leading label

    def sure(self, least_sureness: Sequence[float]) -> NDArray[np.bool_]:
        return self.sureness >= np.array(least_sureness)[self.leading]


def leading_label(labels: Sequence[Label]) -> Label:
    return next(label for label in labels if not label.refines)


def softmax(scores: Matrix) -> Matrix:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Matrix = powers / powers.sum(axis=1, keepdims=True)
    return shares


def columns(labels: Sequence[Label]) -> Iterator[tuple[Label, slice]]:
    start = 0
    for label in labels:
        yield label, slice(start, start + len(label.values))
        start += len(label.values)


def _mean(arrays: Sequence[Matrix]) -> Matrix:
    return sum(arrays[1:], arrays[0]) / len(arrays)  # `np.mean` takes longer than all the rest for one question


def decide(labels: Sequence[Label], scores: Matrix) -> Decisions:
    """With several labels, confidence and sureness are means over those that were tested and refine no other."""
    rows = np.arange(len(scores))
    probabilities = {label.name: softmax(scores[:, own]) for label, own in columns(labels)}
    coarse, fine = [label for label in labels if not label.refines], [label for label in labels if label.refines]
    for label in fine:
        assert label.refines
        # Two opinions on the coarse label: its own, and the sum over its refinements.
        membership = np.eye(probabilities[label.refines].shape[1])[list(label.parents)]
        summed = probabilities[label.name] @ membership
        probabilities[label.refines] = (probabilities[label.refines] + summed) / 2
        probabilities[label.name] *= (probabilities[label.refines] / (summed + 1e-30)) @ membership.T
    choices, confidence, sureness = {}, [], []
    for label in coarse:
        leaned = softmax(np.log(probabilities[label.name] + 1e-30) + label.leaning)
        choices[label.name] = leaned.argmax(axis=1)
        if label.tested or label is coarse[0]:
            confidence.append(probabilities[label.name][rows, choices[label.name]])
            sureness.append(leaned.max(axis=1))
    for label in fine:
        assert label.refines
        allowed = np.array(label.parents) == choices[label.refines][:, None]
        choices[label.name] = np.where(allowed, probabilities[label.name], -1).argmax(axis=1)
    leading = choices[leading_label(labels).name]
    return Decisions(probabilities, choices, _mean(confidence), _mean(sureness), leading)
