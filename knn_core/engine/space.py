"""A metric made safe and quick to measure with: no square overflows, and float32 can screen its rows."""

import math
from typing import NamedTuple

import numpy as np

from knn_core.distances import METRICS, chebyshev, cosine, euclidean, hamming, manhattan, minkowski
from knn_core.engine.categories import NO_FLAG, Categories
from knn_core.engine.compiled import helper, summing_helper
from knn_core.support.arrays import Floats

EUCLIDEAN, MANHATTAN, CHEBYSHEV, MINKOWSKI, HAMMING = range(5)

_CODES = {
    summing_helper(euclidean): EUCLIDEAN,
    helper(cosine): EUCLIDEAN,
    summing_helper(manhattan): MANHATTAN,
    helper(chebyshev): CHEBYSHEV,
    helper(minkowski): MINKOWSKI,
    helper(hamming): HAMMING,
}


class Measure(NamedTuple):
    """What kernels know of a metric."""

    formula: int
    p: float
    noise: float
    angular: bool
    costs: Floats  # for each column of codes, what one flag that differs adds to the formula's sum
    width: int  # the number of columns, if the codes were spelled out


def takes_codes(metric: str) -> bool:
    """Whether each column just adds its own term to a sum. The other metrics need categories spelled out."""
    return metric in ("euclidean", "manhattan", "hamming")


class Space:
    """Where a metric measures. `place` takes any rows there."""

    def __init__(self, metric: str, p: float, train: Floats, categories: Categories) -> None:
        formula, numbers = METRICS[metric].formula, categories.split(train)[0]
        if formula is minkowski:
            formula = {1: manhattan, 2: euclidean, math.inf: chebyshev}.get(p, minkowski)
        p = float(p) if formula is minkowski else 2.0
        costs = categories.weights ** {manhattan: 1, hamming: 0}.get(formula, 2)
        width = numbers.shape[1] + int(categories.sizes.sum())
        self.measure = Measure(_CODES[formula], p, METRICS[metric].noise, formula is cosine, costs, width)
        self.transform = METRICS[metric].transform(train)
        self._seen = [np.unique(column) for column in numbers.T] if formula is hamming else []

    def place(self, rows: Floats) -> Floats:
        rows = self.transform(rows)
        return _numbered(self._seen, rows) if self._seen else _directions(rows) if self.measure.angular else rows


def _directions(rows: Floats) -> Floats:
    """Each row shrunk to length 1."""
    rows = rows / np.abs(rows).max(axis=1, keepdims=True)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return rows


def _numbered(seen: list[Floats], rows: Floats) -> Floats:
    """Each value as its place among the training values of its column, or -1. Only equality survives."""
    places = rows.copy()
    for column, values in enumerate(seen):
        place = np.searchsorted(values[:-1], rows[:, column])
        places[:, column] = np.where(values[place] == rows[:, column], place, -1)
    return places


@helper
def distance(measure: Measure, a: Floats, b: Floats) -> float:
    """Between two placed rows."""
    numbers, flags = len(a) - len(measure.costs), 0.0
    for j in range(len(measure.costs)):
        ours, theirs = a[numbers + j], b[numbers + j]
        flags += measure.costs[j] * ((ours != theirs) * (2 - (min(ours, theirs) == NO_FLAG)))
    length = _between_numbers(measure, a[:numbers], b[:numbers]) if numbers else 0.0
    if not len(measure.costs):
        return length
    if measure.formula == EUCLIDEAN:
        return math.sqrt(length * length + flags) if flags and length < 1e140 else length
    return length + flags if measure.formula == MANHATTAN else (length * numbers + flags) / measure.width


@helper
def _between_numbers(measure: Measure, a: Floats, b: Floats) -> float:
    if measure.formula == MANHATTAN:
        return manhattan(a, b)
    if measure.formula == HAMMING:
        return hamming(a, b)
    if measure.angular:
        apart = cosine(a, b)
        return apart if 2 * apart >= measure.noise**2 else 0.0
    length = euclidean(a, b) if measure.formula == EUCLIDEAN else 0.0
    if not 1e-140 < length < 1e140:  # in units of the largest difference, no power overflows or vanishes
        length = chebyshev(a, b)
        if length > 0 and measure.formula != CHEBYSHEV:
            length = minkowski(a, b, measure.p, length)
    return length if length >= measure.noise else 0.0
