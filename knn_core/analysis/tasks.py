"""What depends on the kind of label: the estimator that answers, and how its answers are scored."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knn_core.analysis import scores
from knn_core.classifier import KNNClassifier
from knn_core.data.dataset import CLASSES, NUMBERS, Dataset
from knn_core.regressor import KNNRegressor
from knn_core.support.arrays import Floats, Ints

UNCALLED = -1


class Task(NamedTuple):
    estimator: Any  # its class
    scores: tuple[str, ...]  # those that a sweep can rank by; the first is the headline
    uncalled: float  # the answer for a row that has no neighbours
    sums: Callable[[Dataset, Ints, NDArray[Any]], NDArray[Any]]  # rows and their answers -> sums that folds can add
    score: Callable[[NDArray[Any]], dict[str, Floats]]  # from those sums, with the number of "rows"
    merits: Callable[[NDArray[Any], NDArray[Any]], Floats]  # truth and answers -> each row's part in the headline


TASKS = {
    CLASSES: Task(
        KNNClassifier,
        ("accuracy", "balanced_accuracy", "macro_f1", "mcc", "auc"),
        UNCALLED,
        lambda dataset, rows, answers: np.array(scores.count(dataset.labels[rows], answers, len(dataset.classes))),
        lambda sums: scores.score(scores.Counts(*sums)) | {"rows": sums[2].sum(axis=-1)},
        lambda truth, answers: 1.0 * (answers == truth),
    ),
    NUMBERS: Task(
        KNNRegressor,
        ("r2", "rmse", "mae"),
        np.nan,
        lambda dataset, rows, answers: scores.sum_errors(dataset.truth[rows], answers, dataset.truth.mean()),
        lambda sums: scores.score_errors(sums) | {"rows": sums[0]},
        lambda truth, answers: 1 - np.nan_to_num((answers - truth) ** 2 / (truth.var() or 1.0), nan=1.0),
    ),
}
