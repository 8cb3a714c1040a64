"""The K-nearest-neighbours classifier: find the K nearest training rows, and let them vote."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from knn_core.distances import METRICS, ruler_for, unmeasurable
from knn_core.engine.index import Index
from knn_core.engine.settle import Neighbours
from knn_core.support.arrays import Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.inputs import as_classes, as_rows, column_names
from knn_core.voting import TIES, WEIGHTS, Rules, Votes, vote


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
class KNNClassifier:
    """Exact K-nearest-neighbours. It never rescales features. docs/python.md gives the voting rules."""

    k: int = 5
    metric: str = "euclidean"
    p: float = 2.0
    weights: str = "uniform"
    ties: str = "fair"
    balance: bool = False

    def fit(self, X: Any, y: Any) -> Self:
        """Remember the training rows `X`, of shape (rows, features), and their labels `y`."""
        rows = as_rows(X)
        classes, labels = as_classes(y, len(rows))
        ruler = ruler_for(self.metric, self.p)
        self._check_settings(len(rows))
        self._check_measurable(rows)
        self.classes_, self.labels_, self.class_sizes_ = classes, labels, np.bincount(labels)
        self.columns_, self.n_features_in_ = column_names(X), rows.shape[1]
        self.move_ = METRICS[self.metric].mover(rows)
        # A copy keeps the model safe from later edits to X, but is too dear for a large table.
        self.index_ = Index(self.move_(rows.copy() if rows.nbytes < 2**24 else rows), labels, ruler)
        self.fitted_for_ = (self.metric, self.p)
        return self

    def kneighbors(self, Q: Any, k: int | None = None) -> tuple[Floats, Ints]:
        """Distances and training rows, each of shape (queries, k), nearest first."""
        queries, k = self.place(Q), self.k if k is None else k
        check_k(k, len(self.labels_))
        distances, rows = self.index_.search(queries, int(k), lambda found: (found.distances, found.rows))
        return distances, rows

    def predict(self, Q: Any) -> NDArray[Any]:
        winners = self.vote(Q).winners[:, 0]
        return self.classes_[winners]

    def predict_proba(self, Q: Any) -> Floats:
        """Each class's share of the vote, of shape (queries, classes), in the order of `classes_`."""
        return self.vote(Q).shares

    def score(self, Q: Any, z: Any) -> float:
        """The share of queries whose prediction is the label in `z`."""
        predicted = self.predict(Q)
        classes, truth = as_classes(z, len(predicted))
        return float(np.mean(predicted == classes[truth]))

    def vote(self, Q: Any, ks: Sequence[int] | None = None) -> Votes:
        """The whole vote, at each of the ascending `ks` (by default just K), from a single search."""
        queries, sizes = self.place(Q), np.array([self.k] if ks is None else ks, dtype=np.int64)
        check_k(sizes[-1], len(self.labels_))
        return Votes(*self.index_.search(queries, int(sizes[-1]), lambda found: self.tally(found, sizes)))

    def tally(self, found: Neighbours, ks: Ints) -> Votes:
        """Let neighbours that were already found vote."""
        return vote(found.distances, self.labels_.take(found.rows), found.also_tied, ks, self.rules())

    def rules(self) -> Rules:
        worth = 1 / self.class_sizes_ if self.balance else np.ones(len(self.classes_))
        return Rules(self.weights == "distance", self.ties == "fair", worth)

    def explain(self, q: Any) -> Explanation:
        """The neighbours, seats, weights and votes behind the prediction for one query."""
        if hasattr(q, "to_frame"):
            q = q.to_frame().T if self.columns_ else q.to_numpy()
        query = self.place(q if np.ndim(q) == 2 else [q])
        if len(query) != 1:
            raise InputError(f"explain takes one query, not {len(query)}.")
        k, rules = np.array([self.k], dtype=np.int64), self.rules()
        found = Neighbours(*self.index_.search(query, int(self.k)))
        result = self.tally(found, k)
        if rules.fair and found.also_tied.any():
            found = Neighbours(*self.index_.search(query, int(self.k + found.also_tied.sum())))

        # Hold the same vote with each row as a class of its own, to see what each one gave.
        rows, labels = found.rows[0], self.labels_[found.rows[0]]
        ballot = (found.distances, np.arange(len(rows))[None], np.zeros((1, len(rows)), dtype=np.int64), k)
        return Explanation(
            neighbors=rows,
            distances=found.distances[0],
            labels=self.classes_[labels],
            seats=vote(*ballot, Rules(False, rules.fair, np.ones(len(rows)))).shares[0] * self.k,
            weights=vote(*ballot, rules._replace(worth=rules.worth[labels])).shares[0],
            votes=dict(zip(self.classes_.tolist(), result.shares[0].tolist(), strict=True)),
            prediction=self.classes_.tolist()[result.winners[0, 0]],
            tie=bool(result.draws[0, 0]),
        )

    def place(self, Q: Any) -> Floats:
        """Checked queries, moved to the space where the metric measures."""
        if getattr(self, "fitted_for_", None) != (self.metric, self.p):
            raise InputError("Call fit first, and again after changing the metric or p.")
        self._check_settings(len(self.labels_))
        queries = as_rows(Q, self.columns_, self.n_features_in_)
        self._check_measurable(queries)
        return self.move_(queries)

    def _check_settings(self, rows: int) -> None:
        check_k(self.k, rows)
        for name, allowed in (("weights", WEIGHTS), ("ties", TIES)):
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be {' or '.join(map(repr, allowed))}, not {getattr(self, name)!r}.")

    def _check_measurable(self, rows: Floats) -> None:
        if (bad := unmeasurable(self.metric, rows)).any():
            raise InputError(
                f"Row {bad.argmax()} (counting from 0) has no {self.metric} neighbours: "
                f"that metric needs {METRICS[self.metric].needs}."
            )

    # scikit-learn's Pipeline, clone and GridSearchCV need only these three.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        if unknown := settings.keys() - self.get_params().keys():
            raise InputError(f"KNNClassifier has no setting called {', '.join(sorted(unknown))}.")
        vars(self).update(settings)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags  # only scikit-learn itself calls this

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())


def check_k(k: Any, rows: float = np.inf) -> None:
    if isinstance(k, bool) or not isinstance(k, Integral) or k < 1:
        raise InputError(f"K must be a whole number from 1 up, not {k!r}.")
    if int(k) > rows:
        raise InputError(f"K is {k}, but there are only {rows} training rows.")
