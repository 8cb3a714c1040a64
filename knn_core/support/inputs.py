"""Turn what callers pass (lists, arrays, DataFrames) into checked arrays, and check their settings."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_core.support.arrays import Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_MAGNITUDE


def column_names(table: Any) -> list[Any] | None:
    return list(table.columns) if hasattr(table, "columns") else None


def _floats(given: Any) -> Floats:
    """NumPy alone would read what is under a mask, drop an imaginary part, and make NaT a number."""
    array = np.asanyarray(given)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    missing = np.ma.getmask(array) | (np.isnat(np.asarray(array)) if array.dtype.kind in "mM" else False)
    floats = np.asarray(array, dtype=np.float64, order="C")
    return np.where(missing, np.nan, floats) if np.any(missing) else floats


def as_weights(weights: Any, rows: int) -> Floats:
    values = np.ones(rows) if weights is None else as_numbers(weights, rows)
    if values.min() < 0 or not values.any():
        raise InputError("sample_weight cannot be negative, or all zero.")
    return values


def as_rows(table: Any, names: list[Any] | None = None, width: int | None = None) -> Floats:
    """A (rows, features) array of finite numbers. A DataFrame's columns are picked by `names`."""
    given = column_names(table)
    if names is not None and given is not None and given != names:
        if missing := set(names).difference(given):
            raise InputError(f"These columns are missing: {', '.join(sorted(map(str, missing))[:10])}.")
        table = table[names]
    try:
        rows = _floats(table.toarray() if hasattr(table, "toarray") else table)
    except (TypeError, ValueError) as error:
        raise InputError(f"Features must be numbers, with the same count in every row ({error}).") from None
    if rows.ndim != 2 or rows.shape[1] == 0:
        raise InputError(f"Expected rows of features, such as [[1, 2], [3, 4]], but the shape is {rows.shape}.")
    if width is not None and rows.shape[1] != width:
        raise InputError(f"These rows have {rows.shape[1]} features, but the training rows have {width}.")
    # A finite sum of squares clears nearly every table in one pass.
    if (
        not np.isfinite(np.einsum("ij,ij->", rows, rows))
        and not -MAX_MAGNITUDE <= rows.min() <= rows.max() <= MAX_MAGNITUDE
    ):
        row, column = np.argwhere(~(np.abs(rows) <= MAX_MAGNITUDE))[0]
        problem = "is missing" if np.isnan(rows[row, column]) else "is too large to measure"
        raise InputError(f"In row {row} (counting from 0), feature {column} {problem}.")
    return rows


def as_classes(labels: Any, rows: int) -> tuple[NDArray[Any], Ints]:
    """The sorted classes, and each label's position among them."""
    values = np.asarray(labels)
    if np.ma.is_masked(labels):
        raise InputError(f"Row {np.ma.getmaskarray(labels).argmax()} (counting from 0) has no label.")
    if values.dtype.kind == "U" and isinstance(labels, list | tuple) and not all(isinstance(v, str) for v in labels):
        values = np.array(labels, dtype=object)  # NumPy would turn the 1 in [1, "a"] into "1"
    _check_one_each(values, rows)
    values = values.ravel()
    if values.dtype != object:
        classes = np.sort(np.unique(values))
        codes = np.searchsorted(classes, values)
    else:
        distinct = sorted(set(values), key=lambda label: (type(label).__name__, str(label)))
        if all(isinstance(label, int | float | np.number) for label in distinct):
            distinct.sort()
        position = {label: code for code, label in enumerate(distinct)}
        classes, codes = np.array(distinct, dtype=object), np.array([position[label] for label in values])
    for code, label in enumerate(classes):
        if not isinstance(label, str) and str(label) in ("None", "nan", "<NA>", "NaT"):
            raise InputError(f"Row {np.argmax(codes == code)} (counting from 0) has no label.")
    return classes, codes.astype(np.int64)


def as_numbers(labels: Any, rows: int) -> Floats:
    try:
        values = _floats(labels).copy()
    except (TypeError, ValueError) as error:
        raise InputError(f"The labels of a regressor must be numbers ({error}).") from None
    _check_one_each(values, rows)
    if (bad := ~(np.abs(values) <= MAX_MAGNITUDE)).any():
        raise InputError(f"Row {bad.argmax()} (counting from 0) has no label, or one that is too large.")
    return values.ravel()


def _check_one_each(labels: NDArray[Any], rows: int) -> None:
    if labels.shape not in ((rows,), (rows, 1)):
        raise InputError(f"Expected one label for each of the {rows} rows, but the shape is {labels.shape}.")
    if rows == 0:
        raise InputError("There are no training rows.")


def check_k(k: Any, rows: float = np.inf) -> None:
    if isinstance(k, bool) or not isinstance(k, Integral) or k < 1:
        raise InputError(f"K must be a whole number from 1 up, not {k!r}.")
    if int(k) > rows:
        raise InputError(f"K is {k}, but there are only {rows} training rows.")


def as_ks(ks: Any) -> Ints:
    if not np.iterable(ks) or not (ks := list(ks)):
        raise InputError("Give a list of one or more values of K.")
    for k in ks:
        if type(k) is not int or k < 1:
            check_k(k)
    return np.array([min(k, 2**62) for k in ks], dtype=np.int64)


def check_p(p: Any) -> None:
    if not (isinstance(p, Real) and float(p) >= 1):
        raise InputError(f"Minkowski's p must be at least 1, not {p}.")


def check_clip(clip: Any) -> None:
    given = [limit for limit in clip if limit is not None] if isinstance(clip, tuple) and len(clip) == 2 else []
    if not given or not all(isinstance(limit, int | float) and abs(limit) <= MAX_MAGNITUDE for limit in given):
        raise InputError("Give a floor and a ceiling, such as 100,16000. One of them may be left out.")
    if given[1:] and given[0] >= given[1]:
        raise InputError(f"The floor, {given[0]:g}, must be below the ceiling, {given[1]:g}.")


def check_choice(name: str, value: Any, allowed: Collection[str]) -> None:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(allowed)}, not {value!r}.")
