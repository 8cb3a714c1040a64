"""The index: a k-d tree whose leaves hold packed copies of the rows, ready to be screened."""

import math
from typing import NamedTuple

import numpy as np

from knn_core.engine.arrange import Axes, arrange, boundary
from knn_core.engine.categories import NO_FLAG
from knn_core.engine.compiled import helper, kernel
from knn_core.engine.lanes import LANES, TILE, aligned
from knn_core.engine.packing import RUN, Layout, gather, make_layout, pack
from knn_core.engine.space import EUCLIDEAN, HAMMING, MANHATTAN, Measure
from knn_core.engine.threads import in_parts
from knn_core.support.arrays import Floats, Ints, Singles

_MOST_AXES = 24  # boxes over more features cost more to test than they save


class Tree(NamedTuple):
    """Node 1 is the root, node n has children 2n and 2n + 1, and the leaves start at node 2**depth."""

    order: Ints  # the training row at each position
    depth: int
    axes: Axes  # the features that the boxes cover
    boxes: Floats  # (nodes, axes, low and high)
    layout: Layout
    origins: Floats  # a point amid each leaf; its rows are packed relative to that, so offsets cost no precision
    tiles: Singles  # the words of `TILE` rows side by side, then those of the next


def build_tree(points: Floats, order: Ints, measure: Measure) -> Tree:
    """Index the rows named in `order`, which is rearranged."""
    (count, features), formula = (len(order), points.shape[1]), measure.formula
    # A mismatch counts in two flags. A query that has no flag is overrated against all rows alike, which is harmless.
    flags = 2 - (points[:, features - len(measure.heights) :].min(axis=0) == NO_FLAG)
    mismatches = np.r_[np.full(features - len(flags), formula == HAMMING), measure.heights * flags ** (1 / measure.p)]
    numbers, power = features - len(flags), 2 if formula == EUCLIDEAN else 1
    if formula == HAMMING:  # every feature is a category
        formula, numbers = MANHATTAN, 0

    sample = points[order[:: count // max(8, min(256, 100_000 // features)) + 1]]
    widths = np.abs(sample - sample[len(sample) // 2])
    widths[:, numbers:] = (widths[:, numbers:] > 0) * mismatches[numbers:]
    scale = math.ldexp(1, min(1000, 10 - math.frexp(max(np.median(widths.max(axis=1)), mismatches.max()))[1]))
    widths = widths.sum(axis=0)
    # Only to the nearest power of two, so that like features stay in order, which is quicker to read.
    columns = np.argsort(np.where(widths > 0, -np.frexp(widths)[1], 2_000).astype(np.int16)[:numbers], kind="stable")
    layout = make_layout(formula, columns, (mismatches[numbers:] * scale) ** power, scale)
    boxed = np.sort(np.argpartition(-widths, min(features, _MOST_AXES) - 1)[:_MOST_AXES])
    axes = Axes(boxed, mismatches[boxed])

    tiles = -(-count // TILE)
    depth = ((tiles - 1) // (min(1024, max(32, 16 * features)) // TILE)).bit_length()
    arrange(points, order, axes, TILE, depth)
    boxes, origins = np.empty((2 << depth, len(boxed), 2)), np.empty((1 << depth, features))
    tree = Tree(order, depth, axes, boxes, layout, origins, np.empty((tiles * layout.words, TILE), dtype=np.float32))

    def fill(first: int, last: int) -> Floats:
        bounds = np.full((1 << depth, len(boxed), 2), [np.inf, -np.inf])  # its own, since two parts may share a leaf
        group, packed = aligned(features, np.float64), aligned(layout.words + RUN)
        _fill_leaves(tree, points, group, packed, bounds, first * TILE, last * TILE)
        return bounds

    parts = np.array(in_parts(fill, tiles, count * features))
    boxes[1 << depth :, :, 0], boxes[1 << depth :, :, 1] = parts[..., 0].min(axis=0), parts[..., 1].max(axis=0)
    for level in range(depth, 0, -1):
        children, parents = boxes[1 << level : 2 << level], boxes[1 << level - 1 : 1 << level]
        np.minimum(children[::2, :, 0], children[1::2, :, 0], out=parents[..., 0])
        np.maximum(children[::2, :, 1], children[1::2, :, 1], out=parents[..., 1])
    return tree


@helper
def span(tree: Tree, leaf: int) -> tuple[int, int]:
    return boundary(leaf, tree.depth, len(tree.order), TILE), boundary(leaf + 1, tree.depth, len(tree.order), TILE)


@kernel
def _fill_leaves(
    tree: Tree, points: Floats, group: Floats, packed: Singles, bounds: Floats, first: int, last: int
) -> None:
    """Bound and pack the rows from position `first` to `last`, reading each from memory once."""
    for leaf in range(1 << tree.depth):
        (start, stop), origin = span(tree, leaf), tree.origins[leaf]
        if stop <= first or last <= start:
            continue
        a, b, c = points[tree.order[start]], points[tree.order[(start + stop) // 2]], points[tree.order[stop - 1]]
        for j in range(len(origin)):  # the median of three rows, so that an outlier does not blunt its leaf
            origin[j] = max(min(a[j], b[j]), min(max(a[j], b[j]), c[j]))
        for position in range(max(start, first), min(stop, last), LANES):
            chosen = tree.order[position : min(stop, last, position + LANES)]
            gather(points, chosen, group)
            _widen(bounds[leaf], tree.axes.columns, group)
            pack(tree.layout, group, origin, packed)
            for lane in range(0, len(chosen), TILE):
                tile = tree.tiles[(position + lane) // TILE * tree.layout.words :]
                for word in range(np.uint64(tree.layout.words)):
                    for row in range(np.uint64(TILE)):
                        tile[word, row] = packed[word, np.uint64(lane) + row]


@helper
def _widen(box: Floats, columns: Ints, group: Floats) -> None:
    for axis, column in enumerate(columns):
        low, high = box[axis, 0], box[axis, 1]
        for lane in range(LANES):
            value = group[np.uint64(column), lane]
            low, high = value if value < low else low, value if value > high else high
        box[axis, 0], box[axis, 1] = low, high
