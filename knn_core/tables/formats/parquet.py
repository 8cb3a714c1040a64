"""A Parquet file into a RawTable, with the column names as its first row."""

import numpy as np
import pyarrow as pa

from knn_core.engine.threads import in_threads
from knn_core.support.errors import InputError
from knn_core.tables.blocks import BLOCK, spans
from knn_core.tables.formats.raw import RawTable, check_shape
from knn_core.tables.formats.source import check_unpacked_size


def read_parquet(data: bytes) -> RawTable:
    from pyarrow.parquet import ParquetFile

    try:
        about = ParquetFile(pa.BufferReader(data)).metadata
        check_shape(about.num_rows, about.num_columns)
        check_unpacked_size(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
        # Text stays in its dictionary until its full size is known.
        table = ParquetFile(pa.BufferReader(data), read_dictionary=range(about.num_columns)).read()
        check_unpacked_size(sum(_text_size(chunk) for column in table.columns for chunk in column.chunks))
        index = [name for name in (table.schema.pandas_metadata or {}).get("index_columns", []) if type(name) is str]
        order = sorted(range(table.num_columns), key=lambda column: table.field(column).name not in index)
        table = table.select(order)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError):
        raise InputError("The Parquet file is damaged or cut short.") from None

    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    columns = in_threads(_as_text, table.columns)

    def by_rows(span: slice) -> pa.Array:
        cells = pa.concat_arrays([column[span] for column in columns])
        return cells.take(np.arange(len(cells)).reshape(len(columns), -1).T.ravel())

    blocks = in_threads(by_rows, spans(table.num_rows, max(256, BLOCK // max(len(names), 1)))) if names else []
    is_number = [pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in table.schema.types]
    stored = np.tile(np.array(is_number, dtype=bool), table.num_rows + 1)
    return RawTable.rectangle(pa.chunked_array([pa.array(names, pa.string()), *blocks]), len(names), stored)


def _text_size(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type) or chunk.type.value_type not in (pa.string(), pa.binary()):
        return 0
    return pa.compute.sum(pa.compute.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0


def _as_text(column: pa.ChunkedArray) -> pa.Array:
    try:
        return column.cast(pa.string()).combine_chunks().fill_null("")
    except pa.ArrowException:  # lists, records and raw bytes
        return pa.array(["" if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
