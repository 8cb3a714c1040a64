"""The numbers of a table as a matrix, with a note on every cell that could not be used."""

import numpy as np

from knn_core.engine.threads import in_threads
from knn_core.support import limits
from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.wording import MOST_LISTED, counted, named, quoted
from knn_core.tables.blocks import BLOCK, gather, spans
from knn_core.tables.cells.kinds import TEXT
from knn_core.tables.names import on_lines
from knn_core.tables.table import Table


def read_values(table: Table, rows: Ints, columns: Ints, numeric: Flags) -> tuple[Floats, list[str]]:
    """(rows, columns), finite or NaN. Columns that are not `numeric` are left for the caller to fill."""
    values = gather(table.numbers, rows, columns)
    values[:, ~numeric] = np.nan
    notes = []
    wordy = columns[numeric & (table.text_counts[columns] > 0)]
    for column in wordy[:MOST_LISTED]:
        cells = rows[(table.kinds[rows, column] == TEXT) & np.isnan(table.numbers[rows, column])]
        if len(cells):
            where = on_lines(np.unique(table.lines(cells, column)))
            texts = named(table.text(column, cells).unique().to_pylist())
            notes.append(f"In {quoted(table.columns[column])}, text counts as a missing number on {where}: {texts}.")
    if len(wordy) > MOST_LISTED:
        notes.append(
            f"Text also counts as missing in {named(table.columns[column] for column in wordy[MOST_LISTED:])}."
        )

    flat = values.reshape(-1)
    if any(in_threads(lambda span: (np.abs(flat[span]) > limits.MAX_MAGNITUDE).any(), spans(len(flat), BLOCK // 4))):
        down, across = np.nonzero(np.abs(values) > limits.MAX_MAGNITUDE)
        lines = table.lines(rows[down], columns[across])
        for index in np.flatnonzero(np.isfinite(values[down, across]))[:1]:
            raise InputError(
                f"The number {values[down[index], across[index]]:g} in {quoted(table.columns[columns[across[index]]])} "
                f"on line {lines[index]} is too large. The limit is {limits.MAX_MAGNITUDE:g}."
            )
        values[down, across] = np.nan
        names = named(table.columns[column] for column in np.unique(columns[across]))
        notes.append(
            f"Infinity counts as missing: {counted(len(down), 'cell')} in {names}, on {on_lines(np.unique(lines))}."
        )
    return values, notes


def without_variation(numbers: Floats, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
    """Of these columns, those with no finite value in these rows and those with just one."""
    for some in (rows[:4], rows[:: len(rows) // 32 + 1], rows):  # most columns vary within a few rows
        values = gather(numbers, some, columns)
        values[np.isinf(values)] = np.nan
        low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
        columns, low = columns[~(low < high)], low[~(low < high)]
    return columns[np.isnan(low)], columns[~np.isnan(low)]
