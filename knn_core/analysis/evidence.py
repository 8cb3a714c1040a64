"""Predictions for new rows, each with the evidence for it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knn_core.analysis.finding import Goal
from knn_core.analysis.model import UNCALLED, Model, spread_out, why_no_neighbours
from knn_core.analysis.splits import stratified_sample
from knn_core.distances import TOLERANCE
from knn_core.engine.settle import Neighbours
from knn_core.engine.tally import Votes
from knn_core.support import progress
from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.wording import percent

MOST_LISTED, MOST_SOFT_LISTED = 100, 20  # neighbours named for one row
_CLOSE = 0.05
_USUAL = 99  # a row is far when it is further from its nearest row than this percentile of training rows are
_USUAL_SAMPLE = 1_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """An entry for each new row."""

    model: Model
    predicted: Ints  # UNCALLED where there is no answer, or too weak a one
    shares: Floats
    draws: Flags
    close: Flags  # whether a twentieth of the vote could change the call
    stability: Floats
    far: Flags
    neighbours: Ints  # positions in the dataset, or -1
    distances: Floats
    notes: NDArray[Any]
    repeating: float  # the share of the training rows that have a copy among the others

    def copied(self, rows: Ints) -> int:
        """How many of these rows are copies of training rows, or 0 if about as many would be by chance."""
        copies = int(np.sum(self.distances[rows, 0] == 0))
        chance = self.repeating + 3 * np.sqrt(self.repeating * (1 - self.repeating) / len(rows))
        return copies if copies > (chance + 0.05) * len(rows) else 0

    @property
    def doubtful(self) -> Flags:
        return (self.predicted == UNCALLED) | self.close | self.far | (self.stability < 1)

    def table(self, decimal: str = ".") -> pd.DataFrame:
        dataset, answered = self.model.dataset, self.neighbours[:, 0] >= 0
        shares = np.where(answered[:, None], self.shares.round(6), np.nan)
        columns: dict[str, Any] = {
            "prediction": np.array([*dataset.classes, ""], dtype=object)[self.predicted],
            "vote_share": np.where(
                self.predicted < 0, shares.max(axis=1), shares[np.arange(len(shares)), self.predicted]
            ),
            "note": self.notes,
            "tie": self.draws,
            "stability": self.stability.round(3),
            "far": self.far,
            **{f"share_{name}": shares[:, c] for c, name in enumerate(dataset.classes) if dataset.class_sizes[c]},
            "neighbors": _joined(pa.array(dataset.row_ids).take(self.neighbours[answered].ravel()), answered),
            "distances": _joined(pa.array(_significant(self.distances[answered].ravel())), answered),
        }
        if decimal != ".":
            columns["distances"] = columns["distances"].str.replace(".", decimal)
        return pd.DataFrame(columns)


def nearby_ks(k: int, rows: int) -> Ints:
    """The K values that stability compares with: within a third of K, and at least two either side."""
    reach = max(2, k // 3)
    return np.setdiff1d(np.arange(max(1, k - reach), min(rows, k + reach) + 1), [k] if rows > 1 else [])


def too_weak(share: Any, min_share: float) -> Any:
    return share < min_share * (1 - TOLERANCE)


def gather_evidence(model: Model, values: Floats, min_share: float = 0.0, goal: Goal | None = None) -> Evidence:
    classifier, k = model.classifier, model.k
    others, listed = (
        nearby_ks(k, len(model.rows)),
        min(k, MOST_SOFT_LISTED if model.settings.weights == "soft" else MOST_LISTED),
    )

    few = others[:: len(others) // 8 + 1, None]

    def reduce(found: Neighbours) -> tuple[NDArray[Any], ...]:
        votes = classifier.tally(found, np.array([k]))
        if goal:
            calls = [
                goal.calls(each.winners[:, 0], each.shares) for each in (classifier.tally(found, size) for size in few)
            ]
            agree = np.mean(np.array(calls) == goal.calls(votes.winners[:, 0], votes.shares), axis=0)
        else:
            agree = (classifier.tally(found, others).winners == votes.winners).mean(axis=1)
        longer = found.rows.shape[1] > k
        shared = found.distances[:, k] == found.distances[:, k - 1] if longer else np.zeros(len(agree), dtype=bool)
        return (*votes, agree, shared, found.rows[:, :listed], found.distances[:, :listed])

    points, empty = model.preparation.apply(values)
    with progress.stage(0, 0.95):
        called, arrays = model.search(points, empty, max(k, int(others[-1])), reduce)
    votes = model.widen(called, Votes(*arrays[:3]))
    distances = spread_out(called, arrays[6], np.nan)
    usual = own_distances(model)
    far = distances[:, 0] > np.percentile(usual, _USUAL, method="higher") * (1 + TOLERANCE)
    weak = called & too_weak(votes.shares.max(axis=1), min_share)
    leaders = np.sort(np.pad(votes.shares, ((0, 0), (1, 0))), axis=1)[:, -2:]
    margin = (
        np.abs(votes.shares[:, goal.label] - (goal.threshold or 0)) / (2 * (goal.threshold or 0.5))
        if goal
        else np.diff(leaders)[:, 0] / 2
    )
    close = called & (margin <= _CLOSE + TOLERANCE)
    winners = goal.calls(votes.winners[:, 0], votes.shares) if goal else votes.winners[:, 0]
    weak &= winners != (goal.label if goal else UNCALLED)  # the class that is looked for has its own threshold
    last_seat = "and the earlier took it" if model.settings.ties == "first" else "and share it"
    remarks = {
        f"not called: {why_no_neighbours(model.settings.metric, True)}": empty,
        f"not called: {why_no_neighbours(model.settings.metric, False)}": ~called & ~empty,
        f"not called: no class has {percent(min_share)} of the vote": weak,
        "tie: classes drew": votes.draws[:, 0],
        "a close call": close & ~votes.draws[:, 0],
        "far from the training data": far,
        f"several rows tie for the last seat {last_seat}": spread_out(called, arrays[4], False)
        & (model.settings.weights != "soft"),
    }
    return Evidence(
        model,
        predicted=np.where(weak, UNCALLED, winners),
        shares=votes.shares,
        draws=votes.draws[:, 0],
        close=close,
        stability=spread_out(called, arrays[3], np.nan),
        far=far,
        neighbours=spread_out(called, model.rows[arrays[5]], -1),
        distances=distances,
        notes=_notes(remarks),
        repeating=float(np.mean(usual == 0)),
    )


def own_distances(model: Model) -> Floats:
    """For a sample of the training rows, the distance to the nearest other one."""
    if len(model.rows) < 2:
        return np.array([np.inf])
    own = np.searchsorted(model.rows, stratified_sample(model.dataset, _USUAL_SAMPLE, rows=model.rows))
    return model.classifier.search_own(own, 1, lambda found: (found.distances[:, 0],))[0]


def _notes(remarks: dict[str, Flags]) -> NDArray[Any]:
    """For each row, the remarks that apply to it."""
    combination = sum(applies.astype(np.int64) << bit for bit, applies in enumerate(remarks.values()))
    texts = [
        "; ".join(text for bit, text in enumerate(remarks) if code >> bit & 1) for code in range(1 << len(remarks))
    ]
    return np.array(texts, dtype=object)[combination]


def _significant(numbers: Floats) -> Floats:
    """Rounded to five digits of the typical number, so that they print short."""
    typical = np.median(numbers[:10_000][numbers[:10_000] > 0]) if numbers[:10_000].any() else 1.0
    return numbers.round(max(0, 4 - int(np.floor(np.log10(typical))))) if 1e-15 < typical < 1e15 else numbers


def _joined(items: pa.Array, answered: Flags) -> pd.Series:
    """Equally many items for each answered row, joined into one text for each row."""
    ends = np.r_[0, answered.cumsum()] * (len(items) // max(1, answered.sum()))
    lists = pa.LargeListArray.from_arrays(ends, items.cast(pa.large_string()))
    return pc.binary_join(lists, pa.scalar("; ", pa.large_string())).to_pandas()
