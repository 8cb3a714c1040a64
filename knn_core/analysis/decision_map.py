"""The vote at every point of a grid. Tiles in which it provably cannot change are filled without searching them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_core.classifier import KNNClassifier
from knn_core.distances import METRICS
from knn_core.engine.settle import Neighbours
from knn_core.engine.space import distance
from knn_core.regressor import KNNRegressor
from knn_core.support.arrays import Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.inputs import as_rows

type Embedding = Callable[[Floats], Floats]  # places on a plane -> the model's features

UNSURE = -1
_ACROSS, _DOWN = 8, 4  # cells in a tile, which the search takes as one group
_BLOCK = 1_000_000  # cells worked on at once


def decision_map(model: KNNClassifier | KNNRegressor, xs: Any, ys: Any) -> NDArray[Any]:
    """Labels of shape (len(ys), len(xs)), equal to `model.predict` on that grid."""
    if getattr(model, "n_features_in_", 2) != 2:
        raise InputError(f"A decision map needs a model of two features, not {model.n_features_in_}.")
    xs, ys = (as_rows(np.reshape(axis, (-1, 1))).ravel() for axis in (xs, ys))
    model.place(np.empty((0, 2)))  # checks that the model is fitted
    if isinstance(model, KNNRegressor):
        return model.predict(np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)).reshape(len(ys), len(xs))
    winners, height = np.empty((len(ys), len(xs)), dtype=np.int64), _DOWN * (_BLOCK // (len(xs) + 1) // _DOWN + 1)
    for top in range(0, len(ys) if len(xs) else 0, height):
        winners[top : top + height] = vote_on_grid(model, xs, ys[top : top + height])[0]
    if (winners == UNSURE).any():
        row, column = np.argwhere(winners == UNSURE)[0]
        raise InputError(f"The grid point ({xs[column]:g}, {ys[row]:g}) has no {model.metric} neighbours.")
    return model.classes_[winners]


def vote_on_grid(
    model: KNNClassifier,
    xs: Floats,
    ys: Floats,
    embed: Embedding = np.asarray,
    shares: bool = False,
    straight: bool = True,
) -> tuple[Ints, Floats]:
    """Each cell's winner, as a position in `classes_` or UNSURE where it has no neighbours, and that winner's share.

    Unless `shares` is asked for, a tile only needs a sure majority, and its shares are not the real ones.
    `straight` says that `embed` keeps straight lines straight.
    """
    across, down = _in_tiles(xs, _ACROSS), _in_tiles(ys, _DOWN)
    sure = np.full((len(down), len(across)), UNSURE)
    if straight and METRICS[model.metric].is_norm:  # or else no bound holds across a tile
        sure = _sure_winners(model, across, down, embed, shares).reshape(sure.shape)
    rows, columns = np.nonzero(sure == UNSURE)
    places = np.empty((len(rows), _DOWN, _ACROSS, 2))
    places[..., 0], places[..., 1] = across[columns, None, :], down[rows, :, None]
    points, ks = embed(places.reshape(-1, 2)), np.array([model.k])
    called = ~METRICS[model.metric].undefined(points)

    def reduce(found: Neighbours) -> tuple[Ints, Floats]:
        votes = model.tally(found, ks)
        return votes.winners[:, 0], np.take_along_axis(votes.shares, votes.winners, axis=1)[:, 0]

    voted = model.search(points if called.all() else points[called], model.k, reduce, grouped=True)
    grids: list[Any] = []
    for filling, answers in zip((sure, np.ones(sure.shape)), voted, strict=True):
        cells = np.full(len(points), UNSURE, dtype=answers.dtype)
        cells[called] = answers
        grid = filling.repeat(_DOWN, axis=0).repeat(_ACROSS, axis=1)
        grid.reshape(len(down), _DOWN, len(across), _ACROSS)[rows, :, columns] = cells.reshape(-1, _DOWN, _ACROSS)
        grids.append(grid[: len(ys), : len(xs)])
    return grids[0], grids[1]


def _in_tiles(axis: Floats, size: int) -> Floats:
    return np.pad(axis, (0, -len(axis) % size), mode="edge").reshape(-1, size)


def _sure_winners(model: KNNClassifier, across: Floats, down: Floats, embed: Embedding, unanimous: bool) -> Ints:
    """The class that wins throughout each tile, or UNSURE.

    No cell is more than r from its tile's centre, so no distance changes by more than r. If, from the centre, enough
    rows of one class are over 2r nearer than the rows that could outvote them, they are nearer from every cell.
    """
    measure, k = model.space_.measure, model.k
    (xs, width), (ys, height) = ((a.min(1) / 2 + a.max(1) / 2, np.ptp(a, axis=1).max() / 2) for a in (across, down))
    centres = embed(np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2))
    placed = model.place(centres)
    corners = model.place(embed(np.array([[xs[0] + width, ys[0] + height], [xs[0] + width, ys[0] - height]])))
    with np.errstate(over="ignore"):
        reach = max(distance(measure, placed[0], corner) for corner in corners)
    reach += measure.noise + 1e-12 * placed.shape[1] * np.abs(placed).max()  # for rounding
    threats = 1 if unanimous or model.balance or model.weights != "uniform" else (k + 1) // 2

    def reduce(found: Neighbours) -> tuple[Ints]:
        labels, far = model.labels_[found.rows], found.distances
        ours = (labels == labels[:, :1]).cumsum(axis=1)
        theirs = np.arange(1, far.shape[1] + 1) - ours
        enough, threat = (ours < k - threats + 1).sum(axis=1), (theirs < threats).sum(axis=1)
        # What the list does not reach is at least as far as its last row, and so proves nothing about `enough`.
        near, rival = np.take_along_axis(far, np.minimum([enough, threat], far.shape[1] - 1).T, axis=1).T
        return (np.where(near + 2 * reach < rival * (1 - 1e-6), labels[:, 0], UNSURE),)

    return model.search(centres, min(len(model.labels_), k + 2 * threats + 16), reduce)[0]
