"""What any K-nearest-neighbours estimator does before it looks at a label: check, index and find rows."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from knn_core.distances import METRICS
from knn_core.engine.categories import Categories
from knn_core.engine.copies import Copies
from knn_core.engine.index import Index, Reducer, distances_and_rows
from knn_core.engine.space import Space
from knn_core.support.arrays import Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.inputs import as_rows, check_choice, check_k, check_p
from knn_core.voting import TIES, WEIGHTINGS


@dataclass(eq=False)
class Estimator:
    k: int = 5
    metric: str = "euclidean"
    p: float = 2.0
    weights: str = "uniform"
    ties: str = "fair"

    def remember(self, rows: Floats, columns: list[Any] | None, categories: Categories) -> Copies:
        """Index the training rows, and tell which of them are identical."""
        check_choice("metric", self.metric, METRICS)
        if self.metric == "minkowski":
            check_p(self.p)
        self._check(rows, len(rows))
        self.columns_, self.n_features_in_ = columns, rows.shape[1]
        self.space_, self._fitted_for = Space(self.metric, self.p, rows, categories), (self.metric, self.p)
        # A copy keeps the model safe from later edits to X, but is too dear for a large table.
        self._index = Index(self.space_.place(rows.copy() if rows.nbytes < 2**24 else rows), self.space_.measure)
        return self._index.copies

    def kneighbors(self, X: Any, k: int | None = None) -> tuple[Floats, Ints]:
        """Distances and training rows, each of shape (queries, k), nearest first."""
        distances, rows = self.search(X, self.k if k is None else k)
        return distances, rows

    def nearest(self, q: Any) -> tuple[Floats, Ints]:
        """The distances and rows that hold part of a seat for one query."""
        if hasattr(q, "to_frame"):
            q = q.to_frame().T if self.columns_ else q.to_numpy()
        query = self.place(q if np.ndim(q) == 2 else [q])
        if len(query) != 1:
            raise InputError(f"explain takes one query, not {len(query)}.")
        return self._index.nearest(query, int(self.k), with_ties=self.ties == "fair")

    def search(self, Q: Any, k: int, reduce: Reducer = distances_and_rows, grouped: bool = False) -> tuple[Any, ...]:
        """The arrays that `reduce` makes of the K nearest rows, a chunk of queries at a time; see `Index.search`."""
        queries = self.place(Q)
        check_k(k, len(self._index.points))
        return self._index.search(queries, int(k), reduce, grouped, len(getattr(self, "classes_", ())))

    def search_own(
        self, rows: Ints, k: int, reduce: Reducer = distances_and_rows, left_out: Ints | None = None
    ) -> tuple[Any, ...]:
        """The same for training rows (ascending). Each is no neighbour of its own, or has none of its `left_out`."""
        left_out = np.ascontiguousarray(rows[:, None] if left_out is None else left_out, dtype=np.int64)
        check_k(k, len(self._index.points) - left_out.shape[1])
        return self._index.search_own(rows, int(k), reduce, len(getattr(self, "classes_", ())), left_out)

    def distances_from(self, point: Floats, others: Floats) -> Floats:
        """By the fitted metric, between rows that need not be training rows."""
        return Index(self.place([point]), self.space_.measure).search(self.place(others), 1)[0][:, 0]

    def place(self, Q: Any) -> Floats:
        """Checked queries, in the space where the metric measures."""
        if getattr(self, "_fitted_for", None) != (self.metric, self.p):
            raise InputError("Call fit first, and again after changing the metric or p.")
        queries = as_rows(Q, self.columns_, self.n_features_in_)
        self._check(queries, len(self._index.points))
        return self.space_.place(queries)

    def _check(self, rows: Floats, training_rows: int) -> None:
        check_k(self.k, training_rows)
        check_choice("weights", self.weights, WEIGHTINGS)
        check_choice("ties", self.ties, TIES)
        if (bad := METRICS[self.metric].undefined(rows)).any():
            raise InputError(
                f"Row {bad.argmax()} (counting from 0) has no {self.metric} neighbours: "
                f"that metric needs {METRICS[self.metric].needs}."
            )

    # scikit-learn's Pipeline, clone and GridSearchCV need these.

    @property
    def feature_names_in_(self) -> Any:
        if not (self.columns_ and all(isinstance(name, str) for name in self.columns_)):
            raise AttributeError("It was fitted without names for its features.")
        return np.array(self.columns_, dtype=object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        if unknown := settings.keys() - self.get_params().keys():
            raise InputError(f"{type(self).__name__} has no setting called {', '.join(sorted(unknown))}.")
        vars(self).update(settings)
        return self
