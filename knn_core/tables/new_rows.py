"""Rows to classify, coded as the training rows are, with a note on whatever sets them apart."""

from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from knn_core.data.dataset import UNSEEN, Dataset
from knn_core.data.transforms import measured
from knn_core.support.arrays import Floats, Ints
from knn_core.support.notes import NEW, Note, noted
from knn_core.support.wording import listed, named, quoted
from knn_core.tables.blocks import gather, spread
from knn_core.tables.cells.categories import respell
from knn_core.tables.cells.kinds import NA_WORDS
from knn_core.tables.cells.missing import blank_far_codes
from knn_core.tables.cells.values import read_values
from knn_core.tables.table import Table

MANY_FEATURES = 50  # from here on, features are taken to share a unit, as genes do
HIGHEST_LOG = 30  # log2 of a billion reads


def row_ids(table: Table, column: int | None) -> NDArray[Any]:
    """Sample names, the text of the ID column, or else row numbers."""
    if table.samples is not None:
        return np.array(table.samples, dtype=object)
    if column is None:
        return np.arange(1, len(table) + 1)
    return pc.utf8_trim_whitespace(table.text(column)).to_numpy(zero_copy_only=False)


def code_rows(table: Table, rows: Ints, columns: Ints, dataset: Dataset) -> tuple[Floats, tuple[Note, ...]]:
    """`columns` gives the table's column for each feature of the dataset."""
    numeric = measured(dataset)
    values, notes = read_values(table, rows, columns, numeric)
    notes += blank_far_codes(values, dataset.values, dataset.features, numeric, dataset.schema.missing)
    unseen = []
    for index in np.flatnonzero(~numeric):
        name = dataset.features[index]
        known = dataset.spellings[name]
        coded = respell(table.text(columns[index], rows), known, table.layout.na_is_missing)
        if name not in dataset.categories:
            values[:, index] = np.where((coded.codes >= 0) & (coded.codes < len(known)), coded.codes, np.nan)
            if unplaced := coded.names[len(known) :]:
                notes.append(f"The order of {quoted(name)} lacks {named(unplaced)}, which counts as missing.")
            continue
        # NA can only be a category if the training file had it as one.
        extra = {value: np.nan if value.casefold() in NA_WORDS else UNSEEN for value in coded.names[len(known) :]}
        values[:, index] = np.array([*range(len(known)), *extra.values(), np.nan])[coded.codes]
        erased = np.setdiff1d(coded.codes[(coded.codes >= 0) & (coded.codes < len(known))], dataset.values[:, index])
        extra |= {known[code]: UNSEEN for code in erased}
        unseen += [f"{quoted(value)} in {quoted(name)}" for value, code in extra.items() if code == UNSEEN]
    if unseen:
        notes.append(f"The training rows never have these categories, so they match none: {listed(unseen)}.")
    empty = np.flatnonzero(np.isnan(values[0]))
    if len(rows) > 1 and len(empty := empty[np.isnan(values[:, empty]).all(axis=0)]):
        notes.append(f"No new row has a usable value for {named(dataset.features[index] for index in empty)}.")
    return values, noted(NEW, notes + _scale_notes(dataset, values, np.flatnonzero(numeric)), warning=True)


def _scale_notes(dataset: Dataset, values: Floats, columns: Ints) -> list[str]:
    if not len(columns):
        return []
    most_rows = max(20, 20_000 // len(columns))
    old, new = (
        _quantiles(gather(matrix, spread(len(matrix), most_rows), columns)) for matrix in (dataset.values, values)
    )
    if len(columns) >= MANY_FEATURES:
        tops = [np.fmax.reduce(side[-1]) for side in (old, new)]
        if min(tops) <= HIGHEST_LOG and max(tops) > max(10 * min(tops), 3 * HIGHEST_LOG):
            states = ["logged" if top <= HIGHEST_LOG else "raw" for top in tops]
            return [
                f"The training values look {states[0]} (up to {tops[0]:,.4g}) but the new ones look {states[1]} "
                f"(up to {tops[1]:,.4g}). The predictions mean little until both are on one scale."
            ]
    with np.errstate(all="ignore"):
        span = old[-1] - old[0]
        far = (new[2] > old[-1] + 2 * span) | (new[2] < old[0] - 2 * span)
        shrunk = (old[1] > 0) & (new[0] > 0) & (new[-1] < old[1] / 5) & ((len(values) >= 10) | (new[-1] < old[0] / 5))
    odd = np.flatnonzero((far | shrunk) & (span > 0))
    if not len(odd) or (len(columns) >= MANY_FEATURES and len(odd) < len(columns) / 20):
        return []
    shown = [
        f"{quoted(dataset.features[columns[index]])} (typically {new[2, index]:.4g}, against {old[2, index]:.4g})"
        for index in odd
    ]
    return [
        f"The new values are on a very different scale from the training values in {listed(shown)}. Check the units."
    ]


def _quantiles(values: Floats) -> Floats:
    """The minimum, quartiles and maximum of each column, leaving NaN out."""
    last = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    positions = (np.linspace(0, 1, 5)[:, None] * last).astype(np.int64)
    return np.take_along_axis(np.sort(values, axis=0), positions, axis=0)
