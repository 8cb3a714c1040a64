"""From bytes to a Table. The format is told by the content."""

import re
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa

from knn_core.data.schema import Schema
from knn_core.support.errors import InputError
from knn_core.support.wording import named, quoted
from knn_core.tables.cells.decimals import settle_decimals
from knn_core.tables.cells.kinds import Cells
from knn_core.tables.cells.units import without_units
from knn_core.tables.formats.delimited import split_text
from knn_core.tables.formats.parquet import read_parquet
from knn_core.tables.formats.separator import guess_separator
from knn_core.tables.formats.source import Source, check_size, decode, gunzip
from knn_core.tables.formats.workbook import read_workbook
from knn_core.tables.genes import geo, matrix
from knn_core.tables.guessing.body import cut_table
from knn_core.tables.table import ReadOptions, Table

GUESS_ALL = ReadOptions()
WRAPPED_LINES = re.compile(rb'("(?=[^\n]*[,;])(?:[^"\n]|"")*"\n){2}')
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(source: Source, options: ReadOptions = GUESS_ALL, like: Schema | None = None) -> Table:
    """Reads a file. A second file is read `like` the training table."""
    try:
        return _read(source, options, like)
    except InputError as error:
        raise InputError(f"{source.name}: {error}") from None
    except (MemoryError, pa.ArrowCapacityError):
        raise InputError(f"{source.name}: There is not enough memory to read the file.") from None
    except pa.ArrowInvalid:
        raise InputError(f"{source.name}: The text cannot be split into cells. The file may be damaged.") from None


def _read(source: Source, options: ReadOptions, like: Schema | None) -> Table:
    check_size(len(source.data))
    packed = source.data.startswith(b"\x1f\x8b")
    data = gunzip(source.data) if packed else source.data
    if not data:
        raise InputError("The file is empty.")
    na_is_missing = options.na_is_missing
    if na_is_missing is None:
        na_is_missing = bool(like and like.na_is_missing)
    layout = ReadOptions(header=options.header, genes_in_rows=False, na_is_missing=na_is_missing)
    sheets: tuple[str, ...] = ()
    geo_line = None

    if data.startswith(WORKBOOKS):
        raw, sheet, sheets = read_workbook(data, options.sheet or source.sheet)
        layout, kind = replace(layout, sheet=sheet), "workbook"
    elif data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:200]):
        raw, layout, kind = read_parquet(data), replace(layout, header=1), "Parquet"
    else:
        text, encoding = decode(data)
        if geo_line := geo.geo_header_line(text):
            layout = replace(layout, header=options.header or geo_line)
        text = _unwrapped(text)
        separator = options.separator or _separator(text, like)
        raw, layout, kind = split_text(text, separator), replace(layout, separator=separator), f"text, {encoding}"

    table = cut_table(source.name, Cells.of(raw), layout, like)
    notes = table.notes
    if len(sheets) > 1 and not (options.sheet or source.sheet):
        notes = (f"Read the sheet {quoted(sheet)}. The workbook has {named(sheets)}.", *notes)
    table = replace(table, asked=options, format=kind + ", gzip" * packed, sheets=sheets, notes=notes)
    table = settle_decimals(without_units(table, like), like.decimal if like else None)
    if options.genes_in_rows or (options.genes_in_rows is None and (geo_line or matrix.has_genes_in_rows(table, like))):
        table = matrix.transpose(table, like)
        return geo.with_geo_characteristics(table) if geo_line else table
    return table


def _unwrapped(text: bytes) -> bytes:
    """A spreadsheet that opened a CSV file as one column saves it with quotes around every whole line."""
    if not WRAPPED_LINES.match(text[: 2**16]):
        return text
    raw = split_text(text, "\t")
    return "\n".join(raw.take(raw.starts).to_pylist()).encode() if raw.widths.max() == 1 else text


def _separator(text: bytes, like: Schema | None) -> str:
    """A file that starts with just one of the training file's names has one column, whatever its cells hold."""
    first_line = text[:1000].partition(b"\n")[0].decode(errors="replace")
    return "\t" if like is not None and first_line.strip(' "') in like.columns else guess_separator(text)


def sheets_of(source: Source) -> tuple[tuple[str, ...], str | None]:
    """A workbook's sheets, and the one that is read. Any other file has none."""
    if source.data.startswith(WORKBOOKS):
        with suppress(InputError):
            _, sheet, sheets = read_workbook(source.data, None)
            return sheets, sheet
    return (), None
