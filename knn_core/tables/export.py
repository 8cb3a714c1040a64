"""Results as CSV or Excel, safe to open in a spreadsheet, and written whole or not at all."""

import codecs
import io
import math
import os
import secrets
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy import xlsxwriter

from knn_core.engine.threads import in_threads
from knn_core.support.errors import InputError
from knn_core.tables.cells.kinds import matches

FORMULA = r"^\s*[-+=@].|^[\t\r]"
SIGNED_NUMBER = r"^\s*[-+][$€£¥]?([\d.,' \x{a0}\x{202f}]+([eE][-+]?\d+)? ?[%€]?|(?i:inf))\s*$"
PLAIN_NUMBER = r"^\s*-?(0|[1-9]\d{0,14})(\.\d{1,20})?([eE][-+]\d\d?)?\s*$"  # no leading zero, no 16-digit ID
AS_EXCEL_SHOWS_IT = r"^(-?(0|[1-9]\d{0,10})(\.\d{0,8}[1-9])?)?$"
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_TEXT = 1_048_576, 16_384, 32_767
MARKS = "marks"  # the key, in a frame's `attrs`, of the separator and decimal mark that its rows came with


def to_csv(frame: pd.DataFrame, separator: str | None = None) -> bytes:
    """UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    came_with, decimal = frame.attrs.get(MARKS, (",", "."))
    separator = separator or came_with

    def cells(column: pd.Series | pd.Index) -> pa.Array:
        texts = _as_text(column)
        is_fraction = column.dtype.kind == "f" and decimal != "."
        return _csv_cells(pc.replace_substring(texts, ".", decimal) if is_fraction else texts, separator)

    header = separator.join(cells(frame.columns.astype(str)).to_pylist())
    if frame.empty:
        return f"{header}\n".encode()
    between, newline = (pa.scalar(mark, pa.large_string()) for mark in (separator, "\n"))
    lines = pc.binary_join_element_wise(*in_threads(cells, [column for _, column in frame.items()]), between)
    body = pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), newline)[0]
    return b"".join([header.encode(), b"\n", body.as_buffer(), b"\n"])


def csv_file(frame: pd.DataFrame, separator: str | None = None) -> bytes:
    """With the byte order mark without which Excel garbles accents, if it has any."""
    text = to_csv(frame, separator)
    return text if text.isascii() else codecs.BOM_UTF8 + text


def _as_text(column: pd.Series | pd.Index) -> pa.Array:
    is_number = column.dtype.kind in "iuf"
    array = pa.array(column if is_number else column.astype("str"), from_pandas=True).cast(pa.large_string())
    return (array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array).fill_null("")


def _csv_cells(texts: pa.Array, separator: str) -> pa.Array:
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64)[texts.offset :][: len(texts) + 1]
    content = bytes(memoryview(data or b"")[bounds[0] : bounds[-1]])
    if not content.translate(None, b"0123456789.-") and _are_numbers(texts):
        return texts
    if any(mark in content for mark in b"=+-@\t\r"):
        risky = matches(texts, FORMULA)
        risky[risky] = ~matches(texts.filter(risky), SIGNED_NUMBER)
        texts = pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
    marks = ',;"\t\n\r' + separator  # a spreadsheet may split at another separator than the file's
    if any(mark in content for mark in marks.encode()):
        wrapped = pc.replace_substring(texts, '"', '""')
        quote, nothing = (pa.scalar(mark, pa.large_string()) for mark in ('"', ""))
        split = matches(texts, f"[{marks}]") & ((separator == ",") | ~matches(texts, r"^-?[\d.,]+$"))
        texts = pc.if_else(split, pc.binary_join_element_wise(quote, wrapped, quote, nothing), texts)
    return texts


def _are_numbers(texts: pa.Array) -> bool:
    try:
        texts[:100].cast(pa.float64())  # a failing cast is slow, so try a few first
        texts.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


def check_fits_excel(frame: pd.DataFrame) -> None:
    if len(frame) >= EXCEL_ROWS or len(frame.columns) > EXCEL_COLUMNS:
        raise InputError(f"Excel holds at most {EXCEL_ROWS - 1:,} rows and {EXCEL_COLUMNS:,} columns. Use CSV instead.")


def to_excel(sheets: Mapping[str, pd.DataFrame], measured: Collection[str] = (), words: Collection[str] = ()) -> bytes:
    """A column of text becomes numbers if it is `measured`, or if that changes no cell and it is not of `words`."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        for title, frame in sheets.items():
            check_fits_excel(frame)
            _add_sheet(book, title, frame, measured, words)
    return output.getvalue()


def _add_sheet(book: Any, title: str, frame: pd.DataFrame, measured: Collection[str], words: Collection[str]) -> None:
    sheet = book.add_worksheet(title)
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})
    with_decimals = cache(lambda count: book.add_format({"num_format": "0." + "0" * count}))

    def write_text(row: int, column: int, text: str) -> None:
        style = [] if row else [bold]
        if len(text) > EXCEL_TEXT:
            raise InputError(f"Row {row + 1} has a text of over {EXCEL_TEXT:,} characters. Use CSV instead of Excel.")
        if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would pass this on as markup
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], *style)
        elif text:
            sheet.write_string(row, column, text, *style)

    for column, (name, cells) in enumerate(frame.items()):
        write_text(0, column, str(name))
        texts = _as_text(cells)
        plain, is_fraction = texts, cells.dtype.kind == "f"
        if frame.attrs.get(MARKS, "")[1:] == (",",) and not is_fraction:  # then a point is no decimal mark
            plain = pc.replace_substring(pc.replace_substring(texts, ".", "_"), ",", ".")
        is_number = matches(plain, PLAIN_NUMBER) | is_fraction
        is_number &= is_fraction or name in measured or (name not in words and shows_unchanged(plain))
        for row, (text, digits, numeric) in enumerate(
            zip(texts.to_pylist(), plain.to_pylist(), is_number, strict=True)
        ):
            if numeric and text and math.isfinite(number := float(digits)):
                decimals = digits.strip().partition(".")[2]
                style = [with_decimals(len(decimals))] if decimals.endswith("0") and decimals.isdigit() else []
                sheet.write_number(row + 1, column, number, *style)
            else:
                write_text(row + 1, column, text)


def shows_unchanged(texts: pa.Array) -> bool:
    """Whether these are all numbers that Excel would show just as they are written."""
    return bool(matches(texts, AS_EXCEL_SHOWS_IT).all())


def check_output(
    path: str | os.PathLike[str], suffixes: Sequence[str], inputs: Sequence[str | os.PathLike[str]] = ()
) -> None:
    """Refuses, before any work is done, a name that cannot be honoured."""
    given = Path(path)
    folder = Path(os.path.realpath(given)).parent
    if given.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise InputError(f"{given} is a folder. Name the file to write in it.")
    if given.suffix.lower() not in ("", *suffixes):
        raise InputError(f"{given.name} cannot be written as {given.suffix}. End its name in {' or '.join(suffixes)}.")
    if not folder.is_dir():
        raise InputError(f"{given} cannot be written: the folder {given.parent} does not exist.")
    if given.exists() and any(os.path.exists(source) and given.samefile(source) for source in inputs):
        raise InputError(f"{given} is one of the input files. Choose another name for the output.")
    if not os.access(given if given.exists() and not given.is_file() else folder, os.W_OK):
        raise InputError(f"{given} cannot be written: its folder is read-only.")


def write_file(path: str | os.PathLike[str], data: bytes) -> None:
    """Writes beside `path` and renames, so that a failure leaves whatever was there."""
    given = Path(path)
    try:
        if given.exists() and not given.is_file():  # a pipe or a device cannot be replaced
            given.write_bytes(data)
            return
        target = Path(os.path.realpath(given))
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode & 0o777)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{given} cannot be written: {error.strerror}.") from None
