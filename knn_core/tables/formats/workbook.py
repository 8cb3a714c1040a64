"""A sheet of a workbook into a RawTable."""

import io
import re
import zipfile
from typing import Any

import numpy as np
import pyarrow as pa

from knn_core.support import limits
from knn_core.support.errors import InputError
from knn_core.support.wording import named, quoted
from knn_core.tables.formats.raw import RawTable
from knn_core.tables.formats.source import check_unpacked_size
from knn_core.tables.names import locate

MAX_SHEET_CELLS = limits.MAX_CELLS // 5  # a workbook's cell takes several times the memory of a text file's
FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
FAR_CELL = re.compile(rb'r="(?:[A-Z]{3}\d|[A-Z]{1,2}\d{5})')
DAMAGED = "The workbook cannot be opened. It is damaged, cut short or locked with a password, or is not a workbook."


def read_workbook(data: bytes, wanted: str | None) -> tuple[RawTable, str, tuple[str, ...]]:
    """The wanted sheet or else the first that holds a table, its name, and the names of all sheets."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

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
        loaded = [book.get_sheet_by_name(name, load_merged_cells=False) for name in offered]
        sizes = [sheet.height * (sheet.width - 0.9) for sheet in loaded]  # one column of text is a page of notes
        chosen = next(sheet for sheet, size in zip(loaded, sizes, strict=True) if size >= max(sizes) / 5)
        rows = chosen.to_python(skip_empty_area=True)
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException:  # calamine's panics are not Exceptions
        raise InputError(DAMAGED) from None
    cells = [cell for row in rows for cell in row]
    stored = np.array([type(cell) in (int, float) for cell in cells], dtype=bool)
    texts = pa.chunked_array([[_as_text(cell) for cell in cells]], pa.string())
    first_line = chosen.start[0] + 1 if chosen.start else 1
    return RawTable.rectangle(texts, len(rows[0]) if rows else 0, stored, first_line), chosen.name, names


def _as_text(cell: Any) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    return str(cell).upper() if type(cell) is bool else str(cell)


def _check_archive(data: bytes) -> None:
    """Calamine sets memory aside for the whole rectangle around a sheet's cells, however few they are."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked_size(sum(entry.file_size for entry in archive.infolist()))
        if not any(name.endswith("workbook.xml") for name in archive.namelist()):
            raise InputError("This is a zip archive, but not an .xlsx workbook. Unpack it, or save it as .xlsx or CSV.")
        total = 0
        for entry in archive.infolist():
            height, width = 0, 0
            with archive.open(entry) as file:
                while piece := file.read(2**24) + file.readline(200):
                    cells = FILLED_CELL.findall(piece) if FAR_CELL.search(piece) else []
                    height = max([height, *(int(row) for _, row in cells)])
                    width = max([width, *map(_column_number, {letters for letters, _ in cells})])
                    if total + height * width > MAX_SHEET_CELLS:
                        raise InputError(
                            f"A sheet reaches row {height:,} and column {width:,}. "
                            f"The limit for a workbook is {MAX_SHEET_CELLS:,} cells."
                        )
            total += height * width


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
