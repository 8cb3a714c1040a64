"""A Table from columns that have names and types already, so that nothing about its layout is guessed."""

import numpy as np
import pyarrow as pa

from knn_core.engine.threads import in_threads
from knn_core.support.errors import InputError
from knn_core.tables.cells.kinds import BLANK, MISSING, PLAIN, SETTLED, matches, read_cells
from knn_core.tables.formats.raw import TypedCells
from knn_core.tables.names import distinct_names, numbered, tidy
from knn_core.tables.table import CATEGORY, ReadOptions, Table, Type


def typed_table(name: str, columns: pa.Table, layout: ReadOptions) -> Table:
    rows, width = columns.shape
    if not rows or not width:
        raise InputError("The file has no rows of data.")
    cells, numbers, kinds = TypedCells(columns), np.empty((width, rows)), np.empty((width, rows), np.uint8)

    def read(position: int) -> Type | None:
        kind = (column := columns.column(position)).type
        if pa.types.is_duration(kind):
            column, kind = pa.chunked_array([column.to_pandas().dt.total_seconds()]), pa.float64()
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            numbers[position] = column.cast(pa.float64(), safe=False).to_numpy()
            kinds[position] = np.where(np.isnan(numbers[position]), BLANK, SETTLED)
            return None
        numbers[position], kinds[position] = read_cells(texts := cells.text(position))
        if pa.types.is_dictionary(kind):
            levels = column.unify_dictionaries().chunk(0).dictionary if kind.ordered else None
            return CATEGORY if levels is None else tuple(map(str, levels.to_pylist()))
        # Whole numbers that were stored as text are codes, unless a "?" among them is why they were.
        are_codes = kinds[position].max() >= PLAIN and MISSING not in kinds[position]
        return CATEGORY if are_codes and matches(texts, r"^\d*$").all() else None

    headings = tuple(map(tidy, columns.column_names))
    names = distinct_names([heading or numbered(column) for column, heading in enumerate(headings)])[0]
    types = {name: kind for name, kind in zip(names, in_threads(read, range(width)), strict=True) if kind}
    starts = np.arange(rows) * width, np.arange(width)
    return Table(name, names, cells, *starts, numbers.T, kinds.T, layout, headings=headings, types=types)
