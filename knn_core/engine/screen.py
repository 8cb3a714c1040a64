"""Screening: rule out nearly all training rows for a group of queries, from packed copies.

A score is a distance in the tree's scale (squared, if Euclidean), with a proven bound on its rounding error.
A row is ruled out only when its lowest possible score is above the highest possible score of K other rows,
so no true neighbour, and no row that ties with one, is ever lost.
"""

from typing import Any, NamedTuple

import numpy as np

from knn_core.engine.compiled import helper
from knn_core.engine.heap import pop, push
from knn_core.engine.lanes import (
    TILE,
    absolute,
    add_products,
    aligned,
    column,
    fill,
    floor,
    from_bits,
    greater,
    greater_bits,
    lesser,
    lesser_bits,
    load,
    outside,
    prefetch,
    smallest_bits,
    store,
    take_overlap,
    to_bits,
    unless_equal,
    within,
    zeros,
)
from knn_core.engine.packing import ROUNDING, RUN, STEPS, UNDERFLOW, joined, pack
from knn_core.engine.space import EUCLIDEAN, MANHATTAN, MINKOWSKI, Measure
from knn_core.engine.tree import Tree, span
from knn_core.support.arrays import Floats, Ints, Singles

_POWER_ERROR = 3e-3  # of a Minkowski distance worked out with `_power`
_AHEAD = 512  # cells
_DEEPEST = 24  # the longest sorted list of best scores; a larger K is split between several


class Workspace(NamedTuple):
    """One thread's working space."""

    queries: Floats  # (features, LANES)
    packed: Singles  # the queries relative to the current leaf
    tile: Singles
    lists: int
    best: Singles  # `lists` sorted lists of the lowest upper bounds so far
    gaps: Singles  # a lower bound on the score of everything under each node
    floors: Singles  # a lower bound on the score of each surviving row
    heap: Ints  # nodes to visit, nearest first
    positions: Ints  # where each surviving row is in the tree; settling turns that into its training row
    masks: Ints  # the lanes for which it survives


def make_workspace(tree: Tree, k: int, room: int) -> Workspace:
    nodes, lists = len(tree.boxes), -(-k // _DEEPEST)
    packed, tile, best, gaps, floors = map(
        aligned, (tree.layout.words + RUN, TILE, lists * -(-k // lists), nodes, room)
    )
    heap, positions, masks = (np.empty(size, dtype=np.int64) for size in (nodes, room, room + TILE))
    queries = aligned(tree.origins.shape[1], np.float64)
    return Workspace(queries, packed, tile, lists, best, gaps, floors, heap, positions, masks)


@helper
def screen(tree: Tree, measure: Measure, work: Workspace) -> int:
    """Leave the survivors in `positions` and `masks` and return how many there are, or -1 if out of room."""
    for slot in range(len(work.best)):
        store(work.best, slot, np.inf)
    store(work.gaps, 1, 0.0)
    work.heap[0] = 1
    waiting, kept, ceiling = 1, 0, fill(np.inf)
    noise = (measure.noise * tree.layout.scale) ** 2 + UNDERFLOW
    while waiting:
        waiting -= 1
        node = pop(work.heap, waiting) & 0xFFFFFFFF
        if not within(load(work.gaps, node), ceiling):
            continue
        if node >> tree.depth:
            kept, ceiling = _scan_leaf(tree, measure, work, node - (1 << tree.depth), kept, ceiling, noise)
            if kept < 0:
                return -1
            continue
        for child in range(2 * node, 2 * node + 2):
            gap = _gap_to_box(tree, work.queries, child)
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
def _gap_to_box(tree: Tree, queries: Floats, node: int) -> Any:
    total, scale = fill(0.0), tree.layout.scale
    for a in range(len(tree.axes.columns)):
        is_code, mismatch = tree.axes.columns[a] >= len(tree.layout.columns), tree.axes.mismatches[a]
        low, high = tree.boxes[node, a, 0], tree.boxes[node, a, 1]
        gap = greater(outside(queries, tree.axes.columns[a], low, high, 1.0 if is_code else scale), 0.0)
        total = joined(tree.layout.formula, total, unless_equal(gap, 0.0, mismatch * scale) if is_code else gap)
    return total * (1 - 1e-5)


@helper
def _scan_leaf(
    tree: Tree, measure: Measure, work: Workspace, leaf: int, kept: int, ceiling: Any, noise: float
) -> tuple[int, Any]:
    (start, stop), layout = span(tree, leaf), tree.layout
    if kept + stop - start > len(work.floors):
        return -1, ceiling
    pack(layout, work.queries, tree.origins[leaf], work.packed)
    relative = (len(layout.costs) + layout.words // 32 + 8) * ROUNDING + _POWER_ERROR * (layout.formula == MINKOWSKI)
    limit = (ceiling + noise) * (1 / (1 - relative))
    for first in range(start, stop, TILE):
        at = first // TILE * layout.words
        scores = _lowest_scores(tree, work.packed, at, limit)
        if not within(scores, limit):
            continue
        store(work.tile, 0, scores)
        passed = 0
        for row in range(TILE):
            work.masks[kept + passed] = row
            passed += (within(load(work.tile, row), limit) != 0) & (first + row < stop)
        for row in work.masks[kept : kept + passed]:
            low = load(work.tile, row)
            error = _error(tree, load(work.packed, layout.words - 1), tree.tiles[at + layout.words - 1, row])
            if layout.formula == MINKOWSKI:
                error = error * len(layout.columns) ** (1 / measure.p)
                low = _minkowski(tree, work.packed, at, row, measure.p) - error * 0.5
                if not within(low, limit):
                    continue
            store(work.floors, kept, low * (1 - relative) - noise)
            work.positions[kept] = first + row
            _insert(work, kept, lesser((low + error) * (1 + 2 * relative) + noise, np.inf))
            kept += 1
        ceiling = _ceiling(work)
        limit = (ceiling + noise) * (1 / (1 - relative))
    return kept, ceiling


@helper
def _error(tree: Tree, queries: Any, row: float) -> Any:
    """How far above its lowest score the true one may be, from the lengths of the queries and the row."""
    both = queries + row  # multiplied up before the rate, so that it overflows wherever a base did
    if tree.layout.formula != EUCLIDEAN:
        return both * 32.0 * (tree.layout.rate / 16)
    return both * both * 32.0 * (tree.layout.rate / 16) + queries * row * (4 * tree.layout.slack / STEPS**2)


@helper
def _lowest_scores(tree: Tree, queries: Singles, at: int, limit: Any) -> Any:
    """Of the tile that starts at word `at`, against every lane. It gives up once they are all past the limit."""
    layout, rows, total, word = tree.layout, tree.tiles[at:], zeros(), 0
    codes = layout.words - 1 - len(layout.costs)
    if layout.formula <= MANHATTAN:
        for j in range(len(layout.costs)):
            total = total + unless_equal(load(queries, codes + j), column(rows, codes + j), layout.costs[j])
    else:
        for j in range(len(layout.costs)):
            total = greater(unless_equal(load(queries, codes + j), column(rows, codes + j), layout.costs[j]), total)
    for run in range(0, len(layout.columns), RUN):
        if run and not within(total, limit):
            break
        count, part = min(RUN, len(layout.columns) - run), zeros()
        stop = word + 2 + ((count + 1) // 2 if layout.formula == EUCLIDEAN else count)
        values = range(np.uint64(word + 2), np.uint64(stop))
        if layout.formula == EUCLIDEAN:  # |q - x|² = |q|² + |x|² - 2 q·x
            part = from_bits(part + layout.slack)
            for j in values:
                prefetch(rows, np.int64(j) * TILE + _AHEAD)
                part = add_products(part, load(queries, j), column(rows, j))
            part = to_bits(part) * column(rows, word + 1) * (load(queries, word + 1) * -2.0)
            total = total + (part + load(queries, word) + column(rows, word))
        elif layout.formula == MANHATTAN:  # |q - x| = q + x - 2 min(q, x)
            for j in values:
                prefetch(rows, np.int64(j) * TILE + _AHEAD)
                part = take_overlap(part, column(rows, j), load(queries, j))
            total = total + (part + load(queries, word) + column(rows, word))
        else:  # the largest difference, which no Minkowski distance is below
            for j in values:
                prefetch(rows, np.int64(j) * TILE + _AHEAD)
                part = greater(absolute(load(queries, j) - column(rows, j)), part)
            total = greater(total, part + load(queries, word) + column(rows, word))
        word = stop
    return total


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
def _minkowski(tree: Tree, queries: Singles, at: int, row: int, p: float) -> Any:
    """In units of the largest difference."""
    largest, total, features = fill(UNDERFLOW), fill(0.0), len(tree.layout.columns) + len(tree.layout.costs)
    for j in range(features):
        largest = greater(_difference(tree, queries, at, row, j), largest)
    unit = 1.0 / largest
    for j in range(features):
        total = total + _power(_difference(tree, queries, at, row, j) * unit, p)
    return largest * _power(total, 1 / p)


@helper
def _difference(tree: Tree, queries: Singles, at: int, row: int, j: int) -> Any:
    """In the jth feature, where numbers take a word each."""
    layout = tree.layout
    if j < len(layout.columns):
        word = j + 2 * (j // RUN + 1)
        return absolute(load(queries, word) - tree.tiles[at + word, row])
    code = j - len(layout.columns)
    word = layout.words - 1 - len(layout.costs) + code
    return unless_equal(load(queries, word), tree.tiles[at + word, row], layout.costs[code])


@helper
def _insert(work: Workspace, turn: int, score: Any) -> None:
    """Sink a score into one of the sorted lists, in every lane at once. The lists take turns."""
    length = len(work.best) // work.lists
    first = turn % work.lists * length
    for slot in range(first, first + length):
        held = load(work.best, slot)
        store(work.best, slot, lesser_bits(held, score))
        score = greater_bits(held, score)


@helper
def _ceiling(work: Workspace) -> Any:
    """A score that at least K rows do not exceed."""
    length = len(work.best) // work.lists
    ceiling = fill(0.0)
    for each in range(work.lists):
        ceiling = greater(load(work.best, (each + 1) * length - 1), ceiling)
    return ceiling
