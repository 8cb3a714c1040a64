"""Expression matrices with genes in rows: recognising them and turning them round."""

import re
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow.compute as pc

from knn_core.data.schema import Schema
from knn_core.support import limits
from knn_core.support.arrays import Flags, Ints
from knn_core.support.errors import InputError
from knn_core.support.wording import counted, named
from knn_core.tables.blocks import as_slice, spread
from knn_core.tables.cells.kinds import matches
from knn_core.tables.guessing import vocabulary
from knn_core.tables.names import distinct_names, name_key, tidy, words
from knn_core.tables.table import Table

MOST_ANNOTATIONS = 12  # columns at the left that may name or describe the genes
READ_SUMMARY = (  # the rows that HTSeq and STAR add
    r"^(__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous))$"
)
ALIGNMENT_FILE = re.compile(r".+\.(bam|sam|cram)")
NOT_THE_SAMPLE = re.compile(  # what programs add to a sample's name, in the name of its file
    r"(?i)([._-]?(Aligned|ReadsPerGene|accepted_hits).*|(^|[._-])(sorted|htseq|raw|gene|(feature)?counts?))*"
    r"(\.(bam|sam|cram|txt|ts?v|csv|tab|out|gz))*$"
)


def has_genes_in_rows(table: Table, like: Schema | None) -> bool:
    if like is not None:
        known = set(like.columns)
        if table.layout.header and sum(name in known for name in table.columns) > len(table.columns) / 2:
            return False
        if find_gene_column(table, like)[1] > 0.5 and (like.genes_in_rows or len(table) > len(known) / 2):
            return True
        if not like.genes_in_rows:
            return False
    if len(table) < 2 or len(table.columns) > limits.MAX_FEATURES // 10:
        return False
    if not table.layout.header:
        return has_read_summary(table)
    rows = spread(len(table), 500)
    gene_column = find_gene_column(table, like)[0]
    if gene_column is None:
        return False
    ends = [words(name) for name in (*table.columns[:3], table.columns[-1])]
    is_named = any(vocabulary.GENE.fullmatch(name) for name in ends)
    if table.mostly_numbers[0] and not is_named:
        return False
    first = table.text(gene_column, rows)
    samples = sample_columns(table)
    if (
        samples.sum() < (1 if like else 2)
        or len(first.unique()) < len(rows) / 2
        or _has_class_column(table, samples, rows)
    ):
        return False
    if is_named or matches(first, vocabulary.GENE_NAME).mean() > 0.5:
        return True
    # Only the shape is left: a long list of names beside columns called alike, such as ctrl_1 and ctrl_2.
    stems = Counter(re.sub(r"\d+", "", table.columns[column]) for column in np.flatnonzero(samples))
    alike = len(stems) <= samples.sum() / 2 or not table.headings[0]
    return len(table) > max(int(samples.sum()), 20) and (alike or len(table) >= 1000) and "sample" not in ends[0]


def has_read_summary(table: Table) -> bool:
    """Whether it starts or ends as the counts of STAR and HTSeq do."""
    return bool(matches(table.text(0, np.array([0, len(table) - 1])), READ_SUMMARY).any())


def sample_columns(table: Table) -> Flags:
    described = np.array([bool(vocabulary.GENE_ANNOTATION.fullmatch(words(name))) for name in table.columns])
    described[0] |= not table.headings[0] and bool(table.layout.header)
    empty = (table.text_counts == 0) & (table.number_counts == 0)
    return (table.mostly_numbers | empty) & ~described


def _has_class_column(table: Table, samples: Flags, rows: Ints) -> bool:
    """Whether this is an ordinary labelled table, even if its rows are genes."""
    others = [
        column
        for column in np.flatnonzero(~table.mostly_numbers & (table.text_counts > 0))
        if column and not vocabulary.GENE_ANNOTATION.fullmatch(words(table.headings[column]))
    ]
    per_sample = len(others) >= max(int(samples.sum()), 3) and len({table.headings[column] for column in others}) == 1
    if not per_sample and any(len(table.text(column, rows).unique()) <= len(rows) / 2 for column in others[:20]):
        return True
    columns = np.flatnonzero(samples)
    if any(
        pattern.fullmatch(words(table.columns[c])) for c in columns for pattern in (vocabulary.LABEL, vocabulary.CLASS)
    ):
        return True
    variety = [len(np.unique(table.numbers[rows, column])) for column in [*columns[:10], *columns[-10:]]]
    return bool(1 < min(variety) <= min(10, np.median(variety) / 3))


def find_gene_column(table: Table, like: Schema | None) -> tuple[int | None, float]:
    """The column that names the genes best, and the share of its names that the training file has too."""
    rows = spread(len(table), 2_000)
    known = set(like.columns) if like else set()
    scores = {}
    for column in {*range(len(table.columns))[:MOST_ANNOTATIONS], *range(len(table.columns))[-2:]}:
        is_named = column == 0 and (words(table.headings[0]) in ("", "id", "name") and bool(table.layout.header))
        is_named |= bool(vocabulary.GENE.fullmatch(words(table.columns[column])))
        if is_named or table.text_counts[column] > table.number_counts[column]:
            names = [text.strip() for text in table.text(column, rows).to_pylist()]
            shared = len(known.intersection(names)) / min(len(rows), len(known) or 1)
            variety = len(set(names) - {""}) / len(rows)
            spaced = sum(" " in name for name in names) / len(rows)
            scores[column] = (shared, round(variety - spaced / 2, 1), -column)
    best = max(scores, key=scores.__getitem__, default=None)
    return best, 0 if best is None else scores[best][0]


def transpose(table: Table, like: Schema | None = None) -> Table:
    gene_column = find_gene_column(table, like)[0]
    if gene_column is None:
        raise InputError("With genes in rows, one column must name the genes, and none does.")
    is_sample = sample_columns(table)
    is_sample[gene_column] = False
    columns = np.flatnonzero(is_sample)
    if not len(columns):
        raise InputError("With genes in rows, each sample needs a column of numbers, and the file has none.")
    if len(table) > limits.MAX_FEATURES:
        raise InputError(f"The file has {len(table):,} genes. The limit is {limits.MAX_FEATURES:,}.")

    notes = [note for note in table.notes if note not in table.heading_notes]
    texts = pc.utf8_trim_whitespace(table.text(gene_column))
    summary = matches(texts, READ_SUMMARY)
    rows = np.flatnonzero(~summary)
    if not len(rows):
        raise InputError("The file has no genes, only counts of unassigned reads.")
    headings = [tidy(text) or f"row_{row + 1}" for row, text in enumerate(texts.filter(~summary).to_pylist())]
    genes, repeated = distinct_names(headings)
    samples, repeated_samples = distinct_names([table.headings[column] or table.columns[column] for column in columns])
    notes.append(f"Genes are in rows: {counted(len(genes), 'gene')} and {counted(len(samples), 'sample')}.")
    skipped = [
        table.headings[column] or table.columns[column]
        for column in np.flatnonzero(~is_sample)
        if column != gene_column
    ]
    for what, names in (
        ("Skipped the columns that are not samples", list(dict.fromkeys(skipped))),
        ("Skipped the rows that count unassigned reads", texts.filter(summary).to_pylist()),
        ("Genes that share a name were kept apart as _2, _3 and so on", repeated),
        ("Samples that share a name were kept apart as _2, _3 and so on", repeated_samples),
    ):
        if names:
            notes.append(f"{what}: {named(names)}.")

    about = {}
    for number, row in enumerate(table.subheadings, start=2):
        name = tidy(row[table.column_starts[gene_column]].as_py()) or f"heading_{number}"
        about[name] = row.take(table.column_starts[columns])
    if about:
        notes.append(f"The rows under the sample names describe the samples: {named(about)}.")
    return replace(
        table,
        columns=genes,
        headings=tuple(headings),
        samples=samples,
        about_samples=about,
        titles=_titles(table, gene_column, rows, genes),
        types={},
        roles={},
        row_starts=table.column_starts[columns],
        column_starts=table.row_starts[rows],
        numbers=table.numbers[as_slice(rows)][:, as_slice(columns)].T,
        kinds=table.kinds[as_slice(rows)][:, as_slice(columns)].T,
        layout=replace(table.layout, genes_in_rows=True),
        notes=tuple(notes),
    )


def _titles(table: Table, gene_column: int, rows: Ints, genes: tuple[str, ...]) -> dict[str, str]:
    """The genes' symbols or else their descriptions, if the file has either beside their IDs."""
    texts = np.flatnonzero(~table.mostly_numbers & (table.text_counts > 0))[:30]
    for pattern, column in product(vocabulary.GENE_TITLES, texts):
        if column != gene_column and pattern.fullmatch(words(table.columns[column])):
            titles = pc.utf8_trim_whitespace(table.text(column, rows)).to_pylist()
            blank = {"", "NA", "na", "-", "---"}
            return {gene: title for gene, title in zip(genes, titles, strict=True) if title not in blank}
    return {}


def sample_of_file(path: str, by_folder: bool = False) -> str:
    """s1 from s1_ReadsPerGene.out.tab, from /data/s1.sorted.bam and from star/s1/Aligned.out.bam."""
    *folders, file = re.split(r"[/\\]", path)
    stem = NOT_THE_SAMPLE.sub("", file, count=1)
    return folders[-1] if folders and (by_folder or not stem) else stem or file


def sample_key(name: str, by_folder: bool = False) -> str:
    """Equal for a sample's name, the path of its alignment file, R's X before a digit, and GEO's GSM1_name."""
    name = sample_of_file(name, by_folder) if ALIGNMENT_FILE.fullmatch(name) else re.sub(r"^(\d+)\.0$", r"\1", name)
    return re.sub(r"^x(?=\d)", "", name_key(re.sub(r"^(GSM\d+)[_.-].*", r"\1", name)))
