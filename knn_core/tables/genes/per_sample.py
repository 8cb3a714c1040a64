"""One file of counts for each sample, as HTSeq and STAR write them, joined into a matrix."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from knn_core.support.arrays import Floats
from knn_core.support.errors import InputError
from knn_core.support.wording import counted, named, quoted
from knn_core.tables.cells.kinds import matches
from knn_core.tables.genes.matrix import (
    READ_SUMMARY,
    find_gene_column,
    has_read_summary,
    sample_columns,
    sample_of_file,
)
from knn_core.tables.table import ReadOptions, Table
from knn_core.tables.typed import typed_table

_STRANDS = ("unstranded", "forward-stranded", "reverse-stranded")  # STAR's three columns
_ONE_STRAND = 0.8  # of the reads, in a stranded library


def _is_star(table: Table) -> bool:
    return not table.layout.header and len(table.columns) == 4 and table.text(0, slice(1))[0].as_py() == "N_unmapped"


def is_one_sample(table: Table) -> bool:
    return _is_star(table) or (not table.layout.header and len(table.columns) == 2 and has_read_summary(table))


def join_samples(name: str, tables: Mapping[str, Table], layout: ReadOptions) -> Table:
    """A table with a gene in each row, and a column for each file."""
    usual = np.median(list(map(len, tables.values())))
    short = [file for file, table in tables.items() if len(tables) > 2 and len(table) < usual / 2]  # a sample sheet
    tables = {file: table for file, table in tables.items() if file not in short}
    counts = {file: _counts(file, table, list(tables)) for file, table in tables.items()}
    first, (genes, _) = next(iter(counts.items()))
    columns = []
    for file, (own, numbers) in counts.items():
        if not own.equals(genes):
            places = pa.compute.index_in(genes, own)
            if len(own) != len(genes) or places.null_count or len(own.unique()) < len(own):
                raise InputError(f"{file} and {first} do not list the same genes, so they were not counted alike.")
            numbers = numbers[places.to_numpy()]
        columns.append(numbers)
    strands = [_strand(each[~matches(genes, READ_SUMMARY)]) for each in columns]
    how = []
    for strand in sorted(set(strands)) if any(map(_is_star, tables.values())) else ():
        files = [file for file, own in zip(tables, strands, strict=True) if own == strand]
        whose = f" for {named(files)}" * (len(files) < len(tables))
        how.append(f"STAR's {_STRANDS[strand]} counts were used{whose}, going by the reads on each strand.")
    samples = [sample_of_file(file) for file in tables]
    samples = samples if len(set(samples)) == len(samples) else [sample_of_file(file, True) for file in tables]
    chosen = [each[:, strand] for each, strand in zip(columns, strands, strict=True)]
    table = typed_table(name, pa.table([genes, *chosen], ["gene", *samples]), layout)
    notes = [f"Each file is one sample: {counted(len(tables), 'file')}.", *how]
    notes += [f"Too short to hold a sample's counts, and so left out: {named(short)}."] * bool(short)
    return replace(table, notes=tuple(notes), conversions=tuple(how))


def _strand(counts: Floats) -> int:
    stranded = np.nansum(counts[:, 1:], axis=0)
    return 1 + int(stranded.argmax()) if stranded.max(initial=0) > _ONE_STRAND * stranded.sum() else 0


def _counts(file: str, table: Table, files: list[str]) -> tuple[pa.Array, Floats]:
    gene_column = 0 if not table.layout.header else find_gene_column(table, None)[0]
    is_count = sample_columns(table) & (np.arange(len(table.columns)) != gene_column)
    genes = table.text(gene_column or 0)
    if gene_column is None or (is_count.sum() != 1 and not _is_star(table)) or len(genes.unique()) < 0.9 * len(genes):
        raise InputError(
            f"Give one table, not {counted(len(files), 'file')} ({named(files)}). Several are read together only if "
            f"each has one sample's counts, as HTSeq and STAR write them, and {quoted(file)} does not. "
            "A sample sheet is given after the table, or with --labels."
        )
    return genes, table.numbers[:, is_count]
