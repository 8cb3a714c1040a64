"""Guessing which column is the label, and which one ties rows to a patient."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knn_core.data.dataset import NUMBERS
from knn_core.support import limits
from knn_core.tables.cells.kinds import PLAIN, TEXT, matches, read_spelled
from knn_core.tables.guessing import vocabulary
from knn_core.tables.guessing.columns import DATES, WIDE, Columns, variety
from knn_core.tables.guessing.subjects import PARTS_OF_IDS, STEM
from knn_core.tables.names import locate, words
from knn_core.tables.table import Table

MOST_OPTIONS = 100

# Points towards being the label, for a column's name and for its place.
CLASS_NAME, MAYBE = 5.5, 2
NAME_SCORES = (
    (7, vocabulary.LABEL),
    (CLASS_NAME, vocabulary.CLASS),
    (MAYBE, vocabulary.MAYBE_CLASS),
    (-1.5, vocabulary.TRAIT),
)
FIRST, LAST, IN_SHEET = 1.5, 2.5, 6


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

    @property
    def holds_classes(self) -> bool:
        if self.is_text:
            return 1 < self.distinct <= min(limits.MAX_CLASSES, max(4, 0.7 * self.filled))
        if self.distinct > 30:
            return self.place > 0 and self.distinct <= min(limits.MAX_CLASSES, self.filled / 20)
        return 1 < self.distinct <= max(2, self.filled / 2)


def find_candidates(columns: Columns, about: Mapping[str, pa.Array], lacking: Collection[str]) -> list[Candidate]:
    """`about` holds the columns of a sample sheet, or the characteristics of a GEO series."""
    table = columns.table
    found = []
    for name, texts in about.items():
        kinds = read_spelled(texts)[1]
        is_text = (kinds == TEXT).sum() >= (kinds >= PLAIN).sum()
        found.append(Candidate(name, *variety(texts), bool(is_text), _has_digits(texts), IN_SHEET))

    useful = [column for column in columns.named if column not in columns.reasons and not _has_years(columns, column)]
    useful = useful or [-1]
    places = {useful[0]: FIRST, useful[-1]: LAST}
    texts_first = np.flatnonzero(~columns.numeric & (table.text_counts > 0))[: 3 * MOST_OPTIONS].tolist()
    for column in sorted({*columns.named, *texts_first, 0, len(table.columns) - 1}):
        name, is_text = table.columns[column], not columns.numeric[column]
        is_called_so = _name_score(words(name)) >= CLASS_NAME or (name in lacking and column not in columns.reasons)
        if name in about or columns.reasons.get(column) == DATES:
            continue
        if is_text or is_called_so or (column in columns.named and _has_few_values(columns, column)):
            has_digits = not is_text or _has_digits(columns.text(column))
            found.append(Candidate(name, *columns.variety(column), is_text, has_digits, places.get(column, 0)))
    return [candidate for candidate in found if candidate.filled]


def _has_few_values(columns: Columns, column: int) -> bool:
    values = len(np.unique(columns.table.numbers[columns.sample, column]))
    return columns.is_whole(column) or values <= min(10, len(columns.sample) / 3)


def _has_years(columns: Columns, column: int) -> bool:
    values = columns.table.numbers[columns.sample, column]
    return bool(np.all((values >= 1900) & (values <= 2100) & (values == values.round())))


def _has_digits(texts: pa.Array) -> bool:
    return bool(len(texts) and matches(texts[:200], r"\d").mean() > 0.5)


def _name_score(name: str) -> float:
    for score, pattern in NAME_SCORES:
        if pattern.fullmatch(name):
            return score if " " not in name else 0.75 * score
    return 0


def rank_labels(candidates: list[Candidate], table: Table, task: str | None, lacking: Collection[str]) -> list[str]:
    """The columns that could be the label, best first."""
    has_x = "x" in table.columns or "X" in table.columns
    only_text = sum(candidate.is_text and candidate.repeats for candidate in candidates) == 1
    text_score = 4 if len(table.columns) > WIDE else 1.2 if only_text else 0.5
    scores = {}
    for candidate in candidates:
        name = words(candidate.name.removesuffix(STEM))
        score = 0 if name == "y" and has_x and len(table.columns) > 2 else _name_score(name)
        is_asked_for = len(lacking) == 1 and candidate.name in lacking and not candidate.is_text
        if task == NUMBERS and (candidate.is_text or not (score >= MAYBE or candidate.name in lacking)):
            continue
        if not candidate.holds_classes:
            if (score < CLASS_NAME or (name == "y" and not candidate.place)) and not is_asked_for:
                continue
            score += 5 if is_asked_for else -3 if candidate.is_text else 0
        elif score <= 0 and (vocabulary.IDENTIFIER.fullmatch(name) or vocabulary.MAYBE_GROUP.fullmatch(name)):
            score -= 6
        score += candidate.place + 4.5 * (candidate.name in lacking)
        score += text_score if candidate.is_text else -1.5 * (candidate.distinct > 12)
        score += (0.5 + 0.5 * (candidate.place == LAST)) * (candidate.distinct == 2)
        scores[candidate.name] = score - 0.4 * np.log10(candidate.distinct) - 1.5 * (not candidate.repeats)
    if task == NUMBERS and not scores:  # a rating that is taken for classes stays the label
        numeric = {candidate.name for candidate in candidates if not candidate.is_text and candidate.distinct > 2}
        return [name for name in rank_labels(candidates, table, None, lacking)[:1] if name in numeric]
    return sorted(scores, key=lambda name: -scores[name])[:MOST_OPTIONS]


def lacking_columns(table: Table, new: Table) -> frozenset[str]:
    """The columns that the table to be classified does not have, or leaves empty."""
    if not new.layout.header or not table.layout.header:
        return frozenset()
    filled = new.number_counts + new.text_counts > 0
    found = zip(table.columns, locate(table.columns, new.columns), strict=True)
    return frozenset(name for name, at in found if at < 0 or not filled[at])


def with_pairs(about: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    """Adds the patient behind codes such as 212A and 212B, which stand for two samples from one person."""
    result = dict(about)
    for name, texts in about.items():
        if vocabulary.PERSON.fullmatch(words(name)):
            stems = PARTS_OF_IDS[STEM](texts)
            distinct, filled = variety(texts)
            if 2 < variety(stems)[0] < distinct == filled:
                result[name + STEM] = stems
    return result


def rank_groups(candidates: list[Candidate], label: str) -> tuple[list[str], str | None, str | None]:
    """The columns that could be the group, best first; one that clearly is; and one that may be."""
    ranks = {}
    for candidate in candidates:
        if candidate.name == label or not candidate.repeats:
            continue
        name = words(candidate.name.removesuffix(STEM))
        is_person = vocabulary.PERSON.fullmatch(name) or (
            vocabulary.PERSON_IF_NUMBERED.fullmatch(name) and candidate.has_digits
        )
        if is_person and candidate.distinct > 2:
            ranks[candidate.name] = 0
        elif vocabulary.IDENTIFIER.fullmatch(name) or vocabulary.MAYBE_GROUP.fullmatch(name):
            ranks[candidate.name] = 1 if candidate.distinct > 2 else 2
        elif 2 < candidate.distinct <= candidate.filled / 2:
            ranks[candidate.name] = 2 if candidate.is_text else 3
    options = sorted(ranks, key=ranks.__getitem__)[:MOST_OPTIONS]
    clear, likely = (next((name for name in options if ranks[name] == rank), None) for rank in (0, 1))
    return options, clear, likely
