"""Logistic regression with scikit-learn's default penalty, for many yes-or-no questions at once."""

import numpy as np
from numpy.typing import NDArray

NEWTON_STEPS, GRADIENT_STEPS = 30, 20
TOLERANCE = 1e-2  # on the fall in a question's summed loss that another step promises
_TINY = 1e-30


def log_odds(features: NDArray, truth: NDArray[np.bool_], asked: NDArray) -> NDArray[np.float32]:
    """Learn each column of `truth` from the rows of `features`, and give its log odds for each row of `asked`.

    Newton's method, with each step found by conjugate gradients, on axes where the features are uncorrelated.
    """
    mean = features.mean(axis=0, dtype=np.float64)
    centred = features - mean
    spreads, axes = np.linalg.eigh(centred.T @ centred)
    scales = 1 / np.sqrt(spreads.clip(0) / 16 + 1)

    def turned(rows: NDArray) -> NDArray[np.float32]:
        return np.column_stack([(rows - mean) @ (axes * scales), np.full(len(rows), 4 / len(truth) ** 0.5)]).astype("f")

    inputs, penalties = turned(features), np.append(scales**2, 1e-6).astype("f")[:, None]
    weights = np.zeros((inputs.shape[1], truth.shape[1]), np.float32)
    for _ in range(NEWTON_STEPS):
        chances = 0.5 + 0.5 * np.tanh(inputs @ weights / 2)
        slopes, downhill = chances * (1 - chances), inputs.T @ (truth - chances) - penalties * weights
        step, left, direction = np.zeros_like(weights), downhill, downhill
        first = size = (left * left).sum(axis=0) + _TINY
        for _ in range(GRADIENT_STEPS):
            curved = inputs.T @ (slopes * (inputs @ direction)) + penalties * direction
            length = size / ((direction * curved).sum(axis=0) + _TINY) * (size > first / 1000)
            step, left, before = step + length * direction, left - length * curved, size
            if not length.any():
                break
            size = (left * left).sum(axis=0) + _TINY
            direction = left + size / before * direction
        weights += step
        if (step * downhill).sum(axis=0).max() < TOLERANCE:
            break
    return turned(asked) @ weights
