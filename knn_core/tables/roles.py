"""Guessing which column is the label, and which one ties rows to a patient."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knn_core import limits
from knn_core.tables import vocabulary
from knn_core.tables.cells import PLAIN, TEXT, matches, read_spelled
from knn_core.tables.columns import DATES, Columns, variety
from knn_core.tables.names import locate, words
from knn_core.tables.table import Table

MOST_OPTIONS = 100


@dataclass(frozen=True)
class Candidate:
    """A column whose values repeat, or whose name says that it is the label."""

    name: str
    distinct: int
    filled: int
    is_text: bool
    has_digits: bool
    place: float  # how likely a label is to stand where this column does

    @property
    def repeats(self) -> bool:
        return 1 < self.distinct < self.filled


def find_candidates(columns: Columns, about: Mapping[str, pa.Array]) -> list[Candidate]:
    """`about` holds the columns of a sample sheet, or the characteristics of a GEO series."""
    table = columns.table
    found = []
    for name, texts in about.items():
        kinds = read_spelled(texts)[1]
        is_text = (kinds == TEXT).sum() >= (kinds >= PLAIN).sum()
        found.append(Candidate(name, *variety(texts), bool(is_text), _has_digits(texts), place=6))

    useful = [column for column in columns.named if column not in columns.reasons] or [-1]
    places = {useful[0]: 1.5, useful[-1]: 2.5}
    texts_first = np.flatnonzero(~columns.numeric & (table.text_counts > 0))[: 3 * MOST_OPTIONS].tolist()
    edge_genes = [] if table.samples is None else [0, len(table.columns) - 1]
    for column in sorted({*columns.named, *texts_first, *edge_genes}):
        name, is_text = table.columns[column], not columns.numeric[column]
        is_called_so = _name_score(words(name)) >= 4 and len(name) > 1
        if name in about or columns.reasons.get(column) == DATES:
            continue
        if is_text or is_called_so or (column in columns.named and _has_few_values(columns, column)):
            has_digits = not is_text or _has_digits(columns.text(column))
            found.append(Candidate(name, *columns.variety(column), is_text, has_digits, places.get(column, 0)))
    return [candidate for candidate in found if candidate.filled]


def _has_few_values(columns: Columns, column: int) -> bool:
    with np.errstate(invalid="ignore"):
        return columns.is_whole(column) or len(np.unique(columns.table.numbers[columns.sample, column])) <= min(
            10, len(columns.sample) / 3
        )


def _has_digits(texts: pa.Array) -> bool:
    return bool(len(texts)) and matches(texts[:200], r"\d").mean() > 0.5


def _name_score(name: str) -> float:
    for score, pattern in ((7, vocabulary.LABEL), (5.5, vocabulary.CLASS), (2, vocabulary.MAYBE_CLASS)):
        if pattern.fullmatch(name):
            return score if " " not in name else 0.75 * score
    return 0


def rank_labels(candidates: list[Candidate], table: Table, new: Table | None) -> list[str]:
    """The columns that could be the label, best first."""
    lacking = _lacking([candidate.name for candidate in candidates], table, new)
    has_x = "x" in table.columns or "X" in table.columns
    text_columns = sum(candidate.is_text and candidate.repeats for candidate in candidates)
    scores = {}
    for candidate in candidates:
        name = words(candidate.name)
        named = 0 if name == "y" and has_x else _name_score(name)
        few = candidate.distinct <= max(
            2 + candidate.is_text * 2, candidate.filled * (0.7 if candidate.is_text else 0.5)
        )
        if not candidate.is_text and candidate.distinct > 30:
            few = few and candidate.place >= 1.5 and candidate.filled >= 20 * candidate.distinct
        plausible = few and 1 < candidate.distinct <= limits.MAX_CLASSES
        if not plausible and not (named >= 4 and (name != "y" or candidate.place)):
            continue
        score = named + candidate.place + 4.5 * (candidate.name in lacking) - 3 * (not plausible and named < 5)
        score += candidate.is_text * (2 if text_columns == 1 else 0.5)
        score += 0.5 * (candidate.distinct == 2) - 0.4 * np.log10(candidate.distinct) - 1.5 * (not candidate.repeats)
        score -= 1.5 * (not candidate.is_text and candidate.distinct > 12)
        score -= 6 * bool(vocabulary.IDENTIFIER.fullmatch(name) or vocabulary.MAYBE_GROUP.fullmatch(name)) * (named < 4)
        scores[candidate.name] = score
    return sorted(scores, key=lambda name: -scores[name])[:MOST_OPTIONS]


def _lacking(names: list[str], table: Table, new: Table | None) -> set[str]:
    """The columns that the table to be classified does not have, or leaves empty."""
    if new is None or not new.layout.header or not table.layout.header:
        return set()
    filled = new.number_counts + new.text_counts > 0
    return {name for name, at in zip(names, locate(names, new.columns), strict=True) if at < 0 or not filled[at]}


def rank_groups(candidates: list[Candidate], label: str) -> tuple[list[str], str | None, str | None]:
    """The columns that could be the group, best first; one that clearly is; and one that may be."""
    ranks = {}
    for candidate in candidates:
        if candidate.name == label or not candidate.repeats:
            continue
        name = words(candidate.name)
        is_person = vocabulary.PERSON.fullmatch(name) or (
            vocabulary.PERSON_IF_NUMBERED.fullmatch(name) and candidate.has_digits
        )
        if is_person and candidate.distinct > 2:
            ranks[candidate.name] = 0
        elif vocabulary.IDENTIFIER.fullmatch(name) or vocabulary.MAYBE_GROUP.fullmatch(name):
            ranks[candidate.name] = 1 if candidate.distinct > 2 else 2
        elif candidate.distinct > 2:
            ranks[candidate.name] = 2 if candidate.is_text else 3
    options = sorted(ranks, key=ranks.__getitem__)[:MOST_OPTIONS]
    clear, likely = (next((name for name in options if ranks[name] == rank), None) for rank in (0, 1))
    return options, clear, likely
