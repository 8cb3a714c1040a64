"""Neighbourhood components analysis: the weights under which a row's soft vote comes closest to its own label."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knn_core.engine.compiled import kernel
from knn_core.support.arrays import Flags, Floats, Ints, Singles

FLOOR = 0.02  # added to a row's share before its logarithm, so that a few hopeless rows cannot steer the weights
_STEPS, _RATE, _ASKED, _VOTERS = 40, 0.15, 128, 256
_PULL, _BLEND_PULL = 3.0, 0.2  # towards the starting weights, in rows' worth of evidence
_NUMBER_PULL = 12.0  # a few wild values have more sway over a squared error


class Problem(NamedTuple):
    basis: Singles  # (rows, ramps and 0/1 columns), centred
    start: Floats  # each basis column's weight before learning
    axis: Ints  # the coordinate that it adds to
    feature: Ints  # the feature whose weight it shares
    ramps: int  # how many of the columns are ramps, each of which has a weight of its own too
    blends: Singles
    held_out_blends: Singles  # a row is asked about as a new one would be, whose label the blends never saw
    labels: NDArray[Any]  # classes, or standardised numbers
    groups: Ints  # rows of one group do not vote for each other


def learn_weights(problem: Problem, random: np.random.RandomState) -> tuple[Floats, float]:
    """A weight for each column of the basis, and one for the blends. Their logarithms are trained by Adam."""
    basis, start, axis, feature, ramps, blends, held_out, labels, groups = problem
    (rows, width), features, axes = basis.shape, int(feature.max()) + 1, int(axis.max()) + 1
    logs, mean, square = np.zeros((3, features + ramps + 2))  # each feature's, each ramp's, all of those, the blends'
    pull = np.r_[np.full(features + ramps, _NUMBER_PULL if labels.dtype.kind == "f" else _PULL), 0, _BLEND_PULL] / rows

    def weights() -> tuple[Floats, float]:
        bends = np.zeros(width)
        bends[:ramps] = logs[features:-2]
        return start * np.exp(logs[feature] + bends + logs[-2]), float(np.exp(logs[-1]))

    for step in range(1, _STEPS + 1):
        heights, blending = weights()
        asked = (np.arange(min(rows, _ASKED)) + step * _ASKED) % rows
        voters = random.permutation(rows)[:_VOTERS] if rows > _VOTERS else np.arange(rows)
        chosen, count = basis[np.concatenate([asked, voters])], len(asked)
        points = np.hstack(
            [coordinates(chosen, heights, axis, axes), blending * np.vstack([held_out[asked], blends[voters]])]
        )
        barred = groups[asked, None] == groups[voters]
        slopes = _slopes(points[:count], points[count:], labels[asked, None], labels[None, voters], barred)

        by_column = np.einsum("ij,ij->j", chosen, slopes.take(axis, axis=1)) * heights
        by_blends = np.vdot(slopes[:, axes:], points[:, axes:])
        gradient = np.concatenate([np.bincount(feature, by_column), by_column[:ramps], [by_column.sum(), by_blends]])
        gradient += pull * logs
        mean, square = 0.8 * mean + 0.2 * gradient, 0.98 * square + 0.02 * gradient**2
        rate = _RATE * min(1, 2.2 * (1 - step / _STEPS) + 0.05)
        logs -= rate * mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.98**step)) + 1e-4)
    return weights()


def coordinates(basis: Singles, weights: Floats, axis: Ints, axes: int) -> Singles:
    """The weighted columns of the basis, each added to its axis."""
    sums = np.zeros((len(basis), axes), np.float32)
    _add_columns(np.ascontiguousarray(basis), weights.astype(np.float32), axis.astype(np.uint64), sums)
    return sums


@kernel
def _add_columns(basis: Singles, weights: Singles, axis: Ints, sums: Singles) -> None:
    for row in range(len(basis)):
        for column in range(len(axis)):
            sums[row, axis[column]] += basis[row, column] * weights[column]


def offers(own: NDArray[Any], theirs: NDArray[Any]) -> NDArray[Any]:
    """What each voter puts into a row's mean: its error as a prediction, or whether it has the row's class."""
    return theirs - own if own.dtype.kind == "f" else theirs == own


def loss(means: Singles, of_numbers: bool) -> tuple[float, Singles]:
    """The negative log-likelihood of the rows' labels, and how fast it falls as each row's mean rises."""
    if of_numbers:
        variance = np.mean(means**2) + 1e-4
        return float(len(means) / 2 * np.log(variance)), -means / variance
    return float(-np.log(means + FLOOR).sum()), 1 / (means + FLOOR)


def _slopes(asked: Singles, voters: Singles, own: NDArray[Any], theirs: NDArray[Any], barred: Flags) -> Singles:
    """How the mean loss changes with each coordinate of each point."""
    distances = asked @ (-2 * voters.T)
    distances += np.einsum("ij,ij->i", asked, asked)[:, None]
    distances += np.einsum("ij,ij->i", voters, voters)
    np.sqrt(np.maximum(distances, 1e-3, out=distances), out=distances)
    distances[barred] = 1e4
    votes = distances.min(axis=1, keepdims=True) - distances
    np.exp(np.maximum(votes, -30, out=votes), out=votes)
    total = votes.sum(axis=1, keepdims=True)
    means = np.einsum("ij,ij->i", votes, offered := offers(own, theirs))[:, None] / total
    votes *= offered - means
    votes /= distances
    votes *= loss(means, own.dtype.kind == "f")[1] / (total * len(asked))
    towards, back = votes @ voters, votes.T @ asked
    return np.vstack([votes.sum(axis=1)[:, None] * asked - towards, votes.sum(axis=0)[:, None] * voters - back])
