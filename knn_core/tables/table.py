"""A file once it is read: named columns, with a sample in each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.data.schema import Schema
from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.tables.cells.kinds import BLANK, PLAIN, TEXT, Kinds
from knn_core.tables.formats.raw import RawTable, TypedCells
from knn_core.tables.names import distinct_names

SAMPLE = "sample"
NUMBER, CATEGORY, ORDERED = "number", "category", "ordered"
type Type = str | tuple[str, ...]  # one of those, or the levels of an ordered category from the lowest up
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "space", "|": "bar"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None leaves it to be guessed."""

    separator: str | None = None  # " " stands for any run of spaces and tabs
    decimal: str | None = None
    header: int | None = None  # the line of the column names, from 1; 0 if there are none
    sheet: str | None = None
    genes_in_rows: bool | None = None
    na_is_missing: bool | None = None  # whether NA and None in a text column are missing values
    encoding: str | None = None  # by Python's name for it


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The text of cell (r, c) is at `row_starts[r] + column_starts[c]` in `raw`, so transposing copies nothing."""

    name: str
    columns: tuple[str, ...]
    raw: RawTable | TypedCells
    row_starts: Ints
    column_starts: Ints
    numbers: Floats  # (rows, columns); NaN where a cell is not a number
    kinds: Kinds
    layout: ReadOptions = ReadOptions()
    asked: ReadOptions = ReadOptions()  # the part of the layout that was not guessed
    format: str = ""
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    conversions: tuple[str, ...] = ()  # those of the notes that say how values were changed
    heading_notes: tuple[str, ...] = ()  # those of the notes that no longer hold once the table is transposed
    headings: tuple[str, ...] = ()  # the column names before blanks and repeats were mended
    subheadings: tuple[pa.Array, ...] = ()  # the skipped rows under the names, at `column_starts`
    samples: tuple[str, ...] | None = None  # the names of the rows, if they were the file's columns
    units: Mapping[str, str] = field(default_factory=dict)  # of the columns whose cells carry one
    about_samples: Mapping[str, pa.Array] = field(default_factory=dict)  # may be label or group, never a feature
    types: Mapping[str, Type] = field(default_factory=dict)  # those that the file declares
    roles: Mapping[str, str] = field(default_factory=dict)  # Orange's marks, such as "class" and "meta"
    titles: Mapping[str, str] = field(default_factory=dict)  # the genes' symbols or descriptions

    def __len__(self) -> int:
        return len(self.row_starts)

    @cached_property
    def number_counts(self) -> Ints:
        return (self.kinds >= PLAIN).sum(axis=0, dtype=np.int32).astype(np.int64)

    @cached_property
    def text_counts(self) -> Ints:
        return (self.kinds == TEXT).sum(axis=0, dtype=np.int32).astype(np.int64)

    @cached_property
    def schema(self) -> Schema:
        rows, columns = np.nonzero(self.kinds[:200, :200] == TEXT)
        words = self.raw.take(self.row_starts[rows] + self.column_starts[columns]).unique().to_pylist()
        layout, mended = self.layout, () if self.headings == self.columns else self.headings
        facts = (self.samples is not None, layout.decimal, bool(layout.na_is_missing), self.units)
        under = {text.strip() for row in self.subheadings for text in row[:200].to_pylist()}
        more = (self.asked.encoding, tuple(sorted(under)), self.titles)
        return Schema(self.columns, tuple(words), bool(layout.header), mended, *facts, *more)

    @property
    def mostly_numbers(self) -> Flags:
        return self.number_counts > self.text_counts

    @property
    def marks(self) -> tuple[str, str]:
        """The separator and decimal mark of a CSV file like this one. Excel would not split one at tabs or spaces."""
        separator, decimal = self.layout.separator, self.layout.decimal or "."
        if separator in (",", ";", "|") or (
            separator == "\t" and self.name.lower().endswith(".csv") and self.columns[1:]
        ):
            return separator, decimal
        return ";" if decimal == "," else ",", decimal

    def text(self, column: int | np.integer, rows: Ints | slice = slice(None)) -> pa.Array:
        """A column as it was written, except that the cells of a broken line are blank."""
        texts = self.raw.take(self.row_starts[rows] + self.column_starts[column])
        blank = self.kinds[rows, column] == BLANK
        return pc.if_else(blank, "", texts) if blank.any() else texts

    def lines(self, rows: Ints | int, columns: Ints | int = 0) -> Ints:
        """The lines of the file that hold these cells."""
        return self.raw.lines_of(np.atleast_1d(self.row_starts[rows] + self.column_starts[columns]))

    def preview(self, rows: int = 20, columns: int = 30) -> pd.DataFrame:
        """The top left corner, as text."""
        return self._frame(np.arange(len(self))[:rows], range(len(self.columns))[:columns])

    def original(self, rows: Ints) -> pd.DataFrame:
        """These rows as they came, to be written back. Of a gene matrix, only the sample names."""
        return self._frame(rows, range(len(self.columns) if self.samples is None else 0))

    def _frame(self, rows: Ints, columns: Sequence[int]) -> pd.DataFrame:
        cells = self.raw.take((self.row_starts[rows, None] + self.column_starts[list(columns)]).ravel())
        by_column = cells.take(np.arange(len(cells)).reshape(len(rows), len(columns)).T.ravel()).cast(pa.large_string())
        arrays = [by_column.slice(index * len(rows), len(rows)) for index in range(len(columns))]
        names = [self.columns[column] for column in columns]
        if self.samples is not None:
            arrays, names = [pa.array(self.samples, pa.string()).take(rows), *arrays], [SAMPLE, *names]
        return pa.table(arrays, names=distinct_names(names)[0]).to_pandas()

    def describe(self) -> str:
        """How the file was read."""
        layout = self.layout
        parts = [
            self.format,
            f"sheet {layout.sheet!r}" if layout.sheet else "",
            f"{SEPARATORS.get(layout.separator, repr(layout.separator))}-separated" if layout.separator else "",
            "decimal commas" if layout.decimal == "," else "",
            ""
            if layout.header is None or isinstance(self.raw, TypedCells)
            else f"names on line {layout.header}"
            if layout.header
            else "no column names",
            "genes in rows" if layout.genes_in_rows else "",
        ]
        return ", ".join(filter(None, parts))
