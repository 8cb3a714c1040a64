"""Choosing settings from the data, by cross-validation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knn_core.analysis.settings import Grid, Settings
from knn_core.analysis.splits import Split, make_folds
from knn_core.analysis.sweep import best_row, joined, settings_at, sweep_parts
from knn_core.analysis.tasks import TASKS
from knn_core.data.dataset import Dataset
from knn_core.support.arrays import Ints

MOST_TESTED = 10_000  # held-out rows scored when choosing; every row still trains


class Choice(NamedTuple):
    settings: Settings
    peak: float | None  # the best headline score seen while choosing, which flatters the model


def choose(
    dataset: Dataset, settings: Settings, grid: Grid, rows: Ints | None = None, most_tested: int = MOST_TESTED
) -> Choice:
    """The best of `grid`, judged on `rows` alone."""
    rows, grid = np.arange(len(dataset)) if rows is None else rows, grid.suiting(dataset)
    if dataset.groups is not None and len(np.unique(dataset.groups[rows])) < 2:  # all there is to go by is its own rows
        dataset = dataset.shuffled()
    if len(rows) < 2:
        return Choice(settings.but(k=1), None)
    folds = make_folds(
        replace(dataset, tested=None) if dataset.tested is not None else dataset, Split(), settings.seed, rows
    )
    table = joined(list(sweep_parts(dataset, settings, grid, folds, most_tested)))
    return Choice(
        settings_at(table, best_row(table, grid), settings), float(table[TASKS[dataset.task].scores[0]].max())
    )
