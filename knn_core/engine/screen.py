"""Screening: rule out nearly all training rows for a group of queries, in float32.

A score is a distance in the tree's scale (squared, if Euclidean), with a proven bound on its rounding error.
A row is ruled out only when its lowest possible score is above the highest possible score of K other rows,
so no true neighbour, and no row that ties with one, is ever lost.
"""

from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from knn_core.engine.arrange import boundary
from knn_core.engine.compiled import helper
from knn_core.engine.heap import pop, push
from knn_core.engine.lanes import (
    LANES,
    TILE,
    absolute,
    column,
    fill,
    floor,
    from_bits,
    greater,
    lesser,
    load,
    offsets,
    smallest_bits,
    store,
    to_bits,
    within,
    zeros,
)
from knn_core.engine.space import EUCLIDEAN, HAMMING, MANHATTAN, MINKOWSKI, Measure
from knn_core.engine.tree import Tree
from knn_core.support.arrays import Floats, Ints, Singles

_ROUNDING = 2.0**-24 * 1.1  # float32's unit of rounding, with room for products of errors
_UNDERFLOW = 1e-30
_POWER_ERROR = 3e-3  # of a Minkowski distance worked out with `_power`
_RUN = 256  # features summed in one go; adding up such runs keeps the rounding error of wide rows small
_DEEPEST = 24  # the longest sorted list of best scores; a larger K is split between several


class Workspace(NamedTuple):
    """One thread's working space."""

    queries: Floats  # (features, LANES)
    moved: Singles  # the queries relative to the current leaf
    tile: Singles
    lists: int
    best: Singles  # `lists` sorted lists of the lowest upper bounds so far
    gaps: Singles  # a lower bound on the score of everything under each node
    heap: Ints  # nodes to visit, nearest first
    floors: Singles  # a lower bound on the score of each surviving row
    positions: Ints  # where each surviving row is in the tree
    masks: Ints  # the lanes for which it survives


def make_workspace(tree: Tree, k: int, room: int) -> Workspace:
    features, nodes, lists = tree.rows.shape[1], len(tree.boxes), -(-k // _DEEPEST)
    ends = list(accumulate([0, 2 * features, features, TILE, lists * -(-k // lists), nodes, room]))
    spare = np.empty(ends[-1] * LANES + 16, dtype=np.float32)
    skip = -spare.__array_interface__["data"][0] % 64 // 4  # a load across two cache lines costs double
    block = spare[skip : skip + ends[-1] * LANES].reshape(-1, LANES)
    wide, moved, tile, best, gaps, floors = (block[start:stop] for start, stop in pairwise(ends))
    queries, whole = wide.view(np.float64).reshape(-1, LANES), np.empty(nodes + 2 * room, dtype=np.int64)
    return Workspace(queries, moved, tile, lists, best, gaps, whole[:nodes], floors, whole[nodes:-room], whole[-room:])


@helper
def screen(tree: Tree, points: Floats, measure: Measure, work: Workspace) -> int:
    """Leave the survivors in `positions` and `masks` and return how many there are, or -1 if out of room."""
    for slot in range(len(work.best)):
        store(work.best, slot, np.inf)
    store(work.gaps, 1, 0.0)
    work.heap[0] = 1
    waiting, kept, ceiling = 1, 0, fill(np.inf)
    noise = (measure.noise * tree.scale) ** 2 + _UNDERFLOW
    while waiting:
        waiting -= 1
        node = pop(work.heap, waiting) & 0xFFFFFFFF
        if not within(load(work.gaps, node), ceiling):
            continue
        if node >> tree.depth:
            kept, ceiling = _scan_leaf(tree, points, measure, work, node - (1 << tree.depth), kept, ceiling, noise)
            if kept < 0:
                return -1
            continue
        for child in range(2 * node, 2 * node + 2):
            gap = _gap_to_box(tree, measure.formula, work.queries, child)
            if within(gap, ceiling):
                store(work.gaps, child, gap)
                push(work.heap, waiting, smallest_bits(gap) << 32 | child)
                waiting += 1

    survivors = 0
    for entry in range(kept):
        work.masks[survivors] = within(load(work.floors, entry), ceiling)
        work.positions[survivors] = work.positions[entry]
        survivors += work.masks[survivors] != 0
    return survivors


@helper
def _gap_to_box(tree: Tree, formula: int, queries: Floats, node: int) -> Any:
    total = fill(0.0)
    for a in range(len(tree.axes)):
        below = offsets(queries, tree.axes[a], tree.boxes[node, a, 0], -tree.scale)
        above = offsets(queries, tree.axes[a], tree.boxes[node, a, 1], tree.scale)
        gap = greater(greater(below, above), 0.0)
        if formula == EUCLIDEAN:
            total = total + gap * gap
        elif formula == MANHATTAN:
            total = total + gap
        elif formula == HAMMING:
            total = total + lesser(gap, 1.0)
        else:
            total = greater(total, gap)
    return total * (1 - 1e-5)


@helper
def _scan_leaf(
    tree: Tree, points: Floats, measure: Measure, work: Workspace, leaf: int, kept: int, ceiling: Any, noise: float
) -> tuple[int, Any]:
    start = boundary(leaf, tree.depth, len(tree.order), TILE)
    stop = boundary(leaf + 1, tree.depth, len(tree.order), TILE)
    if kept + stop - start > len(work.floors):
        return -1, ceiling
    features, squared = points.shape[1], measure.formula == EUCLIDEAN
    size, origin = fill(0.0), points[tree.order[start]]
    for run in range(0, features, _RUN):
        part = fill(0.0)
        for j in range(np.uint64(run), np.uint64(min(features, run + _RUN))):
            moved = offsets(work.queries, j, origin[j], tree.scale)
            part = part + (moved * moved if squared else absolute(moved))
            store(work.moved, j, moved * -2.0 if squared else moved)
        size = size + part

    # A row's true score is within score * (1 ± relative) ± (rate * bulk + noise). Its bulk is 4 * (its size + the
    # query's), which is infinite wherever a score could have overflowed.
    relative = (min(features, _RUN) + features // _RUN + 8) * _ROUNDING
    rate = 0.7 * relative if squared else 0.0 if measure.formula == HAMMING else _ROUNDING
    relative = 0.0 if squared else relative + _POWER_ERROR * (measure.formula == MINKOWSKI)
    # A tile of Euclidean scores has each row's own error taken off already, so one outlier does not blunt its leaf.
    allowance = (size + tree.reach[leaf]) * 4.0 * (_UNDERFLOW if squared else rate) + noise

    limit = (ceiling + allowance) * (1 / (1 - relative))
    for first in range(start, stop, TILE):
        scores = _score_tile(tree, measure.formula, work.moved, size, 1 - 4 * rate, first)
        if not within(scores, limit):
            continue
        store(work.tile, 0, scores)
        passed = 0
        for row in range(TILE):
            work.masks[passed] = row
            passed += (within(load(work.tile, row), limit) != 0) & (first + row < stop)
        for entry in range(passed):
            score, position = load(work.tile, work.masks[entry]), first + work.masks[entry]
            error = (size + tree.sizes[position, 0]) * 4.0 * rate
            if squared:
                score = score + error
            elif measure.formula == MINKOWSKI:
                score = _minkowski(tree.rows[position], work.moved, score, measure.p)
                if not within(score, limit):
                    continue
            store(work.floors, kept, score * (1 - relative) - (error + noise))
            work.positions[kept] = position
            _insert(work, kept, lesser(score * (1 + relative) + (error + noise), np.inf))
            kept += 1
        ceiling = _ceiling(work)
        limit = (ceiling + allowance) * (1 / (1 - relative))
    return kept, ceiling


@helper
def _score_tile(tree: Tree, formula: int, queries: Singles, size: Any, shrink: float, first: int) -> Any:
    """Scores of `TILE` training rows against every lane."""
    rows, total, earlier = tree.rows, zeros(), zeros()
    if formula == EUCLIDEAN:  # |q - x|² = |q|² + |x|² - 2 q·x: one instruction per feature
        total = column(tree.sizes, first, 0) * shrink + size * shrink
    for run in range(0, len(queries), _RUN):
        features = range(np.uint64(run), np.uint64(min(len(queries), run + _RUN)))
        if run and formula <= MANHATTAN:  # the others take a maximum or count, which is exact
            earlier, total = earlier + total, zeros()
        if formula == EUCLIDEAN:
            for j in features:
                total = total + load(queries, j) * column(rows, first, j)
        elif formula == MANHATTAN:
            for j in features:
                total = total + absolute(load(queries, j) - column(rows, first, j))
        elif formula == HAMMING:
            for j in features:
                total = total + lesser(absolute(load(queries, j) - column(rows, first, j)), 1.0)
        else:
            for j in features:
                total = greater(absolute(load(queries, j) - column(rows, first, j)), total)
    return total + earlier if len(queries) > _RUN else total


@helper
def _power(base: Any, exponent: float) -> Any:
    """base ** exponent, roughly: a float's bits are nearly its logarithm, and a cubic closes the gap."""
    log = to_bits(base) * 2.0**-23 - 127.0
    part = log - floor(log)
    log = (log + part * (1.0 - part) * (0.42286 - 0.15922 * part)) * exponent
    log = lesser(greater(log, -60.0), 60.0)
    part = log - floor(log)
    return from_bits((log + 127.0 - part * (1.0 - part) * (0.30457 + 0.07826 * part)) * 2.0**23)


@helper
def _minkowski(row: Singles, queries: Singles, largest: Any, p: float) -> Any:
    """A Minkowski score, from the largest difference, which is what the tile measured."""
    unit, total = 1.0 / greater(largest, _UNDERFLOW), fill(0.0)
    for j in range(len(row)):
        total = total + _power(absolute(load(queries, j) - row[j]) * unit, p)
    return largest * _power(total, 1 / p)


@helper
def _insert(work: Workspace, turn: int, score: Any) -> None:
    """Sink a score into one of the sorted lists, in every lane at once. The lists take turns."""
    length = len(work.best) // work.lists
    first = turn % work.lists * length
    for slot in range(first, first + length):
        held = load(work.best, slot)
        store(work.best, slot, lesser(held, score))
        score = greater(held, score)


@helper
def _ceiling(work: Workspace) -> Any:
    """A score that at least K rows do not exceed."""
    length = len(work.best) // work.lists
    ceiling = fill(0.0)
    for each in range(work.lists):
        ceiling = greater(load(work.best, (each + 1) * length - 1), ceiling)
    return ceiling
