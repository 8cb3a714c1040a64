"""A row beside the neighbours that carry its vote, as records with the values that their table has."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knn_core.analysis.model import Model
from knn_core.analysis.splits import stratified_sample
from knn_core.data.dataset import Dataset
from knn_core.data.scaling import mean_and_deviation
from knn_core.data.selection import feature_scores
from knn_core.support.arrays import Flags, Floats
from knn_core.support.wording import number

MOST_NEIGHBOURS, MOST_FEATURES = 5, 20
_ALIKE, _DIFFERENT = 0.25, 1.0  # standard deviations apart
_SAMPLE = 5_000


class Records(NamedTuple):
    features: list[str]  # those that count most first
    own: list[str]
    ids: NDArray[Any]  # this and the rest have an entry for each neighbour
    labels: NDArray[Any]
    votes: Floats
    distances: Floats
    cells: list[list[str]]
    alike: Flags
    different: Flags
    values: Floats  # the row's own and then the neighbours', as they were read


def _deviation(column: Floats) -> float:
    present = column[~np.isnan(column)]
    return float(mean_and_deviation(present[:, None])[1][0]) if len(present) else 0.0


class RecordFinder:
    """`table` is the model's dataset as it was before any transform."""

    def __init__(self, model: Model, table: Dataset) -> None:
        self.model, self.table = model, table
        sample, used = stratified_sample(model.dataset, _SAMPLE, rows=model.rows), np.unique(model.preparation.owners)
        if model.preparation.learned:
            used = model.preparation.importance()[0]
        elif len(used) > MOST_FEATURES:
            used = used[np.argsort(-feature_scores(model.dataset, sample, "f")[used], kind="stable")]
        self.shown = used[:MOST_FEATURES]
        self.names = [table.features[feature] for feature in self.shown]
        columns = model.dataset.values[np.ix_(sample, self.shown)].T
        # Two categories are the same or far apart.
        self.units = np.where([name in table.categories for name in self.names], 0, list(map(_deviation, columns)))

    def of(self, values: Floats) -> Records | None:
        """None for a row that has no neighbours."""
        model = self.model
        seen = model.settings.transformed(values[None], model.dataset)
        points, empty = model.preparation.apply(seen)
        if not model.answerable(points, empty)[0]:
            return None
        why = model.estimator.explain(points[0])
        leading = np.argsort(-why.weights, kind="stable")[:MOST_NEIGHBOURS]
        rows = model.rows[why.neighbors[leading]]
        theirs, ours = model.dataset.values[np.ix_(rows, self.shown)], seen[0, self.shown]
        gaps = np.abs(theirs - ours)
        alike = (gaps <= _ALIKE * self.units) | (np.isnan(theirs) & np.isnan(ours))
        different = (gaps > _DIFFERENT * self.units) | (np.isnan(theirs) != np.isnan(ours))
        as_read = self.table.values[np.searchsorted(self.table.row_serials, model.dataset.row_serials[rows])]
        neighbours = (model.dataset.row_ids[rows], why.labels[leading], why.weights[leading], why.distances[leading])
        titles = list(map(self.table.title, self.names))
        return Records(
            titles,
            self._cells(values),
            *neighbours,
            list(map(self._cells, as_read)),
            alike,
            different,
            np.vstack([values, as_read]),
        )

    def _cells(self, values: Floats) -> list[str]:
        def cell(name: str, value: float) -> str:
            if np.isnan(value) or (kinds := self.table.spellings.get(name)) is None:
                return "" if np.isnan(value) else number(value, 10)
            return kinds[int(value)] if 0 <= value < len(kinds) else "(a new category)"

        return list(map(cell, self.names, values[self.shown].tolist(), strict=True))
