"""Settling: measure the rows that survived screening in float64, rank them, and account for ties."""

from typing import NamedTuple

import numpy as np

from knn_core.distances import TOLERANCE
from knn_core.engine.compiled import helper, kernel
from knn_core.engine.copies import Copies
from knn_core.engine.heap import pop, push
from knn_core.engine.lanes import LANES, prefetch
from knn_core.engine.packing import gather
from knn_core.engine.ranking import Ranking, rank
from knn_core.engine.screen import Workspace, screen
from knn_core.engine.space import Measure, distance
from knn_core.engine.tree import Tree
from knn_core.support.arrays import Floats, Ints


class Neighbours(NamedTuple):
    """Nearest first. Equally far rows are given the very same distance, and come in row order."""

    distances: Floats  # (queries, k)
    rows: Ints  # (queries, k)
    # More rows may be as far as the last than fit in the list. If several are, `tied` names all the sets of
    # identical rows at that distance, by their first rows: a query's are from `tied_from[query]` to the next query's.
    # An entry `~row` takes a row that is left out back from its set.
    tied: Ints
    tied_from: Ints
    left_out: Ints  # (queries, any number): rows that may not be a query's neighbours, or -1


@kernel
def search_groups(
    tree: Tree,
    points: Floats,
    copies: Copies,
    measure: Measure,
    work: Workspace,
    queries: Floats,
    chosen: Ints,
    found: Neighbours,
    ranking: Ranking,
) -> int:
    """Search `queries[chosen]` a group at a time. Returns how many are done: all, unless out of room."""
    done = 0
    while done < len(chosen):
        lanes = LANES if done + LANES <= len(chosen) else len(chosen) - done
        gather(queries, chosen[done : done + lanes], work.queries)
        survivors = screen(tree, measure, work)
        if survivors < 0:
            break
        for entry in range(survivors):
            row = work.positions[entry] = tree.order[work.positions[entry]]
            prefetch(points, row * points.shape[1])
            prefetch(copies.next_row, row)
        for lane in range(lanes):
            count = 0
            for entry in range(survivors):
                ranking.rows[np.uint64(count)] = work.positions[entry]
                count += work.masks[entry] >> lane & 1
            if found.tied_from[done] + count + found.left_out.shape[1] > len(found.tied):
                return done
            query = queries[chosen[done]]
            for i in range(np.uint64(count)):
                ranking.lengths[i] = distance(measure, query, points[np.uint64(ranking.rows[i])])
            rank(ranking, count)
            _list(copies, ranking.sorted_lengths, ranking.sorted_rows, count, found, done)
            done += 1
    return done


@helper
def _list(copies: Copies, lengths: Floats, firsts: Ints, count: int, found: Neighbours, query: int) -> None:
    """Fill one query's list from its sorted candidates, each of which stands for a set of identical rows."""
    rows, k, tied = found.rows[query], found.rows.shape[1], found.tied_from[query]
    left_out, filled, stop = found.left_out[query], 0, 0
    while filled < k:
        start, stop, length = stop, stop + 1, lengths[stop]
        while stop < count and lengths[stop] <= length * (1 + TOLERANCE):
            stop += 1
        if stop == start + 1 and copies.next_row[firsts[start]] < 0:  # one row, as nearly always
            if not _among(left_out, firsts[start]):
                rows[filled], found.distances[query, filled] = firsts[start], length
                filled += 1
            continue
        seated = _earliest(copies, firsts[start:stop], left_out, rows[filled:])
        for place in range(filled, filled + seated):
            found.distances[query, place] = length
        filled += seated
        if filled == k:
            for row in firsts[start:stop]:
                found.tied[tied] = row
                tied += 1
            for row in left_out:
                if row >= 0 and _among(firsts[start:stop], copies.first_of[row]):
                    found.tied[tied] = ~row
                    tied += 1
    found.tied_from[query + 1] = tied


@helper
def _among(rows: Ints, row: int) -> bool:
    found = False
    for each in rows:
        found |= each == row
    return found


@helper
def _earliest(copies: Copies, firsts: Ints, left_out: Ints, seats: Ints) -> int:
    """Fill `seats`, in order, with the earliest rows of these sets. Returns how many there were room for."""
    size = 0  # of a heap of negated rows, which has the latest on top
    for row in firsts:
        while row >= 0 and (size < len(seats) or row < -seats[0]):
            if not _among(left_out, row):
                if size == len(seats):
                    size -= 1
                    pop(seats, size)
                push(seats, size, -row)
                size += 1
            row = copies.next_row[row]
    for last in range(size - 1, -1, -1):
        seats[last] = -pop(seats, last)
    return size
