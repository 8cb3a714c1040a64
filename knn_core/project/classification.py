"""Predictions for new rows, and their score if they came with labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from knn_core.analysis.choosing import MOST_TESTED
from knn_core.analysis.evidence import Evidence, gather_evidence
from knn_core.analysis.finding import Goal
from knn_core.analysis.model import UNCALLED, Model, at_the_limit, outvoted
from knn_core.analysis.records import RecordFinder
from knn_core.data.dataset import Dataset, NewRows
from knn_core.project.evaluation import Evaluation, about_finding
from knn_core.project.testing import score_test_rows
from knn_core.support.arrays import Floats
from knn_core.support.notes import METHOD, Note, noted
from knn_core.support.wording import counted, listed, quoted
from knn_core.tables.export import MARKS


@dataclass(frozen=True, eq=False)
class Classification:
    new: NewRows
    values: Floats  # the new rows as the model saw them
    evidence: Evidence
    notes: tuple[Note, ...]
    evaluation: Evaluation | None  # if the new rows came with labels
    training: Dataset  # before any transform
    goal: Goal | None

    @cached_property
    def records(self) -> RecordFinder:
        return RecordFinder(self.evidence.model, self.training)

    @property
    def summary(self) -> str:
        model, calls = self.evidence.model, np.bincount(self.evidence.predicted + 1, minlength=1)
        names = ["uncalled", *map(quoted, model.dataset.classes)]
        parts = [
            f"{calls[c]:,} {'is' if calls[c] == 1 else 'are'} {names[c]}"
            for c in np.argsort(-calls, kind="stable")
            if calls[c]
        ]
        if len(self.values) == 1:
            return f"With K = {model.k}, the row is {names[calls.argmax()]}."
        return f"Of {counted(len(self.values), 'row')}, with K = {model.k}, {listed(parts)}."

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


def classify(
    model: Model, training: Dataset, new: NewRows, min_share: float, goal: Goal | None, automatic: bool
) -> Classification:
    """`automatic` says that the model's K was chosen by cross-validation."""
    dataset, settings = model.dataset, model.settings
    values = settings.transformed(new.values, dataset)
    evidence = gather_evidence(model, values, min_share, goal)
    scored = f", scoring {MOST_TESTED:,} of the rows" if len(dataset) > MOST_TESTED else ""
    remarks = (
        [f"K = {settings.k} was chosen by cross-validation{scored}.", *at_the_limit(dataset, settings)]
        if automatic
        else []
    )
    remarks += about_finding(dataset, settings, goal)
    warnings = outvoted(dataset, settings)
    if uncalled := int(np.sum(evidence.predicted == UNCALLED)):
        warnings.append(f"{counted(uncalled, 'new row')} stayed uncalled; the note column says why.")
    notes = dataset.notes + new.notes + noted(METHOD, remarks) + noted(METHOD, warnings, warning=True)
    return Classification(
        new, values, evidence, notes, score_test_rows(evidence, new, values, notes, goal), training, goal
    )
