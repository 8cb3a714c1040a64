"""What goes in comes back: every row, in order, as it was written."""

import codecs
import io

import openpyxl
import pandas as pd
import pytest

from knn_core import Project
from tests.helpers import knn_lab
from tests.tables.helpers import CLEAN, HEADER, ROWS, has_note, lines, workbook


@pytest.fixture
def run(tmp_path):
    def classify(new, *options, training=CLEAN):
        for name, text in (("train.csv", training), ("new.csv", new)):
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return knn_lab("classify", tmp_path / "train.csv", tmp_path / "new.csv", "--k", 1, "--label", "kind", *options)

    return classify


def classified(new, training=CLEAN, **options):
    new = new if isinstance(new, pd.DataFrame) else io.BytesIO(new.encode() if isinstance(new, str) else new)
    return Project.open(io.StringIO(training), new=new, k=1, label="kind", **options).classify()


GAPS = [["", "", ""], ROWS[0][:3], ["", "", ""], ROWS[1][:3], ["", "", ""]]


@pytest.mark.parametrize(
    "new",
    [
        lines([HEADER[:3], *GAPS]),
        lines([HEADER[:3], *GAPS]).replace("\n", "\n\n"),
        lines(GAPS),
        pd.DataFrame(GAPS, columns=HEADER[:3]).replace("", None),
    ],
    ids=["csv", "double-spaced", "no names", "frame"],
)
def test_a_row_of_gaps_is_uncalled_wherever_it_stands(new):
    assert classified(new).table["prediction"].tolist() == ["", "cat", "", "dog", ""]


def test_gaps_in_a_workbook_and_in_a_single_column():
    assert classified(workbook(a=[HEADER[:3], *GAPS[:4]])).table["prediction"].tolist() == ["", "cat", "", "dog"]
    assert classified("mass\n1200\n\n950\n", features="mass").table["prediction"].tolist() == ["cat", "", "dog"]


def test_what_only_looks_like_units_a_total_or_a_footnote_is_kept():
    new = "name,length,mass,colour\n-,cm,g,\na,1.5,1200,red\nb,4,2100,red\nTotal,5.5,3300,\nA note on where they live\n"
    result = classified(new)
    assert result.table["name"].tolist() == ["-", "a", "b", "Total", "A note on where they live"]
    assert has_note(result, "Kept lines 2, 5 and 6")


def test_units_that_the_training_file_has_too_are_no_row():
    def with_units(rows):
        return lines([HEADER, ["cm", "g", "", ""], *rows])

    assert classified(with_units(ROWS[:2]), with_units(ROWS)).table["prediction"].tolist() == ["cat", "dog"]


def test_a_footnote_does_not_hide_the_units_of_its_column():
    training = lines([HEADER, *([f"{row[0]} mm", *row[1:]] for row in ROWS)])
    result = classified("length,mass,colour\n4 mm,2100,red\nAll were measured by one person,,\n", training)
    assert result.values[0, 0] == 4


def test_the_second_file_has_the_same_reading_controls(run):
    new = "Größen\nlength|mass|colour\n1,500|1200|red\n".encode("cp1250")
    options = ["--new-separator", "|", "--new-decimal", ",", "--new-header", 2, "--new-encoding", "cp1250"]
    assert run(new, *options).stdout.splitlines()[1].startswith("1,500|1200|red|cat|1|")


def test_a_csv_comes_back_with_its_marks_and_its_accents(run, tmp_path):
    training = lines([HEADER, *ROWS], ";").replace(".", ",").replace("cat", "chât")
    run("length;mass;colour\n2,00;1000;red\n", "--k", 3, "-o", out := tmp_path / "out.csv", training=training)
    assert out.read_bytes().startswith(codecs.BOM_UTF8)
    assert out.read_text("utf-8-sig").splitlines()[1].startswith("2,00;1000;red;dog;0,666667;")
    assert pd.read_csv(out, sep=";", decimal=",")["share_chât"][0] == pytest.approx(1 / 3, abs=1e-6)


def test_excel_keeps_the_text_of_classes_and_ids(run, tmp_path):
    training = CLEAN.replace("cat", "1.1").replace("dog", "1.10")
    new = "id,length,mass,colour,batch\n12E10,1.50,1200,red,7\n3.10,1.5,1200,red,8\n3.1,1.5,1200,red,9\n"
    run(new, "-o", out := tmp_path / "out.xlsx", training=training)
    rows = list(openpyxl.load_workbook(out).active.iter_rows(min_row=2))
    assert [row[0].value for row in rows] == ["12E10", "3.10", "3.1"]
    assert [cell.value for cell in rows[0][1:6]] == [1.5, 1200, "red", 7, "1.1"]
    assert rows[0][1].number_format == "0.00"


@pytest.mark.parametrize(
    ("command", "name", "why"),
    [
        (["classify", "-o"], "out.xls", "End its name in .csv"),
        (["classify", "-o"], "nowhere/out.csv", "does not exist"),
        (["classify", "-o"], "", "is a folder"),
        (["evaluate", "--report"], "report.pdf", "End its name in .html"),
        (["fit", "-o"], "nowhere/a.knnlab", "does not exist"),
        (["tune", "-o"], "best.csv", "End its name in .knnlab"),
    ],
)
def test_an_output_is_refused_before_the_table_is_even_read(tmp_path, command, name, why):
    done = knn_lab(command[0], tmp_path / "absent.csv", command[1], tmp_path / name)
    assert done.status == 2 and why in done.stderr
