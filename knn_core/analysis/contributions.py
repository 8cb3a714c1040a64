"""Each feature's part in the distances from a point to its neighbours."""

import numpy as np
import pandas as pd

from knn_core.analysis.model import Model
from knn_core.analysis.scores import ratio
from knn_core.distances import CHEBYSHEV, HAMMING, MANHATTAN, MINKOWSKI, whitening
from knn_core.support.arrays import Floats, Ints


def contributions(model: Model, point: Floats, neighbours: Ints) -> pd.DataFrame:
    """A row for each neighbour and a column for each feature in use. A row adds up to 1, or 0 for an exact match.

    A part is the feature's term in the metric's sum. Under Mahalanobis it is negative where a difference is
    what the other features would lead one to expect.
    """
    classifier, ruler = model.classifier, model.classifier.index_.ruler
    rows = np.vstack([point, model.points[neighbours]])
    rows = classifier.move_(rows) if ruler.angular else rows
    gaps = rows[1:] - rows[0]
    gaps = ratio(gaps, np.abs(gaps).max(axis=1, keepdims=True))
    if model.settings.metric == "mahalanobis":
        matrix = whitening(model.points)[1]
        matrix = ratio(matrix, np.abs(matrix).max())
        terms = gaps * (gaps @ matrix @ matrix.T)
    elif ruler.formula in (HAMMING, CHEBYSHEV):
        terms = np.where(gaps != 0 if ruler.formula == HAMMING else np.abs(gaps) > 1 - 1e-9, 1.0, 0.0)
    else:
        terms = np.abs(gaps) ** {MANHATTAN: 1, MINKOWSKI: ruler.p}.get(ruler.formula, 2)
    features, owner = np.unique(model.preparation.owners, return_inverse=True)
    parts = np.array([np.bincount(owner, row) for row in terms])
    names = [model.dataset.features[feature] for feature in features]
    return pd.DataFrame(ratio(parts, parts.sum(axis=1, keepdims=True)), columns=names)
