"""Sorting one query's candidates by distance."""

from typing import NamedTuple

import numpy as np

from knn_core.engine.compiled import helper
from knn_core.support.arrays import Floats, Ints


class Ranking(NamedTuple):
    """One thread's working space."""

    rows: Ints
    lengths: Floats
    sorted_rows: Ints
    sorted_lengths: Floats
    bins: Ints  # each candidate's
    starts: Ints  # where each bin's next candidate goes


def make_ranking(room: int) -> Ranking:
    rows, sorted_rows, bins = np.empty((3, room), dtype=np.int64)
    return Ranking(rows, np.empty(room), sorted_rows, np.empty(room), bins, np.empty(2 * room + 2, dtype=np.int64))


@helper
def rank(ranking: Ranking, count: int) -> None:
    """Deal the candidates into bins by length, which nearly sorts them with no branch to guess; then finish."""
    low = high = ranking.lengths[0]
    for i in range(np.uint64(count)):
        length = ranking.lengths[i]
        low, high = length if length < low else low, length if length > high else high
        ranking.starts[i] = ranking.starts[i + np.uint64(count)] = 0
    scale = 1 / (high - low)
    for i in range(np.uint64(count)):
        along = (ranking.lengths[i] - low) * scale
        ranking.bins[i] = (along * along if along < 1 else 1.0) * (2 * count - 1)  # far ones are the most crowded
        ranking.starts[np.uint64(ranking.bins[i])] += 1
    before = fullest = 0
    for i in range(np.uint64(2 * count)):
        size = ranking.starts[i]
        ranking.starts[i], before, fullest = before, before + size, size if size > fullest else fullest
    for i in range(np.uint64(count)):
        place = np.uint64(ranking.starts[np.uint64(ranking.bins[i])])
        ranking.starts[np.uint64(ranking.bins[i])] += 1
        ranking.sorted_lengths[place], ranking.sorted_rows[place] = ranking.lengths[i], ranking.rows[i]
    _shell_sort(ranking.sorted_lengths, ranking.sorted_rows, count, fullest if high > low else 0)


@helper
def _shell_sort(lengths: Floats, rows: Ints, count: int, disorder: int) -> None:
    """No entry is more than `disorder` places from its own. When that is small, this is insertion sort."""
    gap = 1
    while gap * 36 < disorder:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, count):
            length, row = lengths[np.uint64(i)], rows[np.uint64(i)]
            if lengths[np.uint64(i - gap)] > length:
                while i >= gap and lengths[i - gap] > length:
                    lengths[i], rows[i] = lengths[i - gap], rows[i - gap]
                    i -= gap
                lengths[i], rows[i] = length, row
        gap //= 3
