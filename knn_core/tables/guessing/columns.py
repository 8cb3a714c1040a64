"""Which columns are numbers, which are categories, and which say nothing about a new row."""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.support.arrays import Flags, Floats
from knn_core.tables.blocks import spread
from knn_core.tables.cells.kinds import PLAIN, TEXT, matches
from knn_core.tables.guessing import vocabulary
from knn_core.tables.names import words
from knn_core.tables.table import NUMBER, Table, Type

EMPTY = "it has no values"
CONSTANT = "it has the same value in every row"
IDENTIFIER = "it is an identifier"
COUNTER = "it counts the rows"
DATES = "it holds dates or times"
MARKED = "the file marks it as no feature"
FREE_TEXT = "it is free text"

MOST_CATEGORIES = 200
FEWEST_COUNTED_ROWS = 20  # in a smaller table, 1, 2, 3, ... may well be measurements
WIDE = 300  # past this many columns, only those at either end are judged by their names
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
NUMBER_WITH_UNIT = r"^\s*-?\d+([.,]\d+ ?| )\pL[\pL/]*\s*$"
DATE_FORMS = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4}))([ T].*)?",
    r"(19|20)\d\d-[01]\d",
    r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?",
    rf"(\w+,? )?\d\d?[-. ]+{MONTH}[-., ]+\d\d.*",
    rf"(\w+,? )?{MONTH}\.? \d\d?,? \d{{4}}.*",
)
DATE = rf"(?i)^\s*({'|'.join(DATE_FORMS)})\s*$"


class Columns:
    """The columns of a table, looked at no more closely than their number allows."""

    def __init__(self, table: Table, chosen: Mapping[str, Type] | None = None, wanted: Collection[str] = ()) -> None:
        """The types that the user has `chosen` overrule those that the file declares, and both any guess."""
        self.table, self._chosen, self._wanted = table, chosen or {}, wanted
        types = {**table.types, **self._chosen}
        self.types = {at: types[name] for at, name in enumerate(table.columns if types else ()) if name in types}
        self.sample = spread(len(table), 1_000)
        count = len(table.columns)
        ends = range(count) if count <= WIDE else [*range(20), *range(count - 20, count)]
        self.named = {} if table.samples is not None else {column: words(table.columns[column]) for column in ends}
        self._texts: dict[int, pa.Array] = {}

    def text(self, column: int) -> pa.Array:
        if column not in self._texts:
            self._texts[column] = self.table.text(column)
        return self._texts[column]

    @cached_property
    def numeric(self) -> Flags:
        """Numbers, perhaps with a few cells of text that will count as missing."""
        table, numeric = self.table, self._looks_numeric()
        for column in np.flatnonzero(~numeric & (table.number_counts == 0)).tolist() if self._wanted else ():
            if table.columns[column] in self._wanted:  # a time of day that is put back is a number
                numeric[column] = matches(self.text(column), ":").any() and np.isfinite(table.numbers[:, column]).any()
        numeric[list(self.types)] = [kind == NUMBER for kind in self.types.values()]
        return numeric

    def _looks_numeric(self) -> Flags:
        table = self.table
        numeric = (table.text_counts == 0) & (table.number_counts > 0)
        if table.samples is not None or len(table.columns) > WIDE:
            return numeric | table.mostly_numbers
        for column in np.flatnonzero((table.text_counts > 0) & (table.number_counts > 0)):
            numbers, texts = table.number_counts[column], table.text_counts[column]
            if texts == 1:
                numeric[column] = numbers > 2
                continue
            wordings = len(table.text(column, np.flatnonzero(table.kinds[:, column] == TEXT)).unique())
            values = len(np.unique(table.numbers[table.kinds[:, column] >= PLAIN, column]))
            if values <= 10:  # 0, 1, 2, 3+ is a set of categories
                numeric[column] = texts <= numbers / 50 and texts < 3 * wordings
            else:
                numeric[column] = texts <= numbers / 9 or (wordings <= 3 and values > 3 * wordings)
        return numeric

    def is_whole(self, column: int) -> bool:
        values = self.table.numbers[self.sample, column]
        return bool(self.numeric[column]) and not ((values < np.rint(values)) | (values > np.rint(values))).any()

    def values(self, column: int) -> Floats:
        values = self.table.numbers[:, column]
        return values[np.isfinite(values)]

    def variety(self, column: int) -> tuple[int, int]:
        """How many different values the column has, and how many values in all."""
        if self.numeric[column]:
            values = self.values(column)
            return len(np.unique(values)), len(values)
        return variety(self.text(column))

    @cached_property
    def reasons(self) -> dict[int, str]:
        """Why each column that is of no use as a feature is left out."""
        table = self.table
        reasons = dict.fromkeys(np.flatnonzero(table.number_counts + table.text_counts == 0).tolist(), EMPTY)
        for column in np.flatnonzero(~self.numeric).tolist():
            if column not in reasons and (reason := self._text_reason(column)):
                reasons[column] = reason
        for column in self.named:
            if self.numeric[column] and (reason := self._number_reason(column)):
                reasons[column] = reason
        marked = {table.columns.index(name): MARKED for name, role in table.roles.items() if role[0] in "miw"}
        return {at: why for at, why in (marked | reasons).items() if table.columns[at] not in self._chosen}

    def _is_named_as_id(self, column: int) -> bool:
        table = self.table
        row_names = (
            column == 0 and bool(table.layout.header) and table.headings[0] in ("", "#") and column in self.named
        )
        return row_names or bool(vocabulary.IDENTIFIER.fullmatch(self.named.get(column, "")))

    def _text_reason(self, column: int) -> str | None:
        distinct, filled = self.variety(column)
        sample = self.text(column).take(self.sample)
        sample = sample.filter(pc.not_equal(sample, ""))
        if len(sample) and matches(sample, DATE).mean() > 0.8:
            return DATES
        mostly_different = distinct == filled > 3 or (distinct > 20 and distinct > filled / 2)
        if self._is_named_as_id(column) and (mostly_different or distinct > 10 or distinct == filled):
            return IDENTIFIER
        if mostly_different and len(sample) and matches(sample, NUMBER_WITH_UNIT).mean() > 0.8:
            return "its numbers have units written after them"
        if mostly_different:
            is_prose = len(sample) and matches(sample, r"\S \S+ \S").mean() > 0.5
            if is_prose or distinct < 0.95 * filled:
                return FREE_TEXT if is_prose else f"it has {distinct:,} different values in {filled:,} rows"
            return IDENTIFIER
        return f"it has {distinct:,} different values" if distinct > MOST_CATEGORIES else None

    def _number_reason(self, column: int) -> str | None:
        if not self.is_whole(column) or not len(values := self.values(column)):
            return None
        low, high, count = values.min(), values.max(), len(values)
        if vocabulary.DATE.fullmatch(self.named[column]) and low > 10_000:
            return DATES
        named = self._is_named_as_id(column)
        long_enough = count >= FEWEST_COUNTED_ROWS and low < high
        could_count = long_enough and low >= 0 and count - 1 <= high - low < 2 * count
        unnamed_serial = long_enough and column == 0 and not self.table.layout.header and low > 1_000
        padded = long_enough and matches(self.table.text(column, self.sample), r"^0\d\d").any()
        if not (named or could_count or unnamed_serial or padded):
            return None
        distinct = len(np.unique(values))
        in_order = column == 0 and (np.diff(values) > 0).all()
        if could_count and distinct == count and (high - low == count - 1 or in_order):
            return COUNTER
        if named and (distinct > 10 or distinct > count / 2 or self.named[column].endswith(" id")):
            return IDENTIFIER
        return (
            IDENTIFIER if distinct > 0.9 * count and (padded or (unnamed_serial and np.median(values) > 1e5)) else None
        )

    @cached_property
    def id_column(self) -> int | None:
        """The column to call rows by."""
        names = [column for column, reason in sorted(self.reasons.items()) if reason in (IDENTIFIER, COUNTER)]
        for column in sorted(names, key=lambda column: not self._is_named_as_id(column)):
            distinct, filled = self.variety(column)
            if filled == len(self.table) and distinct > 0.9 * filled:
                return column
        return None


def variety(texts: pa.Array) -> tuple[int, int]:
    counts = pc.utf8_trim_whitespace(texts).value_counts()
    counts = counts.filter(pc.invert(pc.is_in(counts.field("values"), pa.array(["", "?"]))))
    return len(counts), pc.sum(counts.field("counts")).as_py() or 0
