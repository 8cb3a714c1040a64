"""Cutting the table out of its raw cells: its names, its rows of data, and a note on every line left out."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view

from knn_core.data.schema import Schema
from knn_core.support.arrays import Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.wording import counted, named, quoted
from knn_core.tables.blocks import as_slice
from knn_core.tables.cells.kinds import BLANK, TEXT, Cells, Kinds
from knn_core.tables.formats.raw import RawTable
from knn_core.tables.guessing.header import RULE, Rows, find_header, orange_rows, stacked_names
from knn_core.tables.guessing.strays import MOST_FOOTER_ROWS, count_totals, remarks_among, repeated_headers
from knn_core.tables.guessing.vocabulary import COMMENT, MEAN, SUM
from knn_core.tables.names import distinct_names, numbered, on_lines, tidy, words
from knn_core.tables.table import CATEGORY, ReadOptions, Table

NO_DATA = "The file has no rows of data."


def cut_table(name: str, cells: Cells, layout: ReadOptions, like: Schema | None, every_row: bool = False) -> Table:
    """A table to classify keeps `every_row`, so that its predictions can be laid beside the file."""
    rows = Rows(cells)
    header, subheadings, body = find_header(rows, layout.header, like)
    stacked, name_lines = (header is not None and stacked_names(rows, header, subheadings)) or (None, [])
    above = np.setdiff1d(rows.used[rows.used < (body[0] if header is None else header)], name_lines)
    notes = _skipped(rows, "text above the table", above)
    types, roles = _orange_marks(rows, subheadings)
    if every_row and like:
        # What the training file has under its names is surely no row.
        known = [row in name_lines or set(rows.texts(row)) <= {"", *like.subheadings} for row in subheadings]
        doubted, subheadings = subheadings[~np.array(known, bool)], subheadings[np.array(known, bool)]
        body = _every_row(rows, body, doubted, [] if header is None else [header, *subheadings], above, notes)
    elif len(body):
        body = _data_rows(rows, body, [] if header is None else [header, *subheadings], notes)
    if not len(body):
        raise InputError("The file has column names but no rows of data.")
    headings = stacked or ([""] * rows.width if header is None else _headings(rows, header, body, notes))
    if layout.separator == " " and len(headings) > rows.raw.widths[body].max():
        raise InputError(
            f"The column names on line {rows.raw.lines[header]} are {len(headings)} words, but the rows have "
            f"{counted(rows.width, 'cell')}. Put quotation marks around names that hold a space."
        )
    raw, numbers, kinds = _rectangle(rows, body, len(headings), notes)

    columns = np.array([column for column, heading in enumerate(headings) if heading or kinds[:, column].any()], int)
    if not len(columns):
        raise InputError(NO_DATA)
    headings = [headings[column] for column in columns]
    names, repeated = distinct_names([heading or numbered(column) for column, heading in enumerate(headings)])
    heading_notes = _skipped(rows, "units or remarks under the column names", np.setdiff1d(subheadings, name_lines))
    if stacked:
        heading_notes.append(f"The column names were put together from {on_lines(raw.lines[name_lines])}.")
    if repeated:
        heading_notes.append(f"Columns that share a name were numbered _2, _3 and so on: {named(repeated)}.")
    if header is None:
        notes.append("The file has no column names, so the columns are called column_1, column_2 and so on.")
    return Table(
        name,
        names,
        raw,
        raw.starts[body],
        columns,
        numbers[:, as_slice(columns)],
        kinds[:, as_slice(columns)],
        replace(layout, header=0 if header is None else int(raw.lines[header])),
        notes=(*notes, *heading_notes),
        heading_notes=tuple(heading_notes),
        headings=tuple(headings),
        subheadings=tuple(pa.array(raw.row(row) + [""] * kinds.shape[1]) for row in subheadings),
        types={name: CATEGORY for name, at in zip(names, columns, strict=True) if types.get(at) in ("d", "discrete")},
        roles={name: roles[at] for name, at in zip(names, columns, strict=True) if roles.get(at)},
    )


def _orange_marks(rows: Rows, subheadings: Ints) -> list[dict[int, str]]:
    """Each column's type, and its role."""
    marks = orange_rows(rows, np.append(subheadings, rows.used[-1]))
    return [dict(enumerate(rows.raw.row(row[0]))) if len(row) else {} for row in marks]


def _skipped(rows: Rows, what: str, skipped: Ints) -> list[str]:
    if not len(skipped):
        return []
    example = quoted(" ".join(rows.raw.row(skipped[0], 8)))
    return [f"Skipped {on_lines(rows.raw.lines[skipped])} as {what}: {example}."]


def _data_rows(rows: Rows, body: Ints, headers: list[int], notes: list[str]) -> Ints:
    repeats = repeated_headers(rows, body, headers)
    remarks = remarks_among(rows, body, repeats) & ~repeats
    notes += _skipped(rows, "text that is not part of the table", body[remarks])
    notes += _skipped(rows, "the column names again", body[repeats])
    body = body[~(repeats | remarks)]
    if not len(body):
        raise InputError(NO_DATA)
    kept = len(body) - count_totals(rows, body)
    notes += _skipped(rows, "totals", body[kept:])
    return body[:kept]


def _every_row(rows: Rows, body: Ints, doubted: Ints, headers: list[int], above: Ints, notes: list[str]) -> Ints:
    """Rows of gaps too, and those that only look like something else. A line with nothing on it is no row."""
    repeats = repeated_headers(rows, body, headers)
    remarks = remarks_among(rows, body, repeats) & ~repeats
    rest = body[~(repeats | remarks)]
    last = [row for row in rest[-MOST_FOOTER_ROWS:] if _sums_up(rows, row)]
    doubted = np.unique(np.r_[doubted, body[remarks], last, rest[len(rest) - count_totals(rows, rest) :]].astype(int))
    surely = [
        rows.filled[row] > rows.width
        or bool(RULE.fullmatch("".join(rows.texts(row))))
        or (rows.raw.widths[row] != rows.width and rows.texts(row)[0].startswith(COMMENT))
        for row in doubted
    ]
    skipped, doubted = doubted[np.array(surely, bool)], doubted[~np.array(surely, bool)]
    notes += _skipped(rows, "text that is not part of the table", skipped)
    notes += _skipped(rows, "the column names again", body[repeats])
    if len(doubted):
        notes.append(
            f"Kept {on_lines(rows.raw.lines[doubted])}, which may be units, a total or a remark rather than a row: "
            f"{quoted(' '.join(rows.raw.row(doubted[0], 8)))}."
        )
    is_row = (rows.filled > 0) | (rows.raw.widths >= rows.width)
    is_row[: max([*headers[:1], *above, -1]) + 1] = False
    is_row[[*headers, *skipped, *body[repeats]]] = False
    return np.flatnonzero(is_row)


def _sums_up(rows: Rows, row: int) -> bool:
    first = words(rows.texts(row)[0])
    return bool(SUM.fullmatch(first) or MEAN.fullmatch(first))


def _rectangle(rows: Rows, body: Ints, width: int, notes: list[str]) -> tuple[RawTable, Floats, Kinds]:
    """The numbers and kinds of the data rows as matrices. They are views where the rows are evenly spaced."""
    _refuse_long_rows(rows, body, width)
    short = np.flatnonzero(rows.raw.widths[body] < width)
    cells = rows.cells.padded(body[short], width) if len(short) else rows.cells
    starts = as_slice(cells.raw.starts[body])
    numbers = sliding_window_view(cells.numbers, width, writeable=True)[starts]
    kinds = sliding_window_view(cells.kinds, width, writeable=True)[starts]

    misfit = ((kinds[short, : rows.width] == TEXT) & rows.numeric[:width]).any(axis=1)
    numbers[short[misfit]], kinds[short[misfit]] = np.nan, BLANK
    for some, outcome in (
        (short[misfit], "They do not fit their columns, so a separator may be missing. None of them is used."),
        (short[~misfit], "The last cells count as missing."),
    ):
        if len(some):
            notes.append(f"There are fewer than {width} cells on {on_lines(rows.raw.lines[body[some]])}. {outcome}")
    return cells.raw, numbers, kinds


def _headings(rows: Rows, header: int, body: Ints, notes: list[str]) -> list[str]:
    """One name for each column of the data; blank where the file gives none."""
    headings = [tidy(text) for text in rows.raw.row(header)]
    if headings[0] == "#" and len(headings) > rows.width:
        del headings[0]
    if not headings[0].startswith("# of ") and not any("#" in heading for heading in headings[1:]):
        headings[0] = headings[0].removeprefix("# ")  # NumPy writes its names as a comment
    while len(headings) > rows.width and not headings[-1]:
        headings.pop()
    regular = body[rows.raw.widths[body] == rows.width]
    if len(headings) == rows.width - 1 and len(regular) > len(body) / 2:
        starts = rows.raw.starts[regular]
        if not rows.cells.kinds[starts + rows.width - 1].any():
            return headings
        firsts = rows.cells.numbers[starts]
        if (
            len(rows.raw.take(starts).unique()) == len(regular)
            and not (np.abs(firsts) > np.abs(np.trunc(firsts))).any()
        ):
            notes.append("The header is one name short, so the first column was read as row names, as R writes them.")
            return ["", *headings]
    return headings


def _refuse_long_rows(rows: Rows, body: Ints, width: int) -> None:
    long = body[rows.raw.widths[body] > width]
    long = long[(rows.kinds(long, width) != BLANK).sum(axis=1) < rows.filled[long]]
    if len(long):
        others = f" So do {counted(len(long) - 1, 'other line')}." if len(long) > 1 else ""
        raise InputError(
            f"Line {rows.raw.lines[long[0]]} has {rows.raw.widths[long[0]]} cells, but the table has "
            f"{counted(width, 'column')}.{others} A cell that holds the separator needs quotation marks around it."
        )
