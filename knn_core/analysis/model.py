"""A classifier together with the preparation that feeds it. Rows it cannot answer stay uncalled."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_core.analysis.settings import Settings
from knn_core.data.dataset import Dataset
from knn_core.data.prepare import Preparation
from knn_core.distances import METRICS, unmeasurable
from knn_core.engine.index import Digest
from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.errors import InputError
from knn_core.voting import Votes

UNCALLED = -1


def prepare(dataset: Dataset, settings: Settings, rows: Ints) -> Preparation:
    return Preparation(dataset, rows, settings.scale, settings.top_features, settings.ranking)


def why_no_neighbours(metric: str, empty: bool) -> str:
    if empty:
        return "every feature is missing"
    return f"{METRICS[metric].title} distance needs {METRICS[metric].needs}, after scaling"


class Model:
    """Fitted to `rows` of a dataset (by default all of them). Classes are positions in `dataset.classes`."""

    def __init__(
        self, dataset: Dataset, settings: Settings, rows: Ints | None = None, preparation: Preparation | None = None
    ) -> None:
        rows = np.arange(len(dataset)) if rows is None else rows
        self.dataset, self.settings = dataset, settings
        self.preparation = preparation or prepare(dataset, settings, rows)
        self.points = self.preparation.points
        self.usable = self.answerable(self.points, self.preparation.empty)
        if not self.usable.any():
            raise InputError(f"No row has neighbours: {why_no_neighbours(settings.metric, empty=False)}.")
        self.rows = rows[self.usable]
        self.points = self.points if self.usable.all() else self.points[self.usable]
        self.k = min(settings.k or 1, len(self.rows))
        self.classifier = settings.classifier(self.k).fit(self.points, dataset.labels[self.rows])

    def voting_by(self, settings: Settings) -> "Model":
        """The same fitted model with another K, weighting, tie rule or balance."""
        other = copy(self)
        other.settings, other.k = settings, min(settings.k or 1, len(self.rows))
        other.classifier = copy(self.classifier).set_params(**settings.classifier(other.k).get_params())
        return other

    def answerable(self, points: Floats, empty: Flags) -> Flags:
        return ~(empty | unmeasurable(self.settings.metric, points))

    def search(self, points: Floats, empty: Flags, k: int, digest: Digest) -> tuple[Flags, tuple[NDArray[Any], ...]]:
        """Which of the prepared points can be answered, and the digest of the neighbours of just those."""
        called = self.answerable(points, empty)
        queries = self.classifier.move_(points if called.all() else points[called])
        return called, self.classifier.index_.search(queries, k, digest)

    def vote(self, points: Floats, empty: Flags, ks: Sequence[int] | None = None) -> Votes:
        """The vote for every prepared point, at K or at each of the ascending `ks`."""
        sizes = np.minimum([self.k] if ks is None else ks, len(self.rows))
        called, arrays = self.search(points, empty, int(sizes[-1]), lambda found: self.classifier.tally(found, sizes))
        return self.widen(called, Votes(*arrays))

    def predict(self, values: Floats, rows: Ints | None = None) -> Votes:
        return self.vote(*self.preparation.apply(values, rows))

    def widen(self, called: Flags, votes: Votes) -> Votes:
        """Votes with a row for each uncalled query too, and a share for each class that the training rows lack."""
        present, classes = self.classifier.classes_, len(self.dataset.classes)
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
