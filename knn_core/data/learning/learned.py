"""A learned scaling, and the steps that learn one."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knn_core.data.keys import Keys, column_salts, mixed
from knn_core.data.learning.bends import Ramps, find_ramps
from knn_core.data.learning.blends import FOLDS, find_blends
from knn_core.data.learning.weights import Problem, coordinates, learn_weights, loss, offers
from knn_core.engine.compiled import kernel, read_only
from knn_core.engine.threads import in_parts, one_blas_thread
from knn_core.regressor import KNNRegressor
from knn_core.support.arrays import Floats, Ints, Singles

MOST_ROWS, MOST_CELLS = 12_000, 1_500_000  # learned from; the model still uses every row
_FEWEST_ROWS, _MOST_CLASSES, _MOST_BLENDED = 12, 30, 260
KS = (15, 25, 50, 100, 200)
_SHARPER = (0.5, 0.7, 1.0, 1.4, 2.0, 2.8)
_MISTAKE = 4.0  # in log-likelihood, which alone would ask too few neighbours where many classes overlap


class Learned(NamedTuple):
    """Each column is a broken line through its knots: one for its coordinate, and one for its part in each blend."""

    starts: Ints  # where each column's knots begin
    knots: Floats
    levels: Floats  # (knots, 1 + blends)
    slopes: Floats  # of each column's own coordinate beyond its knots, so that a far row stays far
    importance: Floats  # each column's part in the squared distance between two rows
    k: Ints  # a single number: enough neighbours to hold nearly all of the soft vote

    @property
    def blends(self) -> int:
        return self.levels.shape[1] - 1

    def apply(self, encoded: Floats, numbers: int) -> Floats:
        """The first `numbers` columns bent, then their part in the blends, then zeros for the other columns."""
        points, given = np.zeros((len(encoded), encoded.shape[1] + self.blends)), read_only(encoded)
        lines = (self.starts, self.knots, self.levels, self.slopes[:numbers])
        in_parts(lambda a, b: _bend(*lines, given, points, a, b), len(points), 8 * points.size)
        return points

    def of_flags(self, numbers: int) -> Floats:
        """For each column after the numbers, its coordinate and its parts in the blends when it is 1."""
        return self.levels[self.starts[numbers + 1 :] - 1]

    def parts_of_blends(self, encoded: Floats) -> Floats:
        """For one row: (columns, blends)."""
        spans = (slice(*pair) for pair in pairwise(self.starts))
        lines = zip(encoded, spans, strict=True)
        return np.array([[np.interp(x, self.knots[at], own) for own in self.levels[at, 1:].T] for x, at in lines])


@kernel
def _bend(
    starts: Ints, knots: Floats, levels: Floats, slopes: Floats, encoded: Floats, points: Floats, first: int, last: int
) -> None:
    width = len(slopes)
    for row in range(first, last):
        for column in range(width):
            low, high, value = starts[column], starts[column + 1] - 1, encoded[row, column]
            inside, knot = min(max(value, knots[low]), knots[high]), low
            for other in range(low + 1, high):
                knot += knots[other] <= inside
            along = (inside - knots[knot]) / max(knots[knot + 1] - knots[knot], 1e-300)
            for line in range(levels.shape[1]):
                level = levels[knot, line] + along * (levels[knot + 1, line] - levels[knot, line])
                points[row, width + line - 1 if line else column] += level
            points[row, column] += max(-1e150, min(1e150, value - inside)) * slopes[column]


def in_order_of_content(keys: Keys, labels: NDArray[Any], seed: int) -> Ints:
    """The rows, shuffled by what they hold, so that neither their order nor the classes' names matter."""
    keys = mixed(keys + np.uint64(seed % 2**64))
    if labels.dtype == float:
        return np.lexsort((labels, keys))
    np.add.at(class_keys := np.zeros(labels.max() + 1, np.uint64), labels, keys)
    return np.lexsort((class_keys[labels], keys))


@one_blas_thread()
def learn(numbers: Floats, flags: Floats, owners: Ints, labels: NDArray[Any], groups: Ints, seed: int) -> Learned:
    """From shuffled rows. `flags` are 0/1 columns, and those with the same one of `owners` share a weight."""
    width = numbers.shape[1]
    by_content = [np.argsort(column_salts(columns), kind="stable") for columns in (numbers, flags)]
    numbers, flags, owners = numbers[:, by_content[0]], flags[:, by_content[1]], _renumbered(owners[by_content[1]])
    (labels, marks), groups = _as_marks(labels), _renumbered(groups)
    groups = groups if groups.max() >= FOLDS - 1 else np.arange(len(labels))

    ramps = find_ramps(numbers, marks)
    basis = np.hstack([ramps.of(numbers), flags], dtype=np.float32)
    basis -= basis.mean(axis=0)
    axis = np.concatenate([ramps.column, width + np.arange(flags.shape[1])])
    feature = np.concatenate([ramps.column, width + owners])
    weights = np.concatenate([ramps.start, np.ones(flags.shape[1])]) * 3 / np.sqrt(max(1, len(set(feature))))
    blending, k = np.zeros((len(axis), 0), np.float32), len(labels) // 2 + 1
    if len(labels) >= _FEWEST_ROWS and labels.any() and len(axis):
        blending, held_out = _blends(basis, ramps, marks, groups)
        problem = Problem(basis, weights, axis, feature, len(ramps.column), basis @ blending, held_out, labels, groups)
        weights, strength = learn_weights(problem, np.random.RandomState(seed % 2**32))
        own = coordinates(basis, weights, axis, width + flags.shape[1])
        sharper, k = _calibrate(
            np.hstack([own, strength * problem.blends]), np.hstack([own, strength * held_out]), labels, groups
        )
        weights, blending = sharper * weights, sharper * strength * blending
    place = np.argsort(np.concatenate([by_content[0], width + by_content[1]]))
    return _as_lines(ramps, basis, np.column_stack([weights, blending]), axis, place, numbers, k)


def _as_marks(labels: NDArray[Any]) -> tuple[NDArray[Any], Singles]:
    """The labels, standardised or renumbered, and as columns: the number itself, or one for each common class."""
    if labels.dtype == float:
        labels = ((labels - labels.mean()) / (labels.std() if np.ptp(labels) else np.inf)).astype(np.float32)
        return labels, labels[:, None]
    labels = _renumbered(labels)
    common = np.minimum(np.argsort(np.argsort(-np.bincount(labels), kind="stable")), _MOST_CLASSES)[labels]
    return labels, np.eye(common.max() + 1, dtype=np.float32)[common]


def _renumbered(codes: Ints) -> Ints:
    """In the order in which they first come."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def _blends(basis: Singles, ramps: Ramps, marks: Singles, groups: Ints) -> tuple[Singles, Singles]:
    """Of the most telling columns. A number is expected to act along a straight line, and to bend from it a little."""
    count, used = len(ramps.column), np.arange(basis.shape[1])
    if len(used) > _MOST_BLENDED:
        telling = ((marks.T @ basis) ** 2 / (marks**2).sum(axis=0)[:, None]).sum(axis=0) / (basis.var(axis=0) + 1e-3)
        used = np.sort(np.argsort(-telling, kind="stable")[:_MOST_BLENDED])
    bent = used[used < count]
    prior = np.diag(np.where(used < count, 1 / 8, 0.7))
    straight, column = ramps.straight[bent], ramps.column[bent]
    prior[: len(bent), : len(bent)] += np.outer(straight, straight) * (column[:, None] == column)
    weights, held_out = find_blends(basis[:, used], marks, groups % FOLDS, prior)
    blending = np.zeros((basis.shape[1], weights.shape[1]), np.float32)
    blending[used] = weights
    return blending, held_out


def _calibrate(points: Singles, asked: Singles, labels: NDArray[Any], groups: Ints) -> tuple[float, int]:
    """Weights are learned among a few hundred voters. This fits the overall scale, and K, to all of them."""
    rows = np.arange(min(len(points), 400))
    distances, found = KNNRegressor(1).fit(points, labels).kneighbors(asked[rows], min(len(points), KS[-1]))
    distances[groups[found] == groups[rows, None]] = 1e6
    gaps = (distances - distances.min(axis=1, keepdims=True)).astype(np.float32)
    offered, of_numbers = offers(labels[rows, None], labels[found]), labels.dtype.kind == "f"

    def penalised(sharper: float) -> float:
        votes = np.exp(-np.minimum(sharper * gaps, 60))
        means = (votes * offered).sum(axis=1) / votes.sum(axis=1)
        cost = loss(means, of_numbers)[0] + 20 * np.log(sharper) ** 2
        return cost if of_numbers else cost + _MISTAKE * np.sum(_winners(votes, labels[found]) != labels[rows])

    sharper = min(_SHARPER, key=penalised)
    held = np.exp(-np.minimum(sharper * gaps, 60)).cumsum(axis=1)
    held = (held / held[:, -1:]).mean(axis=0)
    return sharper, next((k for k in KS if k < len(held) and held[k] > 0.98), len(held))


def _winners(votes: Singles, labels: Ints) -> Ints:
    rows, classes = len(votes), labels.max() + 1
    cells = np.arange(rows)[:, None] * classes + labels
    return np.bincount(cells.ravel(), votes.ravel(), rows * classes).reshape(rows, classes).argmax(axis=1)


def _usual_parts(basis: Singles, steps: Floats, axis: Ints, axes: int) -> Floats:
    """Each axis's part in the squared distance between two rows. Every pair counts alike, however far apart."""
    rows = np.arange(2_000)
    gaps = basis[rows % len(basis)] - basis[(rows + 1 + rows // len(basis)) % len(basis)]
    own, blends = coordinates(gaps, steps[:, 0], axis, axes) ** 2, gaps @ steps[:, 1:]
    totals = np.maximum(own.sum(axis=1) + (blends**2).sum(axis=1), 1e-12)[:, None]
    in_blends = (gaps * (blends @ steps[:, 1:].T) / totals).mean(axis=0)
    return (own / totals).mean(axis=0) + np.bincount(axis, in_blends, axes).clip(0)


def _as_lines(ramps: Ramps, basis: Singles, steps: Floats, axis: Ints, place: Ints, numbers: Floats, k: int) -> Learned:
    """`steps` has each basis column's height in each line, and `place` the axis of each of the caller's columns."""
    own = coordinates(basis, steps[:, 0], axis, len(place))
    importance = _usual_parts(basis, steps, axis, len(place))
    knots, levels, slopes = [], [], []
    for column, first, last in zip(
        place, np.searchsorted(axis, place), np.searchsorted(axis, place, "right"), strict=True
    ):
        if column >= numbers.shape[1]:
            knots.append(np.array([0.0, 1.0]))
        elif first < last:
            knots.append(np.append(ramps.low[first:last], ramps.high[last - 1]))
        else:  # it never varies
            knots.append(np.repeat(numbers[0, column], 2))
        levels.append(np.zeros((len(knots[-1]), steps.shape[1])))
        levels[-1][1 : 1 + last - first] = steps[first:last].cumsum(axis=0)
        slopes.append(own[:, column].std())
    starts = np.cumsum([0, *map(len, knots)])
    return Learned(
        starts,
        np.concatenate(knots),
        np.vstack(levels),
        np.array(slopes, float),
        importance[place].astype(float),
        np.array(k),
    )
