"""A user's table and sample sheet, with their choices about how to read them."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from knn_core.data.schema import Schema
from knn_core.support.errors import InputError
from knn_core.support.memo import Memo
from knn_core.tables import Choices, Loaded, ReadOptions, Source, Table, build_dataset, read_table
from knn_core.tables.cells.categories import encode
from knn_core.tables.guessing.columns import variety
from knn_core.tables.guessing.roles import lacking_columns
from knn_core.tables.guessing.subjects import DERIVED
from knn_core.tables.read import read_sheet
from knn_core.tables.table import SAMPLE


@dataclass(frozen=True, eq=False)
class Files:
    training: Source
    reading: ReadOptions = field(default_factory=ReadOptions)
    choices: Choices = field(default_factory=Choices)
    sample_sheet: Source | None = None
    lacking: frozenset[str] = frozenset()  # the columns that a second table lacks, one of which is likely the label
    memo: Memo = field(default_factory=Memo, repr=False)  # so that other choices need no second reading

    @cached_property
    def table(self) -> Table:
        return self.memo.get("training", (self.training, self.reading), lambda: read_table(self.training, self.reading))

    @cached_property
    def sheet_table(self) -> Table | None:
        return self.memo.call(read_sheet, self.sample_sheet, self.table) if self.sample_sheet else None

    def read_second(self, source: Source, like: Schema, purpose: str) -> Table:
        return self.memo.call(read_table, source, None, like, purpose)

    @cached_property
    def loaded(self) -> Loaded:
        return build_dataset(self.table, self.choices, self.sheet_table, self.lacking)

    def hinted(self, second: Source, purpose: str) -> Files:
        """With the label guessed in the light of a table to be classified."""
        if self.choices.label or self.sample_sheet:
            return self
        lacking = lacking_columns(self.table, self.read_second(second, self.table.schema, purpose))
        return self if lacking == self.lacking else replace(self, lacking=lacking)

    @cached_property
    def table_if_readable(self) -> Table | None:
        with suppress(InputError):
            return self.table
        return None

    @cached_property
    def label_columns(self) -> tuple[str, ...]:
        """Whatever could be named as the label or the group, even if no dataset can be built yet."""
        if (table := self.table_if_readable) is not None:
            own = table.columns if table.samples is None else tuple(table.about_samples)
            with suppress(InputError):
                return (*(self.sheet_table.columns if self.sheet_table else ()), *own)
        return ()

    def values_of(self, column: str, most: int) -> tuple[str, ...]:
        """Its different values, unless there are more than `most`."""
        table = self.loaded.table
        texts = table.text(table.columns.index(column))
        return encode(texts, table.layout.na_is_missing).names if variety(texts)[0] <= most else ()

    @property
    def is_matrix(self) -> bool:
        """Whether the file has genes in rows."""
        table = self.table_if_readable
        return self.sample_sheet is not None or (table is not None and table.samples is not None)

    def within_its_columns(self) -> Files:
        """Without the choices that name a column which is not there when the files are read this way."""
        if (table := self.table_if_readable) is None:
            return self
        there = {*self.label_columns, *table.columns, *[SAMPLE] * bool(table.samples)}
        there |= {name + ending for name in self.label_columns[:1000] for ending in DERIVED}
        return replace(self, choices=self.choices.within(there))


def with_its_sheet(source: Source) -> Files | None:
    """Of several files given at once, the smallest may be the sample sheet of the others."""
    sheet, *others = sorted(parts := source.parts, key=lambda part: len(part.data))
    with suppress(InputError):
        if others:
            files = Files(Source.together([part for part in parts if part is not sheet]), sample_sheet=sheet)
            return files if files.loaded.table.samples else None
    return None
