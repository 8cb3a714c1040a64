"""The one shape that data has once it is read or generated."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from knn_core.data.keys import Keys, keys_of_rows
from knn_core.data.pictures import Pictures, find_pictures
from knn_core.data.schema import Schema
from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.notes import Note
from knn_core.support.wording import number, told_apart

UNSEEN = -1.0  # the code of a category that the training file never had
CLASSES, NUMBERS = "classes", "numbers"  # the kinds of label
_MOST_BANDS = 4
_BY_ROW = ("values", "labels", "targets", "ids", "groups", "subjects", "tested")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled rows.

    `values` is (rows, features), with NaN where a cell is missing. A categorical feature holds
    positions in `categories[feature]`, and `labels` holds positions in `classes`.

    A label that is a number is in `targets`. `labels` and `classes` are then bands of it, from low to high, by which
    rows are dealt to folds and checked for leaks. No model learns from those.
    """

    name: str
    values: Floats
    features: tuple[str, ...]
    labels: Ints
    classes: tuple[str, ...]
    label: str = "class"
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    ids: NDArray[Any] | None = None  # what to call each row; without it, rows count from 1
    group: str | None = None  # the column whose equal values must share a fold
    groups: Ints | None = None  # rows that are held out together: a subject's, copies, or a span of `split_by`
    subjects: NDArray[Any] | None = None  # each row's value of `group`
    copies: float = 1.0  # rows for each distinct row, if copies are kept together
    split_by: str | None = None  # the column by which `groups` follow one another in time, and any values to test on
    tested: Flags | None = None  # the rows that have those values
    giveaways: tuple[str, ...] = ()  # features that alone tell the label
    notes: tuple[Note, ...] = ()
    serials: Ints | None = None  # where each row stood before any were taken out
    id_column: str | None = None
    read_as: Schema | None = None  # if it came from a file
    targets: Floats | None = None

    @property
    def task(self) -> str:
        return CLASSES if self.targets is None else NUMBERS

    @property
    def truth(self) -> NDArray[Any]:
        """What a model is to answer for each row."""
        return self.labels if self.targets is None else self.targets

    def spelled(self, answer: Any, digits: int = 4) -> str:
        return self.classes[answer] if self.targets is None else number(answer, digits)

    @cached_property
    def span(self) -> tuple[float, float]:
        """The range that holds nearly all of a numeric label's values."""
        low, high = np.percentile(self.truth, [1, 99], method="nearest") if len(self) else (0, 1)
        return (float(low), float(high)) if low < high else (float(self.truth.min()), float(self.truth.max()))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of every cell and name."""
        names = (self.name, self.features, self.classes, self.label, sorted(self.categories.items()), self.group)
        ids = None if self.ids is None else self.ids.tolist()
        digest = hashlib.sha256(repr((names, ids)).encode())
        for array in (self.values, self.truth, self.groups, self.tested, self.serials):
            if array is not None:
                digest.update(np.ascontiguousarray(array).reshape(-1).data)
        return digest.hexdigest()

    @cached_property
    def schema(self) -> Schema:
        return self.read_as or Schema((*self.features, self.label), sum(self.categories.values(), self.classes))

    @cached_property
    def spellings(self) -> dict[str, Sequence[str]]:
        """The names of the values of each feature that has some: a category, or an ordered one, which is numeric."""
        levels = self.read_as.levels if self.read_as else {}
        return {name: levels[name] for name in levels if name in self.features} | dict(self.categories)

    def title(self, feature: str) -> str:
        """With a gene's symbol or description, if the file gave one."""
        known = self.read_as.titles.get(feature, feature) if self.read_as else feature
        return feature if known == feature else f"{feature} · {known.removesuffix(f'({feature})').strip()}"

    @cached_property
    def pictures(self) -> Pictures | None:
        return find_pictures(self)

    @cached_property
    def short_classes(self) -> list[str]:
        return told_apart(self.classes, 26)

    @cached_property
    def class_sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=len(self.classes))

    @cached_property
    def numeric(self) -> tuple[str, ...]:
        return tuple(name for name in self.features if name not in self.categories)

    @property
    def spelled_width(self) -> int:
        """With a column for each category."""
        return len(self.numeric) + sum(map(len, self.categories.values()))

    @cached_property
    def row_ids(self) -> NDArray[Any]:
        return self.row_serials + 1 if self.ids is None else self.ids

    @cached_property
    def row_serials(self) -> Ints:
        return np.arange(len(self)) if self.serials is None else self.serials

    @cached_property
    def row_keys(self) -> Keys:
        return keys_of_rows(self.values)

    @cached_property
    def learned(self) -> dict[Any, Any]:
        """The scalings that were learned from sets of these rows, which are small to keep and slow to make."""
        return {}

    def take(self, rows: NDArray[Any]) -> Dataset:
        """These rows only. They keep their IDs, and every class keeps its position."""
        arrays = {name: array[rows] for name in _BY_ROW if (array := getattr(self, name)) is not None}
        return replace(self, **arrays, serials=self.row_serials[rows])

    def shuffled(self) -> Dataset:
        """As if every row were independent."""
        return replace(self, group=None, groups=None, subjects=None, copies=1.0, split_by=None, tested=None)

    def without(self, names: Collection[str]) -> Dataset:
        return self.select([column for column, name in enumerate(self.features) if name not in names])

    def select(self, columns: Sequence[int]) -> Dataset:
        """These features only."""
        features = tuple(self.features[column] for column in columns)
        categories = {name: self.categories[name] for name in features if name in self.categories}
        return replace(self, values=self.values.take(columns, axis=1), features=features, categories=categories)

    def frame(self, values: Floats | None = None) -> pd.DataFrame:
        """The rows with their labels, or else `values`, with categories spelled out."""
        frame = pd.DataFrame(self.values if values is None else values, columns=list(self.features))
        for name, categories in self.spellings.items():
            frame[name] = np.array([*categories, ""], dtype=object)[frame[name].fillna(UNSEEN).to_numpy(int)]
        if values is None:
            frame[self.label] = (
                np.array(self.classes, dtype=object)[self.labels] if self.targets is None else self.targets
            )
        return frame

    def corner(self, rows: int, features: int) -> pd.DataFrame:
        """The top left of `frame`."""
        return self.take(np.arange(len(self))[:rows]).select(range(len(self.features))[:features]).frame()


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to classify, with `values` laid out and coded like those of a training `Dataset`."""

    values: Floats
    original: pd.DataFrame  # the user's columns as they came, to be written back beside the predictions
    ids: NDArray[Any]
    labels: NDArray[Any] | None = (
        None  # class names as the training file spells them, "" where blank; or numbers, and NaN
    )
    notes: tuple[Note, ...] = ()
    subjects: NDArray[Any] | None = None  # as in a Dataset
    marks: tuple[str, str] = (",", ".")  # the separator and the decimal mark to write them back with

    @classmethod
    def typed(cls, dataset: Dataset, values: Floats) -> NewRows:
        return cls(values[None], dataset.frame(values[None]), np.array([1]))


def banded(targets: Floats) -> dict[str, Any]:
    """The fields of a Dataset whose label is these numbers."""
    count = int(np.clip(len(targets) // 10, 1, _MOST_BANDS))
    edges = np.sort(targets)[np.arange(1, count) * len(targets) // count]
    # Rows at an edge get a band of their own if they are many, as the zeros of a label that is mostly 0 are.
    crowded = [edge for edge in edges if np.sum(targets == edge) > len(targets) / count]
    places = np.searchsorted(edges, targets, "right") + np.searchsorted(crowded, targets, "left")
    bands, labels = np.unique(places, return_inverse=True)
    return {"targets": targets, "labels": labels.astype(np.int64), "classes": tuple(map(str, range(len(bands))))}


def sorted_names(names: Iterable[str]) -> tuple[str, ...]:
    """The distinct names in order: by value if all are numbers, so that 2 comes before 10."""
    distinct = sorted(set(names))
    try:
        return tuple(sorted(distinct, key=float))
    except ValueError:
        return tuple(distinct)
