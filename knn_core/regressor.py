"""The K-nearest-neighbours regressor: measure, sort, take K, average.

As in the classifier, `explain` does that step by step, and the engine gets the same answers for many queries at once.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from knn_core.engine.averaging import Averager, Means
from knn_core.engine.categories import NO_CATEGORIES, Categories
from knn_core.engine.estimator import Estimator
from knn_core.engine.settle import Neighbours
from knn_core.support.arrays import Floats, Ints
from knn_core.support.inputs import as_ks, as_numbers, as_rows, as_weights, column_names
from knn_core.voting import WEIGHTINGS, seats_of


@dataclass(frozen=True)
class Average:
    """How one query was answered. The first five fields have an entry for each row that holds part of a seat."""

    neighbors: Ints  # training rows, nearest first; more than K when rows share the last seats
    distances: Floats
    labels: Floats  # their values
    seats: Floats  # they add up to K
    weights: Floats  # each row's part in the mean; they add up to 1
    prediction: float


@dataclass(eq=False)
class KNNRegressor(Estimator):
    """Exact K-nearest-neighbours for a label that is a number. It never rescales features."""

    def fit(self, X: Any, y: Any, *, categories: Categories = NO_CATEGORIES) -> Self:
        """Remember the training rows `X`, of shape (rows, features), and their values `y`."""
        labels = as_numbers(y, len(rows := as_rows(X)))
        copies = self.remember(rows, column_names(X), categories)
        self.labels_, self._averager = labels, Averager.of(labels, copies)
        return self

    def explain(self, q: Any) -> Average:
        """The neighbours, seats and weights behind the prediction for one query."""
        # Measure, sort, take K. Under fair ties, every row as far as the Kth comes too.
        distances, rows = self.nearest(q)
        labels, seats = self.labels_[rows], seats_of(distances, self.k)

        # Average.
        weights = seats * WEIGHTINGS[self.weights].weigh(distances)
        weights /= weights.sum()
        return Average(rows, distances, labels, seats, weights, float(weights @ labels))

    def predict(self, X: Any) -> Floats:
        return self.vote(X).answers[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R²: 1 if every prediction is the value in `y`, and 0 if they are no better than the mean of `y`."""
        predicted = self.predict(X)
        truth = as_numbers(y, len(predicted))
        weights = as_weights(sample_weight, len(truth))
        guesses = (predicted, np.average(truth, weights=weights))
        missed, spread = (np.hypot.reduce(np.sqrt(weights) * (truth - guess), initial=0) for guess in guesses)
        return float(1 - (missed / spread) ** 2 if spread else missed == 0)

    def vote(self, X: Any, ks: Any = None) -> Means:
        """The mean at each of `ks` (by default just K), from a single search."""
        sizes = as_ks([self.k] if ks is None else ks)
        return Means(*self.search(X, int(sizes.max()), lambda found: self.tally(found, sizes)))

    def tally(self, found: Neighbours, ks: Ints, weights: str | None = None) -> Means:
        """Average neighbours that were already found, by this weighting or else by the regressor's own."""
        counted = WEIGHTINGS[weights or self.weights].weigh(found.distances)
        return self._averager.average(found, counted, ks, self.ties == "fair")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags  # only scikit-learn itself calls this

        return Tags(
            "regressor", TargetTags(required=True), regressor_tags=RegressorTags(), input_tags=InputTags(sparse=True)
        )
