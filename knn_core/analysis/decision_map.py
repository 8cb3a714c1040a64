"""The predicted class at every point of a grid."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_core.classifier import KNNClassifier
from knn_core.errors import InputError


def decision_map(model: KNNClassifier, xs: Any, ys: Any) -> NDArray[Any]:
    """Labels of shape (len(ys), len(xs)), equal to `model.predict` on that grid."""
    if getattr(model, "n_features_in_", 2) != 2:
        raise InputError(f"A decision map needs a model of two features, not {model.n_features_in_}.")
    grid = np.empty((len(ys), len(xs), 2))
    grid[..., 0], grid[..., 1] = np.asarray(xs), np.asarray(ys)[:, None]
    return model.predict(grid.reshape(-1, 2)).reshape(grid.shape[:2])
