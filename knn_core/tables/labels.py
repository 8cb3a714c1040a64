"""Which rows are trained on, and the label of each: its kind, and its class or its number."""

import re
from collections.abc import Mapping
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.data.dataset import CLASSES, NUMBERS, sorted_names
from knn_core.support import limits
from knn_core.support.arrays import Flags, Floats
from knn_core.support.errors import InputError
from knn_core.support.wording import named, quoted
from knn_core.tables.cells.categories import NO_VALUE, Coded, encode, respell
from knn_core.tables.cells.kinds import MISSING_NUMBER, matches, read_spelled
from knn_core.tables.cells.missing import blank_far_codes
from knn_core.tables.cells.orders import natural_order
from knn_core.tables.choices import Choices
from knn_core.tables.conditions import Column, rows_where
from knn_core.tables.guessing import vocabulary
from knn_core.tables.guessing.columns import variety
from knn_core.tables.names import words
from knn_core.tables.table import CATEGORY, NUMBER, ORDERED, SAMPLE, Table

_NOTHING = rf"(?i)^\s*({'|'.join(map(re.escape, MISSING_NUMBER))})?\s*$"


def rows_kept(table: Table, about: Mapping[str, pa.Array], choices: Choices, strict: bool = True) -> Flags:
    """`about` describes the samples. If `strict`, a value that a column never has is taken for a slip."""
    about = ({SAMPLE: pa.array(table.samples)} if table.samples else {}) | dict(about)

    def column(name: str) -> Column:
        if name in about:
            return Column(about[name], None, strict)
        position = table.columns.index(name)
        texts, numbers, kind = table.text(position), table.numbers[:, [position]], choices.types.get(name, NUMBER)
        if kind not in (NUMBER, CATEGORY):
            levels = natural_order(encode(texts, False).names) if kind == ORDERED else kind
            return Column(texts, None, strict, tuple(levels or ()))
        if kind == NUMBER and blank_far_codes(numbers, numbers, [name], np.ones(1, bool), choices.missing):
            texts = pc.if_else(np.isnan(numbers[:, 0]), "", texts)
        return Column(texts, numbers[:, 0], strict and not table.mostly_numbers[position])

    each = (rows_where(condition, [*about, *table.columns], column) for condition in choices.where)
    return reduce(np.logical_and, each, np.ones(len(table), dtype=bool))


def renamed(coded: Coded, classes: Mapping[str, str]) -> Coded:
    """Classes that get one name are merged. One that gets a blank name has no value."""
    if not classes:
        return coded
    known = respell(pa.array(list(classes)), coded.names, False).spelled()
    names = [dict(zip(known, classes.values(), strict=True)).get(name, name) for name in coded.names]
    unchanged = [name for name in coded.names if name not in known]
    names = respell(pa.array(names), unchanged, False).spelled().tolist()  # "Sick" joins a class called "sick"
    left = sorted_names(filter(None, names))
    codes = np.array([*(left.index(name) if name else NO_VALUE for name in names), NO_VALUE])
    return Coded(codes[coded.codes], left, coded.merged)


def guess_task(label: str, column: Column) -> tuple[str, bool]:
    """The kind of label, and whether it is plainly a measurement. A rating from 1 to 5 is taken for classes."""
    numbers = numbers_of(column)
    values, sizes = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    rows = int(sizes.sum())
    if rows < 0.8 * np.sum(~matches(column.texts, _NOTHING)) or matches(column.texts[:200], r"^\s*0\d").any():
        return CLASSES, False
    has_fractions, seldom_repeats = (values % 1).any(), len(values) > max(5, rows / 3)
    if len(values) > 20 and (has_fractions or seldom_repeats) and sizes.min() < 3:
        return NUMBERS, True
    if has_fractions:
        return NUMBERS if len(values) > max(2, min(10, rows / 2)) else CLASSES, False
    # Codes for classes have about equally many rows each, or a name that says what they are.
    are_codes = len(values) <= 10 or bool(sizes.min() >= 5 and sizes.max() <= 3 * sizes.min())
    are_codes |= bool(vocabulary.CODES.fullmatch(words(label)))
    return NUMBERS if seldom_repeats or not are_codes else CLASSES, False


def numbers_of(column: Column) -> Floats:
    return read_spelled(column.texts)[0] if column.numbers is None else column.numbers


def _written(texts: pa.Array, rows: Flags) -> list[str]:
    return texts.filter(rows & ~matches(texts, _NOTHING)).unique().to_pylist()


def about_non_numbers(label: str, texts: pa.Array, unread: Flags) -> list[str]:
    written = _written(texts, unread)
    return [f"In the label {quoted(label)}, what is no number counts as blank: {named(written)}."] * bool(written)


def read_numbers(label: str, column: Column, kept: Flags, choices: Choices, notes: list[str]) -> Floats:
    """NaN where a row has none, or is not `kept`."""
    numbers = np.where(kept & np.isfinite(numbers_of(column)), numbers_of(column), np.nan)
    if choices.classes:
        raise InputError(f"{quoted(label)} is read as a number, so it has no classes to rename or drop.")
    if np.isnan(numbers).all():
        unread = _written(column.texts, kept)
        raise InputError(
            f"The label {quoted(label)} has no numbers to predict" + f": it has {named(unread)}" * bool(unread) + "."
        )
    if np.nanmax(np.abs(numbers)) > limits.MAX_LABEL:
        raise InputError(f"The label {quoted(label)} has a number beyond the limit of {limits.MAX_LABEL:g}.")
    notes += about_non_numbers(label, column.texts, kept & np.isnan(numbers))
    notes += blank_far_codes(as_column := numbers[:, None], as_column, [label], np.ones(1, bool), choices.missing)
    if np.nanmax(numbers) - np.nanmin(numbers) < 1 / limits.MAX_LABEL:
        raise InputError(
            f"The label {quoted(label)} is {np.nanmin(numbers):g} throughout, so there is nothing to predict."
        )
    return numbers


def read_classes(
    label: str, texts: pa.Array, table: Table, kept: Flags, classes: Mapping[str, str]
) -> tuple[Coded, Flags, tuple[str, ...]]:
    """The classes of the rows that are `kept`, those rows less the dropped classes', and the classes as read."""
    own = texts if kept.all() else pc.if_else(kept, texts, "")
    count = variety(own)[0]
    if count <= 10 * limits.MAX_CLASSES:  # merging spellings is slow, and would not rescue more
        labels = renamed(as_read := encode(own, table.layout.na_is_missing), classes)
        count, kept = len(labels.names), kept & ((labels.codes >= 0) | (as_read.codes < 0))
        every = encode(texts, table.layout.na_is_missing).names if classes else ()
        if unknown := respell(pa.array(list(classes), pa.string()), every, False).names[len(every) :]:
            raise InputError(f"{quoted(label)} has no class called {named(unknown)}. It has {named(every)}.")
    if count > limits.MAX_CLASSES:
        raise InputError(
            f"The label {quoted(label)} has {count:,} different values, so it looks like a measurement or an "
            f"identifier. The limit is {limits.MAX_CLASSES:,} classes."
        )
    if count == 0:
        raise InputError(f"The label {quoted(label)} is empty in every row{' that is left' * (not kept.all())}.")
    if count == 1:
        rows = "The table has only one row, so the" if len(table) == 1 else "The"
        left = " left" * (not kept.all() or bool(classes))
        raise InputError(
            f"{rows} label {quoted(label)} has only one class{left}, {quoted(labels.names[0])}. "
            "At least two are needed."
        )
    return labels, kept, as_read.names
