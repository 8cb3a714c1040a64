"""Whether 1,234 and 1.234 are a little over one or a little over a thousand."""

from dataclasses import replace

import numpy as np

from knn_core.support.errors import InputError
from knn_core.support.wording import named, quoted
from knn_core.tables.blocks import spread
from knn_core.tables.cells.kinds import (
    COMMA,
    PLAIN,
    POINT,
    SETTLED,
    SYMBOL,
    UNSURE_COMMA,
    UNSURE_POINT,
    matches,
    read_spelled,
)
from knn_core.tables.table import Table


def settle_decimals(table: Table, expected: str | None) -> Table:
    """Each column follows the numbers in it that can be read only one way, or else those in the rest of the file.

    `expected` is the training file's mark, for a file that shows nothing either way. Changes `numbers` in place.
    """
    mark = table.asked.decimal
    if mark not in (None, ".", ","):
        raise InputError("The decimal mark must be a point or a comma.")
    notes = table.notes + _symbol_note(table)
    if mark != "," and table.kinds.max() < COMMA and not _may_have_thousands_points(table):
        is_open = expected and table.layout.separator == ";" and not mark and not np.any(table.numbers % 1 > 0)
        return replace(table, layout=replace(table.layout, decimal=expected if is_open else "."), notes=notes)

    kinds = table.kinds * table.mostly_numbers
    rows, columns = np.nonzero(kinds == PLAIN)
    kinds[rows, columns] = read_spelled(table.raw.take(table.row_starts[rows] + table.column_starts[columns]))[1]
    lean = (kinds == COMMA).sum(axis=0) - (kinds == POINT).sum(axis=0)
    if mark is None:
        mark = ("," if lean.sum() > 0 else ".") if lean.any() else expected or _mark_without_evidence(table, kinds)
    uses_comma = np.where(lean == 0, mark == ",", lean > 0)
    thousands = kinds == np.where(uses_comma, UNSURE_POINT, UNSURE_COMMA)
    if thousands.any():
        table.numbers[thousands] = np.rint(table.numbers[thousands] * 1000)
        row, column = divmod(int(thousands.argmax()), thousands.shape[1])
        notes += (f"Numbers such as {_cell(table, row, column)} were read as {table.numbers[row, column]:.0f}.",)
    odd = np.flatnonzero((kinds == (POINT if mark == "," else COMMA)).any(axis=0))
    if len(odd):
        names = named(table.columns[column] for column in odd)
        notes += (f"Some numbers in {names} have a decimal {'point' if mark == ',' else 'comma'}, and were read so.",)
    return replace(table, layout=replace(table.layout, decimal=mark), notes=notes)


def _may_have_thousands_points(table: Table) -> bool:
    """Semicolons are the separator where people write 1.234 for 1234."""
    if table.layout.separator != ";":
        return False
    rows = table.row_starts[spread(len(table), max(2, 10_000 // len(table.columns)))]
    kinds = read_spelled(table.raw.take((rows[:, None] + table.column_starts).ravel()))[1]
    return UNSURE_POINT in kinds and POINT not in kinds


def _mark_without_evidence(table: Table, kinds: np.ndarray) -> str:
    if table.layout.separator == ",":
        return "."
    unsure = kinds == UNSURE_COMMA
    if table.layout.separator == ";":
        unsure |= (kinds == UNSURE_POINT) & (kinds == SETTLED).any(axis=0)
    if not unsure.any():
        return "."
    row, column = divmod(int(unsure.argmax()), unsure.shape[1])
    value = table.numbers[row, column]
    raise InputError(
        f"{_cell(table, row, column)} could mean {value * 1000:.0f} or {value:g}, "
        "and nothing else in the file shows which. Choose the decimal mark."
    )


def _symbol_note(table: Table) -> tuple[str, ...]:
    dressed = table.kinds > PLAIN
    columns = (
        np.flatnonzero(dressed.any(axis=0) & table.mostly_numbers)[:300] if dressed.any() else np.empty(0, np.int64)
    )
    firsts = table.raw.take(table.row_starts[dressed[:, columns].argmax(axis=0)] + table.column_starts[columns])
    names = [table.columns[column] for column in columns[matches(firsts, SYMBOL)]]
    return (f"The numbers in {named(names)} were read without their currency or percent signs.",) if names else ()


def _cell(table: Table, row: int, column: int) -> str:
    return f"{quoted(table.text(column, np.array([row]))[0].as_py())} on line {table.lines(row, column)[0]}"
