"""Categories as codes. A column of codes is measured as if it were one flag for each category, at the cost of one."""

from typing import NamedTuple

import numpy as np

from knn_core.support.arrays import Floats, Ints
from knn_core.support.errors import NoRoom
from knn_core.support.limits import MAX_CELLS

NO_FLAG = -1  # the code of a category that has no flag; a training row may have it only where there is one category


class Categories(NamedTuple):
    """The last columns of some points, which hold codes counted from 0."""

    sizes: Ints  # how many categories each column has
    weights: Floats  # the height of its flags

    def split(self, points: Floats) -> tuple[Floats, Floats]:
        """The numbers and the codes."""
        numbers = points.shape[1] - len(self.sizes)
        return points[:, :numbers], points[:, numbers:]

    def spelled_out(self, points: Floats) -> Floats:
        """With the flags in place of the codes."""
        if not len(self.sizes):
            return points
        numbers, codes = self.split(points)
        if len(points) * (width := numbers.shape[1] + int(self.sizes.sum())) > MAX_CELLS:
            raise NoRoom(
                f"This needs a column for each of {self.sizes.sum():,} categories, which is too many for "
                f"{len(points):,} rows. Euclidean, Manhattan, Chebyshev, Minkowski and Hamming distance need none."
            )
        spelled, (rows, columns) = np.zeros((len(points), width)), np.nonzero(codes != NO_FLAG)
        spelled[:, : numbers.shape[1]] = numbers
        firsts = width - self.sizes[::-1].cumsum()[::-1]
        spelled[rows, firsts[columns] + codes[rows, columns].astype(np.int64)] = self.weights[columns]
        return spelled

    def sum_of(self, points: Floats, table: Floats) -> Floats:
        """For each point, the sum of its categories' rows of a table that has a row for each flag."""
        sums, last = np.zeros((len(points), table.shape[1])), np.zeros((1, table.shape[1]))
        for codes, own in zip(self.split(points)[1].T, np.split(table, self.sizes.cumsum()), strict=False):
            sums += np.vstack([own, last]).take(codes.astype(np.int64), axis=0)
        return sums


NO_CATEGORIES = Categories(np.empty(0, dtype=np.int64), np.empty(0))
