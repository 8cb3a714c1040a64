"""The search engine's front: index rows once, then find exact neighbours a chunk of queries at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_core.engine.arrange import arrange
from knn_core.engine.compiled import read_only
from knn_core.engine.copies import find_copies
from knn_core.engine.lanes import LANES
from knn_core.engine.ranking import make_ranking
from knn_core.engine.screen import make_workspace
from knn_core.engine.settle import Neighbours, search_groups
from knn_core.engine.space import HAMMING, Measure
from knn_core.engine.threads import THREADS, in_threads
from knn_core.engine.tree import build_tree
from knn_core.support import progress
from knn_core.support.arrays import Floats, Ints

type Reducer = Callable[[Neighbours], tuple[NDArray[Any], ...]]

CHUNK_CELLS = 100_000  # numbers in one chunk's results
CHUNK_WORK = 2_000_000_000  # feature comparisons in one chunk, at worst: tens of milliseconds
_SMALL_WORK = 4_000_000  # not worth waking a thread for


def distances_and_rows(found: Neighbours) -> tuple[Floats, Ints]:
    return found.distances, found.rows


class Index:
    def __init__(self, points: Floats, measure: Measure) -> None:
        self.points, self.measure = read_only(points), measure
        firsts, self.copies = find_copies(self.points)
        self.tree = build_tree(self.points, firsts, measure)

    def search(
        self, queries: Floats, k: int, reduce: Reducer = distances_and_rows, grouped: bool = False, width: int = 0
    ) -> tuple[Any, ...]:
        """The arrays that `reduce` makes of each chunk's `Neighbours`, joined in the order of the queries.

        `grouped` says that queries which follow one another are already close together. `width` is how many numbers
        `reduce` holds for each query.
        """
        queries, wanted = read_only(queries), np.arange(len(queries))
        if len(queries) > LANES and (self.measure.formula == HAMMING or len(self.tree.order) < len(self.points) / 2):
            # Where the training rows repeat, so will the queries.
            firsts, copies = find_copies(queries)
            wanted[firsts] = np.arange(len(firsts))
            places = wanted[copies.first_of]
            return tuple(array[places] for array in self._search(queries, firsts, k, reduce, width, None, grouped))
        return self._search(queries, wanted, k, reduce, width, None, grouped)

    def search_own(self, rows: Ints, k: int, reduce: Reducer, width: int, left_out: Ints) -> tuple[Any, ...]:
        return self._search(read_only(self.points), rows, k, reduce, width, left_out, grouped=False)

    def nearest(self, query: Floats, k: int, with_ties: bool) -> tuple[Floats, Ints]:
        """One query's K nearest rows and, `with_ties`, all that are as far as the last."""
        ((_, found),) = self._pieces(read_only(query), np.zeros(1, dtype=np.int64), k, _nobody(1))
        distances, rows = found.distances[0], found.rows[0]
        if with_ties and found.tied_from[1]:
            tied = np.flatnonzero(np.isin(self.copies.first_of, found.tied[: found.tied_from[1]]))
            rows = np.concatenate([rows[distances < distances[-1]], tied])
        return np.pad(distances, (0, len(rows) - k), "edge") if len(rows) > k else distances, rows

    def _search(
        self, queries: Floats, wanted: Ints, k: int, reduce: Reducer, width: int, left_out: Ints | None, grouped: bool
    ) -> tuple[Any, ...]:
        # Queries that are close together share a group, so they visit the same leaves.
        order = wanted.astype(np.int64)
        if self.tree.depth and len(order) > LANES and not grouped:
            arrange(queries, order, self.tree.axes, LANES, ((len(order) - 1) // LANES).bit_length())
        results: dict[int, NDArray[Any]] = {}

        def search_chunk(chunk: Ints) -> None:
            places = chunk if len(wanted) == len(queries) else np.searchsorted(wanted, chunk)
            barred = _nobody(len(chunk)) if left_out is None else left_out[places]
            for piece, found in self._pieces(queries, chunk, k, barred):
                for number, array in enumerate(reduce(found)):
                    if number not in results:
                        results.setdefault(number, np.empty((len(order), *array.shape[1:]), array.dtype))
                    results[number][places[piece]] = array

        work = len(self.tree.order) * self.points.shape[1] + 500 * k
        balanced = max(_SMALL_WORK // work, len(order) // (8 * THREADS))
        size = (min(balanced, CHUNK_WORK // work, CHUNK_CELLS // (k + width)) // LANES + 1) * LANES
        in_threads(search_chunk, [order[at : at + size] for at in range(0, max(1, len(order)), size)], progress.report)
        progress.report(1.0)
        return tuple(results[number] for number in range(len(results)))

    def _pieces(self, queries: Floats, chosen: Ints, k: int, left_out: Ints) -> Iterator[tuple[slice, Neighbours]]:
        """The neighbours of the chosen queries: in one piece, unless very many rows come close to tying."""
        start, depth = 0, k + left_out.shape[1]
        room = 4096 + 16 * LANES * depth
        while True:
            room, shape = min(room, len(self.tree.order) + 1), (len(chosen) - start, k)
            distances, rows = np.empty(shape), np.empty(shape, dtype=np.int64)
            tied, tied_from = np.empty(8 * room + depth, dtype=np.int64), np.zeros(shape[0] + 1, dtype=np.int64)
            found = Neighbours(distances, rows, tied, tied_from, left_out[start:])
            shared = (self.tree, read_only(self.points), self.copies, self.measure)
            work = make_workspace(self.tree, depth, room)
            done = search_groups(*shared, work, queries, chosen[start:], found, make_ranking(room))
            if done or not len(chosen):
                yield slice(start, start + done), found._replace(distances=distances[:done], rows=rows[:done])
            start, room = start + done, 4 * room
            if start == len(chosen):
                return


def _nobody(queries: int) -> Ints:
    return np.empty((queries, 0), dtype=np.int64)
