"""From a Table to a Dataset: the label, the group, the features and the rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knn_core.analysis.dependence import find_copies_beyond_chance
from knn_core.data.dataset import CLASSES, NUMBERS, Dataset, banded
from knn_core.support import limits
from knn_core.support.arrays import Ints
from knn_core.support.errors import InputError
from knn_core.support.notes import TRAINING, noted
from knn_core.support.wording import counted, named, quoted
from knn_core.tables.cells.missing import with_codes_blank
from knn_core.tables.checks import giveaways, recodings, warnings_about
from knn_core.tables.choices import Choices
from knn_core.tables.conditions import Column, column_and_condition
from knn_core.tables.genes.matrix import transpose
from knn_core.tables.genes.sample_sheet import best_match, join_sheet, row_names
from knn_core.tables.grouping import Grouper, with_copies
from knn_core.tables.guessing.columns import Columns
from knn_core.tables.guessing.features import BY_CHOICE, choose_features, spelling_notes
from knn_core.tables.guessing.roles import find_candidates, rank_groups, rank_labels, with_pairs
from knn_core.tables.guessing.subjects import column_behind
from knn_core.tables.labels import guess_task, read_classes, read_numbers, rows_kept
from knn_core.tables.names import on_lines, resolve
from knn_core.tables.new_rows import row_ids
from knn_core.tables.table import NUMBER, Table

WHICH_LABEL = "Choose the label to predict"
GROUP, SPLIT, RECODED = "it is the group", "the rows are split by it", "it is the label again, recoded"


@dataclass(frozen=True, eq=False)
class Loaded:
    dataset: Dataset
    table: Table  # as it was used: a sample sheet can show that genes are in rows after all
    ignored: dict[str, str]  # column -> why it is not a feature
    label_options: tuple[str, ...]
    group_options: tuple[str, ...]
    unlabelled: Ints  # the table's rows that have values but no label
    classes_as_read: tuple[str, ...]  # before any was renamed or dropped
    is_measurement: bool  # whether the label plainly is one, however it was read
    conversions: tuple[str, ...]  # how reading changed any values


GUESS_ALL = Choices()


def build_dataset(
    table: Table, choices: Choices = GUESS_ALL, sheet: Table | None = None, lacking: Collection[str] = ()
) -> Loaded:
    """`sheet` is a sample sheet. A column that the table to be classified is `lacking` is likely the label."""
    columns, about, barred, notes = _with_sheet(Columns(table), sheet)
    table, about = columns.table, with_pairs(about)
    choices = choices.spelled_as([*about, *table.columns])
    if choices.missing or choices.types or choices.wanted:
        blanked = with_codes_blank(replace(table, about_samples=about), choices.missing)
        table, about = replace(blanked, about_samples=table.about_samples), dict(blanked.about_samples)
        columns = Columns(table, choices.types, choices.wanted)

    text_columns = np.count_nonzero(~table.mostly_numbers & (table.text_counts > 0))
    if text_columns > limits.MAX_ONE_HOT_COLUMNS and choices.features is None:
        raise InputError(
            f"The table has {text_columns:,} columns of text. The limit is {limits.MAX_ONE_HOT_COLUMNS:,} categories."
        )

    candidates = find_candidates(columns, about, lacking)
    label_options = rank_labels(
        candidates, table, choices.task, {*lacking, *(name for name, role in table.roles.items() if role[0] == "c")}
    )
    label = choices.label or _guess_label(label_options, choices, table, about, notes)
    if not (kept := rows_kept(table, about, choices)).any():
        raise InputError(f"No row has {' and '.join(choices.where)}.")
    position = None if label in about else table.columns.index(label)
    own = Column(about[label]) if position is None else Column(columns.text(position), table.numbers[:, position])
    guess, is_measurement = guess_task(label, own) if _may_be_numbers(label, columns, choices) else (CLASSES, False)
    if (choices.task or guess) == NUMBERS:
        numbers, classes_as_read = read_numbers(label, own, kept, choices, notes), tuple[str, ...]()
        truth, has_label = banded(numbers[~np.isnan(numbers)]), ~np.isnan(numbers)
        notes += [f"{quoted(label)} is taken for a number to predict, not for classes."] * (choices.task is None)
    else:
        labels, kept, classes_as_read = read_classes(label, own.texts, table, kept, choices.classes)
        truth, has_label = {"labels": labels.codes[labels.codes >= 0], "classes": labels.names}, labels.codes >= 0
        notes += spelling_notes([(label, labels)], "class")
        notes += _about_numbered_classes(label, labels.names, guess, choices)
    if not kept.all():
        notes.append(f"Left out by your choice of rows and classes: {np.sum(~kept):,} of {counted(len(kept), 'row')}.")
    rows = np.flatnonzero(has_label)

    group_options, clear, likely = rank_groups(candidates, label)
    split_by, *condition = column_and_condition(choices.split_by or "", [*about, *table.columns])
    split_by = split_by and resolve([split_by], [*about, *table.columns])[0]
    if label in (choices.group, split_by):
        raise InputError(f"{quoted(label)} cannot be the label and also decide how the rows are split.")
    if choices.group and split_by:
        raise InputError("Rows can be kept in groups or split by a column, but not both.")
    roles = {_column_of(choices.group, table): GROUP, split_by: SPLIT, label: ""}
    features = choose_features(columns, rows, *_barred_and_put_back(table, choices, roles, barred), choices.missing)

    ids = row_ids(table, columns.id_column)
    rules: dict[str, Any] = {name: getattr(choices, name) for name in ("missing", "classes", "where")}
    rules["levels"] = features.levels
    dataset = Dataset(
        name=table.name,
        values=features.values,
        features=features.names,
        **truth,
        label=label,
        categories=features.categories,
        ids=ids[rows],
        id_column=None if columns.id_column is None else table.columns[columns.id_column],
        read_as=replace(table.schema, **rules) if any(rules.values()) else table.schema,
    )
    ignored = dict.fromkeys(recodings(dataset, choices.wanted), RECODED)
    if ignored:
        notes.append(f"Left out, for being the label again in another form: {named(ignored)}.")
        dataset = dataset.without(ignored)
    grouper = Grouper(columns, about, rows)
    if choices.group:
        dataset = with_copies(grouper.by_subject(dataset, choices.group), find_copies_beyond_chance(dataset))
    else:
        found, measured = (
            (dataset, False) if choices.group == "" else grouper.found(dataset, clear, choices.split_by is None)
        )
        dataset = grouper.by_hand(dataset, found, split_by, *condition) if split_by else found
        column = _column_of(found.group or found.split_by, table)
        if column and not measured and column not in choices.wanted and dataset.features != (column,):
            ignored[column] = GROUP if found.group else SPLIT
            dataset = dataset.without([column]) if column in dataset.features else dataset
        elif likely and choices.group is None and not (found.group or dataset.split_by):
            notes.append(f"Values of {quoted(likely)} repeat. If such rows belong together, choose it as the group.")

    unlabelled = _unlabelled(table, np.flatnonzero(kept & ~has_label), ids, notes)
    dataset = replace(dataset, giveaways=giveaways(dataset))
    warnings = noted(TRAINING, [*features.notes, *warnings_about(dataset)], warning=True)
    return Loaded(
        replace(dataset, notes=noted(TRAINING, notes) + dataset.notes + warnings),
        table,
        features.ignored | ignored,
        tuple(dict.fromkeys([*label_options, label])),
        tuple(dict.fromkeys([*group_options, *filter(None, [dataset.group])])),
        unlabelled,
        classes_as_read,
        is_measurement,
        (*table.conversions, *features.conversions),
    )


def _may_be_numbers(label: str, columns: Columns, choices: Choices) -> bool:
    declared = {**columns.table.types, **choices.types}.get(label, NUMBER)
    return declared == NUMBER and not choices.classes


def _about_numbered_classes(label: str, classes: tuple[str, ...], guess: str, choices: Choices) -> list[str]:
    if guess == NUMBERS:
        return [f"{quoted(label)} looks like a measurement, but each of its {len(classes):,} numbers is a class here."]
    is_scale = len(classes) > 3 and all(name.lstrip("-").isdecimal() for name in classes) and choices.task is None
    return [f"{quoted(label)} is taken for classes. If its numbers are amounts, choose to predict numbers."] * is_scale


def _column_of(group: str | None, table: Table) -> str:
    """The table's own column behind a group, if there is one."""
    return next((name for name in (group, column_behind(group or "")[0]) if name in table.columns), "") or ""


def _with_sheet(
    columns: Columns, sheet: Table | None
) -> tuple[Columns, dict[str, pa.Array], dict[int, str], list[str]]:
    """The columns, what else is known about each row, the column that the join used up, and the notes so far."""
    table = columns.table
    if sheet is None:
        return columns, dict(table.about_samples), {}, list(table.notes)
    column, names = row_names(columns)
    if table.samples is None and table.asked.genes_in_rows is None:
        across = best_match(table.columns, sheet)[2] / len(table.columns)
        if across > best_match(names, sheet)[2] / len(names) and across > 0.2:
            columns = Columns(table := transpose(table))
            column, names = row_names(columns)
    joined = join_sheet(names, sheet)
    if len(joined.only_in_table) == len(names):
        raise InputError(
            f"No sample of {table.name} is in the sample sheet. Its samples are {named(names)}, "
            f"and the sheet starts with {named(joined.only_in_sheet)}.{_if_unnamed(table)}"
        )
    notes = [*table.notes, *(f"Sample sheet: {note}" for note in sheet.notes), *joined.notes()]
    barred = {} if column is None else {column: "it names the samples"}
    return columns, {**table.about_samples, **joined.about}, barred, notes


def _barred_and_put_back(
    table: Table, choices: Choices, roles: dict[str, str], barred: dict[int, str]
) -> tuple[dict[int, str], set[int]]:
    position = {name: column for column, name in enumerate(table.columns)}
    wanted = [name for name in choices.wanted if name not in roles]
    if outside := [name for name in wanted if name not in position]:
        raise InputError(f"What describes the samples can be the label or the group, not a feature: {named(outside)}.")
    put_back = {position[name] for name in wanted}
    if choices.features is not None:
        barred = barred | {column: BY_CHOICE for column in position.values() if column not in put_back}
    reasons = dict.fromkeys(choices.ignore, BY_CHOICE) | roles
    return barred | {position[name]: reason for name, reason in reasons.items() if name in position}, put_back


def _unlabelled(table: Table, rows: Ints, ids: NDArray[Any], notes: list[str]) -> Ints:
    if len(rows):
        where = named(ids[rows]) if table.samples is not None else on_lines(table.lines(rows))
        notes.append(f"Left out of training for having no label: {counted(len(rows), 'row')} ({where}).")
    return rows[table.kinds[rows].any(axis=1)]  # a broken line is not a row to classify


def _if_unnamed(table: Table) -> str:
    advice = " The file has no line of sample names, as when HTSeq wrote it. Add one at its top, to match the sheet."
    return advice * (table.samples is not None and not table.layout.header)


def _guess_label(
    options: list[str], choices: Choices, table: Table, about: dict[str, pa.Array], notes: list[str]
) -> str:
    spoken_for = {*choices.wanted, *choices.ignore, choices.group, choices.split_by}
    if label := next((name for name in options if name not in spoken_for), None):
        notes.append(f"The label was guessed: {quoted(label)}.")
        return label
    if table.samples is not None and len(table) == 1 and table.format == "counts":
        raise InputError(
            f"{table.name} holds the counts of one sample, as HTSeq and STAR write them. Give all the samples' files "
            "at once, or their folder, and a sample sheet that gives each sample's class."
        )
    if table.samples is not None and not about:
        raise InputError(
            f"{table.name} has genes in rows and no labels. Add a sample sheet that gives each sample's class."
            + _if_unnamed(table)
        )
    if len(table) == 1:
        raise InputError(f"{table.name} has only one row. Training needs rows of at least two classes.")
    if choices.task == NUMBERS and not about:
        numbers = [name for name, numeric in zip(table.columns, table.mostly_numbers, strict=True) if numeric]
        choice = f" {WHICH_LABEL}, from {named(numbers)}." * bool(numbers)
        raise InputError(f"No column of {table.name} is plainly the number to predict.{choice}")
    raise InputError(
        f"No column of {table.name} looks like a label with two or more classes. {WHICH_LABEL}, which may be a "
        f"number, from {named(about or table.columns)}."
    )
