"""Generated data has no end, so a model of it can be tested on as many fresh rows as are wanted."""

from dataclasses import replace

import numpy as np

from knn_core.analysis.model import Model
from knn_core.analysis.settings import Settings
from knn_core.data.dataset import Dataset
from knn_core.data.generators import Recipe, generate
from knn_core.support.arrays import Floats

FRESH_ROWS = 5_000


def fresh_sample(recipe: Recipe) -> Dataset:
    return generate(replace(recipe, n=FRESH_ROWS, seed=recipe.seed + 1_000_000))  # a seed that no link can name


def straight_line(dataset: Dataset) -> np.polynomial.Polynomial:
    """Least squares, on the one feature."""
    known = ~np.isnan(dataset.values[:, 0])
    x, y = dataset.values[known, 0], dataset.truth[known]
    return np.polynomial.Polynomial.fit(x, y, 1) if np.ptp(x) else np.polynomial.Polynomial([y.mean()])


def errors_on_fresh_rows(recipe: Recipe, settings: Settings) -> tuple[Floats, float]:
    """The RMSE at each K from 1, and that of a straight line."""
    dataset, fresh = generate(recipe), fresh_sample(recipe)
    model = Model(dataset, settings)
    means = model.vote(*model.preparation.apply(fresh.values), range(1, len(dataset) + 1)).answers
    answers = np.column_stack([means, straight_line(dataset)(fresh.values[:, 0])])
    errors = np.sqrt(np.mean((answers - fresh.truth[:, None]) ** 2, axis=0))
    return errors[:-1], float(errors[-1])
