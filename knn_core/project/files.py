"""A user's table and sample sheet, with their choices about how to read them."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from knn_core.data.schema import Schema
from knn_core.support.errors import InputError
from knn_core.support.memo import Memo
from knn_core.tables import Choices, Loaded, ReadOptions, Source, Table, build_dataset, read_table
from knn_core.tables.guessing.roles import lacking_columns
from knn_core.tables.guessing.subjects import DERIVED
from knn_core.tables.guessing.times import column_and_condition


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
        return self._read("training", self.training, self.reading)

    @cached_property
    def sheet_table(self) -> Table | None:
        return self._read("sheet", self.sample_sheet, ReadOptions(genes_in_rows=False)) if self.sample_sheet else None

    def read_second(self, source: Source, like: Schema) -> Table:
        return self._read("second", source, ReadOptions(), like)

    def _read(self, slot: str, *how: Source | ReadOptions | Schema) -> Table:
        return self.memo.get(slot, how, lambda: read_table(*how))  # type: ignore[arg-type]

    @cached_property
    def loaded(self) -> Loaded:
        return build_dataset(self.table, self.choices, self.sheet_table, self.lacking)

    def hinted(self, second: Source) -> "Files":
        """With the label guessed in the light of a table to be classified."""
        if self.choices.label or self.sample_sheet:
            return self
        lacking = lacking_columns(self.table, self.read_second(second, self.table.schema))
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

    @property
    def is_matrix(self) -> bool:
        """Whether the file has genes in rows."""
        table = self.table_if_readable
        return self.sample_sheet is not None or (table is not None and table.samples is not None)

    def within_its_columns(self) -> "Files":
        """Without the choices that name a column which is not there when the files are read this way."""
        if (table := self.table_if_readable) is None:
            return self
        label, features, ignore, keep, group, split_by = vars(self.choices).values()
        there = {*self.label_columns, *table.columns, ""}
        there |= {name + ending for name in self.label_columns[:1000] for ending in DERIVED}

        def left(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(name for name in names if name in there)

        if split_by and column_and_condition(split_by, list(there))[0] not in there:
            split_by = None
        label, group = (name if name in there else None for name in (label, group))
        return replace(
            self, choices=Choices(label, left(features or ()) or None, left(ignore), left(keep), group, split_by)
        )
