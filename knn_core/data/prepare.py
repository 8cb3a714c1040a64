"""From a table's values to points that can be measured: select, impute, scale, one-hot encode.

Everything is learned from the training rows alone.
"""

from typing import Any

import numpy as np

from knn_core.data.dataset import Dataset
from knn_core.data.selection import top_features
from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_MAGNITUDE

SCALES = {
    "standard": "Standard (mean 0, SD 1)",
    "minmax": "Min-max (0 to 1)",
    "robust": "Robust (median, IQR)",
    "none": "None",
}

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
        self._impute(numbers, gaps)
        self.centre, self.spread = _scaling(numbers, scale)

        # One column for each category that the training rows have.
        seen = [np.unique(np.nan_to_num(dataset.values[rows, j], nan=_MISSING)) for j in used[is_text]]
        self.categorical = np.repeat(used[is_text], [len(codes) for codes in seen]).astype(np.int64)
        self.codes = np.concatenate([[], *seen])
        self.owners = np.concatenate([self.numeric, self.categorical])  # the feature behind each column of a point
        if not len(self.owners):
            raise InputError("The training rows have no values to measure.")
        self.points, self.empty = self._finish(numbers, gaps, dataset.values, rows)

    def apply(self, values: Floats, rows: Ints | None = None) -> tuple[Floats, Flags]:
        """Points for these rows, and which of the rows have no value in any feature that is used."""
        numbers = _columns(values, rows, self.numeric)
        gaps = np.isnan(numbers)
        self._impute(numbers, gaps)
        return self._finish(numbers, gaps, values, rows)

    def _impute(self, numbers: Floats, gaps: Flags) -> None:
        """Fill the gaps with medians of the training rows."""
        if gaps.any():
            columns = np.flatnonzero(gaps.any(axis=0))
            medians = np.zeros(numbers.shape[1])
            medians[columns] = np.nanmedian(_columns(self._values, self._rows, self.numeric[columns]), axis=0)
            np.copyto(numbers, medians, where=gaps)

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


def _scaling(numbers: Floats, scale: str) -> tuple[Floats, Floats]:
    """What to subtract from each column, and what to divide it by."""
    if scale == "none" or not numbers.size:
        return np.zeros(numbers.shape[1]), np.ones(numbers.shape[1])
    if scale == "minmax":
        centre = numbers.min(axis=0)
        spread = numbers.max(axis=0) - centre
    elif scale == "robust":
        low, centre, high = np.percentile(numbers, [25, 50, 75], axis=0)
        spread = high - low
    else:
        centre, spread = mean_and_deviation(numbers)
    return centre, np.where(spread > 0, spread, 1.0)


def mean_and_deviation(numbers: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation. A constant column gets exactly 0, and 1e300 does not overflow."""
    moved = numbers - numbers[0]
    mean = np.einsum("ij->j", moved) / len(moved)
    moved -= mean
    with np.errstate(over="ignore"):
        deviation = np.sqrt(np.einsum("ij,ij->j", moved, moved) / len(moved))
    if len(extreme := np.flatnonzero((deviation < 1e-140) | (deviation > 1e140))):
        deviation[extreme] = np.hypot.reduce(moved[:, extreme] / np.sqrt(len(moved)), axis=0, initial=0.0)
    return numbers[0] + mean, deviation
