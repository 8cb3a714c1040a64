"""Which rows are trained on, and the class of each."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.data.dataset import sorted_names
from knn_core.support import limits
from knn_core.support.arrays import Flags
from knn_core.support.errors import InputError
from knn_core.support.wording import named, quoted
from knn_core.tables.cells.categories import NO_VALUE, Coded, encode, respell
from knn_core.tables.conditions import Column, rows_where
from knn_core.tables.guessing.columns import variety
from knn_core.tables.table import SAMPLE, Table


def rows_kept(table: Table, about: Mapping[str, pa.Array], where: Sequence[str], strict: bool = True) -> Flags:
    """`about` describes the samples. If `strict`, a value that a column never has is taken for a slip."""
    about = ({SAMPLE: pa.array(table.samples)} if table.samples else {}) | dict(about)

    def column(name: str) -> Column:
        if name in about:
            return Column(about[name], None, strict)
        position = table.columns.index(name)
        return Column(table.text(position), table.numbers[:, position], strict)

    each = (rows_where(condition, [*about, *table.columns], column) for condition in where)
    return reduce(np.logical_and, each, np.ones(len(table), dtype=bool))


def renamed(coded: Coded, classes: Mapping[str, str]) -> Coded:
    """Classes that get one name are merged. One that gets a blank name has no value."""
    if not classes:
        return coded
    known = respell(pa.array(list(classes)), coded.names, False).spelled()
    names = [dict(zip(known, classes.values(), strict=True)).get(name, name) for name in coded.names]
    left = sorted_names(filter(None, names))
    codes = np.array([*(left.index(name) if name else NO_VALUE for name in names), NO_VALUE])
    return Coded(codes[coded.codes], left, coded.merged)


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
