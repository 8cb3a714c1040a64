"""The index: a k-d tree whose leaves hold float32 copies of the rows, ready to be screened."""

import math
from typing import NamedTuple

import numpy as np

from knn_core.engine.arrange import arrange, boundary
from knn_core.engine.compiled import kernel, summing_helper
from knn_core.engine.lanes import TILE
from knn_core.engine.space import EUCLIDEAN, HAMMING
from knn_core.engine.threads import in_parts
from knn_core.support.arrays import Floats, Ints, Singles

_MOST_AXES = 24  # boxes over more features cost more to test than they save


class Tree(NamedTuple):
    """Node 1 is the root, node n has children 2n and 2n + 1, and the leaves start at node 2**depth."""

    order: Ints  # the training row at each position
    depth: int
    axes: Ints  # the features that the boxes cover
    boxes: Floats  # (nodes, axes, low and high)
    scale: float  # a power of two that brings typical differences into float32's range
    rows: Singles  # (positions, features): each row minus its leaf's first row, so offsets cost no precision
    sizes: Singles  # (positions, 1): the squared length (Euclidean) or absolute sum of each of `rows`
    reach: Singles  # the largest size in each leaf


def build_tree(points: Floats, order: Ints, formula: int) -> Tree:
    """Index the rows named in `order`, which is rearranged."""
    count, features = len(order), points.shape[1]
    sample = points[order[:: count // max(8, min(256, 100_000 // features)) + 1]]
    widths = np.abs(sample - sample[len(sample) // 2])
    axes = np.sort(np.argpartition(-widths.sum(axis=0), min(features, _MOST_AXES) - 1)[:_MOST_AXES])
    typical = float(np.median(widths.max(axis=1)))
    scale = 1.0 if formula == HAMMING else math.ldexp(1, min(1000, 10 - math.frexp(typical)[1]))

    tiles = -(-count // TILE)
    tiles_per_leaf = min(64, max(4, features))
    depth = ((tiles - 1) // tiles_per_leaf).bit_length()
    arrange(points, order, axes, TILE, depth)
    tree = Tree(
        order,
        depth,
        axes,
        np.empty((2 << depth, len(axes), 2)),
        scale,
        np.empty((tiles * TILE, features), dtype=np.float32),
        np.zeros((tiles * TILE, 1), dtype=np.float32),
        np.zeros(1 << depth, dtype=np.float32),
    )
    tree.rows[count:] = 0
    in_parts(lambda a, b: _fill_leaves(tree, points, formula == EUCLIDEAN, a, b), 1 << depth, count * features)
    for level in range(depth, 0, -1):
        children, parents = tree.boxes[1 << level : 2 << level], tree.boxes[1 << level - 1 : 1 << level]
        np.minimum(children[::2, :, 0], children[1::2, :, 0], out=parents[..., 0])
        np.maximum(children[::2, :, 1], children[1::2, :, 1], out=parents[..., 1])
    return tree


@summing_helper
def _size(row: Singles, squared: bool) -> float:
    total = 0.0
    for j in range(len(row)):
        total += np.float64(row[j]) * row[j] if squared else abs(row[j])
    return total


@kernel
def _fill_leaves(tree: Tree, points: Floats, squared: bool, first: int, last: int) -> None:
    for leaf in range(first, last):
        start = boundary(leaf, tree.depth, len(tree.order), TILE)
        box = tree.boxes[(1 << tree.depth) + leaf]
        origin = points[tree.order[start]]
        for position in range(start, boundary(leaf + 1, tree.depth, len(tree.order), TILE)):
            point, row = points[tree.order[position]], tree.rows[position]
            for j in range(len(point)):
                row[j] = (point[j] - origin[j]) * tree.scale
            size = _size(row, squared)
            tree.sizes[position, 0] = size
            tree.reach[leaf] = size if size > tree.reach[leaf] else tree.reach[leaf]
            for a in range(len(tree.axes)):
                value = point[tree.axes[a]]
                box[a, 0] = value if position == start or value < box[a, 0] else box[a, 0]
                box[a, 1] = value if position == start or value > box[a, 1] else box[a, 1]
