"""Each number as a few ramps, from 0 at one knot to 1 at the next. Any weighted sum of them is a broken line."""

from typing import NamedTuple

import numpy as np

from knn_core.data.scaling import mean_and_deviation
from knn_core.support.arrays import Floats, Ints, Singles

MOST_RAMPS = 8  # between quantiles; a sharp change in the classes adds two more
_CLEAR_CHANGE = 10  # chi-squared for each class


class Ramps(NamedTuple):
    column: Ints
    low: Floats
    high: Floats
    straight: Floats  # each ramp's height if the feature were only standardised, with its tails drawn in
    start: Floats  # and where learning starts: halfway from that to ranks

    def of(self, numbers: Floats) -> Singles:
        heights = numbers.take(self.column, axis=1)
        np.clip(heights, self.low, self.high, out=heights)
        return ((heights - self.low) / (self.high - self.low)).astype(np.float32)


def find_ramps(numbers: Floats, marks: Singles) -> Ramps:
    """`marks` are the labels as columns: one for each class, or the number itself."""
    rows, width = numbers.shape
    count = int(np.clip(rows / (4 * max(1, width)), 2, MOST_RAMPS))
    order = np.argsort(numbers.T, axis=1, kind="stable")
    ranked = np.take_along_axis(numbers.T, order, axis=1)
    means, deviations = mean_and_deviation(ranked.T)
    marks = (marks - marks.mean(axis=0)) / np.sqrt(marks.var(axis=0) + 0.01)
    parts = [(np.empty(0, np.int64), *np.empty((4, 0)))]
    for column, values in enumerate(ranked):
        distinct = values[np.r_[True, values[1:] > values[:-1]]]
        knots = distinct
        if len(distinct) > count + 1:
            knots = np.unique(_spaced(values, count + 1))
            extra = _spaced(distinct, count + 3 - len(knots))  # where one value fills many of the quantiles
            knots = np.unique(np.concatenate([knots, extra, _around_sharpest_change(values, marks[order[column]])]))
        if len(knots) > 1:
            scores = (knots - means[column]) / deviations[column]
            below, through = np.searchsorted(values, knots), np.searchsorted(values, knots, "right")
            places = np.interp((values - means[column]) / deviations[column], scores, np.arange(len(knots)))
            straight, ranks = (
                _standard(levels, places) for levels in (scores / np.hypot(1, scores / 3), below + through)
            )
            parts.append((np.full(len(knots) - 1, column), knots[:-1], knots[1:], straight, (straight + ranks) / 2))
    return Ramps(*map(np.concatenate, zip(*parts, strict=True)))


def _spaced(ascending: Floats, count: int) -> Floats:
    return ascending[(np.arange(count) * (len(ascending) - 1) + (count - 1) // 2) // (count - 1)]


def _standard(levels: Floats, places: Floats) -> Floats:
    """The steps between levels, scaled so that the rows at these places among them have a deviation of 1."""
    return np.diff(levels) / (np.interp(places, np.arange(len(levels)), levels).std() or 1.0)


def _around_sharpest_change(values: Floats, marks: Singles) -> Floats:
    """A value just below and one just above the cut that best separates the classes, if it clearly does."""
    rows, below = len(values), np.arange(1, len(values))
    gains = (marks.cumsum(axis=0)[:-1] ** 2).sum(axis=1) * rows / (below * (rows - below))
    gains[(values[1:] == values[:-1]) | (np.minimum(below, rows - below) < 5)] = 0
    cut, reach = int(gains.argmax()), max(1, int(0.15 * rows**0.5))
    return values[
        [max(0, cut + 1 - reach), min(rows - 1, cut + reach)] if gains[cut] > _CLEAR_CHANGE * marks.shape[1] else []
    ]
