"""Matching the columns of a second file to those of the training file."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knn_core.data.dataset import Dataset, NewRows
from knn_core.support.arrays import Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_LABEL
from knn_core.support.notes import NEW, noted
from knn_core.support.wording import counted, named, quoted
from knn_core.tables.cells.categories import encode, respell
from knn_core.tables.cells.kinds import MISSING_NUMBER, flags
from knn_core.tables.cells.missing import blank_far_codes, with_codes_blank
from knn_core.tables.choices import Choices
from knn_core.tables.conditions import Column
from knn_core.tables.genes.matrix import has_genes_in_rows, sample_key, transpose
from knn_core.tables.genes.sample_sheet import join_sheet, row_names
from knn_core.tables.guessing.columns import Columns
from knn_core.tables.guessing.subjects import column_behind, subject_names
from knn_core.tables.labels import about_non_numbers, numbers_of, renamed, rows_kept
from knn_core.tables.names import locate
from knn_core.tables.new_rows import code_rows, row_ids
from knn_core.tables.table import SAMPLE, Table

FEWEST_GENES = 1_000  # a table of samples in rows with this many numeric features is a gene matrix too
FEWEST_SHARED = 0.5


def match_rows(
    table: Table, dataset: Dataset, sheet: Table | None = None, own_sheet: bool = False
) -> tuple[Dataset, NewRows]:
    """The training data, narrowed to the genes that both files have, and the rows of `table` coded like it.

    The sample `sheet` is the training table's, unless it is the new table's own.
    """
    schema = dataset.schema
    unturned = schema.genes_in_rows and table.samples is None and table.asked.genes_in_rows is None
    if unturned and has_genes_in_rows(table, schema):  # it was the sample sheet that turned the training file
        table = transpose(table, schema)
    notes = [f"{table.name}: {note}" for note in table.notes]
    names = table.columns
    if table.samples is None and not (table.layout.header and schema.named):
        names = _names_by_position(table, dataset, notes)
    columns = np.array(locate(dataset.features, names))

    if schema.genes_in_rows or table.samples is not None or len(dataset.numeric) >= FEWEST_GENES:
        dataset, columns = _shared_genes(table, dataset, columns, notes)
    elif (columns < 0).any():
        missing = [name for name, column in zip(dataset.features, columns, strict=True) if column < 0]
        raise InputError(
            f"{table.name} lacks {counted(len(missing), 'column')} that the training file uses: {named(missing)}. "
            f"Its columns are {named(names)}. Add what is missing, or leave it out of the features."
        )

    rows, table = np.arange(len(table)), with_codes_blank(table, schema.missing)
    values, value_notes = code_rows(table, rows, columns, dataset)
    id_column = locate([dataset.id_column], names)[0] if dataset.id_column else -1
    ids = row_ids(table, id_column if id_column >= 0 else _own_id_column(table, columns))
    used = set(columns.tolist())
    spare = {name: column for column, name in enumerate(names) if column not in used}
    if sheet is not None and not own_sheet and len(namesakes := _namesakes(ids, values, dataset)):
        notes.append(
            f"{table.name} has other samples called {named(namesakes)} too, so the training sample sheet does not "
            "describe it. To score it, give it a sheet of its own."
        )
        sheet = None
    about = _about(table, sheet, notes)
    text_of = _other_columns(table, spare, about)
    own = locate([dataset.label], list(spare))[0]
    numbers = table.numbers[:, list(spare.values())[own]] if own >= 0 and dataset.label not in about else None
    labels = _labels(text_of(dataset.label), numbers, replace(table, about_samples=about), dataset, notes)
    column, derive = column_behind(dataset.group or "")
    whose = text_of(dataset.group) if dataset.group else None
    if whose is None and dataset.group and (whole := text_of(column)) is not None:
        whose = derive(whole)
    subjects = None if whose is None else subject_names(whose).to_numpy(zero_copy_only=False)
    said = noted(NEW, notes) + value_notes
    return dataset, NewRows(values, table.original(rows), ids, labels, said, subjects, table.marks)


def unlabelled_rows(table: Table, rows: Ints, dataset: Dataset) -> NewRows:
    """Rows of the training file itself."""
    values, notes = code_rows(table, rows, np.array(locate(dataset.features, table.columns)), dataset)
    ids = row_ids(table, table.columns.index(dataset.id_column) if dataset.id_column in table.columns else None)
    return NewRows(values, table.original(rows), ids[rows], notes=notes, marks=table.marks)


def _own_id_column(table: Table, features: NDArray[Any]) -> int | None:
    column = Columns(table).id_column if len(table.columns) > len(features) else None
    return None if column is None or column in features else column


def _names_by_position(table: Table, dataset: Dataset, notes: list[str]) -> tuple[str, ...]:
    """Without names on both sides, the number of columns tells which of the training file's are there."""
    known = dataset.schema.columns
    if table.layout.header and -1 not in locate(dataset.features, table.columns):
        return table.columns
    unlabelled = tuple(name for name in known if name != dataset.label)
    used = {*dataset.features, dataset.label}
    with_label = tuple(name for name in known if name in used)
    for names in (known, unlabelled, dataset.features, with_label):
        if len(names) == len(table.columns):
            notes.append("One of the files has no column names, so the columns were matched by position.")
            return names
    raise InputError(
        f"One of the files has no column names, so columns are matched by position. {table.name} has "
        f"{counted(len(table.columns), 'column')}, but needs {len(unlabelled)}, or {len(known)} with the label."
    )


def _shared_genes(
    table: Table, dataset: Dataset, columns: NDArray[Any], notes: list[str]
) -> tuple[Dataset, NDArray[Any]]:
    headings = dataset.schema.headings or dataset.schema.columns
    absent = [dataset.features[index] for index in np.flatnonzero(columns < 0)]
    if table.headings != headings:
        counts = Counter(headings) | Counter(table.headings)
        twins = [
            index for index, column in enumerate(columns.tolist()) if column >= 0 and counts[table.headings[column]] > 1
        ]
        if twins and table.layout.header:
            columns[twins] = -1
            names = named(dataset.features[index] for index in twins)
            notes.append(f"Genes that share a name cannot be paired between the files, and are not used: {names}.")
    shared = np.flatnonzero(columns >= 0)
    if len(shared) == len(columns):
        return dataset, columns
    summary = f"{table.name} has {len(shared):,} of the {len(columns):,} genes of the training file"
    if len(shared) < FEWEST_SHARED * len(columns) and len(shared) < FEWEST_GENES:
        raise InputError(
            f"{summary}, which is too few. The training file names them like {named(dataset.features[:2])}, "
            f"and this one like {named(table.columns[:2])}."
        )
    notes.append(f"{summary}. Only those are used." + (f" It lacks {named(absent)}." if absent else ""))
    return dataset.select(shared.tolist()), columns[shared]


def _namesakes(ids: NDArray[Any], values: Floats, dataset: Dataset) -> NDArray[Any]:
    """The new samples that have a training sample's name, but not its values."""
    known = {sample_key(str(name)): row for row, name in enumerate(dataset.row_ids)}
    pairs = ((row, known.get(sample_key(str(name)))) for row, name in enumerate(ids))
    return ids[
        [
            row
            for row, twin in pairs
            if twin is not None and not np.allclose(values[row], dataset.values[twin], equal_nan=True)
        ]
    ]


def _about(table: Table, sheet: Table | None, notes: list[str]) -> dict[str, pa.Array]:
    about = {SAMPLE: pa.array(table.samples)} if table.samples else {}
    about |= table.about_samples
    if sheet is not None:
        joined = join_sheet(row_names(Columns(table))[1], sheet)
        if len(joined.only_in_table) < len(table):
            about |= joined.about
            notes += replace(joined, only_in_sheet=[]).notes()
    return about


def _other_columns(table: Table, spare: dict[str, int], about: dict[str, pa.Array]) -> Callable[[str], pa.Array | None]:
    """How to look up what is known about the new rows besides their features."""
    names = [*about, *spare]

    def text_of(name: str) -> pa.Array | None:
        position = locate([name], names)[0]
        return (
            None
            if position < 0
            else about[names[position]]
            if position < len(about)
            else table.text(spare[names[position]])
        )

    return text_of


def _labels(
    texts: pa.Array | None, numbers: Floats | None, table: Table, dataset: Dataset, notes: list[str]
) -> NDArray[Any] | None:
    if texts is None:
        return None
    schema, kept = dataset.schema, np.ones(len(table), dtype=bool)
    for condition in schema.where:
        with suppress(InputError):  # it may be about a column that this table lacks
            choices = Choices(where=(condition,), types=schema.levels, missing=schema.missing)  # type: ignore[arg-type]
            kept &= rows_kept(table, table.about_samples, choices, strict=False)
    if schema.classes:
        texts = pa.array(renamed(as_read := encode(texts, table.layout.na_is_missing), schema.classes).spelled())
        kept &= flags(pc.not_equal(texts, "")) | (as_read.codes < 0)
    if not kept.all():
        notes.append(
            f"Not scored, by your choice of rows and classes: {counted(np.sum(~kept), 'row')} of {table.name}."
        )
    if dataset.targets is not None:
        numbers = numbers_of(Column(texts, numbers))
        numbers = np.where(kept & (np.abs(numbers) <= MAX_LABEL), numbers, np.nan)
        if not np.isnan(numbers).all():
            notes += about_non_numbers(dataset.label, texts, kept & np.isnan(numbers))
        notes += blank_far_codes(
            numbers[:, None], dataset.targets[:, None], [dataset.label], np.ones(1, bool), schema.missing
        )
        return None if np.isnan(numbers).all() else numbers
    coded = respell(pc.if_else(kept, texts, ""), dataset.classes, table.layout.na_is_missing)
    extra = coded.names[len(dataset.classes) :]
    spellings = ["" if name.casefold() in MISSING_NUMBER else name for name in extra]
    labels = replace(coded, names=(*dataset.classes, *spellings)).spelled()
    if unknown := [name for name in spellings if name]:
        notes.append(f"{quoted(dataset.label)} has classes that the training file lacks: {named(unknown)}.")
    return labels if (labels != "").any() else None
