"""The series matrix files of the Gene Expression Omnibus."""

import re
from dataclasses import replace

import pyarrow as pa

from knn_core.support.wording import named
from knn_core.tables.formats.raw import RawTable
from knn_core.tables.names import tidy
from knn_core.tables.table import Table

NO_VALUES = (
    "This GEO series matrix has no values, as is usual for RNA-seq. Give the study's file of counts as the table, "
    "and this file as its sample sheet."
)
_MOST_LINES = 1_000
_FIELDS = "characteristics|source_name|title|geo_accession|description"
_NEXT_FIELD = re.compile(r"[;,]\s*(?=[A-Za-z][^:;,()]{0,40}:\s)")  # older series pack them: 'Age: 30; Gender: M'


def has_values(text: bytes) -> bool:
    return not re.search(rb"!series_matrix_table_begin\s*\n[^\n]*\s*(!series_matrix_table_end\s*)?$", text[-(2**20) :])


def geo_header_line(text: bytes) -> int | None:
    """The line of the sample names, if this is a GEO series matrix."""
    begin = (
        text.find(b"!series_matrix_table_begin") if text[:20].lstrip(b'"').startswith((b"!Series", b"!Sample")) else -1
    )
    return text.count(b"\n", 0, begin) + 2 if begin >= 0 else None


def characteristics(raw: RawTable) -> dict[str, pa.Array]:
    """What the lines above the matrix say of each sample. A cell such as 'Tissue: liver' gives it a Tissue."""
    about: dict[str, list[str]] = {}
    for row in range(min(len(raw.starts), _MOST_LINES)):
        field = re.fullmatch(rf"!Sample_({_FIELDS})(_ch\d)?", "".join(raw.row(row, 1)))
        for sample, cell in enumerate(cells := raw.row(row)[1:] if field else []):
            assert field is not None
            for part in _NEXT_FIELD.split(cell) if field[1] == "characteristics" else [cell]:
                key, colon, value = part.partition(":")
                if not colon or not (
                    field[1] == "characteristics" or re.fullmatch(r"(?i)(library|column) name.*", key)
                ):
                    key, value = field[1].replace("_", " "), part
                key = tidy(key) + (field[2] if field[2] not in (None, "_ch1") else "")
                if value.strip() and sample < len(values := about.setdefault(key, [""] * len(cells))):
                    values[sample] = f"{values[sample]}; {value.strip()}".removeprefix("; ")
    return {key: pa.array(values) for key, values in about.items()}


def with_characteristics(table: Table, raw: RawTable) -> Table:
    about = {
        key: values.take(table.row_starts - 1)
        for key, values in characteristics(raw).items()
        if key not in ("geo accession", "description") and len(values) >= table.row_starts.max()
    }
    notes = [note for note in table.notes if '"!s' not in note.lower()]  # its own lines need no remark
    notes.append(f"This is a GEO series matrix. It describes its samples by {named(about) or 'nothing'}.")
    return replace(table, about_samples=about, notes=tuple(notes))
