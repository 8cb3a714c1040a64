"""Rows of text cells, as every file format is first read.

All cells lie end to end in one array. So rows may differ in length, and 60,000 columns cost no more
than 60,000 rows.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from knn_core.support import limits, memory
from knn_core.support.arrays import Flags, Ints
from knn_core.support.errors import InputError

SPARE_LINES = 1_000  # titles, headers and ID columns do not count towards the limits


@dataclass(frozen=True, eq=False)
class RawTable:
    cells: pa.ChunkedArray
    starts: Ints  # where each row begins in `cells`
    widths: Ints
    lines: Ints  # each row's line in the file, from 1
    stored: Flags | None = None  # the cells that the file holds as numbers, so that no decimal mark applies

    @classmethod
    def rectangle(cls, cells: pa.ChunkedArray, width: int, stored: Flags, first_line: int = 1) -> RawTable:
        rows = np.arange(len(cells) // max(width, 1))
        return cls(cells, rows * width, np.full(len(rows), width), rows + first_line, stored)

    def take(self, positions: Ints) -> pa.Array:
        """The cells at these positions. Arrow's own `take` would first copy all chunks into one."""
        order = None if (np.diff(positions) >= 0).all() else np.argsort(positions, kind="stable")
        ordered = positions if order is None else positions[order]
        pieces, start = [pa.array([], pa.string())], 0
        for chunk in self.cells.chunks:
            low, high = np.searchsorted(ordered, [start, start + len(chunk)])
            if high > low:
                pieces.append(chunk.take(ordered[low:high] - start))
            start += len(chunk)
        taken = pa.concat_arrays(pieces)
        return taken if order is None else taken.take(np.argsort(order, kind="stable"))

    def lines_of(self, positions: Ints) -> Ints:
        order = np.argsort(self.starts, kind="stable")
        return self.lines[order[np.searchsorted(self.starts[order], positions, side="right") - 1]]

    def row(self, row: int | np.integer, most: int = limits.MAX_CELLS) -> list[str]:
        return self.cells.slice(self.starts[row], min(self.widths[row], most)).to_pylist()

    def padded(self, rows: Ints, width: int) -> RawTable:
        """With blank cells added to these rows, up to `width`. The longer copies go after the last cell."""
        check_shape(len(rows), width)
        across = np.arange(width)
        present = across < self.widths[rows, None]
        cells = self.take((self.starts[rows, None] + across)[present])
        copies = cells.take(pa.array(np.cumsum(present) - 1, mask=~present.ravel())).fill_null("")
        starts, widths = self.starts.copy(), self.widths.copy()
        starts[rows], widths[rows] = len(self.cells) + np.arange(len(rows)) * width, width
        return replace(self, cells=pa.chunked_array([*self.cells.chunks, copies]), starts=starts, widths=widths)


@dataclass(frozen=True, eq=False)
class TypedCells:
    """Columns that have types, as if their cells lay row by row. A cell becomes text only when it is asked for."""

    columns: pa.Table

    def text(self, column: int, rows: Ints | None = None) -> pa.Array:
        cells = self.columns.column(column) if rows is None else self.columns.column(column).take(rows)
        with suppress(pa.ArrowException):  # lists, records and raw bytes
            if not pa.types.is_duration(cells.type):
                return cells.cast(pa.string()).combine_chunks().fill_null("")
        return pa.array(["" if cell is None else str(cell) for cell in cells.to_pylist()], pa.string())

    def take(self, positions: Ints) -> pa.Array:
        rows, columns = np.divmod(positions, width := self.columns.num_columns)
        order = np.argsort(columns.astype(np.min_scalar_type(width)), kind="stable")
        runs = np.split(order, np.flatnonzero(np.diff(columns[order])) + 1) if len(order) else []
        pieces = [self.text(int(columns[run[0]]), rows[run]) for run in runs]
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return pa.concat_arrays([pa.array([], pa.string()), *pieces]).take(places)

    def lines_of(self, positions: Ints) -> Ints:
        """As in a spreadsheet, where the names are on the first."""
        return positions // self.columns.num_columns + 2


def check_shape(rows: int, columns: int, cells: int | None = None) -> None:
    if rows > limits.MAX_ROWS + SPARE_LINES:
        raise InputError(f"The file has {rows:,} rows. The limit is {limits.MAX_ROWS:,}.")
    if columns > limits.MAX_FEATURES + SPARE_LINES:
        raise InputError(f"The file has {columns:,} columns. The limit is {limits.MAX_FEATURES:,}.")
    cells = rows * columns if cells is None else cells
    if cells > limits.MAX_CELLS:
        raise InputError(f"The file has {cells:,} cells. The limit is {limits.MAX_CELLS:,}.")
    memory.check(memory.for_table(rows, cells))
