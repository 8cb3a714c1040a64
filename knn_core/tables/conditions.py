"""Conditions on rows, such as `age >= 18 and site = a,b`. They are parsed, and never run as code."""

import csv
import operator
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from knn_core.support.arrays import Flags, Floats
from knn_core.support.errors import InputError
from knn_core.support.wording import named, quoted
from knn_core.tables.cells.categories import respell
from knn_core.tables.cells.kinds import BLANK, MISSING, read_spelled
from knn_core.tables.guessing.times import dates, moments
from knn_core.tables.names import key_among, resolve, tidy

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SPELLINGS = {"==": "=", "in": "=", "is": "=", "<>": "!=", "not in": "!=", "is not": "!=", "≤": "<=", "≥": ">="}
_QUOTED = r"""(?<!\w)(?:"[^"]*"|'[^']*'|`[^`]*`)"""
_TEST = r"==|!=|<>|<=|>=|[=<>≤≥]|(?<=\s)(?:is not|is|not in|in|does not contain|contains)(?=[\s(\[])"
_EXAMPLES = "Write it like: age >= 18 and site = a,b; or tissue != blood; or weight is not missing."


class Clause(NamedTuple):
    column: str
    test: str
    values: str


class Column(NamedTuple):
    texts: pa.Array
    numbers: Floats | None = None  # as the table read them, with its decimal mark and its units
    strict: bool = True  # whether naming a value that it never has is taken for a slip
    levels: tuple[str, ...] = ()  # if it is an ordered category


def clause(text: str, columns: Sequence[str]) -> Clause | None:
    """A name may itself hold a word such as "in", so it is the first that leaves a known column on its left."""
    tests = [found for found in re.finditer(f"(?i){_QUOTED}|({_TEST})", text) if found[1]]
    parts = [
        Clause(_bare(text[: at.start()]), _SPELLINGS.get(test := at[1].lower(), test), text[at.end() :].strip())
        for at in tests
    ]
    known = (each for each in parts if each.column.casefold() in {name.casefold() for name in columns})
    return next(known, parts[0] if parts else None)


def _bare(text: str) -> str:
    return text.strip()[1:-1] if re.fullmatch(_QUOTED, text.strip()) else text.strip()


def _parsed(condition: str, columns: Sequence[str]) -> list[list[Clause]]:
    """Clauses joined by "and" and "or", of which "and" binds tighter."""

    def one(text: str) -> Clause:
        found = clause(re.sub(r"^\s*\((.*)\)\s*$", r"\1", text), columns)
        if found is None or not found.column or not found.values or found.column.startswith("("):
            raise InputError(f"{quoted(text)} is not a condition. {_EXAMPLES}")
        return found

    return [list(map(one, _split(part, r"\sand\s|&+"))) for part in _split(condition, r"\sor\s|\|+")]


def columns_in(condition: str, columns: Sequence[str]) -> list[str]:
    with suppress(InputError):
        return [found.column for part in _parsed(condition, columns) for found in part]
    return []


def rows_where(condition: str, columns: Sequence[str], column: Callable[[str], Column]) -> Flags:
    def holds(found: Clause) -> Flags:
        name = resolve([found.column], columns)[0]
        return rows_meeting(found._replace(column=name), column(name))

    return np.any([np.all(list(map(holds, part)), axis=0) for part in _parsed(condition, columns)], axis=0)


def _split(text: str, joint: str) -> list[str]:
    """At each joint that stands between two tests, so that `site = head and neck` stays whole."""
    marks = [found for found in re.finditer(f"(?i){_QUOTED}|({joint})|({_TEST})", text) if found[1] or found[2]]
    parts, start = [], 0
    for at, mark in enumerate(marks[:-1]):
        if mark[1] and marks[at + 1][2] and any(each[2] and each.start() >= start for each in marks[:at]):
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [*parts, text[start:]]


def rows_meeting(found: Clause, column: Column) -> Flags:
    (name, test, values), texts = found, column.texts
    if test in _ORDERS:
        return _ORDERS[test](*_comparable(name, column, _bare(values)))
    coded = texts.dictionary_encode()
    own, rows = [tidy(text) for text in coded.dictionary.to_pylist()], coded.indices.to_numpy()
    if "contain" in test:
        return np.array([_bare(values).casefold() in text.casefold() for text in own])[rows] == (test == "contains")
    if values.lower() in ("missing", "blank", "empty") and values not in own:
        return np.isin(read_spelled(texts)[1], (BLANK, MISSING)) == (test == "=")
    listed = re.sub(r"^[(\[](.*)[)\]]$", r"\1", values)
    quote = "'" if listed.startswith("'") else '"'
    wanted = [values] if values in own else next(csv.reader([listed], quotechar=quote, skipinitialspace=True), [])
    key, same = key_among(own), np.zeros(len(texts), dtype=bool)
    for value in map(tidy, wanted):
        equal = np.array([key(each) == key(value) for each in own])[rows]
        if not equal.any() and column.numbers is not None:
            equal = column.numbers == read_spelled(pa.array([value]))[0][0]
        if not equal.any() and column.strict:
            raise InputError(f"{quoted(name)} is never {quoted(value)}. It has {named(sorted(set(own) - {''}))}.")
        same |= equal
    return same == (test == "=")


def _comparable(name: str, column: Column, value: str) -> tuple[Floats, float]:
    texts, limit = column.texts, read_spelled(pa.array([value]))[0][0]
    if column.levels:
        places = respell(pa.concat_arrays([texts, pa.array([value], texts.type)]), column.levels, False).codes
        both = np.where((places >= 0) & (places < len(column.levels)), places, np.nan)
        numbers, limit = both[:-1], both[-1]
    elif column.numbers is not None and np.isfinite(column.numbers).any():
        numbers = column.numbers
    elif np.isfinite(numbers := read_spelled(texts)[0]).sum() == 0:  # dates, which any column can meet in the ISO way
        both = moments(pa.concat_arrays([texts, pa.array([value], texts.type)]))
        is_iso = re.fullmatch(r"\d{4}(-\d\d?){0,2}", value)
        numbers, limit = both[:-1], dates(pd.Index([value]), False)[0] if is_iso else both[-1]
    if np.isnan(limit) or np.isnan(numbers).all():
        raise InputError(
            f"{quoted(value)} cannot be compared with {quoted(name)}, which has {quoted(str(texts[0]))}. "
            "Only numbers, dates and ordered categories are less or more than one another."
        )
    return numbers, limit


def rows_to_test(found: Clause, column: Column) -> Flags:
    if found.test not in ("=", ">", ">="):
        raise InputError(f"A split can name its test rows with =, > or >=, but not with {found.test}.")
    tested = rows_meeting(found, column)
    if tested.all() or not tested.any():
        which, job = ("Every", "train") if tested.any() else ("No", "test")
        raise InputError(f"{which} row has {''.join(found)}, so there is nothing to {job} on.")
    return tested


def column_and_condition(split_by: str, columns: Sequence[str]) -> Clause:
    """From "year", "year>=2005" or "site=a,b"."""
    return (None if split_by in columns else clause(split_by, columns)) or Clause(split_by, "", "")
