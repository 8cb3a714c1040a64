"""Past a limit the refusal is quick and small; below it, cost grows in step with the rows."""

import gzip
import io
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pyarrow.parquet
import pytest
import xlsxwriter

from knn_core.engine import threads
from knn_core.project.files import Files
from knn_core.support import limits
from knn_core.tables import Source
from tests.tables.helpers import ROWS, workbook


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


def many_parquet_rows():
    pyarrow.parquet.write_table(
        pyarrow.table({"a": np.zeros(10 * limits.MAX_ROWS, dtype=bool)}), output := io.BytesIO()
    )
    return output.getvalue()


CAPPED = """
import resource, sys
from knn_core.support.errors import InputError
from knn_core.tables import Source
from knn_core.tables import read_table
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
        "parquet": (many_parquet_rows(), "rows. The limit"),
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


def test_ten_times_the_rows_take_about_ten_times_the_memory(monkeypatch):
    monkeypatch.setattr(threads, "THREADS", 1)  # each has its own working space, and a small table uses fewer

    def peak(rows):
        text = "a,b,kind,label\n" + "".join(
            f"{row * 0.37 % 11:.3f},{row % 97},k{row % 5},{'xy'[row % 2]}\n" for row in range(rows)
        )
        files = Files(Source("t.csv", text.encode()))
        tracemalloc.start()
        assert len(files.loaded.dataset) == rows
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(300_000) < 12 * peak(30_000)
