"""Joining a sample sheet to a table by sample name."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knn_core.support.errors import InputError
from knn_core.support.wording import counted, named, quoted
from knn_core.tables.genes.matrix import sample_key
from knn_core.tables.guessing.columns import Columns
from knn_core.tables.names import tidy
from knn_core.tables.table import Table

MOST_SHEET_COLUMNS = 500
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    tidy,
    sample_key,
    lambda name: sample_key(name, by_folder=True),
    lambda name: sample_key(name).lstrip("0"),
)


@dataclass(frozen=True, eq=False)
class Joined:
    about: dict[str, pa.Array]  # the sheet's other columns, in the table's order; blank for a sample it lacks
    only_in_table: list[str]
    only_in_sheet: list[str]

    def notes(self) -> list[str]:
        sides = (("The sample sheet lacks", self.only_in_table), ("Only the sample sheet has", self.only_in_sheet))
        return [f"{what} {counted(len(names), 'sample')}: {named(names)}." for what, names in sides if names]


def row_names(columns: Columns) -> tuple[int | None, list[str]]:
    """The column that names the rows (None for a gene matrix), and the names."""
    if columns.table.samples is not None:
        return None, list(columns.table.samples)
    column = columns.id_column or 0
    return column, [tidy(text) for text in columns.text(column).to_pylist()]


def best_match(names: Sequence[str], sheet: Table) -> tuple[int, Callable[[str], str], int]:
    """The sheet's column that holds most of these names, how to compare them, and how many it holds."""
    best: tuple[int, Callable[[str], str], int] = (0, tidy, 0)
    for key in _SPELLINGS:
        wanted = {key(name) for name in names} - {""}
        if best[2] == len(set(names)) or (key is not tidy and len(wanted) < len(set(names) - {""})):
            continue
        # On a draw, a named column beats the row numbers that pandas and R put first.
        for column in sorted(range(len(sheet.columns))[:50], key=lambda column: not sheet.headings[column]):
            count = len(wanted.intersection(key(tidy(text)) for text in sheet.text(column).unique().to_pylist()))
            if count > best[2]:
                best = (column, key, count)
    return best


def starts_with_a_sample(sheet: Table, table: Table) -> bool:
    """Whether what was taken for the sheet's column names is really its first sample."""
    for names in (row_names(Columns(table))[1], *[table.columns[1:]] * (table.samples is None)):
        column, key, count = best_match(names, sheet)
        if count and sheet.layout.header and key(sheet.headings[column]) in set(map(key, names)) - {""}:
            return True
    return False


def join_sheet(names: Sequence[str], sheet: Table) -> Joined:
    column, key, _ = best_match(names, sheet)
    own = [tidy(text) for text in sheet.text(column).to_pylist()]
    keys = [key(name) for name in own]
    rows = {name: row for row, name in enumerate(keys) if name}
    found = np.array([rows.get(key(name), -1) for name in names], dtype=np.int64)
    others = {
        name: sheet.text(other) for other, name in enumerate(sheet.columns[:MOST_SHEET_COLUMNS]) if other != column
    }

    matched = {keys[row] for row in found[found >= 0]}
    if any(count > 1 for name, count in Counter(keys).items() if name in matched):
        last = np.array([rows[name] if name in matched else row for row, name in enumerate(keys)])
        for heading, texts in others.items():
            for row in np.flatnonzero(np.array(texts.to_pylist()) != np.array(texts.take(last).to_pylist()))[:1]:
                first, second = sheet.lines(np.array([row, last[row]]))
                raise InputError(
                    f"The sample sheet has {quoted(own[row])} on lines {first} and {second}, "
                    f"with different values for {quoted(heading)}."
                )
    indices = pa.array(found, mask=found < 0)
    return Joined(
        {name: texts.take(indices).fill_null("") for name, texts in others.items()},
        [name for name, row in zip(names, found, strict=True) if row < 0],
        [name for name, own_key in zip(own, keys, strict=True) if name and own_key not in matched],
    )
