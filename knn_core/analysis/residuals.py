"""Predicted numbers for rows that the model never saw, and what their errors add up to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from knn_core.analysis.scores import paired_margin, score_errors, shown_score, sum_errors
from knn_core.support.arrays import Floats, Ints
from knn_core.support.wording import number


@dataclass(frozen=True, eq=False)
class Residuals:
    """An uncalled row counts as if it had been given its guess."""

    label: str
    ids: NDArray[Any]
    truth: Floats
    predicted: Floats
    guesses: Floats  # the mean of each row's training rows
    groups: Ints | None = None
    copied: int = 0  # how many are copies of training rows, if that is more than chance explains

    @cached_property
    def errors(self) -> Floats:
        """How far each true value is above its prediction."""
        return self.truth - np.where(np.isnan(self.predicted), self.guesses, self.predicted)

    @cached_property
    def scores(self) -> dict[str, float]:
        return self._scores_of(self.truth - self.errors)

    @cached_property
    def guessing(self) -> dict[str, float]:
        return self._scores_of(self.guesses)

    def _scores_of(self, answers: Floats) -> dict[str, float]:
        sums = sum_errors(self.truth, answers[:, None], self.truth.mean())
        return {name: float(values[0]) for name, values in score_errors(sums).items()}

    @property
    def baseline(self) -> float:
        """The R² of always guessing the mean."""
        return self.guessing["r2"]

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Of R², at 95%. It is a ratio of two means, and both vary from sample to sample."""
        r2, variance = self.scores["r2"], self.truth.var() or 1.0
        parts = (self.errors**2 - (1 - r2) * (self.truth - self.truth.mean()) ** 2) / variance
        margin = paired_margin(parts, self.groups, least=0) / max(1 - r2, 1e-12)
        return float(1 - (1 - r2) * np.exp(min(margin, 5))), float(1 - (1 - r2) * np.exp(-margin))

    @cached_property
    def _lead(self) -> int:
        """1 if it is clearly ahead of guessing, -1 if clearly behind, and otherwise 0."""
        gains = (self.truth - self.guesses) ** 2 - self.errors**2
        gains /= np.abs(gains).max() or 1.0
        return int(np.sign(gains.mean())) * bool(abs(gains.mean()) > paired_margin(gains, self.groups, least=0))

    @property
    def beats_guessing(self) -> bool:
        return self._lead > 0

    def verdict(self) -> str:
        """How good is this, and does it beat guessing?"""
        off = f"Typically off by {number(self.scores['rmse'], 3)} (RMSE)"
        if self.copied:
            return (
                f"{off}, but {self.copied:,} of the {len(self.truth):,} rows are copies of training rows, so that is "
                "no guide to how it will do on new ones."
            )
        r2, low, high = (shown_score("r2", value, 2) for value in (self.scores["r2"], *self.interval))
        fit = f", with an R² of {r2} (likely {low} to {high})" * bool(np.ptp(self.truth))
        comparison = ("is not clearly better than", "clearly beats", "is worse than")[self._lead]
        guess = f"always guessing the mean, which is off by {number(self.guessing['rmse'], 3)}"
        return f"{off} on rows it had not seen{fit}. That {comparison} {guess}."

    def worst_first(self) -> Ints:
        return np.argsort(-np.abs(self.errors), kind="stable")

    def about(self, row: int) -> str:
        return f"has {number(self.truth[row])}, and was given {number(self.predicted[row])}"

    def predictions(self, which: Any = slice(None)) -> pd.DataFrame:
        columns = {"row": self.ids, "label": self.truth, "prediction": self.predicted, "residual": self.errors}
        return pd.DataFrame({name: column[which] for name, column in columns.items()})
