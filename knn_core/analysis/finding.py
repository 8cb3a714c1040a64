"""Looking for one class: it is called from some share of the vote up, though another class may have more."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knn_core.analysis.model import Model, learn_ahead
from knn_core.analysis.scores import curve, ratio
from knn_core.analysis.settings import Settings
from knn_core.analysis.splits import Split, make_folds, stratified_sample
from knn_core.analysis.tasks import UNCALLED
from knn_core.data.dataset import Dataset
from knn_core.support import progress
from knn_core.support.arrays import Floats, Ints

_RARE = 0.2  # of the largest class
_MOST_ROWS = 10_000


class Goal(NamedTuple):
    label: int
    threshold: float | None  # None: choose it from held-out votes

    def calls(self, winners: Ints, shares: Floats) -> Ints:
        others = np.where(np.arange(shares.shape[1]) == self.label, -1, shares).argmax(axis=1)
        otherwise = np.where(winners == self.label, others, winners)
        found = shares[:, self.label].round(9) >= (self.threshold or 0)
        return np.where(winners == UNCALLED, UNCALLED, np.where(found, self.label, otherwise))

    def settled(self, dataset: Dataset, settings: Settings, rows: Ints) -> Goal:
        """With the threshold that best balances finding and false alarms (by F1), judged on `rows` alone."""
        if self.threshold is not None:
            return self
        if len(np.unique(rows if dataset.groups is None else dataset.groups[rows])) < 2:
            return Goal(self.label, 0.5)
        dataset = dataset if dataset.tested is None else replace(dataset, tested=None)
        folds, truth, shares = make_folds(dataset, Split(folds=3), settings.seed, rows), [], []
        learn_ahead(dataset, settings, list(map(folds.train, range(folds.count))))
        for fold in range(folds.count):
            test = stratified_sample(dataset, _MOST_ROWS // 3, rows=folds.test(fold))
            with progress.step(fold, folds.count):
                shares.append(
                    Model(dataset, settings, folds.train(fold)).predict(dataset.values, test).shares[:, self.label]
                )
            truth.append(dataset.labels[test] == self.label)
        thresholds, recall, precision, _ = curve(np.concatenate(truth), np.concatenate(shares))
        balance = ratio(recall * precision, recall + precision)
        good = np.flatnonzero(
            balance >= 0.95 * balance.max()
        )  # the peak is flat, so its middle is steadier than its top
        best = int(good[len(good) // 2])
        return Goal(self.label, max(0.001, round(float(thresholds[best : best + 2].mean()), 3)))


def rare_class(dataset: Dataset) -> str | None:
    """The class that is worth offering to look for, if one is far smaller than the largest."""
    sizes = np.where(dataset.class_sizes >= 10, dataset.class_sizes, len(dataset))
    is_rare = (
        dataset.targets is None
        and len(dataset) > 0
        and len(sizes) <= 10
        and sizes.min() < _RARE * dataset.class_sizes.max()
    )
    return dataset.classes[int(sizes.argmin())] if is_rare else None
