"""Predicted classes for new rows, each with its vote and how firm that is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_core.analysis.evidence import Evidence, search_around
from knn_core.analysis.finding import Goal
from knn_core.analysis.model import Model, spread_out
from knn_core.analysis.tasks import UNCALLED
from knn_core.distances import TOLERANCE
from knn_core.engine.settle import Neighbours
from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.wording import percent

_CLOSE = 0.05


@dataclass(frozen=True, eq=False)
class Calls(Evidence):
    """`predicted` is UNCALLED where there is no answer, or too weak a one."""

    shares: Floats
    draws: Flags
    close: Flags  # whether a twentieth of the vote could change the call
    stability: Floats

    @property
    def doubtful(self) -> Flags:
        return (self.predicted == UNCALLED) | self.close | self.far | (self.stability < 1)

    def own_columns(self) -> tuple[dict[str, Any], dict[str, Any]]:
        dataset, predicted = self.model.dataset, self.predicted
        shares = np.where(self.neighbours[:, :1] >= 0, self.shares.round(6), np.nan)
        first = {
            "prediction": np.array([*dataset.classes, ""], dtype=object)[predicted],
            "vote_share": np.where(predicted < 0, shares.max(axis=1), shares[np.arange(len(shares)), predicted]),
        }
        each = {f"share_{name}": shares[:, c] for c, name in enumerate(dataset.classes) if dataset.class_sizes[c]}
        return first, {"tie": self.draws, "stability": self.stability.round(3), "far": self.far, **each}


def nearby_ks(k: int, rows: int) -> Ints:
    """The K values that stability compares with: within a third of K, and at least two either side."""
    reach = max(2, k // 3)
    return np.setdiff1d(np.arange(max(1, k - reach), min(rows, k + reach) + 1), [k] if rows > 1 else [])


def too_weak(share: Any, min_share: float) -> Any:
    return share < min_share * (1 - TOLERANCE)


def gather_calls(model: Model, values: Floats, min_share: float = 0.0, goal: Goal | None = None) -> Calls:
    tally, others = model.estimator.tally, nearby_ks(model.k, len(model.rows))
    few = others[:: len(others) // 8 + 1, None]

    def reduce(found: Neighbours) -> tuple[NDArray[Any], ...]:
        votes = tally(found, np.array([model.k]))
        if goal:
            calls = [goal.calls(each.winners[:, 0], each.shares) for each in (tally(found, size) for size in few)]
            agree = np.mean(np.array(calls) == goal.calls(votes.winners[:, 0], votes.shares), axis=0)
        else:
            agree = (tally(found, others).winners == votes.winners).mean(axis=1)
        return (*votes, agree)

    found = search_around(model, values, max(model.k, int(others[-1])), reduce)
    called, votes = found.called, model.widen(found.called, found.arrays[:3])
    leaders = np.sort(np.pad(votes.shares, ((0, 0), (1, 0))), axis=1)[:, -2:]
    margin = (
        np.abs(votes.shares[:, goal.label] - (goal.threshold or 0)) / (2 * (goal.threshold or 0.5))
        if goal
        else np.diff(leaders)[:, 0] / 2
    )
    close, draws = called & (margin <= _CLOSE + TOLERANCE), votes.draws[:, 0]
    winners = goal.calls(votes.winners[:, 0], votes.shares) if goal else votes.winners[:, 0]
    weak = called & too_weak(votes.shares.max(axis=1), min_share)
    weak &= winners != (goal.label if goal else UNCALLED)  # the class that is looked for has its own threshold
    remarks = {
        f"not called: no class has {percent(min_share)} of the vote": weak,
        "tie: classes drew": draws,
        "a close call": close & ~draws,
    }
    own = {"shares": votes.shares, "draws": draws, "close": close}
    stability = spread_out(called, found.arrays[3], np.nan)
    return Calls(model, np.where(weak, UNCALLED, winners), **found.evidence(remarks), **own, stability=stability)
