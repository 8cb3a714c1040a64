"""How far apart two rows are.

Five formulas do all the measuring. The other metrics first move every row to a space
where straight-line distance gives their answer.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from knn_core.engine.compiled import helper, summing_helper
from knn_core.support.arrays import Flags, Floats
from knn_core.support.errors import InputError

TOLERANCE = 1e-9  # two distances, or two vote totals, this close in proportion are equal

EUCLIDEAN, MANHATTAN, CHEBYSHEV, MINKOWSKI, HAMMING = range(5)


@summing_helper
def euclidean(a: Floats, b: Floats) -> float:
    """The straight line: sqrt(sum (a - b)²)."""
    total = 0.0
    for j in range(len(a)):
        total += (a[j] - b[j]) ** 2
    if 1e-280 < total < 1e280:
        return math.sqrt(total)
    return minkowski(a, b, 2.0)  # the squares were too large or too small for a float


@summing_helper
def manhattan(a: Floats, b: Floats) -> float:
    """The walk along a street grid: sum |a - b|."""
    total = 0.0
    for j in range(len(a)):
        total += abs(a[j] - b[j])
    return total


@helper
def chebyshev(a: Floats, b: Floats) -> float:
    """The largest single difference: max |a - b|."""
    largest = 0.0
    for j in range(len(a)):
        gap = abs(a[j] - b[j])
        largest = gap if gap > largest else largest
    return largest


@helper
def minkowski(a: Floats, b: Floats, p: float) -> float:
    """(sum |a - b|^p)^(1/p), in units of the largest difference so that no power overflows."""
    unit = chebyshev(a, b)
    if unit == 0:
        return 0.0
    total = 0.0
    for j in range(len(a)):
        total += (abs(a[j] - b[j]) / unit) ** p
    return unit * total ** (1 / p)


@helper
def hamming(a: Floats, b: Floats) -> float:
    """The share of features that differ."""
    different = 0
    for j in range(len(a)):
        different += a[j] != b[j]
    return different / len(a)


class Ruler(NamedTuple):
    """A formula, and how to read it."""

    formula: int
    p: float = 2.0
    noise: float = 0.0  # moving rows to another space rounds them: a length below this is really 0
    angular: bool = False  # for rows of length 1, 1 - cos(angle) is half the squared distance


@helper
def distance(ruler: Ruler, a: Floats, b: Floats) -> float:
    if ruler.formula == MANHATTAN:
        return manhattan(a, b)
    if ruler.formula == CHEBYSHEV:
        return chebyshev(a, b)
    if ruler.formula == MINKOWSKI:
        return minkowski(a, b, ruler.p)
    if ruler.formula == HAMMING:
        return hamming(a, b)
    length = euclidean(a, b)
    if length < ruler.noise:
        return 0.0
    return length**2 / 2 if ruler.angular else length


def directions(rows: Floats) -> Floats:
    """Each row shrunk to length 1, so that only its direction counts."""
    rows = rows / np.abs(rows).max(axis=1, keepdims=True)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return rows


def patterns(rows: Floats) -> Floats:
    """Each row's ups and downs about its own mean, shrunk to length 1."""
    rows = rows - rows[:, :1]  # removes a large offset exactly, which subtracting the mean would not
    rows -= rows.mean(axis=1, keepdims=True)
    return directions(rows)


def ranks(rows: Floats) -> Floats:
    """Each value's place within its row, from 1. Equal values share the average of their places."""
    order = np.argsort(rows, axis=1)
    ascending = np.take_along_axis(rows, order, axis=1)
    starts = np.ones(rows.shape, dtype=bool)
    starts[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    first = np.flatnonzero(starts)
    run = np.diff(first, append=rows.size)
    places = np.repeat(first % rows.shape[1] + (run + 1) / 2, run).reshape(rows.shape)
    np.put_along_axis(ascending, order, places, axis=1)
    return ascending


def rank_patterns(rows: Floats) -> Floats:
    return patterns(ranks(rows))


def whitening(train: Floats) -> tuple[Floats, Floats]:
    """The centre and the matrix that give the training rows unit variance in every direction."""
    centre = train[0] + (train - train[0]).mean(axis=0)
    centred = train - centre
    unit = np.abs(centred).max(axis=0)
    unit[unit == 0] = np.inf
    _, spread, axes = np.linalg.svd(np.linalg.qr(centred / unit, mode="r"), full_matrices=False)
    varies = spread > 1e-7 * spread[0]  # a direction in which the data never moves has no scale, so it is ignored
    if not varies.any():
        return centre, np.zeros((train.shape[1], 1))
    return centre, axes[varies].T / spread[varies] * math.sqrt(len(train) - 1) / unit[:, None]


def whitened(centre: Floats, matrix: Floats, rows: Floats) -> Floats:
    return (rows - centre) @ matrix


def numbered(seen: list[Floats], rows: Floats) -> Floats:
    """Each value as its place among the training values of its column, or -1. Only equality survives."""
    places = np.empty_like(rows)
    for column, values in enumerate(seen):
        place = np.searchsorted(values[:-1], rows[:, column])
        places[:, column] = np.where(values[place] == rows[:, column], place, -1)
    return places


Mover = Callable[[Floats], Floats]


class Metric(NamedTuple):
    title: str
    idea: str
    ruler: Ruler
    mover: Callable[[Floats], Mover] = lambda train: np.asarray  # training rows -> how to move any row
    needs: str = ""  # what a row must have for this metric to mean anything


_ANGLE = Ruler(EUCLIDEAN, noise=1e-13, angular=True)
_UNEVEN = "features that are not all equal"

METRICS = {
    "euclidean": Metric("Euclidean", "the straight line", Ruler(EUCLIDEAN)),
    "manhattan": Metric("Manhattan", "the walk along a street grid", Ruler(MANHATTAN)),
    "chebyshev": Metric("Chebyshev", "the largest single difference", Ruler(CHEBYSHEV)),
    "minkowski": Metric("Minkowski", "Manhattan at p = 1, Euclidean at 2, then towards Chebyshev", Ruler(MINKOWSKI)),
    "cosine": Metric(
        "Cosine", "the angle seen from the origin", _ANGLE, lambda _: directions, "a feature that is not 0"
    ),
    "correlation": Metric(
        "Correlation", "whether features rise and fall together", _ANGLE, lambda _: patterns, _UNEVEN
    ),
    "spearman": Metric("Spearman", "whether features come in the same order", _ANGLE, lambda _: rank_patterns, _UNEVEN),
    "hamming": Metric(
        "Hamming",
        "the share of features that differ",
        Ruler(HAMMING),
        lambda train: partial(numbered, [np.unique(column) for column in train.T]),
    ),
    "mahalanobis": Metric(
        "Mahalanobis",
        "the straight line, allowing for features that move together",
        Ruler(EUCLIDEAN, noise=1e-11),
        lambda train: partial(whitened, *whitening(train)),
    ),
}


def ruler_for(metric: str, p: float) -> Ruler:
    if metric not in METRICS:
        raise InputError(f"There is no metric called {metric!r}. Choose from {', '.join(METRICS)}.")
    if metric != "minkowski":
        return METRICS[metric].ruler
    if not p >= 1:
        raise InputError(f"Minkowski's p must be at least 1, not {p}.")
    return Ruler({1: MANHATTAN, 2: EUCLIDEAN, math.inf: CHEBYSHEV}.get(p, MINKOWSKI), float(p))


def unmeasurable(metric: str, rows: Floats) -> Flags:
    """Which rows have no distance to anything: they have no direction, or no pattern."""
    if metric == "cosine":
        return (rows == 0).all(axis=1)
    if metric in ("correlation", "spearman"):
        return (rows == rows[:, :1]).all(axis=1)
    return np.zeros(len(rows), dtype=bool)
