"""Which rows are held out together.

The shuffle is seeded by what each row holds, not by where it stands, so sorting a file,
reordering its columns or renaming its classes changes no fold, and so no automatic K.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from knn_core.data.dataset import Dataset
from knn_core.data.keys import Keys, mixed
from knn_core.support.arrays import Flags, Ints
from knn_core.support.errors import InputError
from knn_core.support.inputs import check_choice
from knn_core.support.notes import METHOD, Note, noted
from knn_core.support.wording import quoted

SPLITS = {"folds": "Cross-validation", "loo": "Leave one out", "holdout": "Hold-out", "file": "A separate file"}


@dataclass(frozen=True)
class Split:
    kind: str = "folds"
    folds: int = 5
    parts: int = 4  # a hold-out tests on one of this many
    full: bool = False  # whether every held-out row is scored, however many there are

    def __post_init__(self) -> None:
        check_choice("The split", self.kind, SPLITS)
        if not all(type(count) is int and count >= 2 for count in (self.folds, self.parts)):
            raise InputError("There must be at least two folds.")
        if type(self.full) is not bool:
            raise InputError(f"full must be True or False, not {self.full!r}.")


@dataclass(frozen=True, eq=False)
class Folds:
    """`rows[i]` is held out in fold `numbers[i]`. Only the first `count` folds are tested.

    If the folds are `in_time`, each is tested on a model of those before it; the rows before the first have -1.
    """

    rows: Ints
    numbers: Ints
    count: int
    notes: tuple[Note, ...] = ()
    in_time: bool = False
    leaves_one_out: bool = False  # a row, or a group
    scored: Flags | None = None  # for each row of the dataset, if only some that are held out are scored

    def train(self, fold: int) -> Ints:
        return self.rows[self.numbers < fold if self.in_time else self.numbers != fold]

    def test(self, fold: int) -> Ints:
        return self._scored(self.rows[self.numbers == fold])

    def _scored(self, rows: Ints) -> Ints:
        return rows if self.scored is None else rows[self.scored[rows]]

    @property
    def fewest_training_rows(self) -> int:
        if self.in_time:
            return len(self.train(0))
        return len(self.rows) - int(np.bincount(self.numbers)[: self.count].max())

    @property
    def tested(self) -> Ints:
        return self._scored(self.rows[(self.numbers >= 0) & (self.numbers < self.count)])

    @property
    def one_row_each(self) -> bool:
        return self.count == len(self.rows) and not self.in_time


def given_folds(numbers: Any, rows: int) -> Folds:
    if np.shape(numbers) != (rows,):
        raise InputError(f'folds must be a count, "loo", or one fold number for each of the {rows} rows.')
    names, numbers = np.unique(numbers, return_inverse=True)
    if len(names) < 2:
        raise InputError("There must be at least two different folds.")
    return Folds(np.arange(rows), numbers, len(names))


def make_folds(dataset: Dataset, split: Split, seed: int, rows: Ints | None = None) -> Folds:
    """Shuffled folds, each with its share of every class. Rows of one group stay together, and time runs forwards."""
    rows = np.arange(len(dataset)) if rows is None else rows
    if dataset.tested is not None and 0 < dataset.tested[rows].sum() < len(rows):
        return Folds(rows, dataset.tested[rows] - 1, 1, in_time=True)
    units = np.arange(len(rows)) if dataset.groups is None else np.unique(dataset.groups[rows], return_inverse=True)[1]
    count, column = int(units.max(initial=-1)) + 1, dataset.group or dataset.split_by
    what = "rows" if dataset.groups is None else f"values of {quoted(column)}" if column else "different rows"
    if count < 2:
        raise InputError(f"Holding rows out needs at least two {what}, and there {'is one' if count else 'are none'}.")
    if dataset.split_by and dataset.groups is not None:
        if split.kind == "holdout":
            return Folds(rows, (units >= count - max(1, count // split.parts)) - 1, 1, in_time=True)
        parts = count if split.kind == "loo" else min(count, split.folds + 1)
        fewer = [f"Time is cut into {count} spans, so there are {parts - 1} folds."] * (parts != split.folds + 1)
        return Folds(rows, units * parts // count - 1, parts - 1, noted(METHOD, fewer), in_time=True)
    if split.kind == "loo":
        return Folds(rows, units, count, leaves_one_out=True)

    order = _shuffled_by_class(dataset, rows, units, seed)
    asked = split.parts if split.kind == "holdout" else split.folds
    folds, notes = min(asked, count), []
    classes = len(dataset.classes)
    sizes = (
        np.bincount(np.unique(units * classes + dataset.labels[rows]) % classes)
        if count < len(rows)
        else np.bincount(dataset.labels[rows])
    )
    if split.kind == "folds" and dataset.targets is None and (smallest := sizes[sizes > 1].min(initial=folds)) < folds:
        folds = int(smallest)
        name = dataset.classes[int(np.argmax(sizes == smallest))]
        notes.append(f"Class {quoted(name)} has only {folds} {what}, so there are {folds} folds instead of {asked}.")
    elif folds < asked:
        notes.append(f"There are only {count} {what}, so there are {folds} folds instead of {asked}.")
    numbers = np.empty(count, dtype=np.int64)
    numbers[order] = np.arange(count) % folds
    return Folds(rows, numbers[units], 1 if split.kind == "holdout" else folds, noted(METHOD, notes))


def stratified_sample(dataset: Dataset, size: int, seed: int = 0, rows: Ints | None = None) -> Ints:
    """At most `size` of the rows, ascending, with each class in proportion."""
    rows = np.arange(len(dataset)) if rows is None else rows
    if len(rows) <= size:
        return rows
    order = _shuffled_by_class(dataset, rows, np.arange(len(rows)), seed + 1)
    return rows[np.sort(order[np.arange(size) * len(rows) // size])]


def _shuffled_by_class(dataset: Dataset, rows: Ints, units: Ints, seed: int) -> Ints:
    """The units (rows or groups) in the order they are dealt."""
    labels = dataset.labels[rows]
    keys = mixed(dataset.row_keys[rows] + np.uint64(seed % 2**64))
    class_keys = _sum_by(labels, keys)
    keys = mixed(keys + class_keys[labels])
    if units.max() + 1 < len(rows):
        # A group counts as its commonest class.
        pairs, sizes = np.unique(units * len(class_keys) + labels, return_counts=True)
        unit, label = np.divmod(pairs, len(class_keys))
        by_size = np.lexsort((class_keys[label], sizes, unit))
        classes = label[by_size][np.diff(unit, append=-1) != 0]
    else:
        classes = labels[np.argsort(units)]
    keys = _sum_by(units, keys)
    # Identical rows would be dealt one after another; number them, so that they scatter like any others.
    order = np.argsort(keys)
    repeat = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    keys[order] = mixed(keys[order] + repeat.astype(np.uint64))
    return np.lexsort((keys, -np.bincount(units), class_keys[classes]))


def _sum_by(bins: Ints, keys: Keys) -> Keys:
    sums = np.zeros(bins.max() + 1, dtype=np.uint64)
    np.add.at(sums, bins, keys)
    return sums
