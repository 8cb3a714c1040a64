"""Lines among the data that are not data: the header again, comments, footnotes and totals."""

import numpy as np
import pyarrow.compute as pc

from knn_core.support.arrays import Flags, Ints
from knn_core.tables.cells.kinds import PLAIN, TEXT, flags, matches
from knn_core.tables.guessing import vocabulary
from knn_core.tables.guessing.header import Rows
from knn_core.tables.names import words

MOST_FOOTER_ROWS = 30
MOST_TOTAL_ROWS = 6


def repeated_headers(rows: Rows, body: Ints, originals: list[int]) -> Flags:
    found = np.zeros(len(body), dtype=bool)
    for original in originals:
        same = np.flatnonzero(
            (rows.number_counts[body] == rows.number_counts[original]) & (rows.filled[body] == rows.filled[original])
        )
        for column, text in enumerate(rows.raw.row(original, 50)):
            same = same[rows.raw.widths[body[same]] > column]
            if len(same):
                cells = pc.utf8_trim(rows.raw.take(rows.raw.starts[body[same]] + column), " \ufeff")
                same = same[flags(pc.equal(pc.utf8_lower(cells), text.strip().lower()))]
        found[same] = rows.filled[original] > rows.number_counts[original] or rows.filled[original] > 4
    return found


def remarks_among(rows: Rows, body: Ints, repeats: Flags) -> Flags:
    """Comments, the titles of later sections, and footnotes."""
    widths, filled = rows.raw.widths[body], rows.filled[body]
    wordy = (rows.number_counts[body] == 0) & rows.numeric.any()
    found = np.zeros(len(body), dtype=bool)
    odd = np.flatnonzero(wordy | (widths != rows.width) | (filled == 1))
    starts = rows.raw.starts[body[odd]]
    is_text = rows.cells.kinds[starts] == TEXT
    firsts = rows.raw.take(starts)
    misshapen = (widths[odd] != rows.width) | (filled[odd] == 1)
    commented = is_text & np.where(misshapen, matches(firsts, r"^\s*(#|//|!|```)"), matches(firsts, r"^#+ "))
    alone = is_text & (filled[odd] == 1) & (rows.width > 1)
    before_header = np.append(repeats[1:], False)[odd]
    found[odd] = commented & (rows.width > 1 or rows.numeric.any())
    found[odd] |= alone & ((widths[odd] == 1) | before_header | (rows.numeric[0] and rows.width > 2))

    # Sparse rows at the very end are footnotes if a gap sets them off, or if they are sentences.
    sparse = (filled <= rows.usual_fill / 2) | found
    tail = len(body)
    while tail > max(1, len(body) - MOST_FOOTER_ROWS) and sparse[tail - 1]:
        tail -= 1
    after_gap = False
    for index in range(tail, len(body)):
        after_gap |= body[index] - body[index - 1] > 1
        first = next(filter(None, rows.texts(body[index])), "")
        if rows.cells.kinds[rows.raw.starts[body[index]]] == TEXT:
            set_off = after_gap and (not rows.number_counts[body[index]] or first.endswith(":"))
            found[index] |= set_off or (filled[index] == 1 and (": " in first or first.count(" ") > 3))
    return found


def count_totals(rows: Rows, body: Ints) -> int:
    """How many rows at the end sum up the others. "Max" or "SD" counts only beside a sum or a mean."""
    for count in range(min(MOST_TOTAL_ROWS, len(body) - 2), 0, -1):
        rest = [row for row in body[-count:] if not vocabulary.STATISTIC.fullmatch(words(rows.texts(row)[0]))]
        if rest and all(_is_total(rows, row, body[:-count]) for row in reversed(rest)):
            return count
    return 0


def _is_total(rows: Rows, row: int, above: Ints) -> bool:
    width = min(rows.width, 30)
    kinds = rows.kinds(np.array([row]), width)[0]
    texts = [(column, text) for column, text in enumerate(rows.texts(row)[:width]) if kinds[column] == TEXT]
    if texts:
        column, text = texts[0]
        is_sum = bool(vocabulary.SUM.fullmatch(words(text)))
        if len(texts) > 2 or not (is_sum or vocabulary.MEAN.fullmatch(words(text))):
            return False
        others = rows.raw.take(np.minimum(rows.raw.starts[above] + column, len(rows.raw.cells) - 1))
        if pc.any(pc.equal(pc.utf8_trim_whitespace(others), text)).as_py():
            return False  # a class called "Average"
        if is_sum or rows.numeric[column]:
            return True
    elif len(above) < 5 or rows.filled[row] >= rows.usual_fill:
        return False
    columns = np.flatnonzero(kinds >= PLAIN)
    values = rows.cells.numbers.take(rows.raw.starts[above, None] + columns, mode="clip")
    with np.errstate(all="ignore"):
        expected = np.nansum(values, axis=0) / (np.isfinite(values).sum(axis=0) if texts else 1)
        agree = np.isclose(rows.cells.numbers[rows.raw.starts[row] + columns], expected, rtol=0.02 if texts else 1e-4)
    return bool(agree.all() and expected.any())
