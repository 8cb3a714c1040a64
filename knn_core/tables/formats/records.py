"""The formats that name and type their own columns: Parquet, JSON records and ARFF."""

import json
import re
from typing import Any

import pandas as pd
import pyarrow as pa
lazy import arff
lazy from pyarrow.parquet import ParquetFile

from knn_core.support.errors import InputError
from knn_core.tables.formats.archive import check_unpacked_size
from knn_core.tables.formats.raw import check_shape

JSON = re.compile(rb'\s*((\[\s*)?\{\s*"|\[\s*\[)')
ARFF = re.compile(rb"(?i)(\s|%[^\n]*\n)*+@relation\s")


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:200])


def read_parquet(data: bytes) -> pa.Table:
    try:
        about = (file := ParquetFile(pa.BufferReader(data))).metadata
        check_shape(about.num_rows, about.num_columns)
        check_unpacked_size(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
        # Text stays in its dictionary until its full size is known.
        table = ParquetFile(pa.BufferReader(data), read_dictionary=range(about.num_columns)).read()
        check_unpacked_size(sum(_text_size(chunk) for column in table.columns for chunk in column.chunks))
        pandas = table.schema.pandas_metadata or {}
        factors = {each["field_name"] for each in pandas.get("columns", []) if each["pandas_type"] == "categorical"}
        columns = [
            column.cast(field.type).dictionary_encode()
            if field.name in factors and not pa.types.is_dictionary(field.type)
            else column.cast(field.type)
            for field, column in zip(file.schema_arrow, table.columns, strict=True)
        ]
    except InputError:
        raise
    except pa.ArrowException, OSError, ValueError, LookupError:
        raise InputError("The Parquet file is damaged or cut short.") from None
    names, index = table.column_names, pandas.get("index_columns", [])
    order = sorted(range(len(names)), key=lambda column: names[column] not in index)
    return pa.table(columns, ["" if name.startswith("__index_level_") else name for name in names]).select(order)


def _text_size(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type) or chunk.type.value_type not in (pa.string(), pa.binary()):
        return 0
    return pa.compute.sum(pa.compute.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0


def uniform(frame: pd.DataFrame) -> pd.DataFrame:
    """With text for names, and for the columns of mixed types, which Arrow cannot hold."""
    frame = frame.infer_objects()
    return frame.astype({name: "str" for name, kind in frame.dtypes.items() if kind == "object"}).rename(columns=str)


def read_json(text: bytes) -> pa.Table:
    """A list of records, a record on each line, or an object that holds one such list."""
    try:
        records = json.loads(b"[%b]" % re.sub(rb"\}[ \t]*\n\s*(?=\{)", b"},\n", text))
        records = _records_in(records[0]) if len(records) == 1 else records
        if not all(isinstance(record, dict) for record in records):
            raise ValueError
        check_shape(len(records), len(set().union(*records)))
        return pa.Table.from_pandas(uniform(pd.json_normalize(records)), preserve_index=False)
    except json.JSONDecodeError as error:
        raise InputError(f"The JSON is broken on line {error.lineno}: {error.msg.lower()}.") from None
    except InputError:
        raise
    except ValueError, TypeError, OverflowError, RecursionError:
        raise InputError('The JSON must be a list of records, such as [{"size": 1, "kind": "a"}].') from None


def _records_in(whole: Any) -> Any:
    if not isinstance(whole, dict):
        return whole
    if lists := [each for each in whole.values() if each and isinstance(each, list) and isinstance(each[0], dict)]:
        return lists[0] if len(lists) == 1 else [whole]
    if whole.keys() >= {"columns", "data"}:  # these are pandas' other layouts
        return [dict(zip(whole["columns"], row, strict=True)) for row in whole["data"]]
    if all(isinstance(each, dict | list) for each in whole.values()):
        return list(whole.values()) if all(map(str.isdecimal, whole)) else pd.DataFrame(whole).to_dict("records")
    return [whole]


def read_arff(text: bytes) -> pa.Table:
    # The library knows no dates.
    source = re.sub(r"(?im)^(\s*@attribute\s+('[^']*'|\"[^\"]*\"|\S+)\s+)date\b.*", r"\1string", text.decode())
    check_shape(source.count("\n"), source.lower().count("@attribute"))
    try:
        content = arff.loads(source)
    except (arff.ArffException, ValueError, TypeError, IndexError) as error:
        line = getattr(error, "line", 0)
        where = f"Line {line}" if line > 0 else "A line"
        raise InputError(f"{where} of the ARFF file is broken, or does not fit the attributes declared.") from None
    columns = []
    for position, (_, kind) in enumerate(content["attributes"]):
        is_text = isinstance(kind, list) or kind == "STRING"
        cells = pa.array([row[position] for row in content["data"]], pa.string() if is_text else pa.float64())
        columns.append(cells.dictionary_encode() if isinstance(kind, list) else cells)
    return pa.table(columns, [name for name, _ in content["attributes"]])
