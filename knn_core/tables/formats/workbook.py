"""A sheet of a workbook into a RawTable."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
lazy from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from knn_core.support import limits
from knn_core.support.errors import InputError
from knn_core.support.wording import named, quoted
from knn_core.tables.formats.archive import check_unpacked_size
from knn_core.tables.formats.raw import RawTable
from knn_core.tables.names import locate

MAX_SHEET_CELLS = limits.MAX_CELLS // 5  # a workbook's cell takes several times the memory of a text file's
FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
FAR_CELL = re.compile(rb'r="(?:[A-Z]{3}\d|[A-Z]{1,2}\d{5})')
ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
DAMAGED = "The workbook cannot be opened. It is damaged, cut short or locked with a password, or is not a workbook."


def read_workbook(data: bytes, wanted: str | None) -> tuple[RawTable, str, tuple[str, ...]]:
    """The wanted sheet or else the first that holds a table, its name, and the names of all sheets."""
    try:
        if data.startswith(b"PK"):
            _check_archive(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = tuple(sheet.name for sheet in sheets)
        offered = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or list(names)
        if wanted is not None:
            position = locate([wanted], names)[0]
            if position < 0:
                raise InputError(f"There is no sheet called {quoted(wanted)}. The sheets are {named(names)}.")
            offered = [names[position]]
        is_ods = b"opendocument" in data[:100]
        loaded = [book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in offered]
        sizes = [sheet.height * (sheet.width - 0.9) for sheet in loaded]  # one column of text is a page of notes
        chosen = next(sheet for sheet, size in zip(loaded, sizes, strict=True) if size >= max(sizes) / 5)
        _check_extent(chosen.height, chosen.width, MAX_SHEET_CELLS)
        rows = chosen.to_python(skip_empty_area=True)
        for first, last in _merged_in_ods(data, chosen.name) if is_ods else chosen.merged_cell_ranges:
            _fill(rows, *np.subtract([first, last], chosen.start or 0).ravel().tolist())
    except InputError, KeyboardInterrupt:
        raise
    except BaseException:  # calamine's panics are not Exceptions
        raise InputError(DAMAGED) from None
    cells = [cell for row in rows for cell in row]
    stored = np.array([type(cell) in (int, float) for cell in cells], dtype=bool)
    texts = pa.chunked_array([[_as_text(cell) for cell in cells]], pa.string())
    first_line = chosen.start[0] + 1 if chosen.start else 1
    return RawTable.rectangle(texts, len(rows[0]) if rows else 0, stored, first_line), chosen.name, names


def _fill(rows: list[list[Any]], top: int, left: int, bottom: int, right: int) -> None:
    """A merged cell's value stands for its whole range, unless it is alone on its line, as a title is."""
    if 0 <= top < len(rows) and 0 <= left < len(line := rows[top]) and line.count("") < len(line) - 1:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [line[left]] * len(row[left : right + 1])


def _merged_in_ods(data: bytes, name: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Calamine does not give these."""
    content = zipfile.ZipFile(io.BytesIO(data)).read("content.xml")
    for sheet in ElementTree.fromstring(content).iter(f"{ODS}table") if b"-spanned" in content else ():
        top = 0
        for row in sheet.iter(f"{ODS}table-row") if sheet.get(f"{ODS}name") == name else ():
            left = 0
            for cell in row:
                down, across = (int(cell.get(f"{ODS}number-{way}-spanned", 1)) for way in ("rows", "columns"))
                if down * across > 1:
                    yield (top, left), (top + down - 1, left + across - 1)
                left += int(cell.get(f"{ODS}number-columns-repeated", 1))
            top += int(row.get(f"{ODS}number-rows-repeated", 1))


def _as_text(cell: Any) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    return str(cell).upper() if type(cell) is bool else str(cell)


def _check_archive(data: bytes) -> None:
    """Calamine sets memory aside for the whole rectangle around a sheet's cells, however few they are."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked_size(sum(entry.file_size for entry in archive.infolist()))
        total = 0
        for entry in archive.infolist():
            height, width, filled = 0, 0, 0
            with archive.open(entry) as file:
                while piece := file.read(2**24) + file.readline(200):
                    cells = FILLED_CELL.findall(piece) if FAR_CELL.search(piece) else []
                    height = max([height, *(int(row) for _, row in cells)])
                    width = max([width, *map(_column_number, {letters for letters, _ in cells})])
                    filled += piece.count(b"c>")
                    _check_extent(height, width, MAX_SHEET_CELLS - total)
            if height * width > 1_000_000 + 20 * filled:
                raise InputError(
                    f"A sheet has only {filled:,} filled cells, but reaches row {height:,} and column {width:,}. "
                    "Delete the stray cells far outside the table."
                )
            total += height * width


def _check_extent(height: int, width: int, room: int) -> None:
    if height * width > room:
        raise InputError(
            f"A sheet reaches row {height:,} and column {width:,}. The limit for a workbook is "
            f"{MAX_SHEET_CELLS:,} cells."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
