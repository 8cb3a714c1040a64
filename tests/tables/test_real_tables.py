import json
from pathlib import Path

import pytest

from knn_core import Project
from knn_core.tables import Source, build_dataset, read_table

FOLDER = Path(__file__).parents[3] / "shared" / "tables"
ENTRIES = json.loads((FOLDER / "expected.json").read_text("utf-8")) if FOLDER.exists() else {}
EXPECTED = {name: entry["inspect"] for name, entry in ENTRIES.items() if "inspect" in entry}

pytestmark = pytest.mark.skipif(not ENTRIES, reason="the real tables are kept outside the repository")


def read(name):
    return name and read_table(Source.from_path(FOLDER / name))


@pytest.mark.parametrize("name", EXPECTED)
def test_reads_as_stated_with_the_label_guessed(name):
    expected = EXPECTED[name]
    options = dict(zip(expected["args"][::2], expected["args"][1::2], strict=True))
    loaded = build_dataset(read(name), sheet=read(options.get("--labels")))
    dataset = loaded.dataset
    assert (dataset.label, len(dataset)) == (options["--label"], expected["rows"])
    assert dict(zip(dataset.classes, dataset.class_sizes, strict=True)) == expected["classes"]
    assert set(expected["ignored"]) <= set(loaded.ignored)

    fewest, most = expected["numeric"] if isinstance(expected["numeric"], list) else [expected["numeric"]] * 2
    possible = len(loaded.table.columns) - len(expected["ignored"]) - (dataset.label in loaded.table.columns)
    if fewest > possible:
        assert len(dataset.numeric) == possible
        pytest.xfail(f"expected.json asks for {fewest} numeric features, but leaves only {possible} columns")
    assert fewest <= len(dataset.numeric) <= most


@pytest.mark.parametrize(
    ("training", "new", "sheet", "shape", "has_labels"),
    [
        ("titanic_train.csv", "titanic_test.csv", None, (418, 7), False),
        ("optdigits.tra", "optdigits.tes", None, (1797, 62), True),
        ("golub_train.csv", "golub_independent.csv", "golub_labels.csv", (34, 7129), True),
    ],
)
def test_second_files(training, new, sheet, shape, has_labels):
    _, rows = Project.open(FOLDER / training, labels=sheet and FOLDER / sheet, new=FOLDER / new).matched("new")
    assert (rows.values.shape, rows.labels is not None) == (shape, has_labels)
    assert not any("scale" in note.text for note in rows.notes)
