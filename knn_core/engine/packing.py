"""Rows and queries, packed alike for screening: in runs of features, relative to an origin, in float32 or less.

A run is a base, a step and its values. The base is the row's own part in a score, less the most that rounding can add.
Euclidean values are whole numbers of steps, two to a word, which halves the work of multiplying them.
After the runs come the codes of the categories, and last the row's length.
"""

from typing import Any, NamedTuple

import numpy as np

from knn_core.engine.compiled import helper
from knn_core.engine.lanes import LANES, absolute, fill, greater, load, offsets, paired, root, store
from knn_core.engine.space import EUCLIDEAN, MANHATTAN
from knn_core.support.arrays import Floats, Ints, Singles

RUN = 128  # features; short runs keep rounding errors small, and give a chance to abandon a row
STEPS = 32_000  # in the length of a Euclidean run, so that no sum of products overflows 32 bits
ROUNDING = 2.0**-24 * 1.1  # float32's unit of rounding, with room for products of errors
UNDERFLOW = 1e-30


class Layout(NamedTuple):
    formula: int
    columns: Ints  # the numeric features, widest first
    costs: Singles  # what a mismatch adds to a score, for each of the features after those
    scale: float  # a power of two that brings typical differences into float32's range
    words: int
    rate: float  # rounding moves a score by at most this share of the two rows' own sizes
    slack: float  # and whole steps move a run's sum of products by at most this many


def make_layout(formula: int, columns: Ints, costs: Floats, scale: float) -> Layout:
    runs, longest = -(-len(columns) // RUN), min(len(columns), RUN)
    values = -(-len(columns) // 2) if formula == EUCLIDEAN else len(columns)
    rate = (16 + (3 * longest + 2 * runs) * (formula <= MANHATTAN)) * ROUNDING
    slack = float(np.ceil(1.03 * STEPS * longest**0.5 + longest))
    return Layout(formula, columns, costs.astype(np.float32), scale, 2 * runs + values + len(costs) + 1, rate, slack)


@helper
def joined(formula: int, total: Any, gap: Any) -> Any:
    """A score with one more difference in it."""
    if formula == EUCLIDEAN:
        return total + gap * gap
    return total + gap if formula == MANHATTAN else greater(gap, total)


@helper
def gather(points: Floats, chosen: Ints, group: Floats) -> None:
    """Put up to `LANES` rows side by side. Spare lanes repeat the first."""
    for j in range(np.uint64(points.shape[1])):
        for lane in range(LANES):
            group[j, lane] = points[np.uint64(chosen[lane if lane < len(chosen) else 0]), j]


@helper
def pack(layout: Layout, group: Floats, origin: Floats, packed: Singles) -> None:
    """`packed` needs `RUN` spare words."""
    formula, word, whole = layout.formula, 0, fill(0.0)
    for run in range(0, len(layout.columns), RUN):
        count, first, size, total = min(RUN, len(layout.columns) - run), word + 2, fill(0.0), fill(0.0)
        for j in range(count):
            column = np.uint64(layout.columns[np.uint64(run + j)])
            moved = offsets(group, column, origin[column], layout.scale)
            size, total = joined(formula, size, absolute(moved)), total + moved
            store(packed, first + j, moved)
        if formula == EUCLIDEAN:
            step, total = root(size + UNDERFLOW) * (1 / STEPS), size
            store(packed, word + 1, step)
            store(packed, first + count, 0.0)
            count, per_step = (count + 1) // 2, 1.0 / step
            for j in range(count):
                pair = paired(load(packed, first + 2 * j) * per_step, load(packed, first + 2 * j + 1) * per_step)
                store(packed, first + j, pair)
        # Wherever a score could overflow, the base does first, and then the row is never ruled out.
        store(packed, word, (total if formula <= MANHATTAN else fill(0.0)) - size * 16.0 * (layout.rate / 16))
        word, whole = first + count, whole + size if formula <= MANHATTAN else greater(size, whole)
    for j in range(len(layout.costs)):
        store(packed, word + j, offsets(group, len(layout.columns) + j, 0.0, 1.0))
    store(packed, layout.words - 1, root(whole + UNDERFLOW * layout.words) if formula == EUCLIDEAN else whole)
