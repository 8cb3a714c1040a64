"""Predicted numbers for new rows, each with an interval that is set from errors on held-out rows."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knn_core.analysis.evidence import Evidence, search_around
from knn_core.analysis.model import Model
from knn_core.analysis.settings import Settings
from knn_core.analysis.splits import Split, make_folds, stratified_sample
from knn_core.data.dataset import Dataset
from knn_core.engine.averaging import Means
from knn_core.engine.threads import in_threads
from knn_core.support import progress
from knn_core.support.arrays import Flags, Floats, Ints

COVERED = 0.9
OUTSIDE = "outside the training data, where KNN cannot extrapolate"
_ENOUGH_ERRORS = 5_000
_FOLDS = 10  # a model of four fifths of the rows errs enough more to make the intervals too wide
_FEWEST_ERRORS = 9  # with fewer, even the largest is no 90% bound
_MOST_RANGES = 50  # among more features, some value is always beyond its range


class Margins(NamedTuple):
    """An interval is wider where the neighbours disagree: its ends are multiples of their spread plus a `floor`."""

    below: float
    above: float
    floor: float

    def around(self, means: Floats, spreads: Floats) -> tuple[Floats, Floats]:
        return means - self.below * (spreads + self.floor), means + self.above * (spreads + self.floor)


def find_margins(dataset: Dataset, settings: Settings) -> Margins:
    """Conformal prediction: the multiples that would have held 90% of the held-out values."""
    if len(dataset) < _FEWEST_ERRORS:
        return Margins(np.nan, np.nan, 0)
    if dataset.groups is not None and len(np.unique(dataset.groups)) < 2:
        dataset = dataset.shuffled()
    dataset = dataset if dataset.tested is None else replace(dataset, tested=None)
    folds = make_folds(dataset, Split(folds=_FOLDS), settings.seed)

    def held_out(fold: int) -> Floats:
        test = stratified_sample(dataset, _ENOUGH_ERRORS, rows=folds.test(fold))
        with progress.listening(lambda _: None):
            means = Model(dataset, settings, folds.train(fold)).predict(dataset.values, test)
        return np.array([dataset.truth[test] - means.answers[:, 0], means.spreads])

    needed = int(np.ceil(_ENOUGH_ERRORS * folds.count / len(dataset)))
    both = np.hstack(in_threads(held_out, range(folds.count)[-needed:], progress.report))
    errors, spreads = both[:, ~np.isnan(both[0])]
    floor = float(np.abs(errors).mean() / 2) or 1.0
    ranked, tail = np.sort(errors / (spreads + floor)), int((len(errors) + 1) * (1 - COVERED) / 2 + 1e-9)
    if not tail:  # too few rows to give each side its own end
        return Margins(widest := float(np.abs(ranked).max(initial=0)), widest, floor)
    return Margins(max(0.0, -float(ranked[tail - 1])), max(0.0, float(ranked[-tail])), floor)


@dataclass(frozen=True, eq=False)
class Estimates(Evidence):
    low: Floats
    high: Floats
    outside: Flags

    @property
    def doubtful(self) -> Flags:
        return np.isnan(self.predicted) | self.far | self.outside

    def own_columns(self) -> tuple[dict[str, Any], dict[str, Any]]:
        # Seven digits of the label's range are more than any of them means, and print short.
        digits = int(np.clip(7 - np.floor(np.log10(np.ptp(self.model.dataset.truth) or 1.0)), 0, 300))
        ends = {"prediction": self.predicted, "low": self.low, "high": self.high}
        return {name: values.round(digits) for name, values in ends.items()}, {"far": self.far}


def beyond_range(model: Model, values: Floats) -> Flags:
    """Whether a feature that counts is above all its training values, or below."""
    used = model.preparation.numeric
    if model.preparation.learned:
        features, parts = model.preparation.importance()
        used = np.intersect1d(used, features[parts * len(parts) > 1 / 3])
    known, own = (array[:, used[: len(used) * (len(used) <= _MOST_RANGES)]] for array in (model.dataset.values, values))
    return ((own < np.fmin.reduce(known, axis=0)) | (own > np.fmax.reduce(known, axis=0))).any(axis=1)


def gather_estimates(model: Model, values: Floats, margins: Margins) -> Estimates:
    ks: Ints = np.array([model.k])
    found = search_around(model, values, model.k + 1, lambda near: model.estimator.tally(near, ks))
    means: Means = model.widen(found.called, found.arrays)
    predicted: NDArray[Any] = means.answers[:, 0]
    outside = found.called & (found.far | beyond_range(model, values))
    shared = found.evidence({OUTSIDE: outside}, far_too=False)
    low, high = margins.around(predicted, means.spreads)
    if model.dataset.truth.min() >= 0:  # such as a price or a count
        low = np.maximum(low, 0)
    return Estimates(model, predicted, **shared, low=low, high=high, outside=outside)
