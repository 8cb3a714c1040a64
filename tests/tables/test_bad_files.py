import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import xlsxwriter

from knn_core import limits
from knn_core.errors import InputError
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


def far_corner():
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    return output.getvalue()


def zip_that_claims_too_much():
    output = io.BytesIO(workbook(Data=ROWS))
    with zipfile.ZipFile(output, "a") as archive:
        archive.writestr("xl/more.xml", "")
        archive.getinfo("xl/more.xml").file_size = limits.MAX_UNPACKED_BYTES + 1
    return output.getvalue()


CAPPED = """
import resource, sys
from knn_core.errors import InputError
from knn_core.tables import Source, read_table
resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30))
for path in sys.argv[1:]:
    try:
        read_table(Source.from_path(path))
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_limits_are_enforced_quickly_in_little_memory(tmp_path):
    files = {
        "rows": (b"1,a\n" * 2 * limits.MAX_ROWS, "rows. The limit"),
        "columns": ((b"1," * 2 * limits.MAX_FEATURES + b"\n") * 3, "columns. The limit"),
        "cells": (gzip.compress((b"," * 999 + b"\n") * 1_000) * 210, "cells. The limit"),
        "gzip": (gzip.compress(b"0" * 2**24) * 200, "unpacks to more"),
        "zip": (zip_that_claims_too_much(), "unpacks to more"),
        "corner": (far_corner(), "limit for a workbook"),
        "large": (b"", "larger than the limit"),
    }
    for name, (data, _) in files.items():
        (tmp_path / name).write_bytes(data)
    with (tmp_path / "large").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    command = [sys.executable, "-c", CAPPED, *(tmp_path / name for name in files)]
    answers = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout.splitlines()
    for answer, (_, message) in zip(answers, files.values(), strict=True):
        assert message in answer
