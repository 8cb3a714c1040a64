"""An estimator together with the preparation that feeds it. Rows it cannot answer stay uncalled."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_core.analysis.settings import Settings, automatic_k
from knn_core.analysis.tasks import TASKS, UNCALLED
from knn_core.data.dataset import Dataset
from knn_core.data.prepare import Preparation, screened
from knn_core.data.transforms import looks_like_counts
from knn_core.distances import METRICS
from knn_core.engine.averaging import Means
from knn_core.engine.index import Reducer
from knn_core.engine.tally import Votes
from knn_core.engine.threads import in_threads
from knn_core.support import progress
from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.notes import METHOD, noted
from knn_core.support.wording import counted, listed, quoted

type Found = tuple[Flags, tuple[NDArray[Any], ...]]
type Search = Callable[[int, Reducer], Found]  # of rows that are already chosen


def prepare(dataset: Dataset, settings: Settings, rows: Ints, kept: Ints | None = None) -> Preparation:
    return Preparation(
        dataset, rows, settings.scale, settings.top_features, settings.ranking, settings.seed, settings.coded, kept
    )


def learn_ahead(dataset: Dataset, settings: Settings, parts: Sequence[Ints]) -> None:
    """Learn a scaling from each set of rows, on every core. The dataset keeps them for when they are asked for."""
    if settings.is_learned:
        in_threads(lambda rows: prepare(dataset, settings, rows, rows[:0]).learned, parts, lambda _: progress.report(0))


def why_no_neighbours(metric: str, empty: bool) -> str:
    if empty:
        return "every feature is missing"
    return f"{METRICS[metric].title} distance needs {METRICS[metric].needs}, after scaling"


def usable(dataset: Dataset, settings: Settings) -> Dataset:
    """The dataset transformed, and without the rows that have no neighbours. Its notes say what was done."""
    if not len(dataset):
        raise InputError("There are no training rows yet.")
    notes = []
    if (values := settings.transformed(dataset.values, dataset)) is not dataset.values:
        dataset = replace(dataset, values=values)
    if settings.transform == "none" and looks_like_counts(dataset):
        notes.append("The values look like raw counts. A log transform usually gives better neighbours.")
    empty = np.isnan(dataset.values[:, 0])
    empty[empty] = np.isnan(dataset.values[empty]).all(axis=1)
    unusable = empty.copy()
    if METRICS[settings.metric].needs and not empty.all():
        points = prepare(dataset, settings.but(top_features=None), np.flatnonzero(~empty)).points
        unusable[~empty] = METRICS[settings.metric].undefined(points)
    for rows, reason in ((empty, True), (unusable & ~empty, False)):
        if rows.any():
            why = why_no_neighbours(settings.metric, reason)
            if unusable.all():
                raise InputError(f"No row has neighbours: {why}.")
            notes.append(f"Left out {counted(rows.sum(), 'training row')} ({listed(dataset.row_ids[rows])}): {why}.")
    if unusable.any():
        dataset = dataset.take(np.flatnonzero(~unusable))
    return replace(dataset, notes=dataset.notes + noted(METHOD, notes, warning=True)) if notes else dataset


def at_the_limit(dataset: Dataset, settings: Settings) -> list[str]:
    """A note about an automatic K that might have been larger."""
    if settings.k != automatic_k(settings, dataset).ks[-1]:
        return []
    return [f"K = {settings.k} is the largest that automatic K tries. Tune can try larger ones."]


def outvoted(dataset: Dataset, settings: Settings) -> list[str]:
    """A note about classes that lose even when all their rows are among the neighbours."""
    if settings.balance or settings.weights != "uniform" or settings.k is None or dataset.targets is not None:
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


class Model:
    """Fitted to `rows` of a dataset (by default all of them). Classes are positions in `dataset.classes`."""

    def __init__(
        self, dataset: Dataset, settings: Settings, rows: Ints | None = None, preparation: Preparation | None = None
    ) -> None:
        rows = np.arange(len(dataset)) if rows is None else rows
        self.preparation = preparation or prepare(dataset, settings, rows)
        if settings.learns_k and self.preparation.learned:
            settings = settings.but(k=int(self.preparation.learned.k))
        self.dataset, self.settings, self.task = dataset, settings, TASKS[dataset.task]
        self.points = self.preparation.points
        usable = self.answerable(self.points, self.preparation.empty)
        if not usable.any():
            raise InputError(f"No row has neighbours: {why_no_neighbours(settings.metric, empty=False)}.")
        self._fit(rows, usable)

    def _fit(self, rows: Ints, kept: Flags) -> None:
        self.rows, self.points = rows[kept], self.points if kept.all() else self.points[kept]
        self.k = self.settings.fitting(len(self.rows)).k or 1
        self.estimator = self.settings.estimator(self.dataset.task, self.k)
        self.estimator.fit(self.points, self.dataset.truth[self.rows], categories=self.preparation.categories)

    def without(self, rows: Ints) -> Model:
        """Prepared alike, but with these rows no longer among the neighbours."""
        other = copy(self)
        other._fit(self.rows, ~np.isin(self.rows, rows))
        return other

    def voting_by(self, settings: Settings) -> Model:
        """The same fitted model with another K, weighting, tie rule or balance."""
        other = copy(self)
        other.settings, other.k = settings, settings.fitting(len(self.rows)).k or 1
        other.estimator = copy(self.estimator).set_params(**settings.estimator(self.dataset.task, other.k).get_params())
        return other

    @property
    def selects(self) -> bool:
        screens = self.settings.is_learned and screened(len(self.rows), len(self.dataset.features))
        return bool(self.settings.top_features or screens)

    def answerable(self, points: Floats, empty: Flags) -> Flags:
        return ~(empty | METRICS[self.settings.metric].undefined(points))

    def search(self, points: Floats, empty: Flags, k: int, reduce: Reducer) -> Found:
        """Which of the prepared points can be answered, and what `reduce` makes of the neighbours of just those."""
        called = self.answerable(points, empty)
        return called, self.estimator.search(points if called.all() else points[called], k, reduce)

    def search_own(self, rows: Ints, k: int, reduce: Reducer, groups: Ints | None = None) -> Found:
        """The same for rows that it was fitted to. Each is left out, or else its row of `groups`, padded with -1."""
        called, places = np.isin(rows, self.rows), np.full(len(self.dataset) + 1, -1)
        places[self.rows] = np.arange(len(self.rows))
        left_out = None if groups is None else places[groups[called]]
        return called, self.estimator.search_own(places[rows[called]], k, reduce, left_out)

    def vote(self, points: Floats, empty: Flags, ks: Sequence[int] | None = None) -> Any:
        """The `Votes` or the `Means` for every prepared point, at K or at each of `ks`."""
        return self.vote_by(
            partial(self.search, points, empty), np.minimum([self.k] if ks is None else ks, len(self.rows))
        )

    def vote_by(self, search: Search, ks: Ints) -> Any:
        return self.widen(*search(int(ks.max()), lambda found: self.estimator.tally(found, ks)))

    def predict(self, values: Floats, rows: Ints | None = None) -> Any:
        return self.vote(*self.preparation.apply(values, rows))

    def widen(self, called: Flags, arrays: Sequence[Any]) -> Any:
        """A tally with a row for each uncalled query too, and a share for each class that the training rows lack."""
        if self.dataset.targets is not None:
            return Means(*(spread_out(called, array, np.nan) for array in arrays))
        votes = Votes(*arrays)
        present, classes = self.estimator.classes_, len(self.dataset.classes)
        if called.all() and len(present) == classes:
            return votes
        shares = np.zeros((len(votes.shares), classes))
        shares[:, present] = votes.shares
        winners = spread_out(called, present[votes.winners], UNCALLED)
        return Votes(winners, spread_out(called, votes.draws, False), spread_out(called, shares, 0.0))


def spread_out(called: Flags, answers: NDArray[Any], blank: Any) -> NDArray[Any]:
    """`answers`, which cover the called rows, with `blank` put in for the others."""
    if called.all():
        return answers
    full = np.full((len(called), *answers.shape[1:]), blank, dtype=answers.dtype)
    full[called] = answers
    return full
