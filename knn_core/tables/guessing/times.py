"""A column as an order in time, and the rows that a user names to be tested on."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.wording import named, quoted
from knn_core.tables.cells.kinds import PLAIN, TEXT, read_spelled
from knn_core.tables.names import value_key

BLOCKS = 12  # two to train on at first, and then two more for each of five folds

_CONDITION = re.compile(r"(?P<column>.+?)\s*(?P<test>[<>=!]+)\s*(?P<values>.+)", re.DOTALL)


def moments(texts: pa.Array) -> Floats:
    """Numbers or dates as numbers that rise with time; NaN for anything else."""
    coded = pc.utf8_trim_whitespace(texts).dictionary_encode()
    numbers, kinds = read_spelled(coded.dictionary)
    if (kinds == TEXT).sum() > (kinds >= PLAIN).sum():
        distinct = pd.Index(coded.dictionary.to_pandas())
        # 01/02/2020 can be read two ways. The right one reads more of the dates, and makes smaller steps between them.
        readings = [_dates(distinct, day_first) for day_first in (False, True)]
        numbers = min(readings, key=lambda each: (np.isnan(each).sum(), np.nansum(np.abs(np.diff(each)))))
    return numbers[coded.indices.to_numpy()]


def _dates(texts: pd.Index, day_first: bool) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on each format that it has to guess
        dates = pd.to_datetime(texts, errors="coerce", dayfirst=day_first, utc=True)
    return np.asarray((dates - pd.Timestamp(0, tz="UTC")).total_seconds(), dtype=float)


def blocks(times: Floats, count: int = BLOCKS) -> Ints:
    """Up to `count` spans of about equally many rows, earliest first. Rows without a time are never tested on."""
    _, ranks, sizes = np.unique(np.nan_to_num(times, nan=-np.inf), return_inverse=True, return_counts=True)
    spans = (sizes.cumsum() - sizes) * count // len(times) if len(sizes) > count else np.arange(len(sizes))
    return np.unique(spans, return_inverse=True)[1][ranks]


def column_and_condition(split_by: str, columns: list[str]) -> tuple[str, str, str]:
    """From "year", "year>=2005" or "site=a,b"."""
    found = None if split_by in columns else _CONDITION.fullmatch(split_by)
    return (found["column"], found["test"], found["values"]) if found else (split_by, "", "")


def rows_to_test(column: str, texts: pa.Array, test: str, values: str) -> Flags:
    if test not in ("=", "==", ">", ">="):
        raise InputError(f"A split can name its test rows with =, > or >=, but not with {test}.")
    if test.startswith("="):
        coded, wanted = texts.dictionary_encode(), [value.strip() for value in values.split(",")]
        keys = [value_key(text) for text in coded.dictionary.to_pylist()]
        if absent := [value for value in wanted if value_key(value) not in keys]:
            raise InputError(
                f"{quoted(column)} is never {named(absent)}. It has {named(sorted(coded.dictionary.to_pylist()))}."
            )
        tested = np.isin(keys, list(map(value_key, wanted)))[coded.indices.to_numpy()]
    else:
        if np.isnan(read_spelled(texts[:99])[0]).all():  # dates, which any column can meet in the ISO way
            iso = re.fullmatch(r"\d{4}(-\d\d?){0,2}", values)
            start = moments(pa.concat_arrays([texts, pa.array([values], texts.type)]))[-1]
            start = _dates(pd.Index([values]), False)[0] if iso else start
        else:
            start = read_spelled(pa.array([values]))[0][0]
        if np.isnan(start):
            raise InputError(
                f"{quoted(values)} cannot be compared with {quoted(column)}, which has {quoted(str(texts[0]))}."
            )
        tested = moments(texts) >= start if test == ">=" else moments(texts) > start
    if tested.all() or not tested.any():
        which, job = ("Every", "train") if tested.any() else ("No", "test")
        raise InputError(f"{which} row has {column}{test}{values}, so there is nothing to {job} on.")
    return tested
