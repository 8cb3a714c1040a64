"""Encodings, archives, typed formats and workbooks."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from knn_core.support.errors import InputError
from tests.helpers import ROOT, knn_lab
from tests.tables.helpers import CLEAN, HEADER, ROWS, assert_is_clean, has_note, lines, load, read, zipped

FRAME = pd.read_csv(io.StringIO(CLEAN))
ARFF = """% pets
@RELATION pets
@attribute length numeric
@attribute 'mass' real
@attribute colour {red, blue}
@attribute kind {cat,dog}
@data
"""


def ods(rows):
    """A cell is its text, or its text and the rows that it spans; None is covered by such a cell."""

    def cell(value):
        text, down = value if isinstance(value, tuple) else (value, 1)
        attributes = f'office:value-type="string" table:number-rows-spanned="{down}"'
        whole = f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"
        return "<table:covered-table-cell/>" if value is None else whole

    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="a">{body}</table:table></office:spreadsheet></office:body></office:document-content>'
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped(
        {"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content}, zipfile.ZIP_STORED
    )


SAME_TABLE = {
    "arff": ARFF + lines(ROWS).replace("red", "'red'"),
    "json": FRAME.to_json(orient="records", indent=1),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json in an object": json.dumps({"count": 6, "data": FRAME.to_dict("records")}),
    "ods": ods([HEADER, *ROWS]),
    "zip": zipped({"d/pets.csv": CLEAN, "d/README.txt": "Pets", "__MACOSX/d/._pets.csv": "x"}),
    "zip of gzip": zipped({"pets.csv.gz": gzip.compress(CLEAN.encode())}),
    "runs of tabs": lines([HEADER, *ROWS], "\t").replace("4\t", "4\t\t").replace("950\t", "950\t\t\t"),
    "tabs and spaces": lines([HEADER], "\t") + lines(ROWS, "   ").replace("   red", "\tred"),
    "orange": lines([HEADER, "ccdd", ["", "", "", "class"], *ROWS], "\t"),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_each_form_gives_the_same_table(name):
    dataset = load(SAME_TABLE[name]).dataset
    assert (*dataset.features, dataset.label) == tuple(HEADER)
    assert_is_clean(dataset)


def test_tabs_around_a_gap_are_not_a_run():
    assert np.isnan(load(lines([HEADER, ["1.5", "", "red", "cat"], *ROWS], "\t")).dataset.values[0, 1])


def test_the_types_and_roles_that_a_file_declares():
    arff = "@relation r\n@attribute code {1,2}\n@attribute 'a day' date 'yyyy-MM-dd'\n@attribute x numeric\n"
    arff += "@attribute k {é,b}\n@data\n1,2020-01-01,?,é\n2,2020-01-02,2,b\n{0 1, 2 3, 3 b}\n2,2020-01-04,4,é\n"
    dataset = load(arff).dataset
    assert (dataset.categories, dataset.classes) == ({"code": ("1", "2")}, ("b", "é"))
    np.testing.assert_array_equal(dataset.values[:, 1], [np.nan, 2, 3, 4])
    orange = [["sort", "code", "note", "x", "z"], "ddscd", ["class", "", "meta", "", ""]]
    loaded = load(
        lines([*orange, *(["ab"[i % 2], i % 3, "pq"[i % 4 // 2], i / 2, "uv"[i // 5]] for i in range(10))], "\t")
    )
    assert (loaded.dataset.label, list(loaded.dataset.categories), list(loaded.ignored)) == (
        "sort",
        ["code", "z"],
        ["note"],
    )


def test_parquet_keeps_its_types():
    frame = FRAME.assign(
        postcode=["01234", "75001"] * 3,
        ward=pd.Categorical([1, 2, 3] * 2),
        size=pd.Categorical(["s", "xl", "m"] * 2, ["s", "m", "xl"], ordered=True),
        power=["90", "?", "130"] * 2,
    )
    dataset = load(frame.to_parquet(), label="kind").dataset
    assert dataset.categories == {"colour": ("blue", "red"), "postcode": ("01234", "75001"), "ward": ("1", "2", "3")}
    np.testing.assert_array_equal(dataset.values[:3, -2:], [[0, 90], [2, np.nan], [1, 130]])


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), 'Give one table, not 2 files .*"a.csv" and "b.csv"'),
        (zipped({"README": "x"}), "holds no table"),
        ('[{"a": 1},\n {"a": }]', "broken on line 2"),
        (ARFF + "1,2,green,cat\n", "Line 8 of the ARFF"),
    ],
)
def test_refusals_name_the_cause(data, why):
    with pytest.raises(InputError, match=why):
        read(data)


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("Sepal,,Petal,,\nlength,width,length,width,kind", "Sepal length,Sepal width,Petal length,Petal width"),
        ("Sepal,,Petal,,kind\nlength,width,length,width,", "Sepal length,Sepal width,Petal length,Petal width"),
        (
            "Day 1,,Day 2,,\nLeft,Right,Left,Right,\nx,x,x,x,kind",
            "Day 1 Left x,Day 1 Right x,Day 2 Left x,Day 2 Right x",
        ),
        ("Report,,,2020,\na,b,c,d,kind", "a,b,c,d"),
        ("# of visits,size #1,c,d,kind", "# of visits,size #1,c,d"),
    ],
)
def test_names_on_several_lines(top, names):
    dataset = load(top + "\n" + lines([i / 2, i * i, i % 5, -i / 4, "ab"[i % 2]] for i in range(12))).dataset
    assert (",".join(dataset.features), dataset.label, len(dataset)) == (names, "kind", 12)


def test_merged_cells_fill_their_range_but_a_title_stays_one():
    with xlsxwriter.Workbook(output := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.merge_range(1, 1, 1, 2, "My pets")
        sheet.write_row(2, 1, ["mass", "kind"])
        sheet.write_column(3, 1, [1.5, 2, 4, 8])
        sheet.merge_range(3, 2, 4, 2, "cat")
        sheet.merge_range(5, 2, 6, 2, "dog")
    in_ods = ods([["mass", "kind"], [1.5, ("cat", 2)], [2, None], [4, ("dog", 2)], [8, None]])
    for data in (output.getvalue(), in_ods):
        dataset = load(data).dataset
        assert (dataset.features, dataset.labels.tolist()) == (("mass",), [0, 0, 1, 1])


def test_one_far_cell_is_refused_before_the_sheet_is_laid_out():
    with xlsxwriter.Workbook(output := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER)
        sheet.write(900_000, 30, "x")
    with pytest.raises(InputError, match="row 900,001 and column 31"):
        read(output.getvalue())


@pytest.mark.parametrize(("encoding", "word"), [("cp1250", "żółć"), ("cp1251", "брак"), ("cp932", "不良品、")])
def test_an_old_code_page_is_said_and_can_be_named(encoding, word, tmp_path):
    data = CLEAN.replace("cat", word).encode(encoding)
    guessed = load(data).dataset
    assert has_note(guessed, "was read as", *{*guessed.classes} - {"dog"}, "--encoding")
    (path := tmp_path / "a.csv").write_bytes(data)
    (plain := tmp_path / "b.csv").write_text(CLEAN.replace("cat", word), "utf-8")
    for new in (path, plain):  # the second file is in that encoding too, unless it is UTF-8
        done = knn_lab("classify", path, new, "--encoding", encoding, "--k", 1)
        assert done.stdout.splitlines()[1].startswith(f"1.5,1200,red,{word},{word},")


def test_encodings_that_cannot_be_used():
    assert not has_note(read(CLEAN.replace("cat", "¶é")), "was read as")
    for encoding, why in (
        ("klingon", "no encoding called"),
        ("base64", "no encoding called"),
        ("utf-8", "not in UTF-8"),
    ):
        with pytest.raises(InputError, match=why):
            read("é,b\n1,2".encode("cp1252"), encoding=encoding)


def test_a_console_without_greek_still_gets_its_output(tmp_path):
    (path := tmp_path / "a.csv").write_text(CLEAN.replace("cat", "α"), "utf-8")
    command, environment = [sys.executable, "-m", "knn_core", "inspect", path], {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, capture_output=True, env=os.environ | environment, cwd=ROOT, check=True)
    assert b"dog (3)" in done.stdout


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_what_pandas_writes_as_json(orient):
    assert_is_clean(load(FRAME.to_json(orient=orient, **{"index": False} if orient == "table" else {})).dataset)


def test_a_blank_among_aligned_columns_keeps_its_place():
    table = read("name     x length    z\nSite 0      10.13  5.5\nSite 1             4.9\n              2.5    1\n")
    assert table.preview().to_numpy().tolist() == [["Site 0", "10.13", "5.5"], ["Site 1", "", "4.9"], ["", "2.5", "1"]]


def test_names_that_are_merged_downwards():
    top = [["id", "Sepal", "Sepal", "Petal", "Petal", "kind"], ["id", "length", "width", "length", "width", "kind"]]
    dataset = load(lines([*top, *([f"p{i}", i / 2, i * i, i % 5, -i / 4, "ab"[i % 2]] for i in range(12))])).dataset
    assert (dataset.features[-1], dataset.classes) == ("Petal width", ("a", "b"))


def test_a_parquet_duration_is_seconds():
    table = read(FRAME.assign(lap=pd.to_timedelta([1.5, 2, 3, 4, 5, None], "min")).to_parquet())
    assert table.numbers[0, -1] == 90 and "0:01:30" in table.preview()["lap"][0]
