"""The K-nearest-neighbours classifier: measure, sort, take K, count.

`explain` does that for one query, step by step. The other methods get the same answers for many queries at once
from the engine, which compiles the functions in distances.py and voting.py.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from knn_core.engine.categories import NO_CATEGORIES, Categories
from knn_core.engine.estimator import Estimator
from knn_core.engine.settle import Neighbours
from knn_core.engine.tally import NO_BITS, Tally, Votes
from knn_core.support.arrays import Floats, Ints
from knn_core.support.inputs import as_classes, as_ks, as_rows, as_weights, column_names
from knn_core.voting import WEIGHTINGS, count, seats_of, winner


@dataclass(frozen=True)
class Explanation:
    """How one query was decided. The first five fields have an entry for each row that holds part of a seat."""

    neighbors: Ints  # training rows, nearest first; more than K when rows share the last seats
    distances: Floats
    labels: NDArray[Any]
    seats: Floats  # they add up to K
    weights: Floats  # each row's part of the whole vote; they add up to 1
    votes: dict[Any, float]  # each class's part of the whole vote
    prediction: Any
    tie: bool  # whether classes drew


@dataclass(eq=False)
class KNNClassifier(Estimator):
    """Exact K-nearest-neighbours. It never rescales features. docs/python.md gives the voting rules."""

    balance: bool = False

    def fit(self, X: Any, y: Any, *, categories: Categories = NO_CATEGORIES) -> Self:
        """Remember the training rows `X`, of shape (rows, features), and their labels `y`."""
        classes, labels = as_classes(y, len(rows := as_rows(X)))
        copies = self.remember(rows, column_names(X), categories)
        self.classes_, self.labels_, self.class_sizes_ = classes, labels, np.bincount(labels)
        self._tally = Tally.of(labels, copies)
        return self

    def explain(self, q: Any) -> Explanation:
        """The neighbours, seats, weights and votes behind the prediction for one query."""
        # Measure, sort, take K. Under fair ties, every row as far as the Kth comes too.
        distances, rows = self.nearest(q)
        labels, seats = self.labels_[rows], seats_of(distances, self.k)

        # Count.
        votes = seats * WEIGHTINGS[self.weights].weigh(distances) * self.class_weights()[labels]
        totals, nearest = np.zeros(len(self.classes_)), np.full(len(self.classes_), np.inf)
        for label, vote, distance in zip(labels.tolist(), votes.tolist(), distances.tolist(), strict=True):
            count(totals, nearest, label, vote, distance)
        best, tie = winner(totals, nearest, self.ties == "fair")

        classes = self.classes_.tolist()
        shares = dict(zip(classes, (totals / totals.sum()).tolist(), strict=True))
        return Explanation(
            rows, distances, self.classes_[labels], seats, votes / votes.sum(), shares, classes[best], tie
        )

    def class_weights(self) -> Floats:
        """What a vote for each class counts."""
        return 1 / self.class_sizes_ if self.balance else np.ones(len(self.classes_))

    def predict(self, X: Any) -> NDArray[Any]:
        winners = self.vote(X).winners[:, 0]
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the vote, of shape (queries, classes), in the order of `classes_`."""
        return self.vote(X).shares

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of queries whose prediction is the label in `y`."""
        predicted = self.predict(X)
        classes, truth = as_classes(y, len(predicted))
        return float(np.average(predicted == classes[truth], weights=as_weights(sample_weight, len(truth))))

    def vote(self, X: Any, ks: Any = None) -> Votes:
        """The whole vote, at each of `ks` (by default just K), from a single search."""
        sizes = as_ks([self.k] if ks is None else ks)
        return Votes(*self.search(X, int(sizes.max()), lambda found: self.tally(found, sizes)))

    def tally(self, found: Neighbours, ks: Ints, weights: str | None = None, bits: Ints = NO_BITS) -> Votes:
        """Let neighbours that were already found vote, by this weighting or else by the classifier's own."""
        votes = WEIGHTINGS[weights or self.weights].weigh(found.distances)
        return self._tally.vote(found, votes, ks, self.class_weights(), self.ties == "fair", bits)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags  # only scikit-learn itself calls this

        return Tags(
            "classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=InputTags(sparse=True)
        )
