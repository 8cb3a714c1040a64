"""A gene expression study, from the files as they are downloaded to the methods paragraph."""

import gzip
import hashlib
import io
import json
import re
import tarfile

import numpy as np
import pytest

from knn_core import Project
from knn_core.data.selection import top_features
from knn_core.data.transforms import transformed
from knn_core.output.figures.features import about_heatmap, expression_heatmap
from knn_core.output.methods import methods
from knn_core.output.script import script
from knn_core.project.steps import steps
from knn_core.support.errors import InputError
from tests.helpers import GOLUB, dataset_of, knn_lab, needs_real_tables
from tests.tables.helpers import has_note, lines, zipped

GENES = [f"ENSG{number:011}" for number in range(30)]
COUNTS = np.random.default_rng(0).poisson(50 + 100 * np.outer(np.arange(30) < 5, np.arange(6) % 2))
SHEET = lines([f"s{sample}", ("well", "ill")[sample % 2]] for sample in range(6))


def htseq(sample):
    return lines(
        [*zip(GENES, COUNTS[:, sample], strict=True), ["__no_feature", 9], ["__alignment_not_unique", 0]], "\t"
    )


def star(sample):
    """A reverse-stranded library."""
    rows = [[gene, count + 3, 3, count] for gene, count in zip(GENES, COUNTS[:, sample], strict=True)]
    return lines([["N_unmapped", 7, 7, 7], ["N_noFeature", 5, 9000, 5], *rows], "\t")


def matrix(names):
    return lines([["Geneid", *names], *([gene, *row] for gene, row in zip(GENES, COUNTS, strict=True))], "\t")


def series(*characteristics):
    accessions = [f"GSM{sample}" for sample in range(6)]
    rows = [["!Series_title", "A study"], ["!Sample_title", *(f"s{i}" for i in range(6))]]
    rows += [["!Sample_geo_accession", *accessions], ["!Sample_characteristics_ch1", *characteristics * 3]]
    return lines([*rows, ["!series_matrix_table_begin"], ["ID_REF", *accessions], ["!series_matrix_table_end"]], "\t")


def tarred(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
        for name, data in files.items():
            (entry := tarfile.TarInfo(name)).size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


SERIES = series("age: 30; status: well", "age: 41; status: ill")
STUDIES = {
    "counts and a series matrix": (matrix(f"GSM{i}" for i in range(6)), SERIES),
    "counts named by the series' titles": (matrix(f"s{i}" for i in range(6)), SERIES),
    "GEO's tar": (tarred({f"GSM{i}_x{i}.txt.gz": gzip.compress(htseq(i).encode()) for i in range(6)}), SERIES),
    "STAR's folders": (
        zipped({f"s{i}/{name}": star(i) for i in range(6) for name in ("ReadsPerGene.out.tab", "SJ.out.tab")}),
        SHEET,
    ),
    "STAR's files of either strand": (
        zipped(
            {
                f"s{i}_ReadsPerGene.out.tab": re.sub(r"\t3\t(\d+)\n", r"\t\1\t3\n", star(i), count=i * 99)
                for i in range(6)
            }
        ),
        SHEET,
    ),
    "a series that names its libraries": (
        matrix(f"lib.{i}" for i in range(6)),
        SERIES.replace(
            "!Sample_title",
            "\t".join(["!Sample_description", *(f"Library name: lib {i}" for i in range(6))]) + "\n!Sample_title",
        ),
    ),
    "HTSeq's files": (zipped({f"s{i}.htseq.counts.txt": htseq(i) for i in range(6)}), "sample,status\n" + SHEET),
    "featureCounts of STAR's folders": (matrix(f"star/s{i}/Aligned.out.bam" for i in range(6)), SHEET),
    "featureCounts of other folders": (matrix(f"s{i}/mapped.bam" for i in range(6)), SHEET),
}


def opened(table, sheet, **options):
    table = io.BytesIO(table) if isinstance(table, bytes) else io.StringIO(table)
    return Project.open(table, labels=io.StringIO(sheet), **options)


@pytest.mark.parametrize("name", STUDIES)
def test_each_download_gives_the_same_study(name):
    dataset = opened(*STUDIES[name]).dataset
    np.testing.assert_array_equal(dataset.values, COUNTS.T)
    assert list(dataset.features) == GENES
    assert [dataset.classes[label] for label in dataset.labels] == ["well", "ill"] * 3


@pytest.mark.parametrize(
    ("table", "why"),
    [
        (SERIES, "has no values.*as its sample sheet"),
        (star(0), "one sample.*all the samples' files"),
        (matrix("abcdef").partition("\n")[2] + "__no_feature" + "\t1" * 6, "no line of sample names"),
        (zipped({"a.txt": htseq(0), "b.txt": htseq(1).replace("ENSG", "X")}), "do not list the same genes"),
    ],
    ids=range(4),
)
def test_half_a_study_says_what_it_lacks(table, why):
    with pytest.raises(InputError, match=why):
        Project.open(io.BytesIO(table if isinstance(table, bytes) else table.encode()))


def test_files_on_disk_are_named_with_their_checksums(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "counts").mkdir()
    files = [folder / f"s{sample}_ReadsPerGene.out.tab" for sample in range(6)]
    for sample, file in enumerate(files):
        file.write_text(star(sample))
    (sheet := folder / "sheet.csv").write_text(SHEET)
    assert knn_lab("evaluate", *files, "--labels", sheet, "--report", "r.html").status == 0
    report = (tmp_path / "r.html").read_text("utf-8")
    for file in (*files, sheet):
        assert f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" in report
    assert (
        json.loads(knn_lab("classify", folder, files[1], "--labels", sheet, "--json").stdout)[0]["prediction"] == "ill"
    )
    project = Project.open(files, labels=sheet)
    assert has_note(project.dataset, "reverse-stranded")
    assert f"table={[file.name for file in files]}" in script(project, "evaluate")


def test_transforms_and_variance_against_sums_by_hand():
    dataset = dataset_of([[0, 1, 3], [250_000, 750_000, 0]], [0, 1])
    np.testing.assert_allclose(transformed(dataset.values, dataset, "log2")[0], [0, 1, 2])
    per_million = transformed(dataset.values, dataset, "log-cpm")
    np.testing.assert_allclose(per_million, [[0, 17.931574, 19.516533], [17.931574, 19.516533, 0]], atol=1e-6)
    np.testing.assert_allclose(transformed(np.array([[-50, 7, 900.0]]), dataset, "log2", (3, 255)), [[2, 3, 8]])
    # The variances are 1, 25, 0 and 4. The labels would choose the first.
    spread = dataset_of([[0, 0, 9, 1], [0, 10, 9, 5], [2, 0, 9, 5], [2, 10, 9, 1]], [0, 0, 1, 1])
    assert top_features(spread, np.arange(4), 4, "variance").tolist() == [1, 3, 0, 2]
    assert top_features(spread, np.arange(4), 1, "f").tolist() == [0]


def test_each_step_is_said_with_its_effect_and_can_be_undone():
    table, sheet = STUDIES["featureCounts of other folders"]
    project = opened(table, sheet, clip=(None, 100), transform="log2", top_features=3, where="sample != s0/mapped.bam")
    said = steps(project)
    assert [step.said.split()[2] for step in said] == ["where", "held", "transformed", "features"]
    assert said[1].effect == "0% of the values were raised, and 10% lowered."
    for step in said:
        project = project.but(**step.undo)
    assert not steps(project) and len(project.dataset) == 6
    with pytest.raises(InputError, match="must be below"):
        project.but(clip=[5, 1])


def test_genes_are_shown_by_their_symbols_and_the_heatmap_by_its_samples():
    rows = [[gene, f"SYM{j}", *COUNTS[j]] for j, gene in enumerate(GENES)]
    project = opened(lines([["gene_id", "gene_name", *(f"s{i}" for i in range(6))], *rows]), SHEET, top_features=5)
    evaluation = project.evaluate()
    chosen = evaluation.chosen_features()
    assert set(chosen["gene"][:5]) == {f"SYM{j}" for j in range(5)}
    layout = expression_heatmap(evaluation.dataset, chosen.index.to_numpy()).layout
    assert f"{GENES[0]} · SYM0" in layout.yaxis.ticktext and layout.xaxis.ticktext == (
        "s1",
        "s3",
        "s5",
        "s0",
        "s2",
        "s4",
    )
    assert about_heatmap(evaluation.dataset, chosen.index.to_numpy(), True).count("flatters") == 1
    wide = dataset_of(np.zeros((4, 200)), [0, 1] * 2)
    assert about_heatmap(wide, np.arange(200), False).startswith("The 150 steadiest of the 200")


def test_the_methods_paragraph():
    project = opened(*STUDIES["HTSeq's files"], transform="log-cpm", seed=4, k=1)
    text = methods(project.tune(ks=range(1, 4), top_features=[5, 10]))
    parts = [
        "6 samples and 30 genes",
        "ill (n = 3)",
        "log2(counts per million + 1)",
        "K (1 to 3",
        "features (5 and 10)",
    ]
    parts += ["inside each fold", "3-fold", "seed 4", f"NumPy {np.__version__}", "Python 3."]
    assert [part for part in parts if part not in text] == []


@needs_real_tables
def test_golub_with_a_floor_and_a_ceiling():
    options = ["--transform", "log2", "--top-features", 50, "--k", 3, "--json"]
    assert "--clip 100,16000" in knn_lab("evaluate", *GOLUB, *options).stderr
    assert json.loads(knn_lab("evaluate", *GOLUB, *options, "--clip", "100,16000").stdout)["accuracy"] == 32 / 34
