"""Results as CSV or Excel, safe to open in a spreadsheet, and written whole or not at all."""

import io
import math
import os
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.engine.threads import in_threads
from knn_core.support.errors import InputError
from knn_core.tables.cells.kinds import matches

FORMULA = r"^\s*[-+=@].|^[\t\r]"
SIGNED_NUMBER = r"^\s*[-+][$€£¥]?([\d.,' \x{a0}\x{202f}]+([eE][-+]?\d+)? ?[%€]?|(?i:inf))\s*$"
PLAIN_NUMBER = r"^\s*-?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?\s*$"  # no leading zero, no 16-digit ID
COMMA_NUMBER = r"^\s*-?(0,\d+|[1-9]\d{0,14},(\d\d?|\d{4,})|[1-9]\d{3,14},\d{3})\s*$"  # not 1,234
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_TEXT = 1_048_576, 16_384, 32_767


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    header = ",".join(_csv_cells(_as_text(frame.columns.astype(str))).to_pylist())
    if frame.empty:
        return f"{header}\n".encode()
    columns = in_threads(_csv_cells, [_as_text(column) for _, column in frame.items()])
    comma, newline = (pa.scalar(mark, pa.large_string()) for mark in ",\n")
    lines = pc.binary_join_element_wise(*columns, comma)
    body = pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), newline)[0]
    return b"".join([header.encode(), b"\n", body.as_buffer(), b"\n"])


def _as_text(column: pd.Series | pd.Index) -> pa.Array:
    is_number = column.dtype.kind in "iuf"
    array = pa.array(column if is_number else column.astype("str"), from_pandas=True).cast(pa.large_string())
    return (array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array).fill_null("")


def _csv_cells(texts: pa.Array) -> pa.Array:
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64)[texts.offset :][: len(texts) + 1]
    content = bytes(memoryview(data or b"")[bounds[0] : bounds[-1]])
    if not content.translate(None, b"0123456789.-") and _are_numbers(texts):
        return texts
    if any(mark in content for mark in b"=+-@\t\r"):
        risky = matches(texts, FORMULA)
        risky[risky] = ~matches(texts.filter(risky), SIGNED_NUMBER)
        texts = pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
    if any(mark in content for mark in b',;"\t\n\r'):  # some spreadsheets split at semicolons and tabs too
        wrapped = pc.replace_substring(texts, '"', '""')
        quote, nothing = (pa.scalar(mark, pa.large_string()) for mark in ('"', ""))
        texts = pc.if_else(
            matches(texts, '[,;"\t\n\r]'), pc.binary_join_element_wise(quote, wrapped, quote, nothing), texts
        )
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


def to_excel(frame: pd.DataFrame, more: Mapping[str, pd.DataFrame] | None = None) -> bytes:
    """A workbook in which plain numbers are number cells and all else is text."""
    import xlsxwriter

    check_fits_excel(frame)
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        for title, table in {"Sheet1": frame, **(more or {})}.items():
            _add_sheet(book, title, table)
    return output.getvalue()


def _add_sheet(book: Any, title: str, frame: pd.DataFrame) -> None:
    sheet = book.add_worksheet(title)
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})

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
        is_number = matches(texts, PLAIN_NUMBER) | (cells.dtype.kind == "f")
        if (with_comma := matches(texts, COMMA_NUMBER)).any():
            is_number = with_comma | matches(texts, r"^\s*-?(0|[1-9]\d{0,14})(,\d+)?\s*$")
        for row, (text, numeric) in enumerate(zip(texts.to_pylist(), is_number.tolist(), strict=True), start=1):
            if numeric and text and math.isfinite(number := float(text.replace(",", "."))):
                sheet.write_number(row, column, number)
            else:
                write_text(row, column, text)


def write_file(path: str | os.PathLike[str], data: bytes, inputs: Sequence[str | os.PathLike[str]]) -> None:
    """Writes beside `path` and renames, so that a failure leaves whatever was there."""
    given = Path(path)
    try:
        if given.exists():
            if any(os.path.exists(source) and given.samefile(source) for source in inputs):
                raise InputError(f"{given} is one of the input files. Choose another name for the output.")
            if not given.is_file():  # a pipe or a device cannot be replaced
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
