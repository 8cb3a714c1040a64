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
    p: float  # the power of the terms that the formula sums
    noise: float
    angular: bool
    heights: Floats  # of the flags of each column of codes
    width: int  # the number of columns, if the codes were spelled out


def takes_codes(metric: str) -> bool:
    """Whether a distance is made of one term for each column. The other metrics need categories spelled out."""
    return metric in ("euclidean", "manhattan", "chebyshev", "minkowski", "hamming")


class Space:
    """Where a metric measures. `place` takes any rows there."""

    def __init__(self, metric: str, p: float, train: Floats, categories: Categories) -> None:
        formula, numbers = METRICS[metric].formula, categories.split(train)[0]
        if formula is minkowski:
            formula = {1: manhattan, 2: euclidean, math.inf: chebyshev}.get(p, minkowski)
        p = float({minkowski: p, manhattan: 1, hamming: 1, chebyshev: math.inf}.get(formula, 2))
        heights = categories.weights ** (formula is not hamming)
        width = numbers.shape[1] + int(categories.sizes.sum())
        self.measure = Measure(_CODES[formula], p, METRICS[metric].noise, formula is cosine, heights, width)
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
    numbers = len(a) - len(measure.heights)
    length = _between_numbers(measure, a[:numbers], b[:numbers]) if numbers else 0.0
    return _with_flags(measure, length, a, b, numbers) if len(measure.heights) else length


@helper
def _with_flags(measure: Measure, length: float, a: Floats, b: Floats, numbers: int) -> float:
    """The distance between the numbers, with one more term for each flag in which the codes after them differ."""
    a, b = a[numbers:], b[numbers:]
    if measure.formula in (CHEBYSHEV, MINKOWSKI):
        unit = length
        for j, height in enumerate(measure.heights):
            unit = max(unit, height * (a[j] != b[j]))
        if measure.formula == CHEBYSHEV or unit == 0:
            return unit
        total = (length / unit) ** measure.p
        for j, height in enumerate(measure.heights):
            if a[j] != b[j]:
                total += (height / unit) ** measure.p * _flags_between(a[j], b[j])
        return unit * total ** (1 / measure.p)
    total = 0.0
    for j, height in enumerate(measure.heights):
        total += (height * height if measure.formula == EUCLIDEAN else height) * _flags_between(a[j], b[j])
    if measure.formula == EUCLIDEAN:
        return math.sqrt(length * length + total) if total and length < 1e140 else length
    return length + total if measure.formula == MANHATTAN else (length * numbers + total) / measure.width


@helper
def _flags_between(code: float, other: float) -> int:
    return (code != other) * (2 - (min(code, other) == NO_FLAG))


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
