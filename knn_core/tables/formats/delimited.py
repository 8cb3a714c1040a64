"""Text into a RawTable.

Arrow's CSV reader wants rows of one length, does not say which line a row came from, and is slow on
very many columns. So it is given one cell to a line: every separator becomes a line end, and every
real line end becomes a cell of its own, END. Arrow still deals with all quoting.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from knn_core.engine.threads import in_threads
from knn_core.support.arrays import Ints
from knn_core.support.errors import InputError
from knn_core.tables.cells.kinds import flags
from knn_core.tables.formats.raw import RawTable, check_shape
from knn_core.tables.formats.separator import with_tabs_between_columns

END = "\x1e"
UNUSED = "\x1f"
NEWLINE = ord("\n")
PIECE_BYTES = 2**20
NO_POSITIONS = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Piece:
    """The cells of some whole lines."""

    cells: pa.Array
    ends: Ints  # the positions of END
    long: Ints  # the positions of cells that span lines

    @property
    def is_closed(self) -> bool:
        return len(self.ends) > 0 and self.ends[-1] == len(self.cells) - 1


def split_text(text: bytes, separator: str) -> RawTable:
    if len(separator) != 1 or not separator.isascii() or separator in f'"\n\r\0{END}{UNUSED}':
        raise InputError("The separator must be one character, such as a comma, a semicolon, a tab or a space.")
    if separator == " " and (tabbed := with_tabs_between_columns(text)):
        text, separator = tabbed, "\t"
    text = _without_padding(text, separator)
    bounds = [0]
    while bounds[-1] < len(text) or len(bounds) < 2:
        bounds.append(text.find(b"\n", bounds[-1] + PIECE_BYTES) + 1 or len(text))
    spans = [slice(*pair) for pair in pairwise(bounds)]
    _check_counts(text, separator, spans)

    pieces = in_threads(lambda span: _parse(text[span], separator), spans)
    for index, piece in enumerate(pieces[:-1]):
        if not piece.is_closed:  # it was cut inside quotes, so the rest has to be read in one go
            pieces[index:] = [_parse(text[bounds[index] :], separator)]
            break
    offsets = np.cumsum([0, *(len(piece.cells) for piece in pieces)])
    ends = np.concatenate([piece.ends + offsets[index] for index, piece in enumerate(pieces)])
    long = np.concatenate([piece.long + offsets[index] for index, piece in enumerate(pieces)])
    bounds_of_rows = (
        np.append(0, ends + 1) if pieces[-1].is_closed else np.concatenate([[0], ends + 1, [offsets[-1] + 1]])
    )
    widths = np.diff(bounds_of_rows) - 1
    check_shape(len(widths), widths.max(), cells=0)
    cells = pa.chunked_array([piece.cells for piece in pieces])
    raw = RawTable(cells, bounds_of_rows[:-1], widths, np.arange(1, len(widths) + 1))
    if len(long):
        _account_for_long_cells(raw, long, separator, pieces[-1].is_closed)
    return raw


def _without_padding(text: bytes, separator: str) -> bytes:
    for control in (END, UNUSED, "\0"):
        text = text.replace(control.encode(), b"") if control.encode() in text else text
    if separator == " ":
        return text.replace(b"\t", b" ")
    mark, head = separator.encode(), text[: 2**16]
    if head.count(mark + b" ") > 0.9 * head.count(mark) and b'"' in text:  # Arrow sees no quote after a space
        return re.sub(b"(?<=" + re.escape(mark) + b') +(?=")', b"", text)
    return text


def _check_counts(text: bytes, separator: str, spans: list[slice]) -> None:
    codes = np.frombuffer(text, np.uint8)

    def count(span: slice) -> tuple[int, int]:
        marks = codes[span] == ord(separator)
        if separator == " ":
            marks = marks[1:] > marks[:-1]
        return int(np.count_nonzero(codes[span] == NEWLINE)), int(np.count_nonzero(marks))

    lines, separators = np.sum(in_threads(count, spans), axis=0)
    check_shape(lines, separators // (lines + 1), lines + separators)


def _parse(text: bytes, separator: str) -> Piece:
    ended = text if text.endswith(b"\n") else text + b"\n"
    codes = np.frombuffer(ended.replace(b"\n", f"\n{END}\n".encode()), np.uint8)
    lines = codes + (codes == ord(separator)) * np.uint8((NEWLINE - ord(separator)) % 256)
    column = csv.read_csv(
        pa.BufferReader(pa.py_buffer(lines)),
        csv.ReadOptions(column_names=["cell"], block_size=len(lines) + 1, use_threads=False),
        csv.ParseOptions(delimiter=UNUSED, newlines_in_values=True, ignore_empty_lines=separator == " "),
        csv.ConvertOptions(column_types={"cell": pa.string()}, check_utf8=False),
    ).column(0)
    cells = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    ends = np.flatnonzero(flags(pc.equal(cells, END)))
    if b'"' not in text or not (np.frombuffer(cells.buffers()[2], np.uint8) == NEWLINE).any():
        return Piece(cells, ends, NO_POSITIONS)

    # Put back the separators and line ends that were inside quotes.
    long = np.flatnonzero(flags(pc.match_substring(cells, f"\n{END}")))
    cells = pc.replace_substring(pc.replace_substring(cells, f"\n{END}\n", UNUSED), "\n", separator)
    return Piece(pc.replace_substring(cells, UNUSED, "\n") if len(long) else cells, ends, long)


def _account_for_long_cells(raw: RawTable, positions: Ints, separator: str, is_closed: bool) -> None:
    """Corrects the line numbers, and refuses a stray quote: it runs on to the next one and takes whole rows with it."""
    cells = raw.take(positions)
    rows = np.searchsorted(raw.starts, positions, side="right") - 1
    breaks = pc.count_substring(cells, "\n").to_numpy()
    raw.lines[1:] += np.cumsum(np.bincount(rows, breaks, len(raw.lines))).astype(np.int64)[:-1]

    marks, in_prose = (pc.count_substring(cells, mark).to_numpy() for mark in (separator, separator + " "))
    usual = np.median(raw.widths) - 1
    stray = (marks - in_prose + raw.widths[rows] - 1 >= (breaks + 1) * usual) & (marks > in_prose) & (separator != " ")
    stray[-1] |= not is_closed
    if stray.any():
        line = raw.lines[rows[stray][0]]
        raise InputError(f"A quotation mark on line {line} is not closed, so the lines after it run into one cell.")
