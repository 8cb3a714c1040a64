"""Generated data has a known truth and no end, so a model of it can be set beside the best there could be."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState

from knn_core.analysis.model import Model
from knn_core.analysis.settings import Settings
from knn_core.data.dataset import Dataset
from knn_core.data.generators import GENERATORS, Recipe, generate
from knn_core.support.arrays import Floats, Ints

FRESH_ROWS = 5_000
MOST_ROWS = 5_000  # of the data whose curves are worked out
_CENTRES, _LEAST_SPREAD, _LARGEST_K = 6_000, 0.05, 200


def has_truth(data: str) -> bool:
    """Whether it is drawn at random, in one feature or two."""
    return data in GENERATORS and "seed" in GENERATORS[data].controls and bool(GENERATORS[data].features)


class _Steady(RandomState):
    """Gives every point the same noise: so many standard deviations."""

    def __init__(self, deviations: float) -> None:
        super().__init__(0)
        self.deviations = deviations

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return np.full(size, loc + scale * self.deviations)


class Truth:
    """Every generator adds round Gaussian noise to some centres, so each class's density is a sum of bells."""

    def __init__(self, recipe: Recipe) -> None:
        make, many = GENERATORS[recipe.data].make, replace(recipe, n=_CENTRES)
        (centres, labels), (shifted, _) = make(many, _Steady(0)), make(many, _Steady(1))
        spreads = np.maximum(shifted[:, 0] - centres[:, 0], _LEAST_SPREAD)
        self.bells, self.counts = np.unique(
            np.column_stack([centres, spreads.round(9), labels]), axis=0, return_counts=True
        )

    def densities(self, xs: Floats, ys: Floats) -> Floats:
        """Of shape (classes, ys, xs), up to one factor."""
        x, y, spread, labels = self.bells.T
        across, up = (np.exp(-0.5 * ((axis[:, None] - at) / spread) ** 2) / spread for axis, at in ((xs, x), (ys, y)))
        return np.array([(up * self.counts)[:, labels == c] @ across[:, labels == c].T for c in np.unique(labels)])

    def winners(self, xs: Floats, ys: Floats) -> Ints:
        """The Bayes classifier: the likeliest class, or -1 where none is ever seen."""
        densities = self.densities(xs, ys)
        return np.where(densities.max(axis=0) > 1e-6 * self.counts.sum(), densities.argmax(axis=0), -1)

    def bayes_error(self) -> float:
        reach = 5 * self.bells[:, 2].max()
        densities = self.densities(*(np.linspace(at.min() - reach, at.max() + reach, 300) for at in self.bells.T[:2]))
        return float(1 - densities.max(axis=0).sum() / densities.sum())


class ErrorCurves(NamedTuple):
    """The share that is wrong or, for numbers, the RMSE."""

    ks: Ints
    training: Floats
    fresh: Floats
    least: float  # what even the truth gets wrong
    straight: float | None  # a least-squares line's, for a number from one feature


def straight_line(dataset: Dataset) -> np.polynomial.Polynomial:
    """Least squares, on the one feature."""
    known = ~np.isnan(dataset.values[:, 0])
    x, y = dataset.values[known, 0], dataset.truth[known]
    return np.polynomial.Polynomial.fit(x, y, 1) if np.ptp(x) else np.polynomial.Polynomial([y.mean()])


def error_curves(recipe: Recipe, dataset: Dataset, settings: Settings) -> ErrorCurves:
    """For a model of `dataset`, which is the recipe's rows, perhaps edited."""
    fresh = generate(replace(recipe, n=FRESH_ROWS, seed=1_000_000))  # a seed that no link can name
    model = Model(dataset, settings)
    ks = np.arange(1, min(max(1, len(model.rows) * 3 // 4), _LARGEST_K) + 1)  # beyond that, only ties differ

    def error(rows: Dataset, answers: Any) -> Floats:
        if rows.targets is None:
            return np.mean(answers != rows.truth[:, None], axis=0)
        return np.sqrt(np.nanmean((answers - rows.truth[:, None]) ** 2, axis=0))

    training, tested = (
        error(rows, model.vote(*model.preparation.apply(rows.values), ks.tolist()).answers) for rows in (dataset, fresh)
    )
    if (truth := GENERATORS[recipe.data].truth) is None:
        return ErrorCurves(ks, training, tested, Truth(recipe).bayes_error(), None)
    line = float(error(fresh, straight_line(dataset)(fresh.values))[0]) if len(dataset.features) == 1 else None
    return ErrorCurves(ks, training, tested, float(error(fresh, truth(fresh.values)[:, None])[0]), line)
