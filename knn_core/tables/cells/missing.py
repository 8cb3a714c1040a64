"""Codes that stand for a missing value: those that the user names, and those like -9999 that stand out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.support.arrays import Flags, Floats
from knn_core.support.wording import counted, listed, number, quoted
from knn_core.tables.cells.kinds import BLANK, read_spelled
from knn_core.tables.names import locate, tidy, value_key
from knn_core.tables.table import Table

type Codes = Mapping[str, Sequence[str]]  # by column
EVERY_COLUMN = "*"
_NINES = ["9" * digits + end for digits in range(2, 10) for end in ("", ".9", ".99", "8", "7")]
_USUAL_CODES = [float(sign + code) for sign in "+-" for code in (*_NINES, "777", "7777", "888", "8888", "88888")]
_FEWEST_VALUES, _MOST_FEATURES = 5, 300  # among thousands of genes, some count is 999 by chance


def with_codes_blank(table: Table, codes: Codes) -> Table:
    if not any(codes.values()):
        return table

    def is_code(texts: pa.Array, named: Sequence[str]) -> Flags:
        coded, keys = texts.dictionary_encode(), set(map(value_key, named))
        found = np.array([value_key(tidy(text)) in keys for text in coded.dictionary.to_pylist()])
        return found[coded.indices.to_numpy()]

    def by_position(names: Sequence[str]) -> dict[int, list[str]]:
        own = dict(zip(locate(list(codes), names), codes.values(), strict=True))
        return {at: [*codes.get(EVERY_COLUMN, ()), *own.get(at, ())] for at in range(len(names))}

    numbers, kinds, about = table.numbers.copy("K"), table.kinds.copy("K"), dict(table.about_samples)
    for column, named in by_position(table.columns).items():
        if named:
            blank = np.isin(numbers[:, column], _as_numbers(tuple(named)))
            if table.text_counts[column]:
                blank |= is_code(table.text(column), named)
            numbers[blank, column], kinds[blank, column] = np.nan, BLANK
    for name, named in zip(about, by_position(list(about)).values(), strict=True):
        about[name] = pc.if_else(is_code(about[name], named), "", about[name])
    return replace(table, numbers=numbers, kinds=kinds, about_samples=about)


@lru_cache(16)
def _as_numbers(codes: tuple[str, ...]) -> Floats:
    return read_spelled(pa.array(codes))[0]


def blank_far_codes(values: Floats, known: Floats, names: Sequence[str], numeric: Flags, codes: Codes) -> list[str]:
    """Blanks, in place, the usual codes that lie far outside the `known` values, and says so.

    A column whose `codes` are named as none is left alone.
    """
    if len(names) > _MOST_FEATURES or codes.get(EVERY_COLUMN) in ((), []):
        return []
    found = []
    ends = np.array([np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)])
    for column in np.flatnonzero(numeric & np.isin(ends, _USUAL_CODES).any(axis=0)).tolist():
        own, usual = values[:, column], known[:, column]
        usual = usual[~np.isnan(usual) & ~(np.isin(usual, _USUAL_CODES) & (known is values))]
        if codes.get(names[column]) in ((), []) or len(usual) < _FEWEST_VALUES or not (span := np.ptp(usual)):
            continue
        for code in np.intersect1d(own, _USUAL_CODES):
            if code > usual.max() + 5 * span or code < usual.min() - 2 * span or code < 0 <= usual.min():
                found.append(f"{number(code, 12)} in {quoted(names[column])} ({counted(np.sum(own == code), 'cell')})")
                own[own == code] = np.nan
    said = f"Taken as a code for missing, being far outside all other values: {listed(found)}."
    return [f"{said} If it is a real value, set the column's missing codes to none."] * bool(found)
