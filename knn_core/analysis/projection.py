"""A fitted model laid out on a plane, ready to answer for a new point."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from knn_core.analysis.calls import too_weak
from knn_core.analysis.finding import Goal
from knn_core.analysis.model import Model, why_no_neighbours
from knn_core.analysis.plane import choose_plane
from knn_core.analysis.regions import window_around
from knn_core.analysis.settings import Settings
from knn_core.analysis.splits import stratified_sample
from knn_core.analysis.suiting import unsuited_metrics
from knn_core.classifier import KNNClassifier
from knn_core.data.dataset import Dataset
from knn_core.distances import METRICS
from knn_core.support.arrays import Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_MAGNITUDE

MOST_DRAWN = 3_000
_EVERY_K_ROWS = 1_000  # up to this many rows, K may go all the way to n
_LARGEST_K = 500
_EVERY_METRIC_CELLS = 1_000_000  # up to this size, the strip shows every metric that suits the data


def largest_k(rows: int) -> int:
    return rows if rows <= _EVERY_K_ROWS else _LARGEST_K


def typical_row(dataset: Dataset) -> Floats:
    """The median of each numeric feature, rounded as a person would type it, and the commonest of each category."""
    if not len(dataset):
        return np.zeros(len(dataset.features))
    sample = dataset.values[:: dataset.values.size // 2_000_000 + 1]
    ranked, counts = np.sort(sample, axis=0), np.maximum((~np.isnan(sample)).sum(axis=0), 1)
    low, middle, high = (ranked[(counts - 1) * share // 2, np.arange(len(counts))] for share in (0, 1, 2))
    middle = rounded(middle / 2 + ranked[counts // 2, np.arange(len(counts))] / 2, high - low, 2)
    for column, name in enumerate(dataset.features if dataset.categories else ()):
        if name in dataset.categories:
            codes = sample[~np.isnan(sample[:, column]), column].astype(int)
            middle[column] = np.bincount(codes, minlength=1).argmax()
    return middle


def rounded(values: Floats, spans: Floats, digits: int) -> Floats:
    """Values rounded to `digits` digits of their spans, or left alone where a span is 0 or extreme."""
    ordinary = (spans > 1e-12) & (spans < 1e12) & (np.abs(values) < 1e200)
    unit = 10.0 ** (digits - np.floor(np.log10(np.where(ordinary, spans, 1)))).clip(0)
    return np.where(ordinary, np.round(values * unit) / unit, values)


@dataclass(frozen=True, eq=False)
class Answer:
    """What a model says about the new point. Rows count within `model.rows`."""

    model: Model
    encoded: Floats  # imputed, scaled and coded: what is drawn
    point: Floats  # what is measured
    why: Any  # an Explanation or an Average; None if it has no neighbours
    refusal: str = ""  # why the point has no neighbours, if it has none

    def call(self, goal: Goal | None) -> Any:
        if goal is None:
            return self.why.prediction
        shares = np.array([[self.why.votes.get(label, 0) for label in range(len(self.model.dataset.classes))]])
        return int(goal.calls(np.array([self.why.prediction]), shares)[0])

    def is_weaker_than(self, min_share: float, goal: Goal | None) -> bool:
        if self.why is None or not min_share or (goal and self.call(goal) == goal.label):
            return False
        return bool(too_weak(max(self.why.votes.values()), min_share))


class Projection:
    """Holds what does not change when K, the voting rules or the new point do."""

    def __init__(self, model: Model, axes: tuple[int, ...] | None) -> None:
        self.model, self.dataset = model, model.dataset
        same = not (model.preparation.learned or len(model.preparation.codes))
        self.encoded = model.points if same else model.preparation.encode(self.dataset.values, model.rows)[0]
        self.plane = choose_plane(model, self.encoded, axes)
        self.places = self.plane.project(self.encoded)
        self.labels = self.dataset.truth[self.model.rows]
        self.is_line = self.dataset.targets is not None and len(self.plane.features) == 1
        if self.is_line:  # the label is drawn upwards
            self.places[:, 1], across = self.labels, self.plane.units[0]
            width, height = (span or 1.0 for span in np.ptp(self.places, axis=0))
            units = np.array([across, across * height / width])
            self.plane = replace(self.plane, units=units, titles=(self.plane.titles[0], self.dataset.label))
        self.window = window_around(self.places, self.plane.units)
        self.drawn = np.searchsorted(self.model.rows, stratified_sample(self.dataset, MOST_DRAWN, rows=self.model.rows))

    def prepared(self, values: Floats) -> Floats:
        return self.model.preparation.encode(values[None])[0][0]

    def place_of(self, values: Floats, point: Floats) -> Floats:
        """Where the new point is drawn: on a feature's axis, at exactly its value."""
        place, given = self.plane.project(point), values[list(self.plane.features)]
        np.copyto(place[: len(given)], given, where=~np.isnan(given))
        return place.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)

    def moved(self, values: Floats, place: Floats) -> Floats:
        """The features of the new point after it is dropped at `place`."""
        preparation, values = self.model.preparation, values.copy()
        if self.plane.features:
            values[list(self.plane.features)] = place[: len(self.plane.features)]
        elif self.plane.free:
            point = self.plane.shift(self.prepared(values), place)[: len(preparation.numeric)]
            values[preparation.numeric] = rounded(point * preparation.spread + preparation.centre, self._spans, 3)
        else:
            values = self.dataset.values[self.model.rows[self._nearest_on_screen(place, 1)[0]]]
        return values

    def answer(self, values: Floats, settings: Settings) -> Answer:
        model = self.model.voting_by(settings)
        encoded, empty = model.preparation.encode(values[None])
        points = model.preparation.embed(encoded)
        if not model.answerable(points, empty)[0]:
            return Answer(model, encoded[0], points[0], None, why_no_neighbours(settings.metric, empty[0]))
        return Answer(model, encoded[0], points[0], model.estimator.explain(points[0]))

    def every_k(self, answer: Answer) -> dict[str, Any]:
        """The new point's vote at each K from 1, under each metric."""
        settings, rows = answer.model.settings, len(self.model.rows)
        last = rows if rows <= 100 else min(largest_k(rows), (answer.model.k // 50 + 1) * 50)
        encoded, empty, ks = answer.encoded[None], np.zeros(1, dtype=bool), range(1, last + 1)
        return {
            name: model.voting_by(settings.but(metric=name)).vote(model.preparation.embed(encoded), empty, ks)
            for name, model in self._every_metric.items()
        }

    def look_nearest(self, answer: Answer) -> int:
        """How many of the true neighbours are also among that many nearest on the screen."""
        assert answer.why is not None
        rows = answer.why.neighbors
        return len(np.intersect1d(rows, self._nearest_on_screen(self.plane.project(answer.encoded), answer.model.k)))

    def _nearest_on_screen(self, place: Floats, count: int) -> Ints:
        return self._screen.kneighbors([place / self.plane.units], count)[1][0]

    @cached_property
    def _screen(self) -> KNNClassifier:
        return KNNClassifier(1).fit(self.places / self.plane.units, np.zeros(len(self.places)))

    @cached_property
    def _spans(self) -> Floats:
        preparation = self.model.preparation
        return np.ptp(self.encoded[:, : len(preparation.numeric)], axis=0) * preparation.spread

    @cached_property
    def _every_metric(self) -> dict[str, Model]:
        own, models, unsuited = self.model, {}, unsuited_metrics(self.dataset)
        is_cheap = len(own.rows) * len(own.preparation.owners) <= _EVERY_METRIC_CELLS and not own.settings.is_learned
        shared = None if len(own.preparation.codes) else own.preparation
        for name in METRICS:
            if name == own.settings.metric:
                models[name] = own
            elif is_cheap and name not in unsuited and own.dataset.targets is None:
                with suppress(InputError):  # such as correlation, on one feature
                    models[name] = Model(self.dataset, own.settings.but(metric=name), preparation=shared)
        return models
