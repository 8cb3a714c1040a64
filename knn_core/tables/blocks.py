"""Working through big arrays a block at a time, on every core."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_core.engine.threads import in_threads
from knn_core.support.arrays import Ints

BLOCK = 2**18  # elements; small enough to stay in the processor's cache


def spans(length: int, size: int = BLOCK) -> list[slice]:
    size = max(size, 1)
    return [slice(start, start + size) for start in range(0, length, size)]


def spread(length: int, count: int) -> Ints:
    """Up to `count` positions, evenly spread from the first to the last."""
    return np.linspace(0, length - 1, min(length, count)).astype(np.int64)


def as_slice(positions: Ints) -> slice | Ints:
    """Evenly spaced positions as a slice, so that indexing with them copies nothing."""
    steps = np.diff(positions)
    if len(steps) and steps[0] > 0 and (steps == steps[0]).all():
        return slice(positions[0], positions[-1] + 1, steps[0])
    return positions


def gather(matrix: NDArray[Any], rows: Ints, columns: Ints) -> NDArray[Any]:
    """A C-contiguous copy of these rows and columns. Blocks keep it quick when `matrix` is a transposed view."""
    result = np.empty((len(rows), len(columns)), matrix.dtype)
    width = min(len(columns), max(512, BLOCK // max(len(rows), 1)))

    def copy(block: tuple[slice, slice]) -> None:
        down, across = as_slice(rows[block[0]]), as_slice(columns[block[1]])
        if isinstance(down, np.ndarray) and isinstance(across, np.ndarray):
            down = down[:, None]
        result[block] = matrix[down, across]

    height = BLOCK // max(width, 1)
    in_threads(copy, [(down, across) for down in spans(len(rows), height) for across in spans(len(columns), width)])
    return result
