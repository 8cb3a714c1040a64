"""Identical rows are searched once. On tables of few distinct values, that is most of the work saved."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knn_core.engine.compiled import helper, kernel, read_only
from knn_core.engine.threads import in_parts
from knn_core.support.arrays import Floats, Ints

type Words = NDArray[np.uint64]


class Copies(NamedTuple):
    """Each set of identical rows, as a chain that starts at its first row and ends at -1."""

    first_of: Ints
    next_row: Ints


def find_copies(points: Floats) -> tuple[Ints, Copies]:
    """The first row of each set of identical rows, and the chains to the rest."""
    rows, features = points.shape
    bits = read_only(points).view(np.uint64)
    keys, hashes = np.random.SFC64(0).random_raw((features,)), np.empty(rows, dtype=np.uint64)
    in_parts(lambda start, stop: _hash_rows(bits, keys, hashes, start, stop), rows, rows * features)
    copies = Copies(np.empty(rows, dtype=np.int64), np.full(rows, -1))
    table = np.full(2 ** (rows.bit_length() + 1), -1, dtype=np.int32)
    firsts, last = np.empty(rows, dtype=np.int64), np.empty(rows, dtype=np.int64)
    return firsts[: _chain(bits, hashes, table, copies, firsts, last)], copies


@kernel
def _hash_rows(bits: Words, keys: Words, hashes: Words, start: int, stop: int) -> None:
    """Each value's halves are offset by a key of its column's and multiplied, which AVX2 does four at a time."""
    half, low = np.uint64(32), np.uint64(0xFFFFFFFF)
    for row in range(start, stop):
        total = np.uint64(0)
        for j in range(bits.shape[1]):
            keyed = bits[row, j] + keys[j]
            total += (keyed & low) * (keyed >> half)
        hashes[row] = (total ^ total >> half) * np.uint64(0x9E3779B97F4A7C15) >> half


@helper
def _same(bits: Words, a: int, b: int) -> bool:
    j = 0
    while j < bits.shape[1] and bits[a, j] == bits[b, j]:
        j += 1
    return j == bits.shape[1]


@kernel
def _chain(bits: Words, hashes: Words, table: NDArray[np.int32], copies: Copies, firsts: Ints, last: Ints) -> int:
    distinct = 0
    for row in range(len(bits)):
        slot = np.int64(hashes[row]) & (len(table) - 1)
        while table[slot] >= 0 and not (hashes[table[slot]] == hashes[row] and _same(bits, table[slot], row)):
            slot = (slot + 1) & (len(table) - 1)
        first = np.int64(table[slot])
        if first < 0:
            first = table[slot] = firsts[distinct] = np.int64(row)
            distinct += 1
        else:
            copies.next_row[last[first]] = row
        copies.first_of[row], last[first] = first, row
    return distinct
