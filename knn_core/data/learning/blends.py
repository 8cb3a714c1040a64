"""Blends: sums of the features that tell the label, found by a penalised logistic or linear model of the ramps.

Weights alone make a ball of neighbours, which suits a smooth rule badly. A blend lets the ball flatten along that rule.
"""

from itertools import pairwise

import numpy as np

from knn_core.support.arrays import Floats, Ints, Singles

MOST_BLENDS = 8
FOLDS = 5
_PENALTIES = (1.0, 6.0, 36.0, 216.0)
_LINE_PENALTIES = (0.03, 0.2, *_PENALTIES, 1300.0)
_STEPS = 3


def find_blends(basis: Singles, marks: Singles, folds: Ints, prior: Floats) -> tuple[Singles, Singles]:
    """The weight of each column of the centred `basis` in each blend, and each row's blends as a model without its
    fold would have them. `prior` is the covariance that the columns' weights are expected to have."""
    (rows, width), classes = basis.shape, marks.shape[1]
    is_number = classes == 1
    order = np.argsort(folds, kind="stable")
    design, marks = np.column_stack([basis[order], np.ones(rows, np.float32)]), marks[order]
    ends = np.searchsorted(folds[order], np.arange(FOLDS + 1))
    parts = [slice(*pair) for pair in pairwise(ends)]
    penalty = np.pad(np.linalg.inv(prior), (0, 1))
    penalty[-1, -1] = 1e-3

    def normal_equations(weights: Floats) -> tuple[Floats, Floats]:
        """For each fold, Newton's. All classes share one curvature, which is exact for two."""
        logits = design @ weights.astype(np.float32)
        shares = logits if is_number else _softmax(logits)
        curvature = np.maximum(1 - (shares**2).sum(axis=1, keepdims=True), 0.01) * (1.0 if classes == 2 else 0.6)
        curvature = np.ones_like(curvature) if is_number else curvature
        scaled, targets = design * np.sqrt(curvature), logits * curvature + marks - shares
        grams = np.array([scaled[part].T @ scaled[part] for part in parts], dtype=float)
        return grams, np.array([design[part].T @ targets[part] for part in parts], dtype=float)

    weights = np.zeros((width + 1, classes))
    weights[-1] = 0 if is_number else np.log(marks.mean(axis=0))
    for _ in range(0 if is_number else _STEPS):
        grams, moments = normal_equations(weights)
        weights = np.linalg.solve(grams.sum(axis=0) + 4 * penalty, moments.sum(axis=0))
    grams, moments = normal_equations(weights)

    def held_out(strength: float) -> tuple[float, float, Singles]:
        each = np.linalg.solve(grams.sum(axis=0) - grams + strength * penalty, moments.sum(axis=0) - moments)
        logits = np.vstack([design[part] @ own.astype(np.float32) for part, own in zip(parts, each, strict=True)])
        losses = (logits - marks) ** 2 if is_number else -np.log(_softmax(logits)[marks > 0] + 1e-3)
        return losses.mean(), strength, logits

    _, strength, logits = min(map(held_out, _LINE_PENALTIES if is_number else _PENALTIES), key=lambda tried: tried[0])
    weights = np.linalg.solve(grams.sum(axis=0) + strength * penalty, moments.sum(axis=0))
    fitted = design[:, :-1] @ (weights[:-1] - weights[:-1].mean(axis=1, keepdims=True))
    directions = np.linalg.eigh(fitted.T @ fitted)[1][:, ::-1][:, : min(max(1, classes - 1), MOST_BLENDS)]
    blends = ((logits - weights[-1]) @ directions)[np.argsort(order)]
    return (weights[:-1] @ directions).astype(np.float32), blends.astype(np.float32)


def _softmax(logits: Singles) -> Singles:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers
