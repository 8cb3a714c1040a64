"""The mean for many queries at many values of K. Rows that are seated at one K stay summed for every larger one."""

from typing import NamedTuple

import numpy as np

from knn_core.engine.compiled import kernel
from knn_core.engine.copies import Copies
from knn_core.engine.settle import Neighbours
from knn_core.engine.tally import in_turn
from knn_core.support.arrays import Floats, Ints
from knn_core.voting import seat


class Means(NamedTuple):
    answers: Floats  # (queries, Ks)
    spreads: Floats  # (queries,): how far the neighbours' values are from their mean on average, at the largest K


class Averager(NamedTuple):
    """The training values, with each set of identical rows summed at its first, so that it counts in one step."""

    labels: Floats
    sizes: Ints
    totals: Floats

    @staticmethod
    def of(labels: Floats, copies: Copies) -> Averager:
        return Averager(labels, np.bincount(copies.first_of), np.bincount(copies.first_of, labels).astype(float))

    def average(self, found: Neighbours, weights: Floats, ks: Ints, fair: bool) -> Means:
        """`weights` has an entry for each of the neighbours that were found."""
        means = Means(np.empty((len(weights), len(ks))), np.empty(len(weights)))
        _take_means(self, found, self.labels.take(found.rows), weights, ks, in_turn(ks, found), fair, means)
        return means


@kernel
def _take_means(
    every: Averager, found: Neighbours, labels: Floats, weights: Floats, ks: Ints, turns: Ints, fair: bool, means: Means
) -> None:
    listed = labels.shape[1]
    for query in range(len(labels)):
        far, label, weight = found.distances[query], labels[query], weights[query]
        start = stop = equally_far = 0  # the rows from start to stop are as far as the Kth
        origin = label[0]  # so that equal values give exactly that value
        seated = seated_weight = sharing = sharing_weight = mean = 0.0
        for turn in turns:
            k = ks[turn]
            if k > stop:
                while start < k - 1 and (far[start] < far[k - 1] or not fair):
                    seated += weight[start] * (label[start] - origin)
                    seated_weight += weight[start]
                    start += 1
                stop, sharing = start, 0.0
                while stop < k or (fair and stop < listed and far[stop] == far[start]):
                    sharing += label[stop] - origin
                    stop += 1
                equally_far = stop - start
                if fair and stop == listed and found.tied_from[query + 1] > found.tied_from[query]:
                    equally_far, sharing = 0, 0.0  # count them all, listed or not
                    for row in found.tied[found.tied_from[query] : found.tied_from[query + 1]]:
                        size, total = (every.sizes[row], every.totals[row]) if row >= 0 else (-1, -every.labels[~row])
                        equally_far += size
                        sharing += total - size * origin
            sharing_weight = weight[start] * seat(k, start, equally_far)
            mean = origin + (seated + sharing * sharing_weight) / (seated_weight + equally_far * sharing_weight)
            means.answers[query, turn] = mean
        spread = total = 0.0
        for place in range(stop):
            spread += weight[place] * abs(label[place] - mean)
            total += weight[place]
        means.spreads[query] = spread / total
