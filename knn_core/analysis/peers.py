"""scikit-learn's linear model and random forest, with their defaults. Each gives class shares, or numbers."""

import warnings
from typing import Any

import numpy as np
lazy from sklearn import ensemble, exceptions, linear_model

from knn_core.support import memory, progress
from knn_core.support.arrays import Floats

_TREES = 100
_FOREST_BYTES = 2**28  # of the trees that are held at one time
_LARGEST = 1e30  # forests work in single precision


def linear_answers(points: Floats, truth: Any, asked: Floats, of_classes: bool) -> Floats:
    model = linear_model.LogisticRegression(max_iter=1_000) if of_classes else linear_model.RidgeCV()
    memory.claim(model, 2 * points.nbytes + 32 * len(points) * _outputs(truth, of_classes))
    with warnings.catch_warnings(action="ignore", category=exceptions.ConvergenceWarning):
        return _answers(model.fit(points, truth), asked, of_classes)


def forest_answers(points: Floats, truth: Any, asked: Floats, of_classes: bool, seed: int) -> Floats:
    """A large forest is grown and asked a few trees at a time. They are the trees that it would have had at once."""
    kind = ensemble.RandomForestClassifier if of_classes else ensemble.RandomForestRegressor
    forest = kind(random_state=np.random.RandomState(seed % 2**32), n_jobs=-1)
    tree_bytes = int(1.3 * len(points)) * (64 + 8 * _outputs(truth, of_classes))  # at most two nodes for a row drawn
    room = min(_FOREST_BYTES, memory.cap // 10) if memory.cap else _FOREST_BYTES
    at_once = min(_TREES, max(1, room // tree_bytes))
    memory.claim(forest, points.nbytes + at_once * tree_bytes)
    total: Any = 0.0
    for grown in range(0, _TREES, at_once):
        progress.report(grown / _TREES)
        trees = min(at_once, _TREES - grown)
        total += trees / _TREES * _answers(forest.set_params(n_estimators=trees).fit(points, truth), asked, of_classes)
    return total


def _outputs(truth: Any, of_classes: bool) -> int:
    return len(np.unique(truth)) if of_classes else 1


def _answers(model: Any, asked: Floats, of_classes: bool) -> Floats:
    return (model.predict_proba if of_classes else model.predict)(asked.clip(-_LARGEST, _LARGEST))
