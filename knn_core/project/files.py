"""A user's files, and the one path by which the pages, the command line and exported scripts read them."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from knn_core.data.dataset import Dataset, NewRows
from knn_core.support.errors import InputError
from knn_core.tables import Choices, Loaded, ReadOptions, Source, Table, build_dataset, match_rows, read_table
from knn_core.tables.formats.workbook import read_workbook
from knn_core.tables.read import WORKBOOKS


@dataclass(frozen=True, eq=False)
class Files:
    training: Source
    reading: ReadOptions = field(default_factory=ReadOptions)
    choices: Choices = field(default_factory=Choices)
    sample_sheet: Source | None = None
    new: Source | None = None

    @cached_property
    def table(self) -> Table:
        return read_table(self.training, self.reading)

    @cached_property
    def sheet_table(self) -> Table | None:
        return None if self.sample_sheet is None else read_table(self.sample_sheet, ReadOptions(genes_in_rows=False))

    @cached_property
    def new_table(self) -> Table | None:
        if self.new is None:
            return None
        # A sample sheet can show that the training table has genes in rows, and the new one will follow it.
        return read_table(self.new, like=self.table if self.sample_sheet is None else self.loaded.table)

    @cached_property
    def loaded(self) -> Loaded:
        hint = self.new_table if self.sample_sheet is None and self.choices.label is None else None
        return build_dataset(self.table, self.choices, self.sheet_table, hint)

    @cached_property
    def to_classify(self) -> tuple[Dataset, NewRows]:
        """The training data and the new rows: those of the second file, or else those with a blank label."""
        if self.new_table is not None:
            return match_rows(self.new_table, self.loaded, self.sheet_table)
        if self.loaded.unlabelled is None:
            raise InputError(f"Every row of {self.training.name} has a label. Give a second file of rows to classify.")
        return self.loaded.dataset, self.loaded.unlabelled

    @cached_property
    def table_if_readable(self) -> Table | None:
        """`table` would read a broken file again each time it is asked for."""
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

    def with_sample_sheet(self, sheet: Source) -> "Files":
        return self.but(sample_sheet=sheet, choices=replace(self.choices, label=None, group=None))

    def but(self, **changes: object) -> "Files":
        """Other files or choices, without reading again the tables that stay the same."""
        changed = replace(self, **changes)  # type: ignore[arg-type]
        depends_on = {
            "table": {"training", "reading"},
            "sheet_table": {"sample_sheet"},
            "new_table": {"training", "reading", "sample_sheet", "new"},
        }
        for name, causes in depends_on.items():
            if name in vars(self) and causes.isdisjoint(changes):
                vars(changed)[name] = vars(self)[name]
        return changed


def rows_for(dataset: Dataset, files: Files | None, new: Source | None) -> tuple[Dataset, NewRows]:
    """Like `Files.to_classify`, for a dataset that may be built in (`files` is None) or edited since it was read."""
    if files is None:
        choices = Choices(dataset.label, dataset.features, group="")
        text = dataset.frame().to_csv(index=False)  # not the export, which alters text that looks like a formula
        files = Files(Source(dataset.name, text.encode()), ReadOptions(",", ".", 1, genes_in_rows=False), choices)
    elif files.new != new:  # the new table must not change the guess that `dataset` was built on
        files = files.but(choices=replace(files.choices, label=dataset.label))
    matched, rows = (files if files.new == new else files.but(new=new)).to_classify
    if matched.features != dataset.features:
        dataset = dataset.select(pd.Index(dataset.features).get_indexer(matched.features).tolist())
    return dataset, rows


def sheets_of(source: Source) -> tuple[tuple[str, ...], str | None]:
    """A workbook's sheets, and the one that is read. Any other file has none."""
    if source.data.startswith(WORKBOOKS):
        with suppress(InputError):
            _, sheet, sheets = read_workbook(source.data, None)
            return sheets, sheet
    return (), None


SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "space", "|": "bar"}


def describe_reading(table: Table) -> str:
    layout = table.layout
    parts = [
        table.format,
        f"sheet {layout.sheet!r}" if layout.sheet else "",
        f"{SEPARATORS.get(layout.separator, repr(layout.separator))}-separated" if layout.separator else "",
        "decimal commas" if layout.decimal == "," else "",
        "" if layout.header is None else f"names on line {layout.header}" if layout.header else "no column names",
        "genes in rows" if layout.genes_in_rows else "",
    ]
    return ", ".join(filter(None, parts))
