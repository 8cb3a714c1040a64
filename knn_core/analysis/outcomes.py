"""Predictions for rows that the model never saw, and what they add up to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from knn_core.analysis.model import UNCALLED
from knn_core.analysis.scores import Counts, Curve, count, curve, interval, ratio, score
from knn_core.support.arrays import Floats, Ints
from knn_core.support.wording import percent


@dataclass(frozen=True, eq=False)
class Outcomes:
    """`truth` and `predicted` are positions in `classes`; an uncalled row counts as wrong."""

    classes: tuple[str, ...]
    ids: NDArray[Any]
    truth: Ints
    predicted: Ints
    shares: Floats
    majority: int  # the commonest class among the training rows
    groups: Ints | None = None
    copied: int = 0  # how many are copies of training rows, if that is more than chance explains

    @cached_property
    def counts(self) -> Counts:
        return Counts(*(array[0] for array in count(self.truth, self.predicted[:, None], len(self.classes))))

    @cached_property
    def scores(self) -> dict[str, float]:
        return {name: float(value) for name, value in score(self.counts).items()}

    @cached_property
    def interval(self) -> tuple[float, float]:
        return interval(self.truth == self.predicted, self.groups)

    @property
    def baseline(self) -> float:
        """The accuracy of always guessing the commonest class."""
        return float(np.mean(self.truth == self.majority))

    @property
    def beats_guessing(self) -> bool:
        return self.interval[0] > self.baseline

    @cached_property
    def confusion(self) -> Ints:
        """Rows are true classes, and columns are predicted ones."""
        size, called = len(self.classes), self.predicted != UNCALLED
        return np.bincount((self.truth * size + self.predicted)[called], minlength=size**2).reshape(size, size)

    def curve(self, label: int) -> Curve:
        return curve(self.truth == label, self.shares[:, label])

    def verdict(self) -> str:
        """How good is this, and does it beat guessing?"""
        if self.copied:
            return (
                f"Right on {percent(self.scores['accuracy'])} of these rows, but {self.copied:,} of the "
                f"{len(self.truth):,} are copies of training rows, so that is no guide to how it will do on new ones."
            )
        low, high = self.interval
        guess = f"always guessing the commonest class, which gets {percent(self.baseline)}"
        if self.beats_guessing:
            comparison = f"That clearly beats {guess}."
        elif high < self.baseline:
            comparison = f"That is worse than {guess}."
        else:
            comparison = f"That is not clearly better than {guess}."
        accuracy = percent(self.scores["accuracy"])
        return f"Right on {accuracy} of rows it had not seen (likely {percent(low)} to {percent(high)}). {comparison}"

    def by_class(self) -> pd.DataFrame:
        right, predicted, actual = self.counts
        columns = {
            "class": self.classes,
            "rows": actual,
            "precision": ratio(right, predicted),
            "recall": ratio(right, actual),
            "F1": ratio(2 * right, actual + predicted),
        }
        return pd.DataFrame(columns)[actual + predicted > 0]

    def confusion_table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.confusion, columns=[f"predicted {name}" for name in self.classes])
        table.insert(0, "true class", self.classes)
        return table

    def curve_table(self) -> pd.DataFrame:
        present = np.flatnonzero(self.counts.actual).tolist()
        return pd.concat(pd.DataFrame({"class": self.classes[c], **self.curve(c)._asdict()}) for c in present)

    def predictions(self, which: Any = slice(None)) -> pd.DataFrame:
        names = np.array([*self.classes, ""], dtype=object)
        columns = {
            "row": self.ids[which],
            "label": names[self.truth[which]],
            "prediction": names[self.predicted[which]],
        }
        return pd.DataFrame(columns | {"vote_share": self.shares[which].max(axis=1).round(6)})
