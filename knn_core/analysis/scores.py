"""Scores. Each takes sums for many settings at once, so one call scores a whole sweep."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.wording import number, percent

SCORES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "macro_f1": "Macro F1",
    "mcc": "MCC",
    "auc": "AUC",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
}
SHARES = ("accuracy", "balanced_accuracy", "macro_f1")  # these are shown as percentages
ERRORS = ("rmse", "mae")  # these are in the label's units, and less is better


def shown_score(name: str, value: float, decimals: int = 3) -> str:
    if name in ERRORS:
        return number(value, decimals + 1)
    return percent(value, decimals - 2) if name in SHARES else f"{round(value, decimals) + 0.0:.{decimals}f}"


def headline(scores: dict[str, float]) -> tuple[str, float]:
    """Accuracy or R², whichever these scores have."""
    return next(iter(scores.items()))


def claim(name: str, value: float, decimals: int = 3) -> str:
    return ("" if name in SHARES else f"an {SCORES[name]} of ") + shown_score(name, value, decimals)


def in_a_sentence(name: str) -> str:
    return SCORES[name] if name not in SHARES else SCORES[name][0].lower() + SCORES[name][1:]


def shown_scores(scores: dict[str, float]) -> dict[str, str]:
    return {SCORES[name]: shown_score(name, value) for name, value in scores.items()}


class Counts(NamedTuple):
    right: NDArray[Any]
    predicted: NDArray[Any]
    actual: NDArray[Any]


def count(truth: Ints, predicted: Ints, classes: int) -> Counts:
    """Counts for predictions of shape (rows, settings). -1 is uncalled, and so not right.

    Below that, -1 - prediction has a bit for each class in a draw that the data cannot decide. They share the row.
    """
    if (undecided := predicted < -1).any():
        counts = Counts(*(array.astype(float) for array in count(truth, np.maximum(predicted, -1), classes)))
        row, setting = np.nonzero(undecided)
        drawn = (-1 - predicted[undecided])[:, None] >> np.arange(classes) & 1
        shares = drawn / drawn.sum(axis=1, keepdims=True)
        np.add.at(counts.predicted, setting, shares)
        np.add.at(counts.right, (setting, truth[row]), shares[np.arange(len(row)), truth[row]])
        return counts
    settings = predicted.shape[1]
    cells = predicted + (np.arange(settings) * (classes + 1) + 1).astype(predicted.dtype)
    tally = np.bincount((2 * cells + (predicted == truth[:, None])).ravel(), minlength=2 * settings * (classes + 1))
    wrong, right = tally.reshape(settings, classes + 1, 2)[:, 1:].transpose(2, 0, 1)
    return Counts(right, right + wrong, np.broadcast_to(np.bincount(truth, minlength=classes), (settings, classes)))


def ratio(top: Any, bottom: Any) -> Floats:
    """top / bottom, or 0 where there is nothing to divide by."""
    return top / np.where(bottom == 0, 1, bottom)


def score(counts: Counts) -> dict[str, Floats]:
    right, predicted, actual = (array.astype(float) for array in counts)
    rows, hits = actual.sum(-1), right.sum(-1)
    uncalled = rows - predicted.sum(-1)
    chance = (predicted * actual).sum(-1)
    variety = (rows**2 - (predicted**2).sum(-1) - uncalled**2) * (rows**2 - (actual**2).sum(-1))
    return {
        "accuracy": hits / rows,
        "balanced_accuracy": ratio(right, actual).sum(-1) / (actual > 0).sum(-1),
        "macro_f1": ratio(2 * right, actual + predicted).sum(-1) / (actual + predicted > 0).sum(-1),
        "mcc": ratio(hits * rows - chance, np.sqrt(variety)),
    }


def sum_errors(truth: Floats, predicted: Floats, mean: float) -> Floats:
    """Sums for predictions of shape (rows, settings). A row that is uncalled counts as if given the `mean`."""
    errors, centred = np.nan_to_num(predicted, nan=mean) - truth[:, None], truth - mean
    sums = (len(truth), np.abs(errors).sum(axis=0), (errors**2).sum(axis=0), centred.sum(), centred @ centred)
    return np.array(np.broadcast_arrays(*sums))


def score_errors(sums: Floats) -> dict[str, Floats]:
    rows, absolute, squared, total, squares = sums
    spread = squares - total**2 / rows
    r2 = np.where(spread > 1e-12 * squares, 1 - ratio(squared, spread), squared == 0)
    return {"r2": r2, "rmse": np.sqrt(squared / rows), "mae": absolute / rows}


def interval(right: Flags, groups: Ints | None = None) -> tuple[float, float]:
    """Wilson's 95% interval for the share that is right. Rows of one group count as less than separate rows."""
    share, rows, z = float(right.mean()), float(len(right)), 1.959964
    if groups is not None:
        # A few groups can agree by luck. So add a quarter of a group that is all right, and of one that is all wrong.
        sizes = np.bincount(groups)
        usual = sizes @ sizes / rows
        padded = rows + usual / 2
        centre = (right.sum() + usual / 4) / padded
        spread = (np.bincount(groups, right - centre) ** 2).sum() + usual**2 * (centre**2 + (1 - centre) ** 2) / 4
        rows = min(rows, centre * (1 - centre) * padded**2 / spread * (1 - usual / rows / 4))
    middle = (share + z**2 / (2 * rows)) / (1 + z**2 / rows)
    half = z * math.sqrt(share * (1 - share) / rows + z**2 / (4 * rows**2)) / (1 + z**2 / rows)
    return max(0.0, middle - half), min(1.0, middle + half)


class Curve(NamedTuple):
    """What happens when one class is called at or above each vote share, from the highest share down."""

    thresholds: Floats
    recall: Floats
    precision: Floats
    false_alarms: Floats

    def at(self, threshold: float) -> tuple[float, float, float]:
        """Recall, precision and false alarms when the class is called at this vote share or more."""
        last = int(np.sum(self.thresholds >= threshold)) - 1
        return (0.0, 1.0, 0.0) if last < 0 else (self.recall[last], self.precision[last], self.false_alarms[last])

    @property
    def auc(self) -> float:
        return float(np.trapezoid(np.r_[0, self.recall], np.r_[0, self.false_alarms]))

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)


def curve(positive: Flags, shares: Floats) -> Curve:
    thresholds, level = np.unique(-shares.round(9), return_inverse=True)
    found, called = np.bincount(level, positive).cumsum(), np.bincount(level).cumsum()
    return Curve(-thresholds, ratio(found, found[-1]), found / called, ratio(called - found, called[-1] - found[-1]))


def auc(truth: Ints, shares: Floats) -> float:
    """The area under the ROC curve of each class against the rest, averaged over the classes that have one."""
    present = np.unique(truth)
    return (
        float(np.mean([curve(truth == c, shares[:, c]).auc for c in present[len(present) == 2 :]]))
        if len(present) > 1
        else 0.5
    )


def paired_margin(gaps: Floats, groups: Ints | None, least: float = 1) -> float:
    """The 95% margin of the mean of two models' differences, row by row. A group's rows count as one observation.

    A difference of at `least` one whole row is needed, where rows are right or wrong.
    """
    sums = np.bincount(np.arange(len(gaps)) if groups is None else groups, gaps - gaps.mean())
    count = len(gaps) if groups is None else len(np.unique(groups))
    student = 1.96 + 2.4 / (count - 1) + 5 / (count - 1) ** 2 if count > 2 else 13  # close to Student's t
    return float(student * np.sqrt(sums @ sums * count / max(1, count - 1)) + least) / len(gaps)
