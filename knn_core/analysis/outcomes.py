"""Predictions for rows that the model never saw, and what they add up to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from knn_core.analysis.scores import Counts, Curve, auc, count, curve, interval, ratio, score
from knn_core.analysis.tasks import UNCALLED
from knn_core.support.arrays import Floats, Ints
from knn_core.support.wording import counted, percent, quoted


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
    found: int | None = None  # the class that is looked for, if one is
    balanced: bool = False  # whether every class was asked to count alike

    @cached_property
    def counts(self) -> Counts:
        return Counts(*(array[0] for array in count(self.truth, self.predicted[:, None], len(self.classes))))

    @cached_property
    def scores(self) -> dict[str, float]:
        return {name: float(value) for name, value in score(self.counts).items()} | {
            "auc": auc(self.truth, self.shares)
        }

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
        if self.found is not None and self.counts.actual[self.found]:
            return self._verdict_on_finding(self.found)
        if self.balanced:
            return self._verdict_on_balance()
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

    def _among(self, label: int) -> tuple[float, float]:
        """The interval of a class's recall."""
        rows = self.truth == label
        return interval(self.predicted[rows] == label, None if self.groups is None else self.groups[rows])

    def _verdict_on_finding(self, label: int) -> str:
        right, called, actual = (int(counts[label]) for counts in self.counts)
        low, high = self._among(label)
        text = (
            f"Finds {right:,} of the {actual:,} {quoted(self.classes[label])} rows that it had not seen "
            f"(likely {low * actual:,.0f} to {high * actual:,.0f}), with {counted(called - right, 'false alarm')} "
            f"among the {len(self.truth) - actual:,} others."
        )
        if not called:
            return text
        chance, calls = actual / len(self.truth), self.predicted == label
        sure = interval(self.truth[calls] == label, None if self.groups is None else self.groups[calls])[0] > chance
        gain = f"{right / called / chance:.1f} times as often as" if sure else "not clearly more often than"
        return f"{text} A call is right {percent(right / called, 0)} of the time, {gain} a row picked at random."

    def _verdict_on_balance(self) -> str:
        present, mean = np.flatnonzero(self.counts.actual).tolist(), self.scores["balanced_accuracy"]
        below = [self.counts.right[c] / self.counts.actual[c] - self._among(c)[0] for c in present]
        beats = (
            "clearly beats"
            if mean - np.linalg.norm(below) / len(present) > 1 / len(present)
            else "is not clearly better than"
        )
        return (
            f"With every class counting alike, right on {percent(mean)} of rows it had not seen. "
            f"That {beats} guessing, which gets {percent(1 / len(present))}."
        )

    @property
    def brier(self) -> float:
        """The mean squared distance from the vote shares to the truth."""
        own = self.shares[np.arange(len(self.truth)), self.truth]
        return float(np.mean((self.shares**2).sum(axis=1) - 2 * own + 1))

    def gain(self, label: int) -> str:
        """What ranking rows by this class's share is worth."""
        ranked, chance = self.curve(label), np.mean(self.truth == label)
        if not chance:
            return ""
        looked_at = ranked.recall * chance + ranked.false_alarms * (1 - chance)
        found = float(np.interp(0.1, np.r_[0, looked_at], np.r_[0, ranked.recall]))
        return (
            f"Among held-out rows, the tenth with the highest share had {percent(found, 0)} of the "
            f"{quoted(self.classes[label])} rows, {10 * found:.1f} times what chance would."
        )

    def reliability(self) -> pd.DataFrame:
        """Rows in bands by their winner's share of the vote, and how often that winner was right."""
        share, right = self.shares.max(axis=1), self.shares.argmax(axis=1) == self.truth
        bands = pd.DataFrame({"share": share, "right": right})[share > 0].groupby(
            np.minimum(share[share > 0] * 10 + 1e-9, 9).astype(int)
        )
        return bands.mean().assign(rows=bands.size())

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

    def worst_first(self) -> Ints:
        """The rows that were called wrongly, the surest first."""
        wrong = np.flatnonzero((self.predicted != self.truth) & (self.predicted != UNCALLED))
        return wrong[np.argsort(-self.shares[wrong, self.predicted[wrong]], kind="stable")]

    def about(self, row: int) -> str:
        return f"is {quoted(self.classes[self.truth[row]])}, and was called {quoted(self.classes[self.predicted[row]])}"

    def predictions(self, which: Any = slice(None)) -> pd.DataFrame:
        names = np.array([*self.classes, ""], dtype=object)
        columns = {
            "row": self.ids[which],
            "label": names[self.truth[which]],
            "prediction": names[self.predicted[which]],
        }
        return pd.DataFrame(
            columns | {"vote_share": self.shares[np.arange(len(self.truth)), self.predicted][which].round(6)}
        )
