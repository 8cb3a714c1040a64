"""From a list of neighbours to a class: seats, weights and ties."""

from typing import NamedTuple

import numpy as np

from knn_core.distances import TOLERANCE
from knn_core.engine.compiled import helper, kernel
from knn_core.support.arrays import Flags, Floats, Ints

WEIGHTS = ("uniform", "distance")
TIES = ("fair", "first")


class Rules(NamedTuple):
    by_distance: bool  # a vote counts 1/distance
    fair: bool  # equally far rows share seats, and a draw goes to the nearest row
    worth: Floats  # what a vote for each class counts: 1, or 1/size when classes are balanced


class Votes(NamedTuple):
    winners: Ints  # (queries, Ks)
    draws: Flags  # (queries, Ks): whether two or more classes had the most votes
    shares: Floats  # (queries, classes), at the last K


def vote(distances: Floats, labels: Ints, also_tied: Ints, ks: Ints, rules: Rules) -> Votes:
    """Hold the vote at each K in `ks`, which ascend.

    `distances` and `labels` describe each query's neighbours, nearest first. `also_tied` counts, by class,
    the rows that are as far as the last neighbour but did not fit in the list.
    """
    shape = (len(distances), len(ks))
    votes = Votes(np.empty(shape, dtype=np.int64), np.empty(shape, dtype=bool), np.empty(also_tied.shape))
    _hold_votes(distances, labels, also_tied, ks, rules, votes, np.empty((3, also_tied.shape[1])))
    return votes


@helper
def weight(distance: float, nearest: float, by_distance: bool) -> float:
    """1/distance, in units of the nearest row's vote. If that row is at distance 0, only such rows vote."""
    return nearest / distance if by_distance and distance > nearest else 1.0


@helper
def winner(totals: Floats, nearest: Floats, fair: bool) -> tuple[int, bool]:
    """The class with the most votes, and whether it drew with another."""
    most = 0.0
    for total in totals:
        most = total if total > most else most
    best, leaders = -1, 0
    for label in range(len(totals)):
        if totals[label] >= most * (1 - TOLERANCE):
            leaders += 1
            if best < 0 or (fair and nearest[label] < nearest[best]):
                best = label
    return best, leaders > 1


@kernel
def _hold_votes(
    distances: Floats, labels: Ints, also_tied: Ints, ks: Ints, rules: Rules, votes: Votes, scratch: Floats
) -> None:
    seated, tied, nearest = scratch[0], scratch[1], scratch[2]  # one number for each class
    for query in range(len(distances)):
        far, label, totals = distances[query], labels[query], votes.shares[query]
        for c in range(len(totals)):
            seated[c], tied[c], nearest[c] = 0.0, 0.0, np.inf
        start = stop = contenders = 0
        for turn in range(len(ks)):
            k = ks[turn]
            if k > stop:
                # Rows nearer than the Kth have a whole seat each, and keep it for every larger K.
                while start < k - 1 and (far[start] < far[k - 1] or not rules.fair):
                    c = label[start]
                    seated[c] += weight(far[start], far[0], rules.by_distance)
                    tied[c], nearest[c] = 0.0, min(nearest[c], far[start])
                    start += 1
                # Rows exactly as far as the Kth contend for the seats that are left.
                stop = start
                while stop < k or (rules.fair and stop < len(far) and far[stop] == far[start]):
                    c = label[stop]
                    tied[c], nearest[c] = tied[c] + 1, min(nearest[c], far[stop])
                    stop += 1
                contenders = stop - start
                if rules.fair and stop == len(far):  # so do those that did not fit in the list
                    for c in range(len(totals)):
                        tied[c] += also_tied[query, c]
                        contenders += also_tied[query, c]
                        nearest[c] = min(nearest[c], far[start] if tied[c] else np.inf)
            each = (k - start) / contenders * weight(far[start], far[0], rules.by_distance)
            for c in range(len(totals)):
                totals[c] = (seated[c] + tied[c] * each) * rules.worth[c]
            votes.winners[query, turn], votes.draws[query, turn] = winner(totals, nearest, rules.fair)
        everything = 0.0
        for total in totals:
            everything += total
        for c in range(len(totals)):
            totals[c] /= everything
