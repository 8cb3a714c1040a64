import gzip

import numpy as np
import pytest

from knn_core.support.errors import InputError
from tests.tables.helpers import CLEAN, HEADER, ROWS, has_note, lines, load, workbook

REFUSED = {
    "empty": (b"", "empty"),
    "blank": ("\n \n,,\n", "empty"),
    "header alone": (lines([HEADER]), "no rows"),
    "one row": (lines([HEADER, ROWS[0]]), "one row"),
    "one class": (CLEAN.replace("dog", "cat").replace("kind", "class"), "one class"),
    "one class, any name": ("x,z,kind\n1.5,2.5,a\n2.5,1.5,a\n3.5,0.5,a\n", "two or more classes"),
    "label alone": ("kind\na\nb\na\n", "No column is left"),
    "huge number": (CLEAN.replace("950", "1e308"), "line 3 is too large"),
    "picture": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
    "noise": (np.random.default_rng(0).bytes(5_000), "not a table"),
    "cut workbook": (workbook(Data=ROWS)[:900], "cut short"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:40], "cut short"),
    "cut parquet": (b"PAR1\x15\x00\x15", "cut short"),
    "too many classes": (lines([["x", "label"], *([n / 7, f"c{n}"] for n in range(1_001))]), "1,000 classes"),
    "too many categories": (
        lines([[*(f"c{n}" for n in range(30)), "label"], *([f"v{n % 190}"] * 30 + [n % 2] for n in range(400))]),
        "5,000 categories",
    ),
}


@pytest.mark.parametrize(("data", "message"), REFUSED.values(), ids=REFUSED)
def test_refusal_names_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        load(data)


def test_infinities_are_missing_and_large_values_are_kept():
    dataset = load(CLEAN.replace("950", "-inf").replace("720", "1e999").replace("880", "1e300")).dataset
    np.testing.assert_array_equal(dataset.values[:, 1], [1200, np.nan, 13400, np.nan, 2100, 1e300])
    assert has_note(dataset, "Infinity", "lines 3 and 5")


def test_hundreds_of_classes():
    assert len(load(lines([["x", "kind"], *([n / 7, f"c{n % 300}"] for n in range(900))])).dataset.classes) == 300
