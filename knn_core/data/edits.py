"""Changes made to the training data on the plot. They are kept as a list, so undo drops the last one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from knn_core.data.dataset import Dataset, banded
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_EDITED_POINTS, MAX_LABEL, MAX_MAGNITUDE

KINDS = ("add", "move", "relabel", "erase")


class Edit(NamedTuple):
    kind: str
    label: int = 0
    rows: tuple[int, ...] = ()  # serials: the dataset's own rows, then added ones in the order they came
    points: tuple[float, ...] = ()  # x, y, x, y, ...


def numbers_from(given: Any) -> tuple[float, ...]:
    """A list from a link or a browser, checked."""
    if not isinstance(given, list | tuple) or not all(
        type(x) in (int, float) and abs(x) <= MAX_MAGNITUDE for x in given
    ):
        raise InputError("Expected a list of numbers of ordinary size.")
    return tuple(map(float, given))


def edit_from(given: Any) -> Edit:
    kind, label, rows, points = given
    if kind not in KINDS or not all(type(n) is int and 0 <= n < 2**31 for n in (label, *rows)):
        raise InputError("That is not an edit.")
    return Edit(kind, label, tuple(rows), numbers_from(points))


def is_flat(dataset: Dataset) -> bool:
    """Whether a place on the plot says everything about a row."""
    return len(dataset.features) == len(dataset.numeric) == (2 if dataset.targets is None else 1)


def apply_edits(dataset: Dataset, edits: Sequence[Edit]) -> Dataset:
    if not edits:
        return dataset
    if sum(max(1, len(edit.rows), len(edit.points) // 2) for edit in edits) > MAX_EDITED_POINTS:
        raise InputError(f"A scene holds at most {MAX_EDITED_POINTS:,} edited points. Download the data to keep it.")
    count, added = len(dataset), sum(len(edit.points) // 2 for edit in edits if edit.kind == "add")
    values, labels = np.pad(dataset.values, ((0, added), (0, 0))), np.pad(dataset.truth, (0, added))
    kept = np.ones(count + added, dtype=bool)
    for edit in edits:
        rows, placed = list(edit.rows), edit.kind in ("add", "move")
        if edit.kind == "add":
            rows = list(range(count, count := count + len(edit.points) // 2))
        fits = not placed or (is_flat(dataset) and len(edit.points) == 2 * len(rows))
        fits &= dataset.targets is None or edit.kind != "relabel"
        if not fits or edit.label >= max(1, len(dataset.classes)) or max(rows, default=-1) >= count:
            raise InputError("That edit does not fit this data.")
        if placed:
            values[rows] = np.reshape(edit.points, (-1, 2))[:, : values.shape[1]]
        if placed and dataset.targets is not None:  # a point's height is its label
            labels[rows] = np.clip(edit.points[1::2], -MAX_LABEL, MAX_LABEL)
        elif edit.kind in ("add", "relabel"):
            labels[rows] = edit.label
        if edit.kind == "erase":
            kept[rows] = False

    numbers = np.arange(added)
    # An added point is a subject of its own, and comes before all times, so that it is only ever trained on.
    extras: dict[str, Any] = {
        "ids": np.array([f"added {number + 1}" for number in numbers], dtype=object),
        "groups": 0 * numbers if dataset.split_by else len(dataset) + numbers,
        "subjects": np.full(added, "", dtype=object),
        "tested": np.zeros(added, dtype=bool),
    }
    own = {name: array for name in extras if (array := getattr(dataset, name)) is not None}
    own |= {"ids": own["ids"].astype(str).astype(object)} if "ids" in own else {}
    longer: dict[str, Any] = {name: np.concatenate([array, extras[name]]) for name, array in own.items()}
    longer |= {"labels": labels} if dataset.targets is None else banded(labels)
    return replace(dataset, values=values, **longer).take(np.flatnonzero(kept))


def edits_fit(edits: Sequence[Edit], before: Dataset, after: Dataset) -> bool:
    """Whether edits of one table still mean the same with another choice of its columns."""
    same_rows = (before.label, before.task, before.classes, len(before)) == (
        after.label,
        after.task,
        after.classes,
        len(after),
    )
    return same_rows and (before.features == after.features or not any(edit.points for edit in edits))
