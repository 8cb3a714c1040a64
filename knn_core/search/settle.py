"""Settling: measure the rows that survived screening in float64, rank them, and account for ties."""

from typing import NamedTuple

import numpy as np

from knn_core.arrays import Floats, Ints
from knn_core.compiled import helper, kernel
from knn_core.distances import TOLERANCE, Ruler, distance
from knn_core.search.copies import Copies
from knn_core.search.lanes import LANES
from knn_core.search.screen import Bench, screen
from knn_core.search.tree import Tree


class Neighbours(NamedTuple):
    """Nearest first. Equally far rows are given the very same distance, and come in row order."""

    distances: Floats  # (queries, k)
    rows: Ints  # (queries, k)
    also_tied: Ints  # (queries, classes): rows as far as the last one that did not fit in the list


@kernel
def search_groups(
    tree: Tree,
    points: Floats,
    copies: Copies,
    ruler: Ruler,
    bench: Bench,
    queries: Floats,
    chosen: Ints,
    leave_out: bool,
    found: Neighbours,
    lengths: Floats,
    candidates: Ints,
    done: int,
) -> int:
    """Search `queries[chosen[done:]]` a group at a time. Returns how many are done: all, unless out of room."""
    while done < len(chosen):
        lanes = LANES if done + LANES <= len(chosen) else len(chosen) - done
        for j in range(queries.shape[1]):
            for lane in range(LANES):
                bench.queries[j, lane] = queries[chosen[done + (lane if lane < lanes else 0)], j]
        survivors = screen(tree, points, ruler, bench)
        if survivors < 0:
            break
        for lane in range(lanes):
            count = 0
            for entry in range(survivors):
                candidates[np.uint64(count)] = bench.positions[entry]
                count += bench.masks[entry] >> lane & 1
            for i in range(count):
                candidates[i] = tree.order[candidates[i]]
                lengths[i] = distance(ruler, queries[chosen[done]], points[candidates[i]])
            _sort(lengths, candidates, count)
            _seat(copies, lengths, candidates, count, chosen[done] if leave_out else -1, found, done)
            done += 1
    return done


@helper
def _sort(lengths: Floats, rows: Ints, count: int) -> None:
    """Shell sort, which on the usual short list is insertion sort."""
    gap = 1
    while gap * 12 < count:
        gap = 3 * gap + 1
    gap = gap // 3 if gap > 1 else 1
    while gap:
        for i in range(gap, count):
            length, row = lengths[i], rows[i]
            while i >= gap and lengths[i - gap] > length:
                lengths[i], rows[i] = lengths[i - gap], rows[i - gap]
                i -= gap
            lengths[i], rows[i] = length, row
        gap //= 3


@helper
def _seat(copies: Copies, lengths: Floats, firsts: Ints, count: int, skip: int, found: Neighbours, query: int) -> None:
    """Fill one query's list from its sorted candidates, each of which stands for a set of identical rows."""
    rows, k = found.rows[query], found.rows.shape[1]
    filled = tie_filled = tie_start = 0
    tie_length = lengths[0]
    for candidate in range(count + 1):
        if candidate == count or lengths[candidate] > tie_length * (1 + TOLERANCE):
            if filled == k:
                break
            tie_length, tie_filled, tie_start = lengths[candidate], filled, candidate
        row = firsts[candidate]
        while row >= 0 and (filled < k or row < rows[k - 1]):
            if row != skip:
                filled += filled < k
                place = filled - 1
                found.distances[query, place] = tie_length
                while place > tie_filled and rows[place - 1] > row:
                    rows[place] = rows[place - 1]
                    place -= 1
                rows[place] = row
            row = copies.next_row[row]

    also_tied = found.also_tied[query]
    for tied in range(tie_start, candidate):
        row = firsts[tied]
        while row >= 0:
            also_tied[copies.labels[row]] += copies.sizes[row]
            row = copies.next_class[row]
    for place in range(tie_filled, k):
        also_tied[copies.labels[rows[place]]] -= 1
    if skip >= 0 and tie_length == 0:
        also_tied[copies.labels[skip]] -= 1
