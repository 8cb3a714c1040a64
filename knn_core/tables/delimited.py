"""Text into a Grid.

Arrow's CSV reader wants rows of one length, does not say which line a row came from, and is slow on
very many columns. So it is given one cell to a line: every separator becomes a line end, and every
real line end becomes a cell of its own, END. Arrow still deals with all quoting.
"""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from knn_core.arrays import Ints
from knn_core.errors import InputError
from knn_core.tables.blocks import BLOCK, in_threads, spans
from knn_core.tables.grid import Grid, check_shape

END = "\x1e"
UNUSED = "\x1f"
NEWLINE = ord("\n")


def split_text(text: bytes, separator: str) -> Grid:
    if len(separator) != 1 or not separator.isascii() or separator in f'"\n\r\0{END}{UNUSED}':
        raise InputError("The separator must be one character, such as a comma, a semicolon, a tab or a space.")
    _check_counts(text, separator)
    has_quotes = b'"' in text
    text = _without_padding(text, separator, has_quotes)
    cells = _parse(_one_cell_per_line(text, separator), has_quotes)
    cells = cells.drop_null() if separator == " " else cells.fill_null("") if cells.null_count else cells
    chunks = [chunk[span] for chunk in cells.chunks for span in spans(len(chunk))]

    ends = _positions(chunks, in_threads(lambda chunk: pc.equal(chunk, END), chunks))
    starts = np.concatenate([[0], ends + 1])
    grid = Grid(pa.chunked_array(chunks, pa.string()), starts[:-1], ends - starts[:-1], np.arange(1, len(ends) + 1))
    check_shape(len(ends), grid.widths.max(initial=0), cells=0)
    return _restore_quoted(grid, separator, unclosed=starts[-1] < len(cells)) if has_quotes else grid


def _check_counts(text: bytes, separator: str) -> None:
    codes = np.frombuffer(text, np.uint8)

    def count(span: slice) -> tuple[int, int]:
        marks = codes[span] == ord(separator)
        if separator == " ":
            marks = marks[1:] > marks[:-1]
        return int(np.count_nonzero(codes[span] == NEWLINE)), int(np.count_nonzero(marks))

    lines, separators = np.sum([(0, 0), *in_threads(count, spans(len(codes), 4 * BLOCK))], axis=0)
    check_shape(lines, separators // (lines + 1), lines + separators)


def _without_padding(text: bytes, separator: str, has_quotes: bool) -> bytes:
    for control in (END, UNUSED, "\0"):
        text = text.replace(control.encode(), b"") if control.encode() in text else text
    if separator == " ":
        return text.replace(b"\t", b" ")
    mark, head = separator.encode(), text[: 2**16]
    if has_quotes and head.count(mark + b" ") > 0.9 * head.count(mark):  # Arrow sees no quote after a space
        return re.sub(b"(?<=" + re.escape(mark) + b') +(?=")', b"", text)
    return text


def _one_cell_per_line(text: bytes, separator: str) -> pa.Buffer:
    ended = text if text.endswith(b"\n") else text + b"\n"
    codes = np.frombuffer(ended.replace(b"\n", f"\n{END}\n".encode()), np.uint8)
    result = np.empty_like(codes)
    shift = np.uint8((NEWLINE - ord(separator)) % 256)

    def swap(span: slice) -> None:
        np.add(codes[span], (codes[span] == ord(separator)) * shift, out=result[span])

    in_threads(swap, spans(len(codes), 4 * BLOCK))
    return pa.py_buffer(result)


def _parse(lines: pa.Buffer, has_quotes: bool, block_size: int = 2**20) -> pa.ChunkedArray:
    """The cells, with null for an empty one that had no quotes."""
    try:
        return csv.read_csv(
            pa.BufferReader(lines),
            csv.ReadOptions(column_names=["cell"], block_size=block_size),
            csv.ParseOptions(delimiter=UNUSED, newlines_in_values=has_quotes, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types={"cell": pa.string()},
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        ).column(0)
    except pa.ArrowInvalid:
        if block_size > lines.size:
            raise
        return _parse(lines, has_quotes, lines.size + 1)  # a cell longer than a block: usually an unclosed quote


def _positions(chunks: list[pa.Array], flags: list[pa.Array]) -> Ints:
    starts = np.cumsum([0, *map(len, chunks)])
    found = [pc.indices_nonzero(flag).to_numpy().astype(np.int64) + starts[index] for index, flag in enumerate(flags)]
    return np.concatenate([np.empty(0, np.int64), *found])


def _restore_quoted(grid: Grid, separator: str, unclosed: bool) -> Grid:
    """Puts back the separators and line ends that were inside quotes, and corrects the line numbers."""

    def restore(chunk: pa.Array) -> pa.Array:
        if not (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) == NEWLINE).any():
            return chunk
        for old, new in ((f"\n{END}\n", END), ("\n", separator)):
            chunk = pc.replace_substring(chunk, old, new)
        return chunk

    marked = in_threads(restore, grid.cells.chunks)
    changed = [new is not old and not new.equals(old) for new, old in zip(marked, grid.cells.chunks, strict=True)]
    if not any(changed):
        return grid
    flags = [pc.and_(pc.match_substring(chunk, END), pc.not_equal(chunk, END)) for chunk in marked]
    positions = _positions(marked, flags)
    long_cells = pa.chunked_array(marked).take(positions)
    breaks = pc.count_substring(long_cells, END).to_numpy()
    rows = np.searchsorted(grid.starts, positions, side="right") - 1
    lines = grid.lines + np.concatenate([[0], np.cumsum(np.bincount(rows.clip(0), breaks, len(grid.lines) + 1))])[
        : len(grid.lines)
    ].astype(np.int64)

    # A stray quote runs on to the next one, and takes whole rows with it.
    usual = np.median(grid.widths) - 1 if len(grid.widths) else 0
    swallowed = pc.count_substring(long_cells, separator).to_numpy() >= breaks * usual
    swallowed &= separator != " " and usual >= 3
    if unclosed or swallowed.any():
        line = len(grid.lines) + breaks[:-1].sum() + 1 if unclosed else lines[rows[swallowed][0]]
        raise InputError(f"A quotation mark on line {line} is not closed, so the lines after it run into one cell.")
    cells = [pc.replace_substring(chunk, END, "\n") for chunk in marked] if len(positions) else marked
    return Grid(pa.chunked_array(cells), grid.starts, grid.widths, lines)
