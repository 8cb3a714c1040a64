"""Which model scores each held-out row."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from knn_core.analysis.choosing import choose
from knn_core.analysis.finding import Goal
from knn_core.analysis.held_out import blocks_of, each_apart, scored_folds
from knn_core.analysis.model import Model, prepare
from knn_core.analysis.settings import Grid, Settings, automatic_k
from knn_core.analysis.splits import Split
from knn_core.data.dataset import Dataset
from knn_core.support import progress
from knn_core.support.arrays import Ints


def grid_inside_folds(dataset: Dataset, settings: Settings, tuned: Grid | None) -> Grid | None:
    """What each fold must choose for itself, if anything."""
    return None if settings.learns_k else automatic_k(settings, dataset) if settings.k is None else tuned


class Plan:
    """How held-out rows are scored. Settings are chosen, and a model learned, once for each of the `rounds`."""

    def __init__(
        self, dataset: Dataset, settings: Settings, split: Split, tuned: Grid | None, goal: Goal | None
    ) -> None:
        self.dataset, self.grid = dataset, grid_inside_folds(dataset, settings, tuned)
        self.folds = scored_folds(dataset, split, settings.seed)
        self.settings = settings if self.grid else settings.fitting(self.folds.fewest_training_rows)
        chooses = self.grid is not None or (goal is not None and goal.threshold is None)
        self.rounds = blocks_of(dataset, settings, self.folds, chooses) or self.folds

    def fit(self, number: int) -> tuple[Settings, Model]:
        dataset, train, share = self.dataset, self.rounds.train(number), 0.7 if self.grid else 0
        with progress.stage(0, share):
            inside = choose(dataset, self.settings, self.grid, train).settings if self.grid else self.settings
        if self.rounds is self.folds:
            return inside, Model(dataset, inside, train)
        return inside, Model(dataset, inside, self.folds.rows, prepare(dataset, inside, train, self.folds.rows))

    def apart_from(self, row: int, model: Model) -> Model:
        """The model of the row's round, without the row or its group."""
        own = self.folds.numbers == self.folds.numbers[row]
        return model if self.rounds is self.folds else model.without(self.folds.rows[own])

    def votes(self, number: int, model: Model) -> Iterator[tuple[Ints, Any]]:
        """The round's scored rows and their votes, in pieces."""
        test = self.rounds.test(number)
        if self.rounds is self.folds:
            yield test, model.predict(self.dataset.values, test)
            return
        largest_fold = len(self.folds.rows) - self.folds.fewest_training_rows
        for rows, own, search in each_apart(model, self.folds, test):
            yield rows, own.vote_by(search, np.minimum([model.k], len(model.rows) - largest_fold))
