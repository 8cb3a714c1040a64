"""A random-looking number for each row that depends only on what the row holds."""

import numpy as np
from numpy.typing import NDArray

from knn_core.support.arrays import Floats

type Keys = NDArray[np.uint64]

_MOST_COLUMNS = 64


def mixed(keys: Keys) -> Keys:
    """The SplitMix64 finaliser: every bit of the input affects every bit of the output."""
    keys = (keys ^ keys >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ keys >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return keys ^ keys >> np.uint64(31)


def column_salts(values: Floats) -> Keys:
    """A key for each column, from the sum of its bits, whatever the order of the rows or the columns."""
    halves = np.ascontiguousarray(values).view(np.uint32).sum(axis=0, dtype=np.uint64).reshape(-1, 2)
    return mixed(mixed(halves[:, 0]) + halves[:, 1] + np.uint64(1))


def keys_of_rows(values: Floats) -> Keys:
    bits, salts = np.ascontiguousarray(values).view(np.uint64), column_salts(values)
    keys = np.zeros(len(values), dtype=np.uint64)
    for column in np.flatnonzero(salts <= np.sort(salts)[:_MOST_COLUMNS][-1]):
        keys += mixed(bits[:, column] ^ salts[column])
    return keys
