"""Numbers with a unit typed after them, such as 39.1 mm."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from knn_core.data.schema import Schema
from knn_core.support import limits
from knn_core.support.errors import InputError
from knn_core.support.wording import listed, quoted
from knn_core.tables.cells.kinds import PLAIN, TEXT, read_spelled
from knn_core.tables.table import Table

_WITH_UNIT = re.compile(
    r"\s*[-+]?[\d.,]*\d\s?(?P<unit>(?i:[µμnmck]m|[µμnmk]g|[µμmd]l|ms|sec|min|hrs|°[CF]?|ft|lbs?|oz|mph|km/h|b?hp|cc|"
    r"kwh?|[kmg]b|[kmg]?hz|bpm|mmhg|kcal|ppm|[µμnm]?(g|mol)/[dm]?l|sq ?ft|c?m[23²³]|days|weeks|months|years|yrs)|"
    r"[mglsh]|(?<=\s)[LVW]|in)\s*"
)


def without_units(table: Table, like: Schema | None) -> Table:
    """Read as numbers each column of mostly text, all of it numbers with one unit. Changes `numbers` in place."""
    units = {}
    for column in np.flatnonzero((table.kinds[:50] == TEXT).any(axis=0))[: limits.MAX_ONE_HOT_COLUMNS]:
        first = (table.kinds[:50, column] == TEXT).argmax(keepdims=True)
        if not (found := _WITH_UNIT.fullmatch(table.text(column, first)[0].as_py())):
            continue
        rows, name, unit = np.flatnonzero(table.kinds[:, column] == TEXT), table.columns[column], found["unit"]
        bare = pc.replace_substring_regex(table.text(column, rows), rf"\Q{unit}\E\s*$", "")
        numbers, kinds = read_spelled(bare)
        if (kinds >= PLAIN).all() and len(rows) > np.count_nonzero(table.kinds[:, column] >= PLAIN):
            if like is not None and like.units.get(name, unit).casefold() != unit.casefold():
                raise InputError(f"{quoted(name)} is in {unit} here, but in {like.units[name]} in the training file.")
            table.numbers[rows, column], table.kinds[rows, column], units[name] = numbers, kinds, unit
    if not units:
        return table
    note = f"Read as numbers, without their units: {listed([f'{quoted(name)} ({units[name]})' for name in units])}."
    return replace(table, units=units, notes=(*table.notes, note))
