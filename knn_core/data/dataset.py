"""The one shape that data has once it is read or generated."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from knn_core.arrays import Floats, Ints
from knn_core.data.keys import Keys, keys_of_rows

if TYPE_CHECKING:
    import pandas as pd

UNSEEN = -1.0  # the code of a category that the training file never had


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled rows.

    `values` is (rows, features), with NaN where a cell is missing. A categorical feature holds
    positions in `categories[feature]`, and `labels` holds positions in `classes`.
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
    groups: Ints | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of every cell and name, for cache keys and reports."""
        names = (self.name, self.features, self.classes, self.label, sorted(self.categories.items()), self.group)
        ids = None if self.ids is None else self.ids.tolist()
        digest = hashlib.sha256(repr((names, ids, self.notes)).encode())
        for array in (self.values, self.labels, self.groups):
            if array is not None:
                digest.update(np.ascontiguousarray(array).reshape(-1).data)
        return digest.hexdigest()

    @cached_property
    def class_sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=len(self.classes))

    @cached_property
    def numeric(self) -> tuple[str, ...]:
        return tuple(name for name in self.features if name not in self.categories)

    @cached_property
    def row_ids(self) -> NDArray[Any]:
        return np.arange(1, len(self) + 1) if self.ids is None else self.ids

    @cached_property
    def row_keys(self) -> Keys:
        return keys_of_rows(self.values)

    def take(self, rows: NDArray[Any]) -> Dataset:
        """These rows only. They keep their IDs, and every class keeps its position."""
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, values=self.values[rows], labels=self.labels[rows], ids=self.row_ids[rows], groups=groups)

    def select(self, columns: Sequence[int]) -> Dataset:
        """These features only."""
        features = tuple(self.features[column] for column in columns)
        categories = {name: self.categories[name] for name in features if name in self.categories}
        return replace(self, values=self.values[:, list(columns)], features=features, categories=categories)


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to classify, with `values` laid out and coded like those of a training `Dataset`."""

    values: Floats
    original: pd.DataFrame  # the user's columns as they came, to be written back beside the predictions
    ids: NDArray[Any]
    labels: NDArray[Any] | None = None  # class names as the training file spells them; "" where blank
    notes: tuple[str, ...] = ()


def sorted_names(names: Iterable[str]) -> tuple[str, ...]:
    """The distinct names in order: by value if all are numbers, so that 2 comes before 10."""
    distinct = sorted(set(names))
    try:
        return tuple(sorted(distinct, key=float))
    except ValueError:
        return tuple(distinct)
