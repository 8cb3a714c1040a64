"""From a table's values to points that can be measured: select, impute, scale, one-hot encode.

Everything is learned from the training rows alone.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_core.data.dataset import Dataset
from knn_core.data.scaling import SCALINGS
from knn_core.data.selection import top_features
from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_MAGNITUDE

_MISSING = -2.0  # a missing category is a category of its own


def _columns(values: Floats, rows: Ints | None, columns: Ints) -> Floats:
    """A copy of these rows of these ascending columns."""
    if len(columns) == values.shape[1]:
        return values.copy() if rows is None else values.take(rows, axis=0)
    return values.take(columns, axis=1) if rows is None else values[np.ix_(rows, columns)]


class Preparation:
    """Learns how to make points from some training rows, and keeps those rows' own `points`.

    A point has a column for each feature in `numeric`, then one for each pair of `categorical` and `codes`.
    """

    FITTED = ("numeric", "medians", "centre", "spread", "categorical", "codes")

    def __init__(self, dataset: Dataset, rows: Ints, scale: str, top: int | None = None, ranking: str = "f") -> None:
        self._values, self._rows = dataset.values, rows
        used = np.arange(len(dataset.features)) if top is None else np.sort(top_features(dataset, rows, top, ranking))
        is_text = np.array([dataset.features[j] in dataset.categories for j in used] if dataset.categories else False)
        is_text = np.broadcast_to(is_text, used.shape)

        self.numeric = used[~is_text]
        numbers = _columns(dataset.values, rows, self.numeric)
        gaps = np.isnan(numbers)
        if gaps.any() and not (present := ~gaps.all(axis=0)).all():
            self.numeric, numbers, gaps = self.numeric[present], numbers[:, present], gaps[:, present]
        self.medians = np.full(len(self.numeric), np.nan)  # each is worked out when a gap first needs it
        self._impute(numbers, gaps)
        self.centre, spread = SCALINGS[scale].fit(numbers)
        self.spread = np.where(spread > 0, spread, 1.0)

        # One column for each category that the training rows have.
        seen = [np.unique(np.nan_to_num(dataset.values[rows, j], nan=_MISSING)) for j in used[is_text]]
        self.categorical = np.repeat(used[is_text], [len(codes) for codes in seen]).astype(np.int64)
        self.codes = np.concatenate([[], *seen])
        if not len(self.owners):
            raise InputError("The training rows have no values to measure.")
        self.points, self.empty = self._finish(numbers, gaps, dataset.values, rows)

    @property
    def owners(self) -> Ints:
        """The feature behind each column of a point."""
        return np.concatenate([self.numeric, self.categorical])

    def fitted(self) -> dict[str, NDArray[Any]]:
        """All that was learned, from which `restored` makes the same points on any machine."""
        self._learn_medians(np.isnan(self.medians))
        return {name: getattr(self, name) for name in self.FITTED}

    @classmethod
    def restored(cls, dataset: Dataset, fitted: dict[str, NDArray[Any]]) -> "Preparation":
        preparation = cls.__new__(cls)
        vars(preparation).update(fitted, _values=dataset.values, _rows=None)
        preparation.points, preparation.empty = preparation.apply(dataset.values)
        return preparation

    def apply(self, values: Floats, rows: Ints | None = None) -> tuple[Floats, Flags]:
        """Points for these rows, and which of the rows have no value in any feature that is used."""
        numbers = _columns(values, rows, self.numeric)
        gaps = np.isnan(numbers)
        self._impute(numbers, gaps)
        return self._finish(numbers, gaps, values, rows)

    def _impute(self, numbers: Floats, gaps: Flags) -> None:
        """Fill the gaps with medians of the training rows."""
        if gaps.any():
            self._learn_medians(gaps.any(axis=0) & np.isnan(self.medians))
            np.copyto(numbers, self.medians, where=gaps)

    def _learn_medians(self, wanted: Flags) -> None:
        if wanted.any():
            numbers = _columns(self._values, self._rows, self.numeric[wanted])
            self.medians[wanted] = (np.nanmedian if np.isnan(numbers).any() else np.median)(numbers, axis=0)

    def _finish(self, numbers: Floats, gaps: Flags, values: Floats, rows: Ints | None) -> tuple[Floats, Flags]:
        with np.errstate(over="ignore"):
            numbers -= self.centre
            numbers /= self.spread
        np.clip(numbers, -MAX_MAGNITUDE, MAX_MAGNITUDE, out=numbers)
        empty: Any = gaps.all(axis=1) if gaps[:, :1].any() or not gaps.size else np.zeros(len(gaps), dtype=bool)
        if not len(self.codes):
            return numbers, empty
        features, feature_of_code = np.unique(self.categorical, return_inverse=True)
        codes = np.nan_to_num(_columns(values, rows, features), nan=_MISSING, copy=False)
        points = np.hstack([numbers, codes.take(feature_of_code, axis=1) == self.codes])
        return points, empty & (codes == _MISSING).all(axis=1)
