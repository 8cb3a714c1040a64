"""From a Table to a Dataset: the label, the group, the features and the rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pyarrow as pa

from knn_core import limits
from knn_core.arrays import Ints
from knn_core.data.dataset import Dataset, NewRows
from knn_core.errors import InputError
from knn_core.tables.categories import Coded, encode
from knn_core.tables.checks import warnings_about
from knn_core.tables.columns import Columns, variety
from knn_core.tables.features import BY_CHOICE, choose_features, spelling_notes
from knn_core.tables.genes import transpose
from knn_core.tables.names import counted, listed, locate, on_lines, quoted
from knn_core.tables.new_rows import code_rows, row_ids
from knn_core.tables.roles import find_candidates, rank_groups, rank_labels
from knn_core.tables.sheet import best_match, join_sheet, row_names
from knn_core.tables.table import Table

GROUP = "it is the group"


@dataclass(frozen=True)
class Choices:
    label: str | None = None  # None leaves it to be guessed
    features: tuple[str, ...] | None = None  # exactly these
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # columns to put back, beside those used anyway
    group: str | None = None  # None leaves it to be guessed; "" is no grouping


@dataclass(frozen=True, eq=False)
class Loaded:
    dataset: Dataset
    table: Table  # as it was used: a sample sheet can show that genes are in rows after all
    ignored: dict[str, str]  # column -> why it is not a feature
    label_options: tuple[str, ...]
    group_options: tuple[str, ...]
    unlabelled: NewRows | None
    label_guessed: bool
    id_column: str | None = None


GUESS_ALL = Choices()


def build_dataset(
    table: Table, choices: Choices = GUESS_ALL, sheet: Table | None = None, new: Table | None = None
) -> Loaded:
    """`sheet` is a sample sheet. `new` is the table to be classified: the column it lacks is likely the label."""
    columns = Columns(table)
    about, barred, notes = dict(table.about_samples), {}, list(table.notes)
    if sheet is not None:
        columns, about, barred, notes = _with_sheet(columns, sheet)
        table = columns.table
    names = [*about, *table.columns]

    def text_of(name: str) -> pa.Array:
        return about[name] if name in about else columns.text(table.columns.index(name))

    candidates = find_candidates(columns, about)
    label_options = rank_labels(candidates, table, new)
    if choices.label is None:
        label = _first_label([name for name in label_options if name not in _spoken_for(choices)], table, about)
        notes.append(f"The label was guessed: {quoted(label)}.")
    else:
        label = _resolve([choices.label], names)[0]
    labels = _classes(label, text_of(label), table)
    rows = np.flatnonzero(labels.codes >= 0)
    notes += spelling_notes([(label, labels)], "class")

    group_options, clear, likely = rank_groups(candidates, label)
    wanted = _resolve([*(choices.features or ()), *choices.keep], names)
    group = _resolve([choices.group], names)[0] if choices.group else None
    if choices.group is None and clear and clear not in wanted:
        group = clear
        notes.append(
            f"Rows with the same {quoted(clear)} are kept in one fold, so that none is tested on its own twin."
        )
    elif choices.group is None and likely:
        notes.append(f"Values of {quoted(likely)} repeat. If such rows belong together, choose it as the group.")
    if group == label:
        raise InputError(f"{quoted(label)} cannot be both the label and the group.")
    if outside := [name for name in wanted if name in about and name not in (label, group)]:
        raise InputError(
            f"A column that describes the samples can be the label or the group, but not a feature: {listed(outside)}."
        )

    put_back = set(locate(wanted, table.columns)) if wanted else set()
    if choices.features is not None:
        barred |= {column: BY_CHOICE for column in range(len(table.columns)) if column not in put_back}
    unwanted = [(name, BY_CHOICE) for name in _resolve(choices.ignore, names)] + [(group or "", GROUP), (label, "")]
    positions = locate([name for name, _ in unwanted if name], table.columns) if len(unwanted) > 0 else []
    barred |= {
        at: why for at, (_, why) in zip(positions, [pair for pair in unwanted if pair[0]], strict=True) if at >= 0
    }
    features = choose_features(columns, rows, barred, put_back)

    ids = row_ids(table, columns.id_column)
    dataset = Dataset(
        name=table.name,
        values=features.values,
        features=features.names,
        labels=labels.codes[rows],
        classes=labels.names,
        label=label,
        categories=features.categories,
        ids=ids[rows],
        group=group,
        groups=_groups(text_of(group), rows) if group else None,
    )
    blank = np.flatnonzero(labels.codes < 0)
    unlabelled = None
    if len(blank):
        where = listed(ids[blank]) if table.samples is not None else on_lines(table.lines(blank))
        notes.append(f"Not used for training, for want of a label: {counted(len(blank), 'row')} ({where}).")
        blank = blank[table.kinds[blank].any(axis=1)]  # a broken line is not a row to classify
    if len(blank):
        values, blank_notes = code_rows(table, blank, np.array(locate(dataset.features, table.columns)), dataset)
        unlabelled = NewRows(values, table.original(blank), ids[blank], notes=tuple(blank_notes))
    return Loaded(
        replace(dataset, notes=(*notes, *features.notes, *warnings_about(dataset))),
        table,
        features.ignored,
        tuple(dict.fromkeys([*label_options, label])),
        tuple(dict.fromkeys([*group_options, *([group] if group else [])])),
        unlabelled,
        choices.label is None,
        None if columns.id_column is None else table.columns[columns.id_column],
    )


def _with_sheet(columns: Columns, sheet: Table) -> tuple[Columns, dict[str, pa.Array], dict[int, str], list[str]]:
    table = columns.table
    column, names = row_names(columns)
    if table.samples is None and table.asked.genes_in_rows is None:
        across = best_match(table.columns, sheet)[2] / len(table.columns)
        if across > best_match(names, sheet)[2] / len(names) and across > 0.2:
            columns = Columns(table := transpose(table))
            column, names = row_names(columns)
    joined = join_sheet(names, sheet)
    if len(joined.only_in_table) == len(names):
        raise InputError(
            f"No sample of {table.name} is in the sample sheet. Its samples are {listed(names)}, "
            f"and the sheet starts with {listed(joined.only_in_sheet)}."
        )
    notes = [*table.notes, *(f"Sample sheet: {note}" for note in sheet.notes), *joined.notes()]
    barred = {} if column is None else {column: "it names the samples"}
    return columns, {**table.about_samples, **joined.about}, barred, notes


def _spoken_for(choices: Choices) -> set[str | None]:
    return {*(choices.features or ()), *choices.ignore, choices.group}


def _first_label(options: list[str], table: Table, about: dict[str, pa.Array]) -> str:
    if options:
        return options[0]
    if table.samples is not None and not about:
        raise InputError(
            f"{table.name} has genes in rows and no labels. Add a sample sheet that gives each sample's class."
        )
    if len(table) == 1:
        raise InputError(f"{table.name} has only one row. Training needs rows of at least two classes.")
    raise InputError(
        f"No column of {table.name} looks like a label with two or more classes that repeat. "
        f"Choose the label from {listed(about or table.columns)}."
    )


def _resolve(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names as the table spells them."""
    wanted = list(dict.fromkeys(name.strip() for name in wanted))
    found = locate(wanted, names) if wanted else []
    for name, position in zip(wanted, found, strict=True):
        if position < 0:
            close = get_close_matches(name, names[:5_000], n=1)
            hint = f"Did you mean {quoted(close[0])}?" if close else f"The columns are {listed(names)}."
            raise InputError(f"There is no column called {quoted(name)}. {hint}")
    return [names[position] for position in found]


def _classes(label: str, texts: pa.Array, table: Table) -> Coded:
    count = variety(texts)[0]
    if count <= 10 * limits.MAX_CLASSES:  # merging spellings is slow, and would not rescue more
        labels = encode(texts, table.layout.na_is_missing)
        count = len(labels.names)
    if count > limits.MAX_CLASSES:
        raise InputError(
            f"The label {quoted(label)} has {count:,} different values, so it looks like a measurement or an "
            f"identifier. The limit is {limits.MAX_CLASSES:,} classes."
        )
    if count == 0:
        raise InputError(f"The label {quoted(label)} is empty in every row.")
    if count == 1:
        rows = "The table has only one row, so the" if len(table) == 1 else "The"
        raise InputError(
            f"{rows} label {quoted(label)} has only one class, {quoted(labels.names[0])}. At least two are needed."
        )
    return labels


def _groups(texts: pa.Array, rows: Ints) -> Ints:
    """A row without a group is a group of its own."""
    coded = encode(texts.take(rows), na_is_missing=True)
    alone = coded.codes < 0
    return np.where(alone, len(coded.names) + np.cumsum(alone) - 1, coded.codes)
