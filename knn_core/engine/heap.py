"""A binary heap of whole numbers, smallest first, kept at the front of an array."""

from knn_core.engine.compiled import helper
from knn_core.support.arrays import Ints


@helper
def push(heap: Ints, size: int, key: int) -> None:
    while size and heap[(size - 1) >> 1] > key:
        heap[size] = heap[(size - 1) >> 1]
        size = (size - 1) >> 1
    heap[size] = key


@helper
def pop(heap: Ints, size: int) -> int:
    """Take the smallest key from a heap, which then has `size` keys."""
    smallest, key, hole = heap[0], heap[size], 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1 + (heap[2 * hole + 2] < heap[2 * hole + 1])
        if heap[child] >= key:
            break
        heap[hole] = heap[child]
        hole = child
    heap[hole] = key
    return smallest
