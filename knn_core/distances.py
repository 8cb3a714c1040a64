"""How far apart two rows are.

Six formulas do all the measuring. A metric is one of them, applied to the rows as they are or after a transform.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from knn_core.support.arrays import Flags, Floats

TOLERANCE = 1e-9  # two distances, or two vote totals, this close in proportion are equal


def euclidean(a: Floats, b: Floats) -> float:
    """The straight line: sqrt(sum (a - b)²)."""
    total = 0.0
    for j in range(len(a)):
        total += (a[j] - b[j]) ** 2
    return math.sqrt(total)


def manhattan(a: Floats, b: Floats) -> float:
    """The walk along a street grid: sum |a - b|."""
    total = 0.0
    for j in range(len(a)):
        total += abs(a[j] - b[j])
    return total


def chebyshev(a: Floats, b: Floats) -> float:
    """The largest single difference: max |a - b|."""
    largest = 0.0
    for j in range(len(a)):
        gap = abs(a[j] - b[j])
        largest = gap if gap > largest else largest
    return largest


def minkowski(a: Floats, b: Floats, p: float, unit: float = 1.0) -> float:
    """(sum |a - b|^p)^(1/p). It comes out the same in any unit."""
    total = 0.0
    for j in range(len(a)):
        total += (abs(a[j] - b[j]) / unit) ** p
    return unit * total ** (1 / p)


def hamming(a: Floats, b: Floats) -> float:
    """The share of features that differ."""
    different = 0
    for j in range(len(a)):
        different += a[j] != b[j]
    return different / len(a)


def cosine(a: Floats, b: Floats) -> float:
    """1 - cos(angle). Rows come shrunk to length 1, and then that is half the squared straight line."""
    return euclidean(a, b) ** 2 / 2


def centred(rows: Floats) -> Floats:
    """Each row's ups and downs about its own mean."""
    rows = rows - rows[:, :1]  # removes a large offset exactly, which subtracting the mean would not
    return rows - rows.mean(axis=1, keepdims=True)


def centred_ranks(rows: Floats) -> Floats:
    """Each value's place within its row, less the middle place. Equal values share the average of their places."""
    order = np.argsort(rows, axis=1)
    ascending = np.take_along_axis(rows, order, axis=1)
    starts = np.ones(rows.shape, dtype=bool)
    starts[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    first, width = np.flatnonzero(starts), rows.shape[1]
    run = np.diff(first, append=rows.size)
    np.put_along_axis(ascending, order, np.repeat(first % width + (run - width) / 2, run).reshape(rows.shape), axis=1)
    return ascending


def extreme_rows(rows: Floats) -> Flags:
    """Those with a value over a thousand times as far from its column's median as nine in ten are."""
    ranked = np.sort(rows, axis=0).T  # gaps go last
    places = np.maximum((~np.isnan(ranked)).sum(axis=1) - 1, 0)[:, None] * [0, 1, 10, 19, 20] // 20
    least, low, median, high, most = np.take_along_axis(ranked, places, axis=1).T
    usual = np.where(high > low, np.maximum(high - median, median - low), np.inf)
    wild = np.maximum(most - median, median - least) / 1000 > usual
    return (np.abs(rows[:, wild] - median[wild]) / 1000 > usual[wild]).any(axis=1)


class Whitening:
    """Turns and stretches rows, so that the training rows have variance 1 in every direction."""

    def __init__(self, train: Floats) -> None:
        train = train[~extreme_rows(train)]  # one such row would flatten every direction that it lies in
        self.centre = train[0] + (train - train[0]).mean(axis=0)
        rows, is_wide = train - self.centre, train.shape[1] > len(train)
        unit = np.maximum(rows.max(axis=0), -rows.min(axis=0))
        unit[unit == 0] = np.inf
        rows /= unit
        _, spread, axes = np.linalg.svd(np.linalg.qr(rows.T if is_wide else rows, mode="r"))  # along the shorter side
        spread[spread <= 1e-7 * spread[0]] = np.inf  # a direction in which the data never moves is ignored
        axes = axes.T * (math.sqrt(len(train) - 1) / spread)
        self.matrix = (rows.T @ (axes / spread) if is_wide else axes) / unit[:, None]

    def __call__(self, rows: Floats) -> Floats:
        return (rows - self.centre) @ self.matrix


def _whitened_terms(gaps: Floats, p: float, train: Floats) -> Floats:
    """Negative where a difference is what the other features would lead one to expect."""
    matrix = Whitening(train).matrix
    matrix /= np.abs(matrix).max() or 1.0
    return gaps * (gaps @ matrix @ matrix.T)


class Metric(NamedTuple):
    title: str
    idea: str
    formula: Callable[..., float]
    working: str  # the formula in LaTeX; what is «in guillemets» is written once for each feature's A and B
    terms: Callable[[Floats, float, Floats], Floats] = lambda gaps, p, train: gaps**2  # each feature's part
    transform: Callable[[Floats], Callable[[Floats], Floats]] = lambda train: np.asarray  # fitted to training rows
    remark: str = ""  # what a reader of the working must know first
    needs: str = ""  # what a row must have for this metric to mean anything
    undefined: Callable[[Floats], Flags] = lambda rows: np.zeros(len(rows), dtype=bool)  # the rows that lack it
    noise: float = 0.0  # transforming rows rounds them: a straight line shorter than this is really 0

    @property
    def is_norm(self) -> bool:
        """Whether a distance is the length of a difference, so that a ball has one shape at any place and size."""
        return self.formula not in (cosine, hamming)


_STRAIGHT, _ANGLE = r"\sqrt{«(A - B)^2»}", r"1 - \frac{«A \cdot B»}{\sqrt{«A^2»} \; \sqrt{«B^2»}}"
_CORRELATION = Metric(
    "Correlation",
    "whether features rise and fall together",
    cosine,
    _ANGLE,
    transform=lambda train: centred,
    remark="Each row's own mean is subtracted from its values first.",
    needs="features that are not all equal",
    undefined=lambda rows: (rows == rows[:, :1]).all(axis=1),
    noise=1e-13,
)

METRICS = {
    "euclidean": Metric("Euclidean", "the straight line", euclidean, _STRAIGHT),
    "manhattan": Metric(
        "Manhattan", "the walk along a street grid", manhattan, "«|A - B|»", lambda gaps, p, train: abs(gaps)
    ),
    "chebyshev": Metric(
        "Chebyshev",
        "the largest single difference",
        chebyshev,
        r"\max(«|A - B|,»)",
        lambda gaps, p, train: (abs(gaps) > abs(gaps).max(axis=1, keepdims=True) * (1 - TOLERANCE)).astype(float),
    ),
    "minkowski": Metric(
        "Minkowski",
        "Manhattan at p = 1, Euclidean at 2, then towards Chebyshev",
        minkowski,
        "(«|A - B|^{P}»)^{1/P}",
        lambda gaps, p, train: abs(gaps) ** p,
    ),
    "cosine": Metric(
        "Cosine",
        "the angle seen from the origin",
        cosine,
        _ANGLE,
        needs="a feature that is not 0",
        undefined=lambda rows: (rows == 0).all(axis=1),
        noise=1e-13,
    ),
    "correlation": _CORRELATION,
    "spearman": _CORRELATION._replace(
        title="Spearman",
        idea="whether features come in the same order",
        transform=lambda train: centred_ranks,
        remark="Each row's values are replaced by their ranks, less the mean rank.",
    ),
    "hamming": Metric(
        "Hamming",
        "the share of features that differ",
        hamming,
        r"\frac{«[A \ne B]»}{N}",
        lambda gaps, p, train: 1.0 * (gaps != 0),
        remark="A bracket is 1 where the two values differ, and 0 where they are equal.",
    ),
    "mahalanobis": Metric(
        "Mahalanobis",
        "the straight line, allowing for features that move together",
        euclidean,
        _STRAIGHT,
        _whitened_terms,
        Whitening,
        "The features are first turned and stretched so that they are uncorrelated, each with variance 1.",
        noise=1e-11,
    ),
}
