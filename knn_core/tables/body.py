"""Cutting the table out of a grid: its names, its rows of data, and a note on every line left out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view

from knn_core.arrays import Flags, Ints
from knn_core.errors import InputError
from knn_core.tables import vocabulary
from knn_core.tables.blocks import as_slice
from knn_core.tables.cells import BLANK, PLAIN, TEXT, Cells, flags, matches
from knn_core.tables.header import Rows, find_header
from knn_core.tables.names import counted, distinct_names, listed, numbered, on_lines, quoted, tidy, words
from knn_core.tables.table import ReadOptions, Table

MOST_FOOTER_ROWS = 30


def cut_table(name: str, cells: Cells, layout: ReadOptions, like: Table | None) -> Table:
    rows = Rows(cells)
    lines = rows.grid.lines
    header, subheadings, body = find_header(rows, layout.header, like)
    if not len(body):
        raise InputError("The file has column names but no rows of data.")
    notes = []

    def skip(what: str, skipped: Ints) -> None:
        if len(skipped):
            example = quoted(" ".join(rows.grid.row(skipped[0], 8)))
            notes.append(f"Skipped {on_lines(lines[skipped])} as {what}: {example}.")

    skip("text above the table", rows.used[rows.used < (body[0] if header is None else header)])
    skip("units or remarks under the column names", subheadings)
    repeats = _repeats(rows, body, [] if header is None else [header, *subheadings])
    remarks = _remarks(rows, body, repeats) & ~repeats
    skip("the column names again", body[repeats])
    skip("text that is not part of the table", body[remarks])
    body = body[~(repeats | remarks)]
    kept = len(body) - _count_totals(rows, body)
    skip("totals", body[kept:])
    body = body[:kept]
    if not len(body):
        raise InputError("The file has no rows of data.")

    headings = [""] * rows.width if header is None else _headings(rows, header, body, notes)
    _refuse_long_rows(rows, body, len(headings))
    short = np.flatnonzero(rows.grid.widths[body] < len(headings))
    cells = cells.padded(body[short], len(headings)) if len(short) else cells
    starts = cells.grid.starts[body]
    numbers, kinds = (
        sliding_window_view(flat, len(headings), writeable=True)[as_slice(starts)]
        for flat in (cells.numbers, cells.kinds)
    )
    shifted = short[((kinds[short, : rows.width] == TEXT) & rows.numeric[: len(headings)]).any(axis=1)]
    numbers[shifted], kinds[shifted] = np.nan, BLANK
    notes += _short_row_notes(lines[body[shifted]], lines[body[np.setdiff1d(short, shifted)]], len(headings))

    columns = np.array([column for column, heading in enumerate(headings) if heading or kinds[:, column].any()], int)
    if not len(columns):
        raise InputError("The file has no rows of data.")
    headings = [headings[column] for column in columns]
    names, repeated = distinct_names([heading or numbered(column) for column, heading in enumerate(headings)])
    if repeated:
        notes.append(f"Columns that share a name were numbered _2, _3 and so on: {listed(repeated)}.")
    if header is None:
        notes.append("The file has no column names, so the columns are called column_1, column_2 and so on.")
    return Table(
        name,
        names,
        cells.grid,
        starts,
        columns,
        numbers[:, as_slice(columns)],
        kinds[:, as_slice(columns)],
        replace(layout, header=0 if header is None else int(lines[header])),
        notes=tuple(notes),
        headings=tuple(headings),
        subheadings=tuple(pa.array((rows.grid.row(row) + [""] * len(names))[: columns[-1] + 1]) for row in subheadings),
    )


def _headings(rows: Rows, header: int, body: Ints, notes: list[str]) -> list[str]:
    """One name for each column of the data; blank where the file gives none."""
    headings = [tidy(text) for text in rows.grid.row(header)]
    if headings[0] == "#" and len(headings) > rows.width:
        del headings[0]
    headings[0] = headings[0].removeprefix("# ")
    while len(headings) > rows.width and not headings[-1]:
        headings.pop()
    regular = body[rows.grid.widths[body] == rows.width]
    if len(headings) == rows.width - 1 and len(regular) > len(body) / 2:
        starts = rows.grid.starts[regular]
        if not rows.cells.kinds[starts + rows.width - 1].any():
            return headings
        if len(rows.grid.take(starts).unique()) == len(regular):
            notes.append("The header is one name short, so the first column was read as row names, as R writes them.")
            return ["", *headings]
    return headings


def _repeats(rows: Rows, body: Ints, originals: list[int]) -> Flags:
    found = np.zeros(len(body), dtype=bool)
    for original in originals:
        same = np.flatnonzero(
            (rows.number_counts[body] == rows.number_counts[original]) & (rows.filled[body] == rows.filled[original])
        )
        for column, text in enumerate(rows.grid.row(original, 50)):
            same = same[rows.grid.widths[body[same]] > column]
            if len(same):
                cells = pc.utf8_trim(rows.grid.take(rows.grid.starts[body[same]] + column), " \ufeff")
                same = same[flags(pc.equal(pc.utf8_lower(cells), text.strip().lower()))]
        found[same] = rows.filled[original] > rows.number_counts[original] or rows.filled[original] > 4
    return found


def _remarks(rows: Rows, body: Ints, repeats: Flags) -> Flags:
    """Comments, the titles of later sections, and footnotes."""
    widths, filled = rows.grid.widths[body], rows.filled[body]
    wordy = (rows.number_counts[body] == 0) & rows.numeric.any()
    found = np.zeros(len(body), dtype=bool)
    odd = np.flatnonzero(wordy | (widths != rows.width) | (filled == 1))
    starts = rows.grid.starts[body[odd]]
    is_text = rows.cells.kinds[starts] == TEXT
    commented = matches(rows.grid.take(starts), r"^\s*(#|//|!|```)") & is_text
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
        is_text_first = rows.cells.kinds[rows.grid.starts[body[index]]] == TEXT
        found[index] |= is_text_first and (
            after_gap or (filled[index] == 1 and (": " in first or first.count(" ") > 3))
        )
    return found


def _count_totals(rows: Rows, body: Ints) -> int:
    """How many rows at the end sum up the others."""
    for count in range(min(3, len(body) - 2), 0, -1):
        if all(_is_total(rows, row, body[:-count]) for row in body[-count:]):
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
        others = rows.grid.take(np.minimum(rows.grid.starts[above] + column, len(rows.grid.cells) - 1))
        if pc.any(pc.equal(pc.utf8_trim_whitespace(others), text)).as_py():
            return False  # a class called "Average"
        if is_sum or rows.numeric[column]:
            return True
    elif len(above) < 5 or rows.filled[row] >= rows.usual_fill:
        return False
    columns = np.flatnonzero(kinds >= PLAIN)
    values = rows.cells.numbers.take(rows.grid.starts[above, None] + columns, mode="clip")
    with np.errstate(all="ignore"):
        expected = np.nansum(values, axis=0) / (np.isfinite(values).sum(axis=0) if texts else 1)
        agree = np.isclose(rows.cells.numbers[rows.grid.starts[row] + columns], expected, rtol=0.02 if texts else 1e-4)
    return bool(agree.all() and expected.any())


def _refuse_long_rows(rows: Rows, body: Ints, width: int) -> None:
    long = body[rows.grid.widths[body] > width]
    long = long[(rows.kinds(long, width) != BLANK).sum(axis=1) < rows.filled[long]]
    if len(long):
        others = f" So do {counted(len(long) - 1, 'other line')}." if len(long) > 1 else ""
        raise InputError(
            f"Line {rows.grid.lines[long[0]]} has {rows.grid.widths[long[0]]} cells, but the table has "
            f"{counted(width, 'column')}.{others} A cell that holds the separator needs quotation marks around it."
        )


def _short_row_notes(shifted: Ints, cut: Ints, width: int) -> list[str]:
    notes = []
    if len(shifted):
        notes.append(
            f"There are fewer than {width} cells on {on_lines(shifted)}, and they do not fit their columns. "
            "A separator may be missing. None of those cells is used."
        )
    if len(cut):
        notes.append(f"There are fewer than {width} cells on {on_lines(cut)}. The last ones count as missing.")
    return notes
