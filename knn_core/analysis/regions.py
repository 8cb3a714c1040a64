"""The areas drawn under the points: the decision map, and the ball that reaches the Kth neighbour."""

from typing import Any

import numpy as np

from knn_core.analysis.decision_map import UNSURE, vote_on_grid
from knn_core.analysis.model import Model
from knn_core.analysis.plane import Plane
from knn_core.distances import METRICS, hamming, minkowski
from knn_core.support.arrays import Floats

type Window = tuple[float, ...]  # left, right, bottom, top

_MAP_NANOSECONDS = 30e6  # about how much work one map may take
_MAP_CELLS = (1_200, 90_000)
_GRID_NUMBERS = 4_000_000


def window_around(places: Floats, units: Floats) -> Window:
    low, high = places.min(axis=0), places.max(axis=0)
    reach = ((high - low) / units).max() or 2.0
    margin = np.maximum(0.07 * reach * units, 1e-9 * np.abs(high))
    return tuple(np.column_stack([low - margin, high + margin]).ravel().tolist())


def holds(window: Window, place: Any) -> bool:
    left, right, bottom, top = window
    return bool(left <= place[0] <= right and bottom <= place[1] <= top)


def fitted(window: Window, units: Floats, aspect: float) -> Window:
    """The smallest window of this shape on screen that holds `window`."""
    centres, sizes = np.reshape(window, (2, 2)).mean(axis=1), np.diff(window)[::2] / units
    half = max(sizes[0] / aspect, sizes[1]) / 2 * units * [aspect, 1]
    return tuple(np.column_stack([centres - half, centres + half]).ravel().tolist())


def grid_over(window: Window, units: Floats, cells: float) -> tuple[Floats, Floats]:
    """The centres of about `cells` square cells: xs from the left, ys from the top."""
    left, right, bottom, top = window
    aspect = np.clip((right - left) / units[0] / ((top - bottom) / units[1]), 0.1, 10)
    across, down = (max(2, round(np.sqrt(cells * shape))) for shape in (aspect, 1 / aspect))
    return np.linspace(left, right, 2 * across + 1)[1::2], np.linspace(top, bottom, 2 * down + 1)[1::2]


def shading(model: Model, plane: Plane, point: Floats, window: Window, effort: float = 1.0) -> tuple[Any, Any]:
    """The winning class and its share, or the mean, over the slice through `point`, as fine as is quick to get."""
    (rows, width), formula = model.points.shape, METRICS[model.settings.metric].formula
    scan = 15 * rows if formula is hamming else 0 if width <= 3 else rows * width / 80
    nanoseconds = 130 + 8 * width + scan + model.k * (13 + width / 4 + (20 * width if formula is minkowski else 0))
    effort *= 1.0 if model.dataset.targets is None else 0.5  # no tile can be filled unseen, and colours blend
    cells = np.clip(_MAP_NANOSECONDS / nanoseconds, *_MAP_CELLS) * effort
    xs, ys = grid_over(window, plane.units, min(cells, _GRID_NUMBERS / width, 100 * _MAP_NANOSECONDS / nanoseconds))
    if model.dataset.targets is not None:
        return _means_at(model, plane, point, np.stack(np.meshgrid(xs, ys), axis=-1)), None
    estimator = model.estimator
    winners, shares = vote_on_grid(
        estimator,
        xs,
        ys,
        lambda places: model.preparation.embed(plane.shift(point, places)),
        shares=True,
        straight=not model.settings.is_learned,
    )
    return np.where(winners == UNSURE, UNSURE, estimator.classes_[winners]), shares


def fitted_curve(model: Model, plane: Plane, point: Floats, window: Window) -> tuple[Floats, Floats]:
    """The mean along a single feature, about once for every two pixels."""
    xs = np.linspace(window[0], window[1], 600)
    return xs, _means_at(model, plane, point, np.column_stack([xs, 0 * xs]))


def _means_at(model: Model, plane: Plane, point: Floats, places: Floats) -> Floats:
    points = model.preparation.embed(plane.shift(point, places.reshape(-1, 2)))
    return model.vote(points, np.zeros(len(points), dtype=bool)).answers.reshape(places.shape[:-1])


def unit_ball(model: Model, plane: Plane) -> Floats | None:
    """The outline at distance 1 from a point, relative to it, for metrics whose ball only grows with distance."""
    metric = METRICS[model.settings.metric]
    if not metric.is_norm or not plane.whole or model.settings.is_learned:
        return None
    angles = np.radians(np.arange(0, 360, 3))
    rays, size = np.column_stack([np.cos(angles), np.sin(angles)]), float(np.ptp(model.points[:100])) or 1.0
    start = model.points[0] if metric.noise else np.zeros(model.points.shape[1])
    lengths = model.estimator.distances_from(start, start + size * rays @ plane.directions) / size
    # Along a direction that the metric ignores, the ball has no end.
    return rays / np.maximum(lengths, 1e-3 * (lengths.max() or 1.0))[:, None] * plane.units


def region_within(model: Model, plane: Plane, point: Floats, radius: float, window: Window) -> Floats:
    """How far inside `radius` of the point each cell of the window is, in radii. It is negative outside."""
    xs, ys = grid_over(
        window, plane.units, min(50_000, max(400, (100_000 if model.settings.is_learned else 500_000) / len(point)))
    )
    grid = plane.shift(point, np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2))
    grid, point = model.preparation.embed(grid), model.preparation.embed(point[None])[0]
    measured, depths = model.answerable(grid, np.zeros(len(grid), dtype=bool)), np.full(len(grid), -1.0)
    with np.errstate(over="ignore"):
        depths[measured] = 1 + 1e-9 - model.estimator.distances_from(point, grid[measured]) / max(radius, 1e-300)
    return depths.clip(-1, 1).reshape(len(ys), -1)
