"""Numbers that are written with more than digits: 39.1 mm, <0.05 and 1:07.

Such a cell always gets its number. It also counts as one, and no longer as text, where its column bears that out.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.data.schema import Schema
from knn_core.support import limits
from knn_core.support.arrays import Floats
from knn_core.support.errors import InputError
from knn_core.support.wording import listed, quoted
from knn_core.tables.blocks import spread
from knn_core.tables.cells.kinds import PLAIN, SETTLED, TEXT, Kinds, matches, read_spelled
from knn_core.tables.guessing import vocabulary
from knn_core.tables.names import words
from knn_core.tables.table import Table

_WITH_UNIT = re.compile(
    r"\s*[<>≤≥]?=? ?[-+]?[\d.,]*\d\s?(?P<unit>(?i:[µμnmck]m|[µμnmk]g|[µμmd]l|ms|sec|min|hrs|°[CF]?|ft|lbs?|oz|mph|km/h|"
    r"b?hp|cc|kwh?|[kmg]b|[kmg]?hz|bpm|mmhg|kcal|ppm|[µμnm]?(g|mol)/[dm]?l|sq ?ft|c?m[23²³]|days|weeks|months|years|"
    r"yrs)|[mglsh]|(?<=\s)[LVW]|in)\s*"
)
_BOUND = r"^\s*[<>≤≥]=?\s*"
_DURATION = r"^\s*((?P<hours>\d+):)??(?P<minutes>\d+):(?P<seconds>[0-5]\d([.,]\d+)?)\s*$"
_UNITS = "Read as numbers, without their units: {}."
_BOUNDS = "A value below a limit was taken as half of it, and one above a limit as a tenth more: {}."
_DURATIONS = "Read as lengths of time, so that 1:07 is 67: {}."


class _Reading(NamedTuple):
    numbers: Floats
    kinds: Kinds
    note: str
    example: str
    convincing: bool  # whether the column is one of numbers, for all that these cells show


def with_notations(table: Table, like: Schema | None) -> Table:
    """Changes `numbers` and `kinds` in place."""
    units: dict[str, str] = {}
    notes: dict[str, list[str]] = {}
    for column in np.flatnonzero(table.text_counts)[: limits.MAX_ONE_HOT_COLUMNS]:
        rows, name = np.flatnonzero(table.kinds[:, column] == TEXT), table.columns[column]
        if not matches(table.text(column, rows[spread(len(rows), 200)]), r"^\s*[-+<>≤≥\d.,]").any():
            continue
        for found in _readings(table, column, table.text(column, rows), like):
            if not (fits := found.kinds >= PLAIN).any():
                continue
            table.numbers[rows[fits], column] = found.numbers[fits]
            if found.convincing:
                table.kinds[rows[fits], column] = found.kinds[fits]
                notes.setdefault(found.note, []).append(f"{quoted(name)} ({found.example})")
                units |= {name: found.example} if found.note == _UNITS else {}
    said = tuple(note.format(listed(columns)) for note, columns in notes.items())
    return (
        replace(table, units=units, notes=table.notes + said, conversions=table.conversions + said) if said else table
    )


def _readings(table: Table, column: np.integer, texts: pa.Array, like: Schema | None) -> Iterator[_Reading]:
    name, plain = table.columns[column], table.number_counts[column]
    found = next(filter(None, map(_WITH_UNIT.fullmatch, texts[:3].to_pylist())), None)
    if unit := found and found["unit"]:
        trained = like.units.get(name) if like else None
        if trained and trained.casefold() != unit.casefold():
            raise InputError(f"{quoted(name)} is in {unit} here, but in {trained} in the training file.")
        texts = pc.replace_substring_regex(texts, rf"\Q{unit}\E\s*$", "")
        numbers, kinds = read_spelled(texts)
        is_its_unit = (kinds >= PLAIN)[~matches(texts, _BOUND)].all() and len(texts) > plain
        if is_its_unit or trained:
            yield _Reading(numbers, kinds, _UNITS, unit, True)
            plain += np.count_nonzero(kinds >= PLAIN)
    if (bounded := matches(texts, _BOUND)).any():
        limit, kinds = read_spelled(pc.if_else(bounded, pc.replace_substring_regex(texts, _BOUND, ""), ""))
        numbers = limit + np.abs(limit) * np.where(matches(texts, r"^\s*[<≤]"), -0.5, 0.1)
        # Among bands, such as <18, 18-65 and >65, a bound is the name of a category.
        convincing = like is not None or (plain > 0 and (kinds >= PLAIN).sum() + plain > 0.5 * (len(texts) + plain))
        yield _Reading(numbers, kinds, _BOUNDS, listed(texts.filter(bounded).unique().to_pylist(), 3), convincing)
    if (timed := matches(texts, _DURATION)).any():
        parts = pc.extract_regex(texts, re.sub(r"\((?!\?)", "(?:", _DURATION)).flatten()
        hours, minutes, seconds = (read_spelled(pc.replace_substring(x.fill_null(""), ",", "."))[0] for x in parts)
        numbers = 3600 * np.nan_to_num(hours) + 60 * minutes + seconds
        fits_a_clock = matches(texts, r"^\s*([01]?\d|2[0-3]):[\d:]+\s*$")[timed].all()
        is_padded, in_order = matches(texts, r"^\s*0\d:").any(), np.mean(np.diff(numbers, prepend=0) >= 0) > 0.9
        is_clock = in_order or (fits_a_clock and (is_padded or bool(vocabulary.CLOCK.fullmatch(words(name)))))
        kinds = np.where(timed, SETTLED, TEXT).astype(np.uint8)
        is_likely = bool(timed.mean() > 0.8 and not is_clock)
        yield _Reading(numbers, kinds, _DURATIONS, str(texts.filter(timed)[0]), is_likely)
