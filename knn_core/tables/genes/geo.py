"""The series matrix files of the Gene Expression Omnibus."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from knn_core.support.wording import named
from knn_core.tables.names import tidy
from knn_core.tables.table import Table


def geo_header_line(text: bytes) -> int | None:
    """The line of the sample names, if this is a GEO series matrix."""
    begin = (
        text.find(b"!series_matrix_table_begin") if text[:20].lstrip(b'"').startswith((b"!Series", b"!Sample")) else -1
    )
    return text.count(b"\n", 0, begin) + 2 if begin >= 0 else None


def with_geo_characteristics(table: Table) -> Table:
    """Cells such as 'Tissue: liver' above a series matrix become a Tissue for each sample."""
    about: dict[str, list[str]] = {}
    for row in np.flatnonzero(table.raw.lines < (table.layout.header or 0)):
        cells = table.raw.row(row)
        field = re.fullmatch(r"!Sample_(characteristics|source_name|title)(_ch\d)?", cells[0]) if cells else None
        if not field:
            continue
        for sample, column in enumerate(table.row_starts[table.row_starts < len(cells)]):
            key, colon, value = cells[column].partition(":")
            if field[1] != "characteristics" or not colon:
                key, value = field[1].replace("_", " "), cells[column]
            key = tidy(key) + (field[2] if field[2] not in (None, "_ch1") else "")
            if value.strip():
                values = about.setdefault(key, [""] * len(table))
                values[sample] = f"{values[sample]}; {value.strip()}".removeprefix("; ")
    notes = [note for note in table.notes if '"!s' not in note.lower()]  # its own lines need no remark
    notes.append(f"This is a GEO series matrix. It describes its samples by {named(about) or 'nothing'}.")
    return replace(table, about_samples={key: pa.array(values) for key, values in about.items()}, notes=tuple(notes))
