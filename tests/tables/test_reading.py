import gzip
import io

import numpy as np
import pandas as pd
import pytest

from knn_core.support.errors import InputError
from knn_core.tables import ReadOptions, Source, build_dataset, read_table
from knn_core.tables.formats import delimited
from tests.tables.helpers import CLEAN, HEADER, ROWS, assert_is_clean, has_note, lines, load, read, unlabelled, workbook

TABLE = [HEADER, *ROWS]
BODY = lines(ROWS)
TYPED = [HEADER, *([float(row[0]), int(row[1]), *row[2:]] for row in ROWS)]


def respelled(separator, decimal=".", thousands=""):
    rows = [[row[0].replace(".", decimal), f"{int(row[1]):,}".replace(",", thousands), *row[2:]] for row in ROWS]
    return lines([HEADER, *([f'"{cell}"' if separator in cell else cell for cell in row] for row in rows)], separator)


SAME_AS_CLEAN = {
    "tabs": lines(TABLE, "\t"),
    "semicolons": lines(TABLE, ";"),
    "bars": lines(TABLE, "|"),
    "aligned with spaces": "".join("".join(cell.rjust(9) for cell in row) + "\n" for row in TABLE),
    "doubled tabs": lines(TABLE, "\t").replace("\tred", "\t\tred"),
    "space after comma": lines(TABLE, ", "),
    "space before quotes": lines([[f'"{cell}"' for cell in row] for row in TABLE], ", "),
    "decimal commas": respelled(";", ","),
    "quoted decimal commas": respelled(",", ","),
    "thousands commas": respelled(",", ".", ","),
    "thousands points": respelled(";", ",", "."),
    "thousands spaces": respelled("\t", ",", "\u202f"),
    "thousands apostrophes": respelled(";", ".", "'"),
    "currency": lines([HEADER, *([row[0], f"${row[1]}", *row[2:]] for row in ROWS)]),
    "typographic minus": CLEAN.replace("-", "−"),
    "utf-16": CLEAN.encode("utf-16"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Pets of 2020\n\n" + CLEAN,
    "padded title": "Pets,,,\n,,,\n" + CLEAN,
    "export details": "Exported by:,Ann\nRows:,6\n\n" + CLEAN,
    "comments": "# one, two\n# three\n" + CLEAN.replace("4,2100", "# checked\n4,2100"),
    "commented header": "# " + CLEAN,
    "commented header with spaces": "# " + lines(TABLE, " "),
    "separator line": "sep=;\n" + lines(TABLE, ";"),
    "code fence": "```csv\n" + CLEAN + "```\n",
    "markdown": "".join(f"| {' | '.join(row)} |\n" for row in [HEADER, ["---"] * 4, *ROWS]),
    "group names": "Size,Size,Other,Other\n" + CLEAN,
    "units": lines([HEADER, ["cm", "g", "", ""], *ROWS]),
    "types": lines([HEADER, ["float", "int", "string", "factor"], *ROWS]),
    "header again": lines([HEADER, *ROWS[:3], [], ["Second site"], HEADER, *ROWS[3:]]),
    "totals": CLEAN + "Total,19250,,\n",
    "totals without a word": CLEAN + "11.125,19250,,\n",
    "means": CLEAN + "1.854,3208.3,,Average\n",
    "statistics": CLEAN + "Mean,3208.3,,\nSD,5018,,\n",
    "whole lines in quotes": "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
    "more comments than rows": "# a, b\n" * 50 + CLEAN,
    "footnote": CLEAN + ",,,\nSource: a survey,,,\n",
    "empty rows and columns": ",,,,,\n" + lines([["", *row, ""] for row in TABLE]) + ",,,,,\n \n",
    "rows end in a separator": lines([HEADER, *([*row, ""] for row in ROWS)]),
    "header ends in a separator": lines([[*HEADER, ""], *ROWS]),
    "R row names": lines([HEADER, *([f'"{number}"', *row] for number, row in enumerate(ROWS))], " "),
    "pandas index": lines([["", *HEADER], *([number, *row] for number, row in enumerate(ROWS))]),
    "padded names": lines([[f" {name} " for name in HEADER], *ROWS]),
    "workbook": workbook(Data=TYPED),
    "workbook of text": workbook(Data=TABLE),
    "workbook after notes": workbook(Notes=[["Read me"], ["Collected in May"]], Data=[["Pets"], [], *TYPED]),
    "parquet": pd.DataFrame(TYPED[1:], columns=HEADER).to_parquet(),
}


@pytest.mark.parametrize("data", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_reads_as_the_clean_file(data):
    table = read(data)
    dataset = build_dataset(table).dataset
    assert (*dataset.features, dataset.label) == tuple(HEADER)
    assert_is_clean(dataset)
    assert_is_clean(build_dataset(read(data, **vars(table.layout))).dataset)


def test_layout_shows_every_guess():
    table = read(("Größen\n" + respelled(";", ",")).encode("cp1252"))
    assert table.layout == ReadOptions(";", ",", 2, None, False, False)
    assert table.format == "text, Windows-1252"
    assert has_note(table, "line 1", "Größen")
    assert table.preview(1, 2).to_dict("list") == {"length": ["1,5"], "mass": ["1200"]}


def test_no_header():
    dataset = load(BODY).dataset
    assert dataset.label == "column_4"
    assert_is_clean(dataset)


def test_header_can_be_overruled():
    assert read(BODY, header=1).columns == tuple(ROWS[0])
    assert len(read(CLEAN, header=0)) == 7
    with pytest.raises(InputError, match="Line 99"):
        read(CLEAN, header=99)


@pytest.mark.parametrize("names", ["0,1,2,3", "0,1,2,label", "2019,2020,2021,kind"])
def test_column_names_that_are_numbers(names):
    assert read(names + "\n" + "1.5,0.2,7.1,1\n2.5,0.1,3.3,0\n" * 3).columns == tuple(names.split(","))


def test_header_of_a_table_of_text():
    body = "sunny,hot,no\nsunny,mild,no\nrainy,hot,yes\nrainy,mild,yes\n"
    assert read("outlook,heat,play\n" + body).columns == ("outlook", "heat", "play")
    assert len(read(body)) == 4


def test_a_first_row_with_gaps_is_data():
    assert len(read(lines([HEADER, ["?", "NA", "red", "cat"], *ROWS]))) == 7
    assert len(read(lines([["?", "", "red", "cat"], *ROWS]))) == 7
    assert len(read(lines([["", "", "", "cat"], *ROWS]))) == 7


def test_a_class_called_average_is_not_a_totals_row():
    assert len(read("x,grade\n1,Good\n3,Average\n2,Poor\n2,Average\n")) == 4


def test_names_with_spaces_between_spaces():
    table = read("Petal width   Kind\n 1.5   not fire\n 1.2   fire\n")
    assert table.preview().to_dict("list") == {"Petal width": ["1.5", "1.2"], "Kind": ["not fire", "fire"]}
    with pytest.raises(InputError, match="line 1 are 3 words"):
        read("Petal width Kind\n1.5 a\n1.2 b\n1.3 b\n")


def test_rows_that_only_look_like_comments_or_footnotes():
    assert len(read("tag,x,kind\nc,1,p\n#a,?,p\n#b,2,q\n")) == 3
    assert len(read("name,a,b,c,kind\np,1,2,3,x\nq,2,2,1,y\nr,2,1,1,x\n\nMax,1,,,\n")) == 4


def test_repeated_names_are_kept_apart():
    assert read("a,a,a_2,b\n1,2,3,x\n").columns == ("a", "a_3", "a_2", "b")


@pytest.mark.parametrize("mark", ["?", "NA", "n/a", "", " ", "NaN", "#DIV/0!", "-"])
def test_missing_numbers(mark):
    assert np.isnan(load(CLEAN.replace("950", mark)).dataset.values[1, 1])


def test_text_among_numbers_is_reported_with_its_line():
    dataset = load(CLEAN.replace("950", "about 950")).dataset
    assert np.isnan(dataset.values[1, 1])
    assert has_note(dataset, "line 3", "about 950")


def test_an_ambiguous_comma_is_refused_until_the_mark_is_chosen():
    text = "size\tkind\n1,234\ta\n2,500\tb\n"
    with pytest.raises(InputError, match=r'"1,234" on line 2 .* decimal mark'):
        read(text)
    assert read(text, decimal=",").numbers[0, 0] == 1.234
    assert read(text, decimal=".").numbers[0, 0] == 1234


def test_an_ambiguous_point_between_semicolons_is_refused():
    with pytest.raises(InputError, match="decimal mark"):
        read("size;kind\n1.234;a\n950;b\n")


def test_spaces_between_thousands_and_three_decimals():
    assert read("a;b\n1 234,567;x\n2,5;y\n").numbers[0, 0] == 1234.567


def test_number_cells_ignore_the_decimal_mark():
    table = read(workbook(Data=[["a", "b"], [1.234, "2,5"], [5.678, "1.000"]]), decimal=",")
    assert table.numbers.tolist() == [[1.234, 2.5], [5.678, 1000]]


def test_choosing_a_sheet():
    data = workbook(First=TYPED, Second=[["x", "y"], [1, 2]])
    assert read(data).sheets == ("First", "Second")
    assert read(data, sheet="Second").columns == ("x", "y")
    with pytest.raises(InputError, match='"First" and "Second"'):
        read(data, sheet="Third")


@pytest.mark.parametrize("piece_bytes", [1, 30, 2**20])
def test_quoted_cells_and_the_line_numbers_after_them(monkeypatch, piece_bytes):
    monkeypatch.setattr(delimited, "PIECE_BYTES", piece_bytes)
    table = read('x,remark,kind\n1,"well, so, ""fine""\nand, more\n",a\n2,5" nail,b\n')
    assert table.preview()["remark"].tolist() == ['well, so, "fine"\nand, more\n', '5" nail']
    assert table.lines(np.arange(2)).tolist() == [2, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("950", "9,50"), "Line 3 has 5 cells"),
        (CLEAN.replace("950,blue", '950,"blue'), "quotation mark on line 3"),
        (CLEAN.replace("950,blue", '950,"blue').replace("2100,red", '2100,red"'), "quotation mark on line 3"),
        (lines([HEADER, *([row[0].replace(".", ","), *row[1:]] for row in ROWS * 2)]), "Line 2 has 5 cells"),
    ],
)
def test_broken_lines_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_cells_of_a_shifted_line_are_not_used():
    loaded = load(CLEAN.replace("2.25,950", "2.25 950"))
    assert len(loaded.dataset) == 5
    assert not len(loaded.unlabelled)
    assert has_note(loaded.dataset, "line 3", "separator")


def test_a_short_line_ends_in_missing_cells():
    loaded = load(CLEAN.replace("950,blue,dog", "950,blue"))
    assert unlabelled(loaded).values.tolist() == [[2.25, 950, 0]]
    assert has_note(loaded.dataset, "line 3", "missing")


def test_parquet_index_dates_and_lists():
    frame = pd.DataFrame({"when": pd.date_range("2020-01-01", periods=4), "x": [1.5, None, 2, 3], "y": list("abab")})
    frame["tags"], frame.index = [[1], [2], [3], []], list("pqrs")
    loaded = load(frame.to_parquet(), ignore=("tags",))
    assert (loaded.dataset.features, loaded.dataset.ids.tolist()) == (("x",), list("pqrs"))


def test_source_from_path(tmp_path):
    (tmp_path / "pets.xlsx").write_text(CLEAN)
    assert read_table(Source.from_path(tmp_path / "pets.xlsx")).columns == tuple(HEADER)
    for path, message in ((tmp_path, "folder"), (tmp_path / "gone.csv", "does not exist")):
        with pytest.raises(InputError, match=message):
            Source.from_path(path)


def test_a_file_of_many_pieces_agrees_with_pandas():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(12_000, 12))).add_prefix("f")
    frame[frame > 2.5] = np.nan
    text = frame.assign(kind=["a", "b, c"] * 6_000).to_csv(index=False)
    expected = pd.read_csv(io.StringIO(text)).iloc[:, :-1]
    dataset = load(text).dataset
    np.testing.assert_array_equal(dataset.values, expected)
    assert dataset.values.flags.c_contiguous
    assert dataset.classes == ("a", "b, c")


def test_text_in_the_numbers_of_the_first_row_does_not_make_it_a_header():
    for names, first, rest in (
        ("age,kind", "unknown,a", "30,a\n40,b\n"),
        ("x,z,kind", "lost,lost,a", "1,2,a\n3,4,b\n"),
    ):
        table = read(f"{names}\n{first}\n{rest * 2}")
        assert (table.columns, len(table)) == (tuple(names.split(",")), 5)


def test_a_unit_after_the_numbers():
    rows = [[f"{length} cm", f"{mass}g", *rest] for length, mass, *rest in ROWS]
    rows[1][0] = ROWS[1][0]
    text = lines([HEADER, *rows])
    assert_is_clean(load(text).dataset)
    assert_is_clean(load(text.replace(",", ";").replace(".", ",")).dataset)
    assert has_note(load(text).dataset, '"length" (cm)', '"mass" (g)')
    assert "mass" not in load(text.replace("950g", "0.95kg")).dataset.numeric
    with pytest.raises(InputError, match="in mm here, but in cm"):
        read("length,mass,colour\n15 mm,1200g,red\n", like=read(text))
