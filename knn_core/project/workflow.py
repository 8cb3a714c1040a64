"""Settings and a dataset in; tuning, scores or predictions out. The pages and the command line both call this."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from knn_core.analysis.choosing import MOST_TESTED, choose
from knn_core.analysis.evidence import Evidence, gather_evidence
from knn_core.analysis.model import UNCALLED, Model, prepare, why_no_neighbours
from knn_core.analysis.outcomes import Outcomes
from knn_core.analysis.settings import Grid, Settings, automatic_k
from knn_core.analysis.splits import Split, make_folds, stratified_sample
from knn_core.analysis.sweep import as_table, best_row, settings_at, sweep_parts
from knn_core.classifier import check_k
from knn_core.data.dataset import Dataset, NewRows
from knn_core.data.selection import feature_scores
from knn_core.data.transforms import looks_like_counts, transformed
from knn_core.distances import METRICS, unmeasurable
from knn_core.support import progress
from knn_core.support.arrays import Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.wording import counted, listed, named, percent, quoted

TUNING_SAMPLE = 10_000


def usable(dataset: Dataset, settings: Settings) -> Dataset:
    """The dataset transformed, and without the rows that have no neighbours. Its notes say what was done."""
    if not len(dataset):
        raise InputError("There are no training rows yet.")
    notes = []
    if settings.transform != "none":
        dataset = replace(dataset, values=transformed(dataset.values, dataset, settings.transform))
    elif looks_like_counts(dataset):
        notes.append("The values look like raw counts. A log transform usually gives better neighbours.")
    empty = np.isnan(dataset.values[:, 0])
    empty[empty] = np.isnan(dataset.values[empty]).all(axis=1)
    unusable = empty.copy()
    if METRICS[settings.metric].needs and not empty.all():
        points = prepare(dataset, settings.but(top_features=None), np.flatnonzero(~empty)).points
        unusable[~empty] = unmeasurable(settings.metric, points)
    for rows, reason in ((empty, True), (unusable & ~empty, False)):
        if rows.any():
            why = why_no_neighbours(settings.metric, reason)
            if unusable.all():
                raise InputError(f"No row has neighbours: {why}.")
            notes.append(f"Left out {counted(rows.sum(), 'training row')} ({listed(dataset.row_ids[rows])}): {why}.")
    if unusable.any():
        dataset = dataset.take(np.flatnonzero(~unusable))
    return replace(dataset, notes=(*dataset.notes, *notes)) if notes else dataset


def with_k(dataset: Dataset, settings: Settings) -> Settings:
    """The settings with the K that `classify` would choose."""
    return choose(usable(dataset, settings), settings, automatic_k(settings)).settings


def fit(dataset: Dataset, settings: Settings) -> tuple[Model, list[str]]:
    """A model of all the rows of a usable dataset, with K chosen if it was left open, and notes about it."""
    notes = []
    if settings.k is None:
        settings = choose(dataset, settings, automatic_k(settings)).settings
        scored = f", scoring {MOST_TESTED:,} of the rows" if len(dataset) > MOST_TESTED else ""
        notes.append(f"K = {settings.k} was chosen by cross-validation{scored}.")
    check_k(settings.k, len(dataset))
    return Model(dataset, settings), notes + _outvoted(dataset, settings)


def _outvoted(dataset: Dataset, settings: Settings) -> list[str]:
    """A note about classes that lose even when all their rows are among the neighbours."""
    if settings.balance or settings.weights == "distance" or settings.k is None:
        return []
    sizes = dataset.class_sizes
    small = [c for c in np.flatnonzero(sizes) if np.minimum(sizes, sizes[c]).sum() < settings.k]
    outnumbered = [c for c in np.flatnonzero(sizes) if 2 * sizes[c] < settings.k and sizes[c] < sizes.max()]
    if not outnumbered:
        return []
    names = listed([f"{quoted(dataset.classes[c])} ({counted(sizes[c], 'row')})" for c in small or outnumbered])
    return [
        f"Too small to win {'' if small else 'a majority '}at K = {settings.k}: {names}. "
        "A smaller K, distance weights or balanced classes would give them a chance."
    ]


@dataclass(frozen=True, eq=False)
class Tuning:
    table: pd.DataFrame
    best: int  # a position in the table
    settings: Settings  # the best ones
    notes: tuple[str, ...]

    def ranked(self, score: str) -> pd.DataFrame:
        return self.table.sort_values([score, "k"], ascending=False, kind="stable", key=lambda values: values.round(12))


def tune(
    dataset: Dataset, settings: Settings, grid: Grid, split: Split, full: bool = False, training: bool = False
) -> Iterator[Tuning]:
    """The sweep so far, each time more of it is ready. Unless `full`, large data is sampled."""
    dataset = usable(dataset, settings.but(metric="euclidean"))
    rows = stratified_sample(dataset, len(dataset) if full else TUNING_SAMPLE, settings.seed)
    folds = make_folds(dataset, split, settings.seed, rows)
    notes = [*dataset.notes, *folds.notes]
    if len(rows) < len(dataset):
        notes.append(f"These scores come from a stratified sample of {len(rows):,} of the {len(dataset):,} rows.")
    if max(grid.ks) > folds.fewest_training_rows:
        notes.append(f"K stops at {folds.fewest_training_rows}, the number of training rows in a fold.")
    parts = []
    for part in sweep_parts(dataset, settings, grid, folds, training=training):
        parts.append(part)
        table = as_table(parts)
        best = best_row(table, grid)
        yield (tuning := Tuning(table, best, settings_at(table, best, settings), tuple(notes)))
    if skipped := [metric for metric in grid.metrics if metric not in set(table["metric"])]:
        why = [f"No {metric} scores: {why_no_neighbours(metric, empty=False)}." for metric in skipped]
        yield replace(tuning, notes=(*notes, *why))


@dataclass(frozen=True, eq=False)
class Evaluation:
    dataset: Dataset  # as the model saw it
    settings: Settings  # with K filled in
    outcomes: Outcomes
    rows: Ints  # where each outcome is in `tested`
    tested: Floats  # the values that were classified: the dataset's, or the test file's
    method: str
    notes: tuple[str, ...]
    nesting: str = ""  # why the score is below the best one seen while tuning, if settings were chosen from the data
    chosen_in: Ints | None = None  # for each feature, how many folds selected it
    folds: int = 1

    def chosen_features(self) -> pd.DataFrame | None:
        """If features were selected, those that any fold chose, steadiest first. Indexed by position."""
        if self.chosen_in is None:
            return None
        chosen = np.flatnonzero(self.chosen_in)
        scores = feature_scores(self.dataset.select(chosen.tolist()), np.arange(len(self.dataset)), "f")
        names = [self.dataset.features[feature] for feature in chosen]
        table = pd.DataFrame({"feature": names, "folds": self.chosen_in[chosen], "F on all rows": scores}, index=chosen)
        return table.sort_values(["folds", "F on all rows"], ascending=False)


def evaluate(dataset: Dataset, settings: Settings, split: Split = Split(), tuned: Grid | None = None) -> Evaluation:
    """Scores on held-out rows.

    If K is automatic, or the settings were picked from the grid `tuned`, the choice is made again inside every
    fold, so that no row helps to choose the settings that it is scored with.
    """
    dataset = usable(dataset, settings)
    grid = automatic_k(settings) if settings.k is None else tuned
    folds = make_folds(dataset, split, settings.seed)
    notes = [*dataset.notes, *folds.notes]
    if settings.k is not None:
        check_k(settings.k, len(dataset))
        if grid is None and settings.k > folds.fewest_training_rows:
            settings = settings.but(k=folds.fewest_training_rows)
            notes.append(f"K was lowered to {settings.k}, the number of training rows in a fold.")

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
            choice = choose(dataset, settings, grid)
        nesting = _explain_nesting("K was" if settings.k is None else "These settings were", choice.peak, outcomes)
        settings = choice.settings if settings.k is None else settings
    notes += [*_outvoted(dataset, settings), *_shortcomings(dataset, outcomes)]
    method = _describe(split, folds.count, len(rows), dataset.group if groups is not None else None)
    selected = chosen_in if settings.top_features else None
    return Evaluation(
        dataset, settings, outcomes, rows, dataset.values, method, tuple(notes), nesting, selected, folds.count
    )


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


@dataclass(frozen=True, eq=False)
class Classification:
    new: NewRows
    values: Floats  # the new rows as the model saw them
    evidence: Evidence
    notes: tuple[str, ...]
    evaluation: Evaluation | None  # if the new rows came with labels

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

    def table(self) -> pd.DataFrame:
        """The user's columns as they came, then the prediction and its evidence."""
        ours, theirs = self.evidence.table(), self.new.original.reset_index(drop=True)
        taken, prefix = set(theirs.columns), ""
        while taken.intersection(prefix + name for name in ours.columns):
            prefix += "knn_"
        return pd.concat([theirs, ours.add_prefix(prefix)], axis=1)


def classify(dataset: Dataset, new: NewRows, settings: Settings, least_share: float = 0.0) -> Classification:
    dataset = usable(dataset, settings)
    values = transformed(new.values, dataset, settings.transform)
    choosing = 0.5 if settings.k is None else 0.0
    with progress.stage(0, choosing):
        model, notes = fit(dataset, settings)
    with progress.stage(choosing, 1):
        evidence = gather_evidence(model, values, least_share)
    notes = [*dataset.notes, *new.notes, *notes]
    if uncalled := int(np.sum(evidence.predicted == UNCALLED)):
        notes.append(f"{counted(uncalled, 'new row')} stayed uncalled; the note column says why.")
    evaluation = None
    if new.labels is not None and len(rows := np.flatnonzero(new.labels != "")):
        classes = (*dataset.classes, *sorted(set(new.labels[rows]).difference(dataset.classes)))
        truth = pd.Index(classes).get_indexer(new.labels[rows])
        shares = np.pad(evidence.shares[rows], ((0, 0), (0, len(classes) - len(dataset.classes))))
        majority = int(dataset.class_sizes.argmax())
        outcomes = Outcomes(
            classes, new.ids[rows], truth, evidence.predicted[rows], shares, majority, copied=evidence.copied(rows)
        )
        method = f"a separate test table of {counted(len(rows), 'labelled row')}"
        used = np.isin(np.arange(len(dataset.features)), model.preparation.owners).astype(np.int64)
        chosen = used if settings.top_features else None
        evaluation = Evaluation(dataset, model.settings, outcomes, rows, values, method, tuple(notes), "", chosen)
    return Classification(new, values, evidence, tuple(notes), evaluation)


def evaluate_on(dataset: Dataset, test: NewRows, settings: Settings) -> Evaluation:
    """Scores on a separate table, which plays no part in choosing K."""
    if test.labels is None or not np.any(test.labels != ""):
        raise InputError(f"The test table has no labels to score against: it needs the column {quoted(dataset.label)}.")
    evaluation = classify(dataset, test, settings).evaluation
    assert evaluation is not None
    return evaluation
