import csv
import io
import os

import numpy as np
import openpyxl
import pandas as pd
import pytest

from knn_core.support.errors import InputError
from knn_core.tables.export import MARKS, check_output, to_csv, to_excel, write_file

FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "-1-1"]
HARMLESS = ["-1", "-1,5", "-1.5e-3", "+4", "007", "1.50", "-", 'say "so", then\nstop', "é", "", "<r><t>x</t></r>"]


def from_csv(frame):
    return list(csv.reader(io.StringIO(to_csv(frame).decode())))


def from_excel(frame):
    return list(
        openpyxl.load_workbook(io.BytesIO(to_excel({"Sheet1": frame}, measured=frame.columns))).active.iter_rows()
    )


def test_csv_disarms_formulas_and_nothing_else():
    rows = from_csv(pd.DataFrame({"=name": FORMULAS + HARMLESS, "n": 1}))
    assert [row[0] for row in rows] == ["'=name", *(f"'{text}" for text in FORMULAS), *HARMLESS]


def test_csv_of_every_type():
    frame = pd.DataFrame(
        {"f": [-0.1, np.nan], "i": [-1, 2], "b": [True, False], "o": [None, 3], "c": pd.Categorical(["=x", None])}
    )
    frame["o"] = pd.Series([None, 3], dtype=object)
    assert from_csv(frame)[1:] == [["-0.1", "-1", "True", "", "'=x"], ["", "2", "False", "3", ""]]
    assert from_csv(frame[:0]) == [list("fiboc")]


def test_excel_has_numbers_and_text_but_no_formulas():
    texts = [*FORMULAS, "007", "12345678901234567", "1,234", "http://example.org", "<r><t>x</t></r>"]
    cells = [row[0] for row in from_excel(pd.DataFrame({"=name": [*texts, "-1.50", "12"]}))]
    assert [cell.value for cell in cells] == ["=name", *texts, -1.5, 12]
    assert {cell.data_type for cell in cells} == {"s", "n"}


def test_excel_reads_a_column_of_decimal_commas():
    frame = pd.DataFrame({"x": ["-1,5", "2,125", "3", "1.234"]})
    frame.attrs[MARKS] = (";", ",")
    assert [row[0].value for row in from_excel(frame)] == ["x", -1.5, 2.125, 3, "1.234"]


def test_never_over_an_input(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("mine")
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    for name in ("in.csv", "soft", "hard"):
        with pytest.raises(InputError, match="input"):
            check_output(tmp_path / name, [".csv"], [source])
    assert source.read_text() == "mine"


def test_whole_or_not_at_all(tmp_path, monkeypatch):
    def disk_is_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "out.csv"
    write_file(path, b"old")
    monkeypatch.setattr(os, "fsync", disk_is_full)
    with pytest.raises(InputError, match="No space"):
        write_file(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
