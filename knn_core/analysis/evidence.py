"""The evidence for a prediction of either kind: a new row's neighbours, and whether it is far from them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knn_core.analysis.model import Model, spread_out, why_no_neighbours
from knn_core.analysis.splits import stratified_sample
from knn_core.distances import TOLERANCE
from knn_core.engine.index import Reducer
from knn_core.engine.settle import Neighbours
from knn_core.support import progress
from knn_core.support.arrays import Flags, Floats, Ints

MOST_LISTED, MOST_SOFT_LISTED = 100, 20  # neighbours named for one row
_USUAL = 99  # a row is far when it is further from its nearest row than this percentile of training rows are
_USUAL_SAMPLE = 1_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """An entry for each new row. What is particular to the kind of label is in `Calls` and `Estimates`."""

    model: Model
    predicted: NDArray[Any]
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
        raise NotImplementedError

    def own_columns(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Those before the note, and those after it."""
        raise NotImplementedError

    def table(self, decimal: str = ".") -> pd.DataFrame:
        answered, (first, rest) = self.neighbours[:, 0] >= 0, self.own_columns()
        names = _joined(pa.array(self.model.dataset.row_ids).take(self.neighbours[answered].ravel()), answered)
        distances = _joined(pa.array(_significant(self.distances[answered].ravel())), answered)
        distances = distances if decimal == "." else distances.str.replace(".", decimal)
        return pd.DataFrame(first | {"note": self.notes} | rest | {"neighbors": names, "distances": distances})


class Around(NamedTuple):
    """The neighbours of some new rows, and what was made of those that have any."""

    model: Model
    called: Flags
    empty: Flags
    arrays: tuple[NDArray[Any], ...]
    sharing: Flags  # whether several rows tie for the last seat
    far: Flags
    neighbours: Ints
    distances: Floats
    repeating: float

    def evidence(self, remarks: dict[str, Flags], far_too: bool = True) -> dict[str, Any]:
        """The fields that all `Evidence` has, with these remarks among its notes."""
        settings = self.model.settings
        last_seat = "and the earlier took it" if settings.ties == "first" else "and share it"
        remarks = {
            f"not called: {why_no_neighbours(settings.metric, True)}": self.empty,
            f"not called: {why_no_neighbours(settings.metric, False)}": ~self.called & ~self.empty,
            **remarks,
            "far from the training data": self.far & far_too,
            f"several rows tie for the last seat {last_seat}": self.sharing & (settings.weights != "soft"),
        }
        shared = {name: getattr(self, name) for name in ("far", "neighbours", "distances", "repeating")}
        return shared | {"notes": _notes(remarks)}


def search_around(model: Model, values: Floats, depth: int, reduce: Reducer) -> Around:
    k, listed = model.k, min(model.k, MOST_SOFT_LISTED if model.settings.weights == "soft" else MOST_LISTED)

    def with_neighbours(found: Neighbours) -> tuple[NDArray[Any], ...]:
        longer = found.rows.shape[1] > k
        sharing = found.distances[:, k] == found.distances[:, k - 1] if longer else np.zeros(len(found.rows), bool)
        return (sharing, found.rows[:, :listed], found.distances[:, :listed], *reduce(found))

    points, empty = model.preparation.apply(values)
    with progress.stage(0, 0.95):
        called, (sharing, rows, distances, *arrays) = model.search(
            points, empty, min(depth, len(model.rows)), with_neighbours
        )
    distances, usual = spread_out(called, distances, np.nan), own_distances(model)
    far = distances[:, 0] > np.percentile(usual, _USUAL, method="higher") * (1 + TOLERANCE)
    sharing, neighbours = spread_out(called, sharing, False), spread_out(called, model.rows[rows], -1)
    return Around(model, called, empty, tuple(arrays), sharing, far, neighbours, distances, float(np.mean(usual == 0)))


def own_distances(model: Model) -> Floats:
    """For a sample of the training rows, the distance to the nearest other one."""
    if len(model.rows) < 2:
        return np.array([np.inf])
    sample = stratified_sample(model.dataset, _USUAL_SAMPLE, rows=model.rows)
    _, (distances,) = model.search_own(sample, 1, lambda found: (found.distances[:, 0],))
    return distances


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
    ends = np.r_[0, answered.cumsum()] * (len(items) // max(1, int(answered.sum())))
    lists = pa.LargeListArray.from_arrays(ends, items.cast(pa.large_string()))
    return pc.binary_join(lists, pa.scalar("; ", pa.large_string())).to_pandas()
