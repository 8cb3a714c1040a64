"""Put rows in k-d order: halve them along their widest feature, then halve each half, and so on.

Rows move in whole units (a tile of training rows, a group of queries), so the tree needs no pointers:
part `i` of the 2**level parts at a level starts at `boundary(i, level)`.
"""

from typing import NamedTuple

import numpy as np

from knn_core.engine.compiled import helper, kernel
from knn_core.engine.threads import THREADS, in_parts
from knn_core.support.arrays import Floats, Ints

_SAMPLE = 24  # rows looked at to choose the widest feature


class Axes(NamedTuple):
    columns: Ints
    mismatches: Floats  # for a column of codes, how far apart any two are; 0 for one of numbers


def arrange(points: Floats, order: Ints, axes: Axes, unit: int, depth: int) -> None:
    """Reorder `order` in place through `depth` halvings, using only the features in `axes`."""
    keys = np.empty(len(order))
    top = min(depth, (THREADS - 1).bit_length())
    _halve(points, order, keys, axes, unit, 0, top, 0, 1)
    in_parts(lambda a, b: _halve(points, order, keys, axes, unit, top, depth, a, b), 2**top, 2 * len(order) * depth)


@helper
def boundary(part: int, level: int, rows: int, unit: int) -> int:
    position = (part * ((rows + unit - 1) // unit) >> level) * unit
    return position if position < rows else rows


@kernel
def _halve(
    points: Floats, order: Ints, keys: Floats, axes: Axes, unit: int, top: int, depth: int, first: int, last: int
) -> None:
    """Split parts `first` to `last` of level `top` down to level `depth`, depth first to stay in the cache."""
    for leaf in range(first << (depth - top), last << (depth - top)):
        for level in range(top, depth):
            part = leaf >> (depth - level)
            if part << (depth - level) != leaf:
                continue
            start = boundary(part, level, len(order), unit)
            stop = boundary(part + 1, level, len(order), unit)
            cut = boundary(2 * part + 1, level + 1, len(order), unit)
            if start < cut < stop:
                axis = _widest(points, order, axes, start, stop)
                for i in range(start, stop):
                    keys[i] = points[order[i], axis]
                _select(keys, order, start, stop, cut)


@helper
def _widest(points: Floats, order: Ints, axes: Axes, start: int, stop: int) -> int:
    step = (stop - start) // _SAMPLE + 1
    best, widest = axes.columns[0], -1.0
    for a, axis in enumerate(axes.columns):
        mean, count, width = 0.0, 0, 0.0
        for i in range(start, stop, step):
            mean += points[order[i], axis]
            count += 1
        for i in range(start, stop, step):
            gap = abs(points[order[i], axis] - mean / count)
            width += min(gap, 1.0) * axes.mismatches[a] if axes.mismatches[a] else gap
        if width > widest:
            best, widest = axis, width
    return best


@helper
def _select(keys: Floats, order: Ints, start: int, stop: int, cut: int) -> None:
    """Quickselect: afterwards no key before `cut` is larger than any key from `cut` on."""
    random = start + 1
    while start < cut < stop:
        random = (random * 1103515245 + 12345) & 0x7FFFFFFF
        third = (stop - start + 2) // 3
        shift = random * third >> 31
        a, b, c = keys[start + shift], keys[(start + stop) // 2], keys[stop - 1 - shift]
        low, high = (a, b) if a < b else (b, a)
        pivot = low if c < low else high if c > high else c
        split = _partition(keys, order, start, stop, pivot)
        if split == start:  # the pivot is the smallest key: set aside all that equal it
            start = _partition(keys, order, start, stop, np.nextafter(pivot, np.inf))
        elif split <= cut:
            start = split
        else:
            stop = split


@helper
def _partition(keys: Floats, order: Ints, start: int, stop: int, pivot: float) -> int:
    """Move keys below the pivot to the front. It swaps every time, which is quicker than a branch that guesses."""
    split = np.uint64(start)
    for i in range(np.uint64(start), np.uint64(stop)):
        key, row = keys[i], order[i]
        keys[i], order[i] = keys[split], order[split]
        keys[split], order[split] = key, row
        split += np.uint64(key < pivot)
    return np.int64(split)  # type: ignore[return-value]
