"""Predictions for new rows, and their score if they came with labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from knn_core.analysis.calls import gather_calls
from knn_core.analysis.choosing import MOST_TESTED
from knn_core.analysis.estimates import Estimates, Margins, gather_estimates
from knn_core.analysis.evidence import Evidence
from knn_core.analysis.finding import Goal
from knn_core.analysis.model import Model, at_the_limit, outvoted
from knn_core.analysis.records import RecordFinder
from knn_core.data.dataset import Dataset, NewRows
from knn_core.project.evaluation import Evaluation, about_finding
from knn_core.project.testing import score_test_rows
from knn_core.support.arrays import Floats
from knn_core.support.notes import METHOD, Note, noted
from knn_core.support.wording import MOST_LISTED, counted, listed, number, quoted
from knn_core.tables.export import MARKS


@dataclass(frozen=True, eq=False)
class Classification:
    new: NewRows
    values: Floats  # the new rows as the model saw them
    evidence: Any  # Calls for classes, and Estimates for numbers
    notes: tuple[Note, ...]
    evaluation: Evaluation | None  # if the new rows came with labels
    training: Dataset  # before any transform
    goal: Goal | None

    @cached_property
    def records(self) -> RecordFinder:
        return RecordFinder(self.evidence.model, self.training)

    @property
    def summary(self) -> str:
        if isinstance(self.evidence, Estimates):
            return _about_numbers(self.evidence)
        model, calls = self.evidence.model, np.bincount(self.evidence.predicted + 1, minlength=1)
        names = ["uncalled", *map(quoted, model.dataset.classes)]
        ranked = np.argsort(-calls, kind="stable")[: np.count_nonzero(calls)]
        counts = [(calls[c], names[c]) for c in ranked]
        if len(rest := ranked[MOST_LISTED:]) > 1:
            counts[MOST_LISTED:] = [(calls[rest].sum(), f"of {len(rest):,} other kinds")]
        parts = [f"{count:,} {'is' if count == 1 else 'are'} {name}" for count, name in counts]
        if len(self.values) == 1:
            return f"With K = {model.k}, the row is {names[calls.argmax()]}."
        return f"Of {counted(len(self.values), 'row')}, with K = {model.k}, {listed(parts, len(parts))}."

    @cached_property
    def table(self) -> pd.DataFrame:
        """The user's columns as they came, then the prediction and its evidence."""
        ours, theirs = self.evidence.table(self.new.marks[1]), self.new.original.reset_index(drop=True)
        taken, prefix = set(theirs.columns), ""
        while taken.intersection(prefix + name for name in ours.columns):
            prefix += "knn_"
        table = pd.concat([theirs, ours.add_prefix(prefix)], axis=1)
        table.attrs[MARKS] = self.new.marks
        return table


def _about_numbers(estimates: Estimates) -> str:
    model, (predicted, low, high) = estimates.model, (estimates.predicted, estimates.low, estimates.high)
    label, known = quoted(model.dataset.label), predicted[~np.isnan(predicted)]
    if not len(known):
        return "No row could be given a number."
    if len(predicted) == 1:
        likely = f", and likely from {number(low[0])} to {number(high[0])}" * bool(np.isfinite(low[0]))
        return f"With K = {model.k}, the row's {label} is {number(known[0])}{likely}."
    span = f"from {number(known.min())} to {number(known.max())}"
    return f"For {counted(len(known), 'row')}, with K = {model.k}, the predicted {label} runs {span}."


def _about_estimates(estimates: Estimates) -> tuple[list[str], list[str]]:
    """Remarks, and warnings."""
    outside = int(estimates.outside.sum())
    beyond = (
        f"{counted(outside, 'new row')} {'is' if outside == 1 else 'are'} outside the training data. KNN cannot "
        "extrapolate: it answers with values from the edge of what it has seen, and its interval may be too narrow."
    )
    if np.isnan(estimates.low).all():
        return ["There are too few training rows to set an interval from held-out errors."], [beyond] * bool(outside)
    return ["Low and high are set to hold 90% of true values, from errors on held-out rows."], [beyond] * bool(outside)


def predict(
    model: Model, training: Dataset, new: NewRows, min_share: float, aim: Goal | Margins | None, automatic: bool
) -> Classification:
    """`aim` is the class to find, or the margins of a number. `automatic` says that cross-validation chose K."""
    dataset, settings = model.dataset, model.settings
    values = settings.transformed(new.values, dataset)
    goal = None if isinstance(aim, Margins) else aim
    evidence: Evidence = (
        gather_estimates(model, values, aim)
        if isinstance(aim, Margins)
        else gather_calls(model, values, min_share, goal)
    )
    scored = f", scoring {MOST_TESTED:,} of the rows" if len(dataset) > MOST_TESTED else ""
    remarks = (
        [f"K = {settings.k} was chosen by cross-validation{scored}.", *at_the_limit(dataset, settings)]
        if automatic
        else []
    )
    remarks += about_finding(dataset, settings, goal)
    warnings = outvoted(dataset, settings)
    if isinstance(evidence, Estimates):
        more_remarks, warnings = _about_estimates(evidence)
        remarks += more_remarks
    if uncalled := int(np.sum(np.isnan(evidence.predicted) if dataset.targets is not None else evidence.predicted < 0)):
        warnings.append(f"{counted(uncalled, 'new row')} stayed uncalled; the note column says why.")
    notes = dataset.notes + new.notes + noted(METHOD, remarks) + noted(METHOD, warnings, warning=True)
    return Classification(
        new, values, evidence, notes, score_test_rows(evidence, new, values, notes, goal), training, goal
    )
