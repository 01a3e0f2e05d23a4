"""Multinomial logistic regression with numpy alone."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from afteraction_embedded.deciding import Matrix, softmax

_MOST_STEPS = 150
_TOLERANCE = 1e-5


def minimise(objective: Callable[[Matrix], tuple[float, Matrix]], start: Matrix) -> Matrix:
    """L-BFGS. `objective` gives the value and the gradient of a convex function."""
    point, (value, gradient) = start, objective(start)
    history: deque[tuple[Matrix, Matrix, float]] = deque(maxlen=10)
    for _ in range(_MOST_STEPS):
        direction, shares = -gradient, []
        for step, change, curvature in reversed(history):
            shares.append(np.vdot(step, direction) / curvature)
            direction = direction - shares[-1] * change
        if history:
            direction = direction * (history[-1][2] / np.vdot(history[-1][1], history[-1][1]))
        else:
            direction = direction / max(1.0, float(np.linalg.norm(gradient)))
        for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
            direction = direction + (share - np.vdot(change, direction) / curvature) * step
        for _ in range(20):
            new_value, new_gradient = objective(point + direction)
            if new_value <= value + 1e-4 * np.vdot(gradient, direction):
                break
            direction = direction / 2
        else:
            break
        if (curvature := float(np.vdot(direction, new_gradient - gradient))) > 0:
            history.append((direction, new_gradient - gradient, curvature))
        gain, point, value, gradient = value - new_value, point + direction, new_value, new_gradient
        if gain <= _TOLERANCE * abs(value):
            break
    return point


def log_loss(scores: Matrix, targets: Matrix, groups: Sequence[slice]) -> tuple[float, Matrix]:
    """The loss and its gradient by score. A row of `targets` holds an example's weight at each of its true values."""
    loss, gradient = 0.0, np.empty_like(scores)
    for own in groups:
        probabilities = softmax(scores[:, own])
        loss -= float((targets[:, own] * np.log(probabilities + 1e-30)).sum(dtype=float))
        gradient[:, own] = probabilities * targets[:, own].sum(axis=1, keepdims=True) - targets[:, own]
    return loss, gradient


def fit(
    inputs: Matrix, emphasis: Matrix, targets: Matrix, groups: Sequence[slice], penalties: Sequence[float]
) -> list[Matrix]:
    """For each penalty, weights with a last row of biases. The penalty falls less on inputs with more `emphasis`."""
    learnt_from = targets.any(axis=1)
    inputs, targets = inputs[learnt_from], targets[learnt_from]
    inputs *= emphasis
    reduced, way_back = inputs, None
    if 3 * len(inputs) < inputs.shape[1]:
        # With far fewer examples than numbers, the same fit takes one number an example.
        spreads, directions = np.linalg.eigh(inputs @ inputs.T)
        kept = spreads > 1e-5 * spreads[-1]
        reduced, way_back = directions[:, kept] * np.sqrt(spreads[kept]), directions[:, kept] / np.sqrt(spreads[kept])
    fits = []
    for penalty in penalties:
        weights = _fit(reduced, targets, groups, penalty)
        slopes = weights[:-1] if way_back is None else inputs.T @ (way_back @ weights[:-1])
        fits.append(np.vstack([slopes * emphasis[:, None], weights[-1]]))
    return fits


def _fit(inputs: Matrix, targets: Matrix, groups: Sequence[slice], penalty: float) -> NDArray[np.float32]:
    penalties = np.full((inputs.shape[1] + 1, 1), penalty, np.float32)
    penalties[-1] = 0.01

    def objective(weights: Matrix) -> tuple[float, Matrix]:
        loss, slope = log_loss(score(inputs, weights), targets, groups)
        pull = penalties * weights
        return loss + float(np.vdot(pull, weights)) / 2, np.vstack([inputs.T @ slope, slope.sum(axis=0)]) + pull

    return minimise(objective, np.zeros((len(penalties), targets.shape[1]), np.float32)).astype(np.float32)


def score(inputs: Matrix, weights: Matrix) -> Matrix:
    scores: Matrix = inputs @ weights[:-1] + weights[-1]
    return scores


def calibrate(scores: Matrix, targets: Matrix, groups: Sequence[slice]) -> tuple[Matrix, Matrix]:
    """For each column, the factor and the shift that make held-out scores fit best. Few examples change little."""
    factors, shifts = np.ones(scores.shape[1]), np.zeros(scores.shape[1])
    for own in groups:
        factors[own], shifts[own] = _calibrate_label(scores[:, own], targets[:, own])
    return factors, shifts


def _calibrate_label(scores: Matrix, targets: Matrix) -> tuple[float, Matrix]:
    scores = scores.astype(float)

    def objective(change: Matrix) -> tuple[float, Matrix]:
        loss, slope = log_loss(scores * (1 + change[0]) + change[1:], targets, [slice(None)])
        pull = change * np.r_[4.0, np.ones(len(change) - 1)]
        return loss + float(pull @ change) / 2, np.r_[np.vdot(slope, scores), slope.sum(axis=0)] + pull

    change = minimise(objective, np.zeros(1 + scores.shape[1]))
    return max(0.05, 1 + float(change[0])), change[1:]
