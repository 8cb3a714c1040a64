"""From bytes to a Table. The format is told by the content."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from knn_core.data.schema import Schema
from knn_core.support import memory
from knn_core.support.errors import InputError
from knn_core.support.wording import named, quoted
from knn_core.tables.cells.decimals import settle_decimals
from knn_core.tables.cells.kinds import Cells
from knn_core.tables.cells.notations import with_notations
from knn_core.tables.formats import records
from knn_core.tables.formats.archive import unpacked
from knn_core.tables.formats.delimited import split_text
from knn_core.tables.formats.raw import RawTable
from knn_core.tables.formats.separator import guess_separator
from knn_core.tables.formats.source import Source, check_size
from knn_core.tables.formats.text import decode, encoding_note, title
from knn_core.tables.formats.workbook import read_workbook
from knn_core.tables.genes import geo, matrix
from knn_core.tables.genes.per_sample import is_one_sample, join_samples
from knn_core.tables.genes.sample_sheet import starts_with_a_sample
from knn_core.tables.guessing.body import cut_table
from knn_core.tables.table import ReadOptions, Table
from knn_core.tables.typed import typed_table

WRAPPED_LINES = re.compile(rb'("(?=[^\n]*[,;])(?:[^"\n]|"")*"\n){2}')
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
TRAINING, TEST, NEW, SHEET = "training", "test", "new", "sample sheet"


def read_table(
    source: Source, options: ReadOptions | None = None, like: Schema | None = None, purpose: str = TRAINING
) -> Table:
    """Reads a file. A second file is read `like` the training table."""
    try:
        table = _Reader(source.name, options or source.reading, like, purpose).table(source.data)
        memory.claim(table, memory.for_table(len(table), len(table) * len(table.columns)) + len(source.data))
        return table
    except InputError as error:
        raise type(error)(f"{source.name}: {error}") from None
    except MemoryError, pa.ArrowCapacityError:
        raise InputError(f"{source.name}: There is not enough memory to read the file.") from None
    except pa.ArrowInvalid:
        raise InputError(f"{source.name}: The text cannot be split into cells. The file may be damaged.") from None


def read_sheet(source: Source, table: Table) -> Table:
    """The sample sheet of `table`."""
    like, options = Schema((), named=False, encoding=table.asked.encoding), ReadOptions(genes_in_rows=False)
    sheet = read_table(source, options, like, SHEET)
    return read_table(source, replace(options, header=0), like, SHEET) if starts_with_a_sample(sheet, table) else sheet


class _Reader(NamedTuple):
    name: str
    options: ReadOptions
    like: Schema | None
    purpose: str

    @property
    def layout(self) -> ReadOptions:
        """So far as it is known before the file is looked at."""
        asked = self.options.na_is_missing
        na_is_missing = bool(self.like and self.like.na_is_missing) if asked is None else asked
        return ReadOptions(header=self.options.header, genes_in_rows=False, na_is_missing=na_is_missing)

    def table(self, data: bytes) -> Table:
        check_size(len(data))
        options, like = self.options, self.like
        files, packing = unpacked(self.name, data)
        tables = {name: self._file(content) for name, content in files.items()}
        table = next(iter(tables.values()))
        if joined := len(tables) > 1 or (is_one_sample(table) and options.genes_in_rows is None):
            table = replace(join_samples(self.name, tables, replace(self.layout, header=1)), format="counts")
        table = replace(table, asked=options, format=", ".join(filter(None, [table.format, packing * (not joined)])))
        table = settle_decimals(with_notations(table, like), like.decimal if like and like.columns else None)
        is_geo = table.format.startswith("GEO") and self.purpose != SHEET
        if options.genes_in_rows is False or not (
            options.genes_in_rows or joined or is_geo or matrix.has_genes_in_rows(table, like)
        ):
            return table
        turned = matrix.transpose(table, like)
        return geo.with_characteristics(turned, table.raw) if is_geo and isinstance(table.raw, RawTable) else turned

    def _file(self, data: bytes) -> Table:
        if not data:
            raise InputError("The file is empty.")
        if data.startswith(WORKBOOKS):
            raw, sheet, sheets = read_workbook(data, self.options.sheet)
            table = self._cut(raw, replace(self.layout, sheet=sheet))
            which = [f"Read the sheet {quoted(sheet)}. The workbook has {named(sheets)}."]
            notes = (*which * (len(sheets) > 1 and not self.options.sheet), *table.notes)
            return replace(table, format="workbook", sheets=sheets, notes=notes)
        if records.is_parquet(data):
            return self._typed(records.read_parquet(data), "Parquet")
        text, encoding = decode(data, self.options.encoding, self.like.encoding if self.like else None)
        table = self._text(text)
        notes = (*encoding_note(text, encoding), *table.notes)
        return replace(table, format=f"{table.format}, {title(encoding)}", notes=notes)

    def _text(self, text: bytes) -> Table:
        if records.JSON.match(text):
            return self._typed(records.read_json(text), "JSON")
        if records.ARFF.match(text):
            return self._typed(records.read_arff(text), "ARFF")
        geo_line, text = geo.geo_header_line(text), _unwrapped(text)
        separator = self.options.separator or _separator(text, self.like)
        raw = split_text(text, separator)
        if geo_line and self.purpose == SHEET:
            return self._typed(pa.table(geo.characteristics(raw)), "GEO series")
        if geo_line and not geo.has_values(text):
            raise InputError(geo.NO_VALUES)
        if separator == "\t" and not self.options.separator and (aligned := _aligned(text, raw)):
            raw, separator = aligned, " "
        header = geo_line if self.options.header is None else self.options.header
        table = self._cut(raw, replace(self.layout, header=header, separator=separator))
        return replace(table, format="GEO series" if geo_line else "text")

    def _typed(self, columns: pa.Table, kind: str) -> Table:
        return replace(typed_table(self.name, columns, replace(self.layout, header=1)), format=kind)

    def _cut(self, raw: RawTable, layout: ReadOptions) -> Table:
        every_row = self.purpose == NEW and not (self.like and self.like.genes_in_rows)
        return cut_table(self.name, Cells.of(raw), layout, self.like, every_row)


def _aligned(text: bytes, by_tabs: RawTable) -> RawTable | None:
    """The cells between runs of tabs and spaces, if every line then has equally many and tabs alone leave doubt."""
    if len(np.unique(by_tabs.widths[by_tabs.widths > 1])) <= 1 and b"\t\t" not in text[: text.find(b"\n")]:
        return None
    with suppress(InputError):
        raw = split_text(text, " ")
        return raw if len(np.unique(raw.widths[raw.widths > 0])) == 1 else None
    return None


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


def sheets_of(source: Source) -> tuple[str, ...]:
    """A workbook's sheets, even if the one that would be read cannot be. Any other file has none."""
    with suppress(InputError):
        return read_workbook(source.data, None)[2] if source.data.startswith(WORKBOOKS) else ()
    return ()
