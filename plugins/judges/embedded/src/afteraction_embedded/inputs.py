"""Examples as a matrix, scaled so that no feature counts for more by its size alone."""

from collections.abc import Sequence
from itertools import accumulate

import attrs
import numpy as np
from afteraction import AfteractionError, Evidence

from afteraction_embedded.deciding import Matrix
from afteraction_embedded.encoder import shipped_encoder
from afteraction_embedded.features import measure, start_encoding
from afteraction_embedded.head import Feature

MOST_NUMBERS = 250_000_000  # examples times the numbers that describe one: 1 GB, of which fitting holds two copies
_WIDE = 16  # a feature with more numbers than this is a vector, scaled as a whole
_SCALAR_WEIGHT = 0.3
_SAMPLE = 1000
_AHEAD = 8  # examples, to keep the encoder's threads busy


@attrs.frozen
class Inputs:
    values: Matrix  # (measured - centre) * scale, a row for each example
    centre: Matrix
    scale: Matrix
    spans: Sequence[slice]  # the columns of each feature


def read_inputs(features: Sequence[Feature], all_evidence: Sequence[Evidence]) -> Inputs:
    encoder = shipped_encoder()
    widths = [len(measure(encoder, feature, {})) for feature in features]
    if len(all_evidence) * sum(widths) > MOST_NUMBERS:
        raise AfteractionError(f"too many examples to train on; use at most {MOST_NUMBERS // sum(widths):,}")
    values = np.empty((len(all_evidence), sum(widths)), np.float32)
    for place, (row, evidence) in enumerate(zip(values, all_evidence, strict=True)):
        if place + _AHEAD < len(all_evidence):
            start_encoding(encoder, features, all_evidence[place + _AHEAD])
        np.concatenate([measure(encoder, feature, evidence) for feature in features], out=row)
    centre = values.mean(axis=0, dtype=float)
    values -= centre
    variances = np.einsum("ij,ij->j", values, values) / len(values)
    spans = [slice(end - width, end) for width, end in zip(widths, accumulate(widths), strict=True)]
    scale = np.concatenate([each.weight * _scale(variances[span]) for each, span in zip(features, spans, strict=True)])
    scale *= variances > 1e-10
    values *= scale
    return Inputs(values, centre, scale, spans)


def _scale(variances: Matrix) -> Matrix:
    if len(variances) <= _WIDE:
        return np.asarray(_SCALAR_WEIGHT / np.sqrt(variances + 1e-4))
    # Damps the encoder's few loud dimensions without making much of rare words.
    spreads = variances + variances.mean() + 1e-12
    return np.asarray(1 / np.sqrt(spreads * max(1.0, (variances / spreads).sum())))


def relevance(inputs: Inputs, targets: Matrix) -> Matrix:
    """For each column, how far examples that are alike in its feature share their labels (kernel alignment).

    Most of a classifier's evidence has nothing to do with its question, and would drown the rest in a few examples.
    """
    rows = np.flatnonzero(targets.any(axis=1))
    rows = rows[:: -(-len(rows) // _SAMPLE)]
    answers = targets[rows] - targets[rows].mean(axis=0)
    shared, emphasis = answers @ answers.T, np.zeros(len(inputs.scale), np.float32)
    for span in inputs.spans:
        alike = inputs.values[rows, span] @ inputs.values[rows, span].T
        np.fill_diagonal(alike, 0)
        emphasis[span] = max(0, np.vdot(alike, shared)) / (np.linalg.norm(alike) + 1e-9)
    return np.asarray(np.maximum(emphasis / (emphasis.max() + 1e-9), 0.1))
