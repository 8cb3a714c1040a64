"""The score on a separate table of labelled rows, allowing for what it shares with the training table."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from knn_core.analysis.evidence import Evidence
from knn_core.analysis.finding import Goal
from knn_core.analysis.model import Model
from knn_core.analysis.outcomes import Outcomes
from knn_core.analysis.residuals import Residuals
from knn_core.analysis.scores import claim, headline
from knn_core.data.dataset import NewRows
from knn_core.project.evaluation import Evaluation
from knn_core.support.arrays import Floats, Ints
from knn_core.support.notes import Note
from knn_core.support.wording import counted, quoted

_FOLDS = 5


def score_test_rows(
    evidence: Evidence, new: NewRows, values: Floats, notes: tuple[Note, ...], goal: Goal | None
) -> Evaluation | None:
    model, dataset, asides = evidence.model, evidence.model.dataset, []
    if new.labels is None:
        return None
    if not len(rows := np.flatnonzero(new.labels != "" if dataset.targets is None else ~np.isnan(new.labels))):
        return None
    predicted, shares = evidence.predicted, getattr(evidence, "shares", None)
    on_all, labelled = claim(*headline(_outcomes(model, new, rows, predicted, shares).scores)), len(rows)
    column, theirs, ours = _subjects(evidence, new)
    if column and (known := np.isin(ours[rows], theirs)).any():
        shared = f"{len(set(ours[rows][known])):,} of the test table's {len(set(ours[rows])):,} values"
        shared += f" of {quoted(column)} are in training too"
        if known.all() and len(np.unique(theirs)) > 1:
            predicted, shares = _apart_from_their_own(model, values, rows, theirs, ours)
            predicted = goal.calls(predicted, shares) if goal else predicted
            asides.append(
                f"{shared}, so each was scored without its own training rows; with them it would claim {on_all}."
            )
        elif not known.all():
            rows = rows[~known]
            asides.append(f"{shared}, so only the others were scored; all together would claim {on_all}.")
    if 0 < (copied := evidence.copied(rows) * (predicted is evidence.predicted)) < len(rows):
        asides.append(
            f"{copied:,} rows are copies of training rows, and were not scored; with them it would claim {on_all}."
        )
        rows, copied = rows[evidence.distances[rows, 0] != 0], 0

    groups = None if new.subjects is None else np.unique(ours[rows], return_inverse=True)[1]
    outcomes = _outcomes(model, new, rows, predicted, shares, groups, copied, goal)
    method = f"{len(rows):,} rows of " * (len(rows) < labelled)
    method += f"a separate test table of {counted(labelled, 'labelled row')}"
    used = np.isin(np.arange(len(dataset.features)), model.preparation.owners).astype(np.int64)
    chosen = used if model.selects else None
    return Evaluation(dataset, model.settings, outcomes, rows, values, method, notes, "", chosen, 1, tuple(asides))


def _outcomes(
    model: Model,
    new: NewRows,
    rows: Ints,
    predicted: NDArray[Any],
    shares: Any,
    groups: Ints | None = None,
    copied: int = 0,
    goal: Goal | None = None,
) -> Outcomes | Residuals:
    assert new.labels is not None
    dataset, ids, truth = model.dataset, new.ids[rows], new.labels[rows]
    if dataset.targets is not None:
        guesses = np.full(len(rows), dataset.targets.mean())
        return Residuals(dataset.label, ids, truth, predicted[rows], guesses, groups, copied)
    classes = (*dataset.classes, *sorted(set(truth).difference(dataset.classes)))
    shares = np.pad(shares[rows], ((0, 0), (0, len(classes) - len(dataset.classes))))
    majority, truth = int(dataset.class_sizes.argmax()), pd.Index(classes).get_indexer(truth)
    how = (groups, copied, goal and goal.label, model.settings.balance)
    return Outcomes(classes, ids, truth, predicted[rows], shares, majority, *how)


def _subjects(evidence: Evidence, new: NewRows) -> tuple[str | None, Ints, Ints]:
    """The column that says whose row it is, and a number for that in the training rows and in the new ones."""
    dataset = evidence.model.dataset
    grouped = new.subjects is not None and dataset.subjects is not None
    names = (dataset.subjects, new.subjects) if grouped else (dataset.row_ids.astype(str), new.ids.astype(str))
    every: NDArray[Any] = np.concatenate(names)  # type: ignore[arg-type]
    numbers = np.where(every == "", len(every) + np.arange(len(every)), pd.factorize(every)[0])
    theirs, ours = np.split(numbers, [len(dataset)])
    if grouped:
        return dataset.group, theirs, ours
    # Two files often number their rows alike. An ID names a subject only if its rows are each other's nearest.
    known = np.isin(ours, theirs) & (evidence.distances[:, 0] > 0)
    is_subject = known.sum() >= 5 and np.mean(theirs[evidence.neighbours[known, 0]] == ours[known]) > 0.3
    return dataset.id_column if is_subject and len(dataset) > 20 else None, theirs, ours


def _apart_from_their_own(model: Model, values: Floats, rows: Ints, theirs: Ints, ours: Ints) -> tuple[Any, Any]:
    dataset = model.dataset
    predicted, shares = np.full(len(values), model.task.uncalled), np.zeros((len(values), len(dataset.classes)))
    subjects = np.unique(ours[rows])
    subjects = subjects[
        np.argsort(np.bincount(theirs, dataset.row_keys >> np.uint64(44))[subjects])
    ]  # not by row order
    for fold in range(min(_FOLDS, len(subjects))):
        test = rows[np.isin(ours[rows], subjects[fold::_FOLDS])]
        votes = Model(dataset, model.settings, np.flatnonzero(~np.isin(theirs, subjects[fold::_FOLDS]))).predict(
            values, test
        )
        predicted[test], shares[test] = votes.answers[:, 0], getattr(votes, "shares", 0)
    return predicted, shares
