"""From a table's values to points that can be measured: select, impute, scale, code the categories.

Everything is learned from the training rows alone.
"""

import hashlib
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_core.data.dataset import Dataset
from knn_core.data.learning.learned import MOST_CELLS, MOST_ROWS, Learned, in_order_of_content, learn
from knn_core.data.scaling import SCALINGS
from knn_core.data.selection import top_features
from knn_core.engine.categories import NO_CATEGORIES, NO_FLAG, Categories
from knn_core.support import memory
from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_MAGNITUDE

_MOST_KEPT = 40  # learned scalings for one dataset
_MISSING = np.inf  # a missing category is a category of its own


def screened(rows: int, features: int) -> int | None:
    """How many of the most telling features learning starts from, if there are far more."""
    most = int(np.clip(rows / 2, 60, 400))
    return most if features > 2 * most else None


def _columns(values: Floats, rows: Ints | None, columns: Ints) -> Floats:
    """A copy of these rows of these ascending columns."""
    if len(columns) == values.shape[1]:
        return values.copy() if rows is None else values.take(rows, axis=0)
    return values.take(columns, axis=1) if rows is None else values[np.ix_(rows, columns)]


class Preparation:
    """Learns how to make points from some training rows, and keeps those rows' own `points`.

    An `encoded` row has a column for each feature in `numeric`, then a code for each feature in `categorical`.
    A point is the same, except that learned scaling bends and weights the numbers and puts its blends after them.
    Unless the points are `coded`, each code is spelled out: as a flag for each pair of `categorical` and `codes`.
    """

    FITTED = ("numeric", "medians", "centre", "spread", "categorical", "codes")

    def __init__(
        self,
        dataset: Dataset,
        rows: Ints,
        scale: str,
        top: int | None = None,
        ranking: str = "f",
        seed: int = 0,
        coded: bool = False,
        kept: Ints | None = None,
    ) -> None:
        """With `kept`, the points are of those rows instead, and their categories have flags too."""
        self._values, self._rows, self.coded = dataset.values, rows, coded
        self.learned: Learned | None = None
        learns = SCALINGS[scale].learns
        top = top or (screened(len(rows), len(dataset.features)) if learns else None)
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

        # One flag for each category that the training rows have.
        flagged = rows if kept is None else np.concatenate([rows, kept])
        seen = [np.unique(np.fmin(dataset.values[flagged, j], _MISSING)) for j in used[is_text]]
        gappy = self.numeric[gaps.any(axis=0) & learns]  # that a number is missing may tell something too
        self.categorical = np.r_[np.repeat(used[is_text], [len(codes) for codes in seen]), gappy].astype(np.int64)
        self.codes = np.concatenate([[], *seen, np.full(len(gappy), _MISSING)])
        if not len(self.owners):
            raise InputError("The training rows have no values to measure.")
        if learns:
            key = (hashlib.sha256(rows.tobytes()).digest(), top, ranking, seed, self.codes.tobytes())
            self.learned = dataset.learned.get(key) or self._learn(dataset, numbers, seed)
            if len(dataset.learned) < _MOST_KEPT:
                dataset.learned[key] = self.learned
        encoded, self.empty = (
            self._finish(numbers, gaps, dataset.values, rows) if kept is None else self.encode(dataset.values, kept)
        )
        self.points = self.embed(encoded)

    def _learn(self, dataset: Dataset, numbers: Floats, seed: int) -> Learned:
        """From the raw numbers, which no order of the rows can round differently."""
        order = in_order_of_content(dataset.row_keys[self._rows], dataset.truth[self._rows], seed)
        order = order[: np.clip(MOST_CELLS // len(self.owners), 1_000, MOST_ROWS)]
        rows = self._rows[order]
        groups = rows if dataset.groups is None else dataset.groups[rows]
        flags = self.flags.spelled_out(self._coded(dataset.values, rows)[0])
        learned = learn(numbers[order], flags, self.categorical, dataset.truth[rows], groups, seed)
        sizes, extra = np.diff(learned.starts), (0, len(self.codes))
        centre, spread = np.pad(self.centre, extra), np.pad(self.spread, extra, constant_values=1)
        return learned._replace(knots=(learned.knots - centre.repeat(sizes)) / spread.repeat(sizes))

    @property
    def owners(self) -> Ints:
        """The feature behind each number and each flag."""
        return np.concatenate([self.numeric, self.categorical])

    @property
    def columns(self) -> Ints:
        """The feature behind each encoded column."""
        return np.concatenate([self.numeric, self.categorical[self._firsts]])

    @cached_property
    def _firsts(self) -> Ints:
        """Each feature's first flag."""
        return np.flatnonzero(np.diff(self.categorical, prepend=-1))

    @cached_property
    def flags(self) -> Categories:
        return Categories(np.diff(self._firsts, append=len(self.codes)), np.ones(len(self._firsts)))

    @cached_property
    def _weighted(self) -> Categories:
        if self.learned is None:
            return self.flags
        return self.flags._replace(weights=self.learned.of_flags(len(self.numeric))[self._firsts, 0])

    @property
    def categories(self) -> Categories:
        """Those that are codes in a point."""
        return self._weighted if self.coded else NO_CATEGORIES

    def fitted(self) -> dict[str, NDArray[Any]]:
        """All that was learned, from which `restored` makes the same points on any machine."""
        self._learn_medians(np.isnan(self.medians))
        return {name: getattr(self, name) for name in self.FITTED} | (self.learned._asdict() if self.learned else {})

    @classmethod
    def restored(cls, dataset: Dataset, fitted: dict[str, NDArray[Any]], coded: bool) -> Preparation:
        preparation = cls.__new__(cls)
        vars(preparation).update(
            {name: fitted[name] for name in cls.FITTED}, _values=dataset.values, _rows=None, coded=coded
        )
        preparation.learned = Learned(*map(fitted.__getitem__, Learned._fields)) if "knots" in fitted else None
        preparation.points, preparation.empty = preparation.apply(dataset.values)
        return preparation

    def apply(self, values: Floats, rows: Ints | None = None) -> tuple[Floats, Flags]:
        """Points for these rows, and which of the rows have no value in any feature that is used."""
        encoded, empty = self.encode(values, rows)
        return self.embed(encoded), empty

    def embed(self, encoded: Floats) -> Floats:
        points, numbers = encoded, len(self.numeric)
        if learned := self.learned:
            points = learned.apply(encoded, numbers)
            if len(self.codes):
                parts = learned.of_flags(numbers)[:, 1:]
                points[:, numbers : numbers + learned.blends] += self.flags.sum_of(encoded, parts)
                points[:, numbers + learned.blends :] = encoded[:, numbers:]
        if self.coded or not len(self.codes):
            return points
        size = 3 * 8 * len(points) * len(self.owners)  # a metric's transform and the index make copies
        memory.check(size)
        memory.claim(points := self._weighted.spelled_out(points), size)
        return points

    def encode(self, values: Floats, rows: Ints | None = None) -> tuple[Floats, Flags]:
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
        codes, all_missing = self._coded(values, rows)
        return np.hstack([numbers, codes]), empty & all_missing

    def _coded(self, values: Floats, rows: Ints | None) -> tuple[Floats, Flags]:
        """Each category's place among its feature's flags, and which rows have none of these features."""
        features = self.categorical[self._firsts]
        codes = values.take(features, axis=1) if rows is None else values[np.ix_(rows, features)]
        all_missing = np.isnan(codes).all(axis=1)
        for column, seen in zip(codes.T, np.split(self.codes, self._firsts[1:]), strict=False):
            places = np.searchsorted(seen[:-1], own := np.fmin(column, _MISSING))
            column[:] = np.where(seen[places] == own, places, NO_FLAG)
        return codes, all_missing

    def importance(self) -> tuple[Ints, Floats]:
        """Under learned scaling, the features in use, those that count most first, and their parts of the whole."""
        assert self.learned is not None
        features, owner = np.unique(self.owners, return_inverse=True)
        parts = np.bincount(owner, self.learned.importance)
        order = np.argsort(-parts, kind="stable")
        return features[order], parts[order] / (parts.sum() or 1.0)
