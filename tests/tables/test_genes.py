import gzip

import numpy as np
import pytest

from knn_core.support.errors import InputError
from knn_core.tables import build_dataset
from tests.tables.helpers import has_note, lines, load, match, read, unlabelled

COUNTS = np.random.default_rng(0).integers(0, 5_000, size=(60, 4))
GENES = [f"TP{number}" for number in range(60)]
SAMPLES = ["s3", "s1", "s4", "s2"]
SHEET = "sample,condition\ns1,ill\ns2,well\ns3,well\ns4,ill\ns5,ill\n"
LABELS = [1, 0, 0, 1]


def matrix(corner="gene", genes=GENES, samples=SAMPLES, counts=COUNTS, separator=","):
    return lines([[corner, *samples], *([gene, *row] for gene, row in zip(genes, counts, strict=True))], separator)


def assert_is_the_study(dataset):
    np.testing.assert_array_equal(dataset.values, COUNTS.T)
    assert dataset.labels.tolist() == LABELS


@pytest.mark.parametrize(
    "text",
    [
        matrix(),
        matrix(""),
        matrix("thing"),
        matrix(separator="\t").removeprefix("gene\t"),
        matrix("EntrezID", genes=range(100, 160)),
        matrix() + "__no_feature,9,9,9,9\n",
        matrix("description,gene", genes=[f"a protein,{gene}" for gene in GENES]),
        matrix(samples=[f"{name},call" for name in SAMPLES], counts=[[f"{n},P" for n in row] for row in COUNTS]),
        "# Program:featureCounts v2.0\n"
        + matrix(
            "Geneid\tChr\tStart\tEnd\tStrand\tLength",
            genes=[f"{gene}\t1\t{n}\t{n + 90}\t+\t91" for n, gene in enumerate(GENES)],
            samples=[f"/data/{name}.bam" for name in SAMPLES],
            separator="\t",
        ),
    ],
    ids=["plain", "no corner", "any corner", "R", "entrez", "htseq", "annotated", "calls", "featureCounts"],
)
def test_layouts_are_joined_by_name(text):
    assert read(text).layout.genes_in_rows
    dataset = load(text, SHEET).dataset
    assert_is_the_study(dataset)
    assert has_note(dataset, "Only the sample sheet", "s5")


def test_the_sheet_shows_the_orientation():
    text = matrix("x", genes=list("abc"), counts=COUNTS[:3])
    dataset, rows = match(text, text, SHEET)
    np.testing.assert_array_equal(rows.values, dataset.values)
    assert (dataset.features, dataset.labels.tolist()) == (("a", "b", "c"), LABELS)


def test_samples_in_rows_with_a_sheet():
    assert_is_the_study(load(matrix("", genes=SAMPLES, samples=GENES, counts=COUNTS.T), SHEET).dataset)


def test_orientation_can_be_overruled():
    assert read(matrix(), genes_in_rows=False).columns == ("gene", *SAMPLES)


def test_a_labelled_table_of_genes_is_not_turned():
    text = matrix(samples=["a", "b", "c", "essential"], counts=[[*row[:3], row[3] % 2] for row in COUNTS])
    assert load(text).dataset.label == "essential"


def test_labels_in_a_row_of_the_matrix():
    header, body = matrix().split("\n", 1)
    for text in (f"{header}\nclass,well,ill,ill,well\n{body}", f"{header}\n{body}class,well,ill,ill,well\n"):
        assert_is_the_study(load(text).dataset)


def test_repeated_genes_are_kept_apart():
    assert read(matrix(genes=["A", "A", *GENES[2:]])).columns[:2] == ("A", "A_2")


def test_a_sample_missing_from_the_sheet_is_unlabelled():
    loaded = load(matrix(), SHEET.replace("s4,ill\n", ""))
    assert unlabelled(loaded).original.to_dict("list") == {"sample": ["s4"]}
    assert has_note(loaded.dataset, "sheet lacks", "s4")


@pytest.mark.parametrize(
    ("sheet", "message"),
    [(None, "sample sheet"), ("id,kind\nq,a\nr,b\n", "No sample"), (SHEET + "s1,well\n", '"s1" on lines 2 and 7')],
)
def test_unusable_sheets(sheet, message):
    with pytest.raises(InputError, match=message):
        load(matrix(), sheet)


def test_geo_series_matrix():
    preamble = [
        ["!Series_title", '"A study"'],
        ["!Sample_characteristics_ch1", '"tissue: well"', '"tissue: ill"', '"patient: 3"', '"tissue: well"'],
        ["!Sample_characteristics_ch1", '"patient: 1"', '"patient: 1"', '"tissue: ill"', '"patient: 2"'],
        ["!series_matrix_table_begin"],
    ]
    text = lines(preamble, "\t") + matrix('"ID_REF"', separator="\t") + "!series_matrix_table_end\n"
    dataset = build_dataset(read(gzip.compress(text.encode()))).dataset
    assert_is_the_study(dataset)
    assert (dataset.label, dataset.group, dataset.groups.tolist()) == ("tissue", "patient", [0, 0, 2, 1])


def test_a_second_matrix_is_matched_by_gene():
    new = matrix("id", genes=GENES[:9:-1], samples=["s5"], counts=COUNTS[:9:-1, :1])
    dataset, rows = match(matrix(), new, SHEET)
    assert dataset.features == tuple(GENES[10:])
    np.testing.assert_array_equal(rows.values, COUNTS[10:, :1].T)
    assert (rows.ids.tolist(), rows.labels.tolist()) == (["s5"], ["ill"])
    assert has_note(rows, "50 of the 60 genes")


def test_too_few_genes_in_common():
    with pytest.raises(InputError, match="5 of the 60 genes"):
        match(matrix(), matrix(genes=GENES[:5], counts=COUNTS[:5]), SHEET)


def test_logged_against_raw():
    assert has_note(match(matrix(), matrix(counts=np.log2(COUNTS + 1)), SHEET)[1], "look raw", "look logged")


def test_two_samples_from_one_patient_share_a_group():
    sheet = "sample,condition,patient\ns1,ill,12A\ns2,well,12B\ns3,well,13B\ns4,ill,14A\n"
    assert load(matrix(), sheet).dataset.groups.tolist() == [1, 0, 2, 0]


def test_ensembl_versions_do_not_matter():
    plain, versioned = ([f"ENSG{number:011}{version}" for number in range(60)] for version in ("", ".4"))
    np.testing.assert_array_equal(match(matrix(genes=plain), matrix(genes=versioned), SHEET)[1].values, COUNTS.T)


def test_gene_names_in_the_last_column():
    assert_is_the_study(
        load(lines([*line.split(",")[1:], line.split(",")[0]] for line in matrix().split()), SHEET).dataset
    )


def test_similar_sample_names_are_not_confused():
    loaded = load(matrix(samples=["S3", "S1", "S4", "S1_2"]), SHEET + "s12,well\n")
    assert unlabelled(loaded).ids.tolist() == ["S1_2"]
