"""From the neighbours to a class: who has a seat, what each vote weighs, the totals, and the winner."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from knn_core.distances import TOLERANCE
from knn_core.support.arrays import Floats

TIES = {"fair": "Fair", "first": "Textbook"}


def seat(k: int, nearer: int, equally_far: int) -> float:
    """Nearer rows have a whole seat each. The rows as far as the Kth share those that are left."""
    return (k - nearer) / equally_far


def seats_of(distances: Floats, k: int) -> Floats:
    """Each neighbour's seat, from their distances, nearest first."""
    nearer = distances < distances[-1]
    return np.where(nearer, 1.0, seat(k, int(nearer.sum()), int((~nearer).sum())))


def inverse(distances: Floats) -> Floats:
    """1/distance, in units of the nearest row's vote. If that row is at distance 0, only such rows vote."""
    with np.errstate(invalid="ignore"):
        return np.fmin(distances[..., :1] / distances, 1.0)  # fmin takes 0/0 as 1


def soft(distances: Floats) -> Floats:
    """exp(-distance), in units of the nearest row's vote."""
    return np.exp(distances[..., :1] - distances)


class Weighting(NamedTuple):
    title: str
    summary: str  # how a list of settings says it
    weigh: Callable[[Floats], Floats]  # distances, nearest first -> what each neighbour's vote weighs
    working: tuple[str, Callable[[Floats], Floats]] | None = None  # the weight as homework would name it and work it


WEIGHTINGS = {
    "uniform": Weighting("Equal", "equal weights", np.ones_like),
    "distance": Weighting("Nearer counts more", "nearer rows count more", inverse, ("1 / distance", np.reciprocal)),
    "soft": Weighting("Soft", "soft weights", soft, ("exp(-distance)", lambda distances: np.exp(-distances))),
}


def count(totals: Floats, nearest: Floats, label: int, vote: float, distance: float) -> None:
    """Add one neighbour's vote to its class's total, and note how near that class's nearest row is."""
    totals[label] += vote
    nearest[label] = distance if distance < nearest[label] else nearest[label]


def winner(totals: Floats, nearest: Floats, fair: bool) -> tuple[int, bool]:
    """The class with the most votes, and whether it drew. A fair draw goes to the class with the nearest row."""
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
