"""Choosing the feature columns and coding them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knn_core.support import limits
from knn_core.support.arrays import Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.wording import listed, named, quoted
from knn_core.tables.cells.categories import Coded, encode, respell
from knn_core.tables.cells.kinds import NA_WORDS
from knn_core.tables.cells.missing import Codes, blank_far_codes
from knn_core.tables.cells.orders import natural_order
from knn_core.tables.cells.values import read_values, without_variation
from knn_core.tables.guessing.columns import CONSTANT, EMPTY, Columns
from knn_core.tables.table import CATEGORY, NUMBER, Type

BY_CHOICE = "it was left out by choice"


@dataclass(frozen=True, eq=False)
class Features:
    names: tuple[str, ...]
    values: Floats
    categories: dict[str, tuple[str, ...]]
    levels: dict[str, tuple[str, ...]]
    ignored: dict[str, str]
    notes: list[str]
    conversions: list[str]  # how values were changed


def choose_features(
    columns: Columns, rows: Ints, barred: dict[int, str], put_back: set[int], missing: Codes
) -> Features:
    """`barred` gives the reason for each column that must not be used; a blank one is not reported."""
    table = columns.table
    reasons = {column: reason for column, reason in columns.reasons.items() if column not in put_back}
    for column, reason in barred.items():
        reasons[column] = reasons.get(column, reason) if reason == BY_CHOICE else reason
    is_open = np.ones(len(table.columns), dtype=bool)
    is_open[list(reasons)] = False

    empty, constant = without_variation(table.numbers, rows, np.flatnonzero(is_open & columns.numeric))
    for column in empty:
        if columns.types.get(column) == NUMBER and table.text_counts[column]:
            example = next(filter(None, columns.text(column).to_pylist()))
            raise InputError(f"{quoted(table.columns[column])} cannot be read as numbers: it has {quoted(example)}.")
    reasons |= dict.fromkeys(empty.tolist(), EMPTY)
    reasons |= {column: CONSTANT for column in constant.tolist() if column not in put_back}
    coded: dict[int, Coded] = {}
    width = 0
    for column in np.flatnonzero(is_open & ~columns.numeric).tolist():
        codes = _coded(columns, column, rows, columns.types.get(column, CATEGORY))
        has_gaps = (codes.codes < 0).any()  # a column of ticks and blanks does vary
        if not codes.names or (len(codes.names) == 1 and not has_gaps and column not in put_back):
            reasons[column] = CONSTANT if codes.names else EMPTY
            continue
        coded[column] = codes
        width += len(codes.names)
        if width > limits.MAX_ONE_HOT_COLUMNS:
            widest = sorted(coded, key=lambda column: -len(coded[column].names))
            raise InputError(
                f"The text columns have more than {limits.MAX_ONE_HOT_COLUMNS:,} categories between them, which is "
                f"the limit. Leave some out, starting with {named(table.columns[column] for column in widest[:3])}."
            )

    is_open[list(reasons)] = False
    used = np.flatnonzero(is_open)
    ignored = {table.columns[column]: reason for column, reason in sorted(reasons.items()) if reason}
    if not len(used):
        why = listed([f"{quoted(name)} ({reason})" for name, reason in ignored.items()])
        raise InputError(
            "No column is left to use as a feature. "
            + (
                f"Left out: {why}."
                if why
                else "There is only the label. If the file has more columns, choose its separator."
            )
        )
    if len(used) > limits.MAX_FEATURES:
        raise InputError(f"The table has {len(used):,} features. The limit is {limits.MAX_FEATURES:,}.")

    values, notes = read_values(table, rows, used, columns.numeric[used])
    for column, codes in coded.items():
        values[:, np.searchsorted(used, column)] = np.where(codes.codes < 0, np.nan, codes.codes)
    by_name = {table.columns[column]: codes for column, codes in coded.items()}
    names = tuple([table.columns[column] for column in used.tolist()])
    levels = {table.columns[at]: coded[at].names for at in coded if columns.types.get(at, CATEGORY) != CATEGORY}
    categories = {name: codes.names for name, codes in by_name.items() if name not in levels}
    codes_found = blank_far_codes(values, values, names, columns.numeric[used], missing)
    notes += codes_found + spelling_notes(list(by_name.items()), "category")
    return Features(
        names, values, categories, levels, ignored, notes, [note.partition(" If it is")[0] for note in codes_found]
    )


def _coded(columns: Columns, column: int, rows: Ints, kind: Type) -> Coded:
    texts, na_is_missing = columns.text(column).take(rows), columns.table.layout.na_is_missing
    coded, name = encode(texts, na_is_missing), quoted(columns.table.columns[column])
    if kind == CATEGORY:
        return coded
    levels = natural_order(coded.names) if isinstance(kind, str) else tuple(dict.fromkeys(kind))
    if levels is None:
        raise InputError(f"The order of {name} is not plain. List its values from the lowest up: {named(coded.names)}.")
    if unplaced := (coded := respell(texts, levels, na_is_missing)).names[len(levels) :]:
        raise InputError(f"The order of {name} lacks {named(unplaced)}. Add each, or name it as a missing code.")
    return coded


def spelling_notes(columns: Sequence[tuple[str, Coded]], noun: str) -> list[str]:
    notes = []
    merged = [
        f"{quoted(old)} as {quoted(new)} in {quoted(name)}" for name, coded in columns for old, new in coded.merged
    ]
    if merged:
        notes.append(f"Spellings that differ only in case, spaces or a final point are one {noun}: {listed(merged)}.")
    kept = [
        f"{quoted(value)} in {quoted(name)}"
        for name, coded in columns
        for value in coded.names
        if value.casefold() in NA_WORDS
    ]
    if kept:
        notes.append(f"Kept as a {noun}: {listed(kept)}. If it marks a missing value, choose to read NA as missing.")
    return notes
