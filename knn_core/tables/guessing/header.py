"""Finding the column names and the first row of data."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import product

import numpy as np

from knn_core.data.schema import Schema
from knn_core.support.arrays import Flags, Ints
from knn_core.support.errors import InputError
from knn_core.tables.blocks import spread
from knn_core.tables.cells.kinds import BLANK, PLAIN, TEXT, Cells, Kinds
from knn_core.tables.guessing import vocabulary
from knn_core.tables.names import name_key, tidy, words

SEARCHED_ROWS = 1_000
SEARCHED_COLUMNS = 200
SAMPLE_ROWS = 200
MOST_SUBHEADINGS = 10
RULE = re.compile(r"[-:=+ ]*(---|===)[-:=+ ]*")
ORANGE_TYPE = re.compile(r"[cdst]|continuous|discrete|string|time")
ORANGE_ROLE = re.compile(r"|class|meta|ignore|weight|[cmiw]")
COLUMN_WORDS = (vocabulary.LABEL, vocabulary.CLASS, vocabulary.IDENTIFIER, vocabulary.GENE)


class Rows:
    """What the rows of a file look like, judged by their first columns and by a sample of rows."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.raw = cells, cells.raw
        self.filled = self._count_others(cells.kinds == BLANK)
        self.number_counts = self._count_others(cells.kinds < PLAIN)
        self.used = np.flatnonzero(self.filled)
        if not len(self.used):
            raise InputError("The file is empty.")
        firsts = self.raw.take(self.raw.starts[self.used[:SEARCHED_ROWS]]).to_pylist()
        comments = next((at for at, first in enumerate(firsts) if not first.startswith(vocabulary.COMMENT)), 0)
        voters = self.used[comments:] if comments > 1 else self.used
        several = voters[self.filled[voters] > 1]
        voters = several if len(several) > len(voters) / 4 else voters
        votes = np.bincount(self.raw.widths[voters])
        self.width = len(votes) - 1 - int(votes[::-1].argmax())
        regular = voters[self.raw.widths[voters] == self.width]
        self.sample = regular[spread(len(regular), SAMPLE_ROWS)]
        self.usual_fill = float(np.median(self.filled[self.sample]))
        kinds = self.kinds(self.sample[len(self.sample) // 4 :], self.width)  # clear of titles and headers
        numbers = (kinds >= PLAIN).sum(axis=0)
        self.numeric = (numbers > 0) & (numbers >= (kinds == TEXT).sum(axis=0))

    def _count_others(self, flags: Flags) -> Ints:
        """How many cells of each row are not flagged. Quick when few are."""
        flagged = np.flatnonzero(flags)
        before, through = (np.searchsorted(flagged, self.raw.starts + extra) for extra in (0, self.raw.widths))
        return self.raw.widths - (through - before)

    def kinds(self, rows: Ints, width: int) -> Kinds:
        across = np.arange(width)
        kinds = self.cells.kinds.take(self.raw.starts[rows, None] + across, mode="clip")
        return kinds * (across < self.raw.widths[rows, None])

    def texts(self, row: int) -> list[str]:
        return [tidy(text) for text in self.raw.row(row, SEARCHED_COLUMNS)]

    @cached_property
    def sample_texts(self) -> list[list[str]]:
        rows = self.sample[(self.number_counts[self.sample] > 0) | ~self.numeric.any()]  # not other lines of names
        return [self.texts(row) for row in rows[spread(len(rows), 60)]]

    def balance(self, row: int) -> int:
        """Numbers minus text in the columns that hold numbers. Below zero, the row is not data."""
        kinds = self.kinds(np.array([row]), self.width)[0, self.numeric]
        return int((kinds >= PLAIN).sum() - (kinds == TEXT).sum())

    def is_full(self, row: int) -> bool:
        """Whether the row spans the table, as a title or a comment does not."""
        first = self.raw.row(row, 1)[0].lstrip()
        width = self.raw.widths[row] - (first == "#" and self.raw.widths[row] > self.width)
        if first.startswith("```") or (first.startswith(vocabulary.COMMENT) and width != self.width):
            return False
        lacks_row_name = width == self.width - 1 or not first
        return bool(self.filled[row] > self.usual_fill / 2 or (lacks_row_name and self.usual_fill == 2))

    def is_title(self, row: int) -> bool:
        return not self.is_full(row) and self.cells.kinds[self.raw.starts[row]] == TEXT

    def recurs(self, row: int) -> bool:
        """Whether some text of the row is also a value of its column, as is usual for data but not for names."""
        texts = self.texts(row)[: self.width]
        columns = [at for at in range(len(texts)) if self.cells.kinds[self.raw.starts[row] + at] == TEXT]
        return any(
            other[at] == texts[at] for other in self.sample_texts if other[: len(texts)] != texts for at in columns
        )

    def is_units(self, row: int) -> bool:
        texts = [text.casefold() for text in self.texts(row) if text]
        return sum(bool(vocabulary.UNIT.fullmatch(text)) for text in texts) > len(texts) / 2


def find_header(rows: Rows, line: int | None, like: Schema | None) -> tuple[int | None, Ints, Ints]:
    """The row of the names (if any), the rows of units or types under it, and the rows after those."""
    top = rows.used[:SEARCHED_ROWS]
    header: int | None
    if line:
        found = rows.used[rows.raw.lines[rows.used] == line]
        if not len(found):
            raise InputError(f"Line {line} is empty or past the end of the file, so it cannot hold the column names.")
        header = int(found[0])
    elif line == 0:
        header = None
    else:
        header = _known_header(rows, top, like)
        if header is None:
            header = _header_above_numbers(rows, top) if rows.numeric.any() else _header_above_text(rows, top, like)
    if header is None:
        first = next((row for row in top if not rows.is_title(row)), top[0])
        return None, top[:0], rows.used[rows.used >= first]
    below = rows.used[rows.used > header]
    count = sum(map(len, orange_rows(rows, below)))
    while count < min(len(below) - 1, MOST_SUBHEADINGS) and _is_subheading(rows, below[count]):
        count += 1
    return header, below[:count], below[count:]


def orange_rows(rows: Rows, below: Ints) -> tuple[Ints, Ints]:
    """In Orange's layout, the row of types and the row of roles that follow the names. Either may be absent."""
    types, roles = ([*map(rows.texts, below[:2]), [], []])[:2]
    has_types = len(below) > 1 and sum(bool(ORANGE_TYPE.fullmatch(text)) for text in types) > len(types) / 2
    has_roles = has_types and len(below) > 2 and all(map(ORANGE_ROLE.fullmatch, roles)) and not rows.recurs(below[1])
    return below[: int(has_types and (has_roles or not rows.recurs(below[0])))], below[1 : 1 + has_roles]


def stacked_names(rows: Rows, header: int, subheadings: Ints) -> tuple[list[str], list[int]] | None:
    """Where names repeat and the lines around them tell them apart, the whole names, and the lines that make them.

    A cell of an upper line spans the blanks to its right, as "Sepal" does over "length" and "width".
    """
    above = [
        row
        for row in range(max(0, header - 2), header)
        if rows.filled[row:header].min() > 1 and not rows.texts(row)[0].startswith(vocabulary.COMMENT)
    ]
    lines = [*above, header, *subheadings[:2].tolist()]
    if len(lines) == 1:
        return None
    cells = np.array([[*map(tidy, rows.raw.row(row)), *[""] * rows.width][: rows.width] for row in lines], object)
    for line, column in product(range(len(lines) - 1), range(1, rows.width)):
        same_span = line == 0 or cells[line - 1, column] == cells[line - 1, column - 1]
        same_span &= rows.numeric[column] == rows.numeric[column - 1]
        if not cells[line, column] and cells[line + 1 :, column].any() and same_span:
            cells[line, column] = cells[line, column - 1]
    own = Counter(cells[len(above)])
    names = [
        name if name and own[name] == 1 else " ".join(dict.fromkeys(filter(None, stack)))
        for name, stack in zip(cells[len(above)], cells.T, strict=True)
    ]
    repeated = any(name and count > 1 for name, count in own.items())
    return (names, lines) if repeated and len(set(names) - {""}) == sum(map(bool, names)) else None


def _is_subheading(rows: Rows, row: int) -> bool:
    """Units, types, or the line of dashes in a typed table."""
    if RULE.fullmatch("".join(rows.texts(row))):
        return True
    kinds = rows.kinds(np.array([row]), rows.width)[0, rows.numeric]
    return TEXT in kinds and kinds.max() < PLAIN and (rows.is_units(row) or (len(kinds) > 1 and not rows.recurs(row)))


def _known_header(rows: Rows, top: Ints, like: Schema | None) -> int | None:
    """The first row made mostly of the training file's column names."""
    if like is None or not like.named or like.genes_in_rows:
        return None
    known = {name_key(name) for name in like.columns[: 5 * SEARCHED_COLUMNS]}
    for row in top[:20]:
        keys = {name_key(text) for text in rows.texts(row) if text}
        shared = keys & known
        named = any(not key.isdigit() for key in shared) or len(shared) >= max(3, len(known) - 2)
        if named and len(shared) > max(len(keys), min(rows.usual_fill, SEARCHED_COLUMNS)) / 2:
            return int(row)
    return None


def _header_above_numbers(rows: Rows, top: Ints) -> int | None:
    above: list[int] = []
    full = (int(row) for row in top if rows.is_full(row))
    row = next(full, None)
    while row is not None:
        following = next(full, None)
        balance = rows.balance(row)
        if balance >= 0 and not above and _names_are_numbers(rows, row):
            return row
        if balance < 0:
            above.append(row)
        elif balance > 0 and (following is None or rows.balance(following) >= 0 or _is_complete(rows, above)):
            break
        row = following
    candidates = [row for row in above if not rows.is_units(row) and (row == above[0] or not rows.recurs(row))]
    candidates = candidates or above[:1]
    if not candidates:  # a header that is short of names is still a header
        before = [int(other) for other in top if row is not None and other < row and rows.filled[other] > 1]
        plain = [other for other in before if not rows.texts(other)[0].startswith(vocabulary.COMMENT)]
        return plain[-1] if plain and not rows.number_counts[plain[-1]] and rows.balance(plain[-1]) < 0 else None
    # Names differ from one another, while group names above them and units below them repeat.
    variety = [len(set(rows.texts(row)) - {""}) + (not rows.texts(row)[0]) for row in candidates]
    best = [row for row, count in zip(candidates, variety, strict=True) if count == max(variety)]
    return best[0] if rows.width > 3 and not rows.texts(best[0])[0].startswith(vocabulary.COMMENT) else best[-1]


def _is_complete(rows: Rows, above: Sequence[int]) -> bool:
    return bool(above) and rows.width > 3 and rows.filled[above[-1]] >= rows.usual_fill


def _names_are_numbers(rows: Rows, row: int) -> bool:
    """Whether a first row of numbers is a header: 0, 1, 2, ..., years, wavelengths or numbered samples."""
    texts = rows.texts(row)[: rows.width]
    values = rows.cells.numbers[rows.raw.starts[row] :][: len(texts)]
    values = values[np.isfinite(values)]
    others = rows.sample[rows.sample > row]
    if not len(others) or len(np.unique(values)) < len(values) or rows.recurs(row):
        return False
    kinds = rows.kinds(np.array([row]), len(texts))[0]
    wordy = {at: text for at, text in enumerate(texts) if kinds[at] == TEXT and not any(map(str.isdigit, text))}
    if any(pattern.fullmatch(words(text)) for text in wordy.values() if len(text) > 1 for pattern in COLUMN_WORDS):
        return len(others) > 2 or len(values) > 3
    if rows.balance(row) == 0 and rows.numeric[list(wordy)].any():
        return True
    if not texts[0] and len(others) > 2 and (values % 1 == 0).all():  # the blank corner above row names
        row_names = [other[0] for other in rows.sample_texts]
        return len(set(row_names)) == len(row_names) and TEXT in rows.kinds(others, 1)

    below = rows.cells.numbers[rows.raw.starts[others, None] + np.flatnonzero(rows.numeric[:SEARCHED_COLUMNS])]
    below = np.where(np.isfinite(below), below, 0)
    has_fractions = (below % 1).any()
    share_ascending = (below[:, 1:] > below[:, :-1]).all(axis=1).mean()
    if len(values) > 11 and (values[1:] > values[:-1]).all() and not share_ascending:
        return True
    fewest = (2 if wordy and 0 in values else 3) if has_fractions else 5
    counts_up = len(values) >= fewest and np.array_equal(values, np.floor(values[0]) + np.arange(len(values)))
    return bool(counts_up and (has_fractions or share_ascending < 0.5))


def _header_above_text(rows: Rows, top: Ints, like: Schema | None) -> int | None:
    """Among columns of text, the names are the cells that come neither further down nor in the training rows."""
    full = [int(row) for row in top[:50] if rows.is_full(row)] or [int(top[0])]
    fullest = max(rows.filled[full[:3]])
    row = next(row for row in full if rows.filled[row] >= 0.75 * fullest)
    texts = rows.texts(row)[: rows.width]
    others = [other for other in rows.sample_texts if other != texts]
    trained = set(like.words if like and not like.genes_in_rows else ())
    again = [text in trained or any(text == other[at] for other in others) for at, text in enumerate(texts) if text]
    return None if sum(again) > len(texts) / 2 else row
