"""Whether rows depend on one another, so that a shuffled fold would test on near-copies of its training rows.

One question serves every candidate, be it a column, a part of an ID or a block of time: is a row's nearest neighbour
of its own group far more often than chance allows, and right more often than the nearest row of any other group?
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knn_core.analysis.model import Model
from knn_core.analysis.settings import Settings
from knn_core.analysis.splits import stratified_sample
from knn_core.data.dataset import Dataset
from knn_core.data.keys import Keys, column_salts, mixed
from knn_core.engine.copies import find_copies
from knn_core.engine.index import distances_and_rows
from knn_core.support.arrays import Flags, Floats, Ints

FEWEST_ROWS = 20
_FEWEST_GROUPS, _LARGEST_SHARE = 5, 0.3  # fewer or larger groups are an ordinary category
_MOST_FEATURES, _MOST_ASKED, _WORK = 200, 400, 2e8
_FIRST_LOOK, _DEEPEST = 12, 3_000  # neighbours among which to find a row of another group
_MOST_CONFIRMED = 4


class Candidate(NamedTuple):
    name: str
    groups: Ints  # each row's, numbered from 0
    feature: str | None = None  # the feature that it comes from, if any
    in_time: bool = False
    measured: bool = False  # whether it could be a measurement, with its groups numbered in the order of its values


class Leak(NamedTuple):
    own: float  # how often the nearest row is of the same group
    gap: float  # how much more often it has the right label than the nearest row of another group does
    error: float  # the standard error of that gap
    lead: float  # how much more often it has the right label than any row does
    next_in_order: float  # how often the nearest row of another group is of a group that is numbered nearly alike


def find_copies_beyond_chance(dataset: Dataset) -> Ints | None:
    """The first of each row's copies, if there are more of them than chance would make.

    Where rows are equal by chance, many more are equal in all but one column; the label counts as a column. From those
    and the odds that two rows agree in that column, it follows how many whole matches to expect. Correlated columns
    beat that a few times over, so a modest excess counts only if it also flatters the score.
    """
    firsts, copies = find_copies(dataset.values)
    if len(dataset) < FEWEST_ROWS or len(dataset) - len(firsts) < max(5, 0.03 * len(dataset)):
        return None
    rows = stratified_sample(dataset, 200_000)
    salts = column_salts(dataset.values[rows])
    columns = np.argsort(salts)[:_MOST_FEATURES]
    cells = [mixed(dataset.values[rows, j].view(np.uint64) ^ salts[j]) for j in columns]
    cells.append(mixed(dataset.labels[rows].astype(np.uint64) + np.uint64(1)))
    whole = np.sum(cells, axis=0, dtype=np.uint64)
    matches, every = _equal_pairs(whole), len(rows) * (len(rows) - 1) / 2
    excess = np.inf
    for cell in reversed(cells):
        agreeing = _equal_pairs(cell)
        expected = (_equal_pairs(whole - cell) - matches) * agreeing / max(1, every - agreeing)
        excess = min(excess, matches / max(expected, 0.5) / (2 if cell is cells[-1] else 1))  # labels agree by design
        if excess < 2:
            return None
    if excess < 8:
        candidate, rows = Candidate("", copies.first_of), np.arange(len(dataset))
        leak = _Look(dataset, rows, int(np.bincount(copies.first_of).max())).at(candidate)
        return copies.first_of if leak.gap >= max(0.05, 3 * leak.error) else None
    return copies.first_of


def _equal_pairs(keys: Keys) -> float:
    sizes = np.diff(np.flatnonzero(np.diff(np.sort(keys))), prepend=-1, append=len(keys) - 1)
    return float(sizes @ (sizes - 1) / 2)


def find_leak(dataset: Dataset, candidates: Iterable[Candidate], copy_of: Ints | None) -> Candidate | None:
    """The candidate whose groups inflate a shuffled score the most, if any does."""
    rows = np.arange(len(dataset)) if copy_of is None else np.unique(copy_of)
    if len(rows) < FEWEST_ROWS or not (plausible := [each for each in candidates if _is_plausible(each, rows)]):
        return None
    if len(dataset.features) > _MOST_FEATURES:
        dataset = dataset.select(np.sort(np.argsort(column_salts(dataset.values))[:_MOST_FEATURES]).tolist())
    look = _Look(dataset, rows, _FIRST_LOOK)
    # While its own column is among the features, a candidate's groups come in its order whatever it is.
    suspects = [(look.at(each), each) for each in plausible]
    suspects = [pair for pair in suspects if _matters(pair[0]._replace(next_in_order=0), pair[1], rows)]
    found = []
    for _, each in sorted(suspects, key=lambda pair: -pair[0].gap)[:_MOST_CONFIRMED]:
        if not (rest := _without_its_own(dataset, each, rows)).features:
            continue
        for depth in (_FIRST_LOOK, int(np.bincount(each.groups[rows]).max())):  # a shallow look can only overstate it
            if not _matters(leak := _Look(rest, rows, depth).at(each), each, rows):
                break
        else:
            found.append((leak, each._replace(measured=_is_followed(dataset, each, rows))))
    if not found:
        return None
    # Among equal leaks, a subject comes before time, and a column that is no feature before one that is.
    widest = max(leak.gap for leak, _ in found)
    equal = [
        (each.in_time, each.feature is not None, -leak.own, each.name, each)
        for leak, each in found
        if leak.gap >= widest - 2 * leak.error
    ]
    return min(equal, key=lambda ranked: ranked[:-1])[-1]


def _chance(candidate: Candidate, rows: Ints) -> tuple[float, bool]:
    """How often two rows share a group, and whether the groups are so few and large as to be an ordinary category's."""
    sizes = np.bincount(candidate.groups[rows])
    chance = float(sizes @ (sizes - 1) / len(rows) / (len(rows) - 1))
    return chance, not candidate.in_time and chance > len(rows) ** -0.5


def _is_plausible(candidate: Candidate, rows: Ints) -> bool:
    """A few subjects have about equally many rows; a category's values seldom do."""
    sizes = np.bincount(candidate.groups[rows])
    repeated = sizes[sizes > 1]
    if len(repeated) < _FEWEST_GROUPS or repeated.sum() < 0.1 * len(rows):
        return False
    return int(sizes.max()) <= (
        min(_LARGEST_SHARE * len(rows), 3 * np.median(repeated)) if _chance(candidate, rows)[1] else np.inf
    )


def _without_its_own(dataset: Dataset, candidate: Candidate, rows: Ints) -> Dataset:
    """A column must not vouch for itself, nor have its code or its finer parts vouch for it."""
    rows = stratified_sample(dataset, 20_000, rows=rows)
    groups, is_category = candidate.groups[rows], _chance(candidate, rows)[1]

    def kinds(*columns: NDArray[Any]) -> int:
        return len(
            np.unique(
                sum(mixed(np.asarray(each, float).view(np.uint64) + np.uint64(n)) for n, each in enumerate(columns))
            )
        )

    count = kinds(groups)
    if count >= max(20, len(rows) / 20) and kinds(groups, dataset.labels[rows]) == count:
        return dataset  # many small groups of one class each are IDs, and leak just by being a feature
    own = {candidate.feature or ""}
    for name, values in zip(dataset.features, dataset.values[rows].T, strict=True):
        if not (np.nan_to_num(values) % 1).any() and (distinct := kinds(values)) <= len(rows) / 2:
            both = kinds(groups, values)
            own |= {name} if both == distinct or (is_category and both == count) else set()
    return dataset.without(own)


def _is_followed(dataset: Dataset, candidate: Candidate, rows: Ints) -> bool:
    """Whether the other features know the order of its values, as they would a measurement's and not an ID's."""
    others, groups = dataset.without([candidate.feature or ""]), candidate.groups[rows]
    if not (candidate.measured and others.features):
        return False
    look = _Look(others, rows, int(np.bincount(groups).max()))
    return bool(look.at(candidate).next_in_order > 0.2 + 1.3 / np.sqrt(len(np.unique(groups))))


def _matters(leak: Leak, candidate: Candidate, rows: Ints) -> bool:
    chance, is_category = _chance(candidate, rows)
    if leak.own < max(0.1, min(3 * chance, 0.7)) or (candidate.measured and leak.next_in_order > 0.7):
        return False  # other features follow a measurement smoothly, but know nothing of the order of IDs
    if is_category:
        return leak.own >= 0.5 and leak.gap >= max(leak.lead / 3, 0.05, 3 * leak.error)
    return leak.gap >= (max(0.02, 1.5 * leak.error) if leak.own > 0.6 else max(0.05, 3 * leak.error))


class _Look:
    """The nearest other rows of a sample of the rows, by standardised features."""

    def __init__(self, dataset: Dataset, rows: Ints, depth: int) -> None:
        model = Model(replace(dataset, groups=None), Settings(k=1), rows)
        asked = stratified_sample(dataset, int(np.clip(_WORK / model.points.size, 200, _MOST_ASKED)), rows=model.rows)
        depth = min(depth, _DEEPEST, len(model.rows) - 1)
        _, (self.distances, found) = model.search_own(asked, depth, distances_and_rows)
        self.asked, self.neighbours = asked[:, None], model.rows[found]
        self.right = dataset.labels[self.neighbours] == dataset.labels[self.asked]
        self.guessing = float(np.sum((dataset.class_sizes / len(dataset)) ** 2))

    def _nearest(self, values: Flags, among: Flags) -> Floats:
        """For each asked row, the mean value over the nearest of these neighbours, or 0 if it has none."""
        level = among & (self.distances == np.where(among, self.distances, np.inf).min(axis=1, keepdims=True))
        return (values & level).sum(axis=1) / np.maximum(level.sum(axis=1), 1)

    def at(self, candidate: Candidate) -> Leak:
        same, anyone = candidate.groups[self.neighbours] == candidate.groups[self.asked], np.ones_like(self.right)
        right = self._nearest(self.right, anyone)
        gaps = right - self._nearest(self.right, ~same)
        error = gaps.std() / np.sqrt(len(gaps))
        places = np.cumsum(np.bincount(candidate.groups) > 0)[candidate.groups]
        beside = np.abs(places[self.neighbours] - places[self.asked]) <= max(1, places.max() / 10)
        own, next_in_order = self._nearest(same, anyone).mean(), self._nearest(beside, ~same).mean()
        return Leak(own, gaps.mean(), error, right.mean() - self.guessing, next_in_order)


def joined_groups(first: Ints, second: Ints) -> Ints:
    """The smallest groups that split neither grouping's."""
    groups = np.arange(len(first))
    while True:
        before = groups
        for grouping in (first, second):
            np.minimum.at(lowest := np.full(grouping.max() + 1, len(first)), grouping, groups)
            groups = lowest[grouping]
        groups = groups[groups]
        if np.array_equal(groups, before):
            return np.unique(groups, return_inverse=True)[1]
