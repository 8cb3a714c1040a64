"""Each feature's part in the distances from a point to its neighbours."""

import numpy as np
import pandas as pd

from knn_core.analysis.model import Model
from knn_core.analysis.scores import ratio
from knn_core.data.learning.learned import Learned
from knn_core.distances import METRICS
from knn_core.support.arrays import Floats, Ints


def contributions(model: Model, encoded: Floats, neighbours: Ints) -> pd.DataFrame:
    """A row for each neighbour and a column for each feature in use. A row adds up to 1, or 0 for an exact match.

    A part is the feature's term in the metric's sum.
    """
    metric, preparation = METRICS[model.settings.metric], model.preparation
    rows = preparation.categories.spelled_out(np.vstack([preparation.embed(encoded[None]), model.points[neighbours]]))
    rows = rows if metric.is_norm else model.estimator.place(rows)
    gaps = rows[1:] - rows[0]
    terms = metric.terms(ratio(gaps, np.abs(gaps).max(axis=1, keepdims=True)), model.settings.p, model.points)
    if learned := preparation.learned:
        given = preparation.flags.spelled_out(
            np.vstack([encoded, preparation.encode(model.dataset.values, model.rows[neighbours])[0]])
        )
        terms = _with_blends_shared_out(terms, learned, len(preparation.numeric), given[0], given[1:])
    features, owner = np.unique(preparation.owners, return_inverse=True)
    parts = np.array([np.bincount(owner, row) for row in terms])
    names = [model.dataset.title(model.dataset.features[feature]) for feature in features]
    return pd.DataFrame(ratio(parts, parts.sum(axis=1, keepdims=True)), columns=names)


def _with_blends_shared_out(
    terms: Floats, learned: Learned, numbers: int, encoded: Floats, neighbours: Floats
) -> Floats:
    """A blend is a sum over the columns, so each takes its part of the blend's term. It may be negative."""
    blends = slice(numbers, numbers + learned.blends)
    own, blended = np.delete(terms, blends, axis=1), terms[:, blends]
    gaps = np.array([learned.parts_of_blends(row) for row in neighbours]) - learned.parts_of_blends(encoded)
    return own + np.einsum("ncb,nb->nc", gaps, ratio(blended, gaps.sum(axis=1)))
