"""Scores on rows that the model has not seen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from knn_core.analysis.choosing import Choice, choose
from knn_core.analysis.model import UNCALLED, Model, outvoted
from knn_core.analysis.outcomes import Outcomes
from knn_core.analysis.settings import Grid, Settings, automatic_k
from knn_core.analysis.splits import Split, make_folds
from knn_core.data.dataset import Dataset
from knn_core.data.selection import feature_scores
from knn_core.support import progress
from knn_core.support.arrays import Floats, Ints
from knn_core.support.inputs import check_k
from knn_core.support.notes import METHOD, Note, noted
from knn_core.support.wording import counted, named, percent, quoted


@dataclass(frozen=True, eq=False)
class Evaluation:
    dataset: Dataset  # as the model saw it
    settings: Settings  # with K filled in
    outcomes: Outcomes
    rows: Ints  # where each outcome is in `tested`
    tested: Floats  # the values that were classified: the dataset's, or the test file's
    method: str
    notes: tuple[Note, ...]
    nesting: str = ""  # why the score is below the best one seen while tuning, if settings were chosen from the data
    chosen_in: Ints | None = None  # for each feature, how many folds selected it
    folds: int = 1

    @property
    def verdict(self) -> str:
        return self.outcomes.verdict()

    @property
    def scores(self) -> dict[str, float]:
        return self.outcomes.scores

    @property
    def table(self) -> pd.DataFrame:
        """Each scored row's label and prediction."""
        return self.outcomes.predictions()

    def chosen_features(self) -> pd.DataFrame | None:
        """If features were selected, those that any fold chose, steadiest first. Indexed by position."""
        if self.chosen_in is None:
            return None
        chosen = np.flatnonzero(self.chosen_in)
        scores = feature_scores(self.dataset.select(chosen.tolist()), np.arange(len(self.dataset)), "f")
        names = [self.dataset.features[feature] for feature in chosen]
        table = pd.DataFrame({"feature": names, "folds": self.chosen_in[chosen], "F on all rows": scores}, index=chosen)
        return table.sort_values(["folds", "F on all rows"], ascending=False)


def cross_validate(
    dataset: Dataset, settings: Settings, split: Split, tuned: Grid | None, automatic: Callable[[], Choice]
) -> Evaluation:
    """Scores on held-out rows of a usable dataset. `automatic` gives the K that all the rows choose.

    If K is automatic, or the settings were picked from the grid `tuned`, the choice is made again inside every
    fold, so that no row helps to choose the settings that it is scored with.
    """
    grid = automatic_k(settings) if settings.k is None else tuned
    folds = make_folds(dataset, split, settings.seed)
    notes = dataset.notes + folds.notes
    if settings.k is not None:
        check_k(settings.k, len(dataset))
        if grid is None and settings.k > folds.fewest_training_rows:
            settings = settings.fitting(folds.fewest_training_rows)
            notes += (Note(f"K was lowered to {settings.k}, the number of training rows in a fold.", METHOD),)

    rows = np.flatnonzero(folds.numbers < folds.count)
    predicted, shares = np.empty(len(rows), dtype=np.int64), np.empty((len(rows), len(dataset.classes)))
    chosen_in, steps = np.zeros(len(dataset.features), dtype=np.int64), folds.count + (grid is not None)
    for fold in range(folds.count):
        train, test = folds.train(fold), folds.test(fold)
        with progress.step(fold, steps):
            with progress.stage(0, 0.7 if grid else 0):
                inside = choose(dataset, settings, grid, train).settings if grid else settings
            with progress.stage(0.7 if grid else 0, 1):
                model = Model(dataset, inside, train)
                votes = model.predict(dataset.values, test)
        places = np.searchsorted(rows, test)
        predicted[places], shares[places] = votes.winners[:, 0], votes.shares
        chosen_in[np.unique(model.preparation.owners)] += 1

    groups = None if dataset.groups is None else dataset.groups[rows]
    majority = int(dataset.class_sizes.argmax())
    outcomes = Outcomes(
        dataset.classes, dataset.row_ids[rows], dataset.labels[rows], predicted, shares, majority, groups
    )
    nesting = ""
    if grid is not None:
        with progress.step(folds.count, steps):
            choice = automatic() if settings.k is None else choose(dataset, settings, grid)
        nesting = _explain_nesting("K was" if settings.k is None else "These settings were", choice.peak, outcomes)
        settings = choice.settings if settings.k is None else settings
    notes += noted(METHOD, [*outvoted(dataset, settings), *_shortcomings(dataset, outcomes)], warning=True)
    method = _describe(split, folds.count, len(rows), dataset.group if groups is not None else None)
    selected = chosen_in if settings.top_features else None
    return Evaluation(dataset, settings, outcomes, rows, dataset.values, method, notes, nesting, selected, folds.count)


def _describe(split: Split, folds: int, rows: int, group: str | None) -> str:
    method = {
        "folds": f"{folds}-fold stratified cross-validation of {rows:,} rows",
        "loo": f"leave-one-out over {rows:,} rows",
        "holdout": f"a shuffled, stratified hold-out of {rows:,} rows",
    }[split.kind]
    return method + (f", keeping each {quoted(group)} together" if group else "")


def _explain_nesting(what: str, peak: float | None, outcomes: Outcomes) -> str:
    text = (
        f"{what} chosen from the data, so the choice was made again inside each fold, blind to the rows being scored."
    )
    if peak is not None and peak > outcomes.scores["accuracy"] + 1e-9:
        text += f" The tuning curve peaks higher, at {percent(peak)}, because the best of many tries is partly luck."
    return text


def _shortcomings(dataset: Dataset, outcomes: Outcomes) -> list[str]:
    notes = []
    if np.count_nonzero(dataset.class_sizes) == 1:
        notes.append("There is only one class, so there is nothing to tell apart.")
    elif lone := [dataset.classes[c] for c in np.flatnonzero(dataset.class_sizes == 1)]:
        notes.append(f"A class with a single row cannot be recognised while that row is held out: {named(lone)}.")
    if uncalled := int(np.sum(outcomes.predicted == UNCALLED)):
        notes.append(f"{counted(uncalled, 'held-out row')} had no neighbours, and counted as wrong.")
    return notes
