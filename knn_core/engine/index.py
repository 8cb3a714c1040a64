"""The search engine's front: index rows once, then find exact neighbours a chunk of queries at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_core.distances import HAMMING, Ruler
from knn_core.engine.arrange import arrange
from knn_core.engine.copies import find_copies
from knn_core.engine.lanes import LANES
from knn_core.engine.ranking import make_ranking
from knn_core.engine.screen import make_bench
from knn_core.engine.settle import Neighbours, search_groups
from knn_core.engine.threads import THREADS, in_threads
from knn_core.engine.tree import build_tree
from knn_core.support import progress
from knn_core.support.arrays import Floats, Ints

Digest = Callable[[Neighbours], tuple[NDArray[Any], ...]]

CHUNK_CELLS = 100_000  # numbers in one chunk's results
CHUNK_WORK = 2_000_000_000  # feature comparisons in one chunk, at worst: tens of milliseconds
_SMALL_WORK = 4_000_000  # not worth waking a thread for


class Index:
    def __init__(self, points: Floats, labels: Ints, ruler: Ruler) -> None:
        self.points, self.ruler, self.classes = _frozen(points), ruler, int(labels.max()) + 1
        firsts, self.copies = find_copies(self.points, np.array(labels, dtype=np.int64))
        self.tree = build_tree(self.points, firsts, ruler.formula)

    def search(self, queries: Floats, k: int, digest: Digest = tuple, grouped: bool = False) -> tuple[Any, ...]:
        """The arrays that `digest` makes of each chunk's `Neighbours`, joined in the order of the queries.

        `grouped` says that queries which follow one another are already close together.
        """
        queries, wanted = _frozen(queries), np.arange(len(queries))
        if len(queries) > LANES and (self.ruler.formula == HAMMING or len(self.tree.order) < len(self.points) / 2):
            # Where the training rows repeat, so will the queries.
            firsts, copies = find_copies(queries, np.zeros(len(queries), dtype=np.int64))
            return tuple(array[copies.set_of] for array in self._search(queries, firsts, k, digest, False, grouped))
        return self._search(queries, wanted, k, digest, False, grouped)

    def search_own(self, rows: Ints, k: int, digest: Digest = tuple) -> tuple[NDArray[Any], ...]:
        """The same for training rows (ascending), each of which is left out of its own neighbours."""
        return self._search(_frozen(self.points), rows, k, digest, leave_out=True, grouped=False)

    def _search(
        self, queries: Floats, wanted: Ints, k: int, digest: Digest, leave_out: bool, grouped: bool
    ) -> tuple[Any, ...]:
        # Queries that are close together share a group, so they visit the same leaves.
        order = wanted.astype(np.int64)
        if self.tree.depth and len(order) > LANES and not grouped:
            arrange(queries, order, self.tree.axes, LANES, ((len(order) - 1) // LANES).bit_length())
        results: dict[int, NDArray[Any]] = {}

        def search_chunk(chosen: Ints) -> None:
            places = chosen if len(wanted) == len(queries) else np.searchsorted(wanted, chosen)
            for number, array in enumerate(digest(self._search_chunk(queries, chosen, k, leave_out))):
                if number not in results:
                    results.setdefault(number, np.empty((len(order), *array.shape[1:]), array.dtype))
                results[number][places] = array

        size = self._chunk_size(len(order), k)
        in_threads(search_chunk, [order[at : at + size] for at in range(0, max(1, len(order)), size)], progress.report)
        progress.report(1.0)
        return tuple(results[number] for number in range(len(results)))

    def _chunk_size(self, queries: int, k: int) -> int:
        work = self.tree.rows.size + 500 * k
        balanced = max(_SMALL_WORK // work, queries // (4 * THREADS))
        size = min(balanced, CHUNK_WORK // work, CHUNK_CELLS // (k + self.classes))
        return (size // LANES + 1) * LANES

    def _search_chunk(self, queries: Floats, chosen: Ints, k: int, leave_out: bool) -> Neighbours:
        found = Neighbours(
            np.empty((len(chosen), k)),
            np.empty((len(chosen), k), dtype=np.int64),
            np.zeros((len(chosen), self.classes), dtype=np.int64),
        )
        done, room = 0, 4096 + 16 * LANES * k
        while done < len(chosen):
            room = min(room, len(self.tree.rows) + 1)
            bench = make_bench(self.tree, k + leave_out, room)
            shared = (self.tree, _frozen(self.points), self.copies, self.ruler, bench)
            done = search_groups(*shared, queries, chosen, leave_out, found, make_ranking(room), done)
            room *= 4
        return found


def _frozen(array: Floats) -> Floats:
    """numba compiles again for every layout and for read-only arrays, so it is only ever given this one kind."""
    view = np.require(array, np.float64, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view
