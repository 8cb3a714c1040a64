"""The vote for many queries at many values of K. Rows that are seated at one K stay counted for every larger one."""

from typing import NamedTuple

import numpy as np

from knn_core.distances import TOLERANCE
from knn_core.engine.compiled import helper, kernel
from knn_core.engine.copies import Copies
from knn_core.engine.settle import Neighbours
from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.errors import InputError
from knn_core.voting import count, seat, winner

NO_BITS = np.empty(0, dtype=np.int64)

for _function in (count, seat, winner):
    helper(_function)


class Votes(NamedTuple):
    winners: Ints  # (queries, Ks)
    draws: Flags  # (queries, Ks): whether two or more classes had the most votes
    shares: Floats  # (queries, classes), at the largest K

    @property
    def answers(self) -> Ints:
        return self.winners


def in_turn(ks: Ints, found: Neighbours) -> Ints:
    """The order in which to take the values of K."""
    turns, listed = ks.argsort(), found.rows.shape[1]
    if not 1 <= ks[turns[0]] <= ks[turns[-1]] <= listed:
        raise InputError(f"With {listed} neighbours found, K must be from 1 to {listed}.")
    return turns


class Tally(NamedTuple):
    """The training labels, with each set of identical rows counted by class, so that it votes in one step."""

    labels: Ints
    next_class: Ints  # the next identical row that is the first of its class, or -1
    sizes: Ints  # at the first row of each class in a set, how many rows of that class the set has

    @staticmethod
    def of(labels: Ints, copies: Copies) -> Tally:
        tally = Tally(labels, np.full(len(labels), -1), np.zeros(len(labels), dtype=np.int64))
        _count_copies(tally, copies.first_of)
        return tally

    def vote(
        self, found: Neighbours, weights: Floats, ks: Ints, class_weights: Floats, fair: bool, bits: Ints
    ) -> Votes:
        """`weights` has an entry for each of the neighbours that were found.

        If each class has one of the `bits`, a draw that the data cannot decide is won by -1 - the drawn classes' bits.
        """
        queries, turns = len(found.rows), in_turn(ks, found)
        shape, classes = (queries, len(ks)), len(class_weights)
        votes = Votes(np.empty(shape, dtype=np.int64), np.empty(shape, dtype=bool), np.empty((queries, classes)))
        labels, scratch = self.labels.take(found.rows), np.empty((3, classes))
        _hold_votes(self, found, labels, weights, ks, turns, class_weights, fair, bits, votes, scratch)
        return votes


@kernel
def _count_copies(tally: Tally, first_of: Ints) -> None:
    for row in range(len(first_of)):
        first = first_of[row]
        while tally.labels[first] != tally.labels[row]:
            if tally.next_class[first] < 0:
                tally.next_class[first] = row
            first = tally.next_class[first]
        tally.sizes[first] += 1


@kernel
def _hold_votes(
    tally: Tally,
    found: Neighbours,
    labels: Ints,
    weights: Floats,
    ks: Ints,
    turns: Ints,
    class_weights: Floats,
    fair: bool,
    bits: Ints,
    votes: Votes,
    scratch: Floats,
) -> None:
    seated, sharing, nearest = scratch[0], scratch[1], scratch[2]  # one number for each class
    one, listed = np.uint64(1), np.uint64(labels.shape[1])  # unsigned indices need no check for wrapping round
    for query in range(len(labels)):
        far, label, weight, totals = found.distances[query], labels[query], weights[query], votes.shares[query]
        for c in range(len(totals)):
            seated[c], sharing[c], nearest[c] = 0.0, 0.0, np.inf
        start = stop = np.uint64(0)  # the rows from start to stop are as far as the Kth
        equally_far = np.int64(0)
        for turn in turns:
            k = np.uint64(ks[turn])
            if k > stop:
                # Rows nearer than the Kth have a whole seat each, and keep it for every larger K.
                while start < k - one and (far[start] < far[k - one] or not fair):
                    count(seated, nearest, np.uint64(label[start]), weight[start], far[start])
                    sharing[np.uint64(label[start])] = 0.0
                    start += one
                stop = start
                while stop < k or (fair and stop < listed and far[stop] == far[start]):
                    count(sharing, nearest, np.uint64(label[stop]), weight[stop], far[stop])
                    stop += one
                equally_far = np.int64(stop - start)
                if fair and stop == listed and found.tied_from[query + 1] > found.tied_from[query]:
                    equally_far = _count_tied(tally, found, query, weight[start], sharing, nearest)
            share = seat(np.int64(k), np.int64(start), equally_far)
            for c in range(len(totals)):
                totals[c] = (seated[c] + sharing[c] * share) * class_weights[c]
            best, drew = winner(totals, nearest, fair)
            if drew and len(bits):
                drawn = 0
                for c in range(len(totals)):
                    drawn += bits[c] * (totals[c] >= totals[best] * (1 - TOLERANCE) and nearest[c] == nearest[best])
                best = best if drawn == bits[best] else -1 - drawn
            votes.winners[query, turn], votes.draws[query, turn] = best, drew
        everything = 0.0
        for total in totals:
            everything += total
        for c in range(len(totals)):
            totals[c] /= everything


@helper
def _count_tied(tally: Tally, found: Neighbours, query: int, weight: float, sharing: Floats, nearest: Floats) -> int:
    """Count the rows as far as the last neighbour, listed or not, and return how many they are."""
    rows, far = 0, found.distances[query, -1]
    for c in range(len(sharing)):
        sharing[c] = 0.0
    for row in found.tied[found.tied_from[query] : found.tied_from[query + 1]]:
        if row < 0:
            sharing[tally.labels[~row]] -= 1
        while row >= 0:
            sharing[tally.labels[row]] += tally.sizes[row]
            row = tally.next_class[row]
    for c in range(len(sharing)):
        if sharing[c]:
            rows, sharing[c], nearest[c] = rows + int(sharing[c]), sharing[c] * weight, min(nearest[c], far)
    return rows
