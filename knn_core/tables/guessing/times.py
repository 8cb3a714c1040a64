"""A column as an order in time."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.support.arrays import Floats, Ints
from knn_core.tables.cells.kinds import PLAIN, TEXT, read_spelled

BLOCKS = 12  # two to train on at first, and then two more for each of five folds


def moments(texts: pa.Array) -> Floats:
    """Numbers or dates as numbers that rise with time; NaN for anything else."""
    coded = pc.utf8_trim_whitespace(texts).dictionary_encode()
    numbers, kinds = read_spelled(coded.dictionary)
    if (kinds == TEXT).sum() > (kinds >= PLAIN).sum():
        distinct = pd.Index(coded.dictionary.to_pandas())
        # 01/02/2020 can be read two ways. The right one reads more of the dates, and makes smaller steps between them.
        ways = [False] if distinct.str.match(r"\d{4}\D").any() else [False, True]  # nobody writes year, day, month
        readings = [dates(distinct, day_first) for day_first in ways]
        numbers = min(readings, key=lambda each: (np.isnan(each).sum(), np.nansum(np.abs(np.diff(each)))))
    return numbers[coded.indices.to_numpy()]


def dates(texts: pd.Index, day_first: bool) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on each format that it has to guess
        dates = pd.to_datetime(texts, errors="coerce", dayfirst=day_first, utc=True)
    return np.asarray((dates - pd.Timestamp(0, tz="UTC")).total_seconds(), dtype=float)


def blocks(times: Floats, count: int = BLOCKS) -> Ints:
    """Up to `count` spans of about equally many rows, earliest first. Rows without a time are never tested on."""
    _, ranks, sizes = np.unique(np.nan_to_num(times, nan=-np.inf), return_inverse=True, return_counts=True)
    spans = (sizes.cumsum() - sizes) * count // len(times) if len(sizes) > count else np.arange(len(sizes))
    return np.unique(spans, return_inverse=True)[1][ranks]
