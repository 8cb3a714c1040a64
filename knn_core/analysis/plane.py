"""The plane on which points of any number of features are drawn: two of the features, or the two main directions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from knn_core.analysis.model import Model
from knn_core.analysis.splits import stratified_sample
from knn_core.data.selection import feature_scores
from knn_core.support.arrays import Floats
from knn_core.support.wording import percent

_FEW_FEATURES = 6  # up to here, the best pair says more than PCA does
_PCA_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class Plane:
    """An encoded point is drawn at `(point @ directions.T) * units + origin`. The directions have length 1."""

    directions: Floats  # (2, columns)
    units: Floats  # plot units in one unit of measured distance, along each axis
    origin: Floats
    titles: tuple[str, str]
    features: tuple[int, ...]  # the features on the axes; none for PCA
    whole: bool = False  # whether the plane is the whole space
    of_codes: Callable[[Floats], Floats] | None = None  # how far their categories move points, if they do

    @property
    def free(self) -> bool:
        """Whether every place on the plane is a possible row."""
        return self.of_codes is None

    def project(self, points: Floats) -> Floats:
        places = points @ self.directions.T * self.units + self.origin
        return places + self.of_codes(np.atleast_2d(points)).reshape(places.shape) if self.of_codes else places

    def shift(self, point: Floats, places: Floats) -> Floats:
        """Copies of `point`, each slid along the plane until it is drawn at one of `places`."""
        return point + (places - self.project(point)) / self.units @ self.directions


def choose_plane(model: Model, encoded: Floats, axes: tuple[int, ...] | None) -> Plane:
    """`axes` is a pair of features, () for PCA or None for whichever suits. A pair that is not in use falls back."""
    numeric = model.preparation.numeric.tolist()
    if len(numeric) == len(model.preparation.owners) <= 2:
        return _pair(model, numeric)
    if axes and axes[0] != axes[1] and set(axes) <= set(numeric):
        return _pair(model, list(axes))
    most = np.inf if model.preparation.learned and not model.dataset.pictures else _FEW_FEATURES
    if axes is None and 2 <= len(numeric) <= most:
        rows = stratified_sample(model.dataset, 5_000, rows=model.rows)
        learned = model.preparation.learned
        scores = learned.importance[: len(numeric)] if learned else feature_scores(model.dataset, rows, "f")[numeric]
        # A feature of only a few values would pile the points on top of each other.
        coarse = [len(np.unique(model.dataset.values[rows, feature])) < min(10, len(rows) / 3) for feature in numeric]
        return _pair(model, sorted(numeric[column] for column in np.lexsort((-scores, np.array(coarse)))[:2]))
    return _principal(model, encoded)


def _pair(model: Model, features: list[int]) -> Plane:
    preparation, width = model.preparation, len(model.preparation.columns)
    columns = np.searchsorted(preparation.numeric, features)
    directions = np.zeros((2, width))
    directions[np.arange(len(columns)), columns] = 1
    across, *up = (model.dataset.title(model.dataset.features[feature]) for feature in features)
    origin = np.pad(preparation.centre[columns], (0, 2 - len(columns)))
    units = np.resize(preparation.spread[columns], 2)
    return Plane(directions, units, origin, (across, up[0] if up else ""), tuple(features), whole=width <= 2)


def _principal(model: Model, encoded: Floats) -> Plane:
    numeric, width = len(model.preparation.numeric), len(model.preparation.owners)
    used = numeric if numeric >= 2 else width  # sliding a point must not leave it between two categories
    rows = stratified_sample(model.dataset, max(50, min(5_000, _PCA_CELLS // used)), rows=model.rows)
    sample, flags = encoded[np.searchsorted(model.rows, rows)], model.preparation.flags
    sample = sample[:, :used] if used == numeric else flags.spelled_out(sample)
    centre = sample.mean(axis=0)
    sample = sample - centre
    sample /= np.abs(sample).max() or 1.0

    # Subspace iteration finds the leading directions without decomposing the whole matrix.
    basis = np.random.RandomState(0).normal(size=(used, min(used, 12)))
    for _ in range(1 if used <= 12 else 8):
        basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
    variances, turns = np.linalg.eigh((sample @ basis).T @ (sample @ basis))
    leading = (basis @ turns[:, ::-1][:, :2]).T
    leading *= np.sign(leading[np.arange(len(leading)), np.abs(leading).argmax(axis=1)])[:, None]
    leading = np.pad(leading, ((0, 2 - len(leading)), (0, 0)))
    directions = np.pad(leading[:, :numeric], ((0, 0), (0, len(flags.sizes))))
    of_codes = None if used == numeric else partial(flags.sum_of, table=leading[:, numeric:].T)
    shares = np.pad(variances[::-1], (0, 1)).clip(0) / (np.sum(sample**2) or 1.0)
    across, up = (f"PC{axis + 1} ({percent(shares[axis], 0)} of the spread)" for axis in range(2))
    return Plane(directions, np.ones(2), -leading @ centre, (across, up), (), of_codes=of_codes)
