import numpy as np
import pytest

from knn_core.data.dataset import UNSEEN
from knn_core.support.errors import InputError
from tests.tables.helpers import CLEAN, ROWS, has_note, lines, match


@pytest.mark.parametrize(
    "new",
    [
        "length,mass,colour\n2.5,1234,red\n",
        "Colour ;extra;MASS;Length\nRed;x;1234;2,5\n",
        "length\tmass\tcolour\n2.5\t1,234\tred",
        "2.5,1234,red",
        "2.5 1234 red cat\n",
        "length,mass,colour,kind\n2.5,1234,red,\n",
    ],
)
def test_one_new_row(new):
    assert match(CLEAN, new)[1].values.tolist() == [[2.5, 1234, 1]]


def test_files_without_names():
    dataset, rows = match(lines(ROWS), "2.5,1234,red\n1,900,blue\n")
    assert (dataset.label, rows.labels) == ("column_4", None)
    assert rows.values.tolist() == [[2.5, 1234, 1], [1, 900, 0]]
    with pytest.raises(InputError, match="has 2 columns, but needs 3"):
        match(lines(ROWS), "2.5,1234\n")


def test_one_row_of_text():
    training = "sky,wind,play\nsun,low,yes\nrain,high,no\nsun,high,yes\n"
    for new in ("sun,low\n", "wind,sky\nlow,sun\n"):
        assert match(training, new)[1].values.tolist() == [[1, 1]]


def test_one_column_with_decimal_commas():
    assert match("x;kind\n1,5;a\n2,5;b\n3;a\n", "x\n1,25\n2,125\n")[1].values.tolist() == [[1.25], [2.125]]


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match='lacks 1 column that the training file uses: "mass"'):
        match(CLEAN, "length,colour\n1,red\n")


def test_the_training_file_decides_the_types():
    training = "size,x,kind\n1,1.5,a\nbig,2.5,b\n2,1,a\nsmall,2,b\n1,3,a\nbig,1,b\n"
    assert match(training, "size,x\n2,1\n1,2\n")[1].values.tolist() == [[1, 1], [0, 2]]


def test_odd_cells_keep_their_rows_and_their_text():
    _, rows = match(CLEAN, "ref,length,mass,colour\n007,1.50,?,green\n008,heavy,900,\n009,,,\n")
    np.testing.assert_array_equal(rows.values, [[1.5, np.nan, UNSEEN], [np.nan, 900, np.nan], [np.nan] * 3])
    assert rows.original.iloc[0].tolist() == ["007", "1.50", "?", "green"]
    assert has_note(rows, '"green" in "colour"')
    assert has_note(rows, "heavy", "line 3")


def test_labels_are_spelled_as_in_training():
    _, rows = match(CLEAN, "length,mass,colour,kind\n1,900,red,CAT\n1,900,red,\n1,900,red,fox\n")
    assert rows.labels.tolist() == ["cat", "", "fox"]
    assert has_note(rows, "fox")


@pytest.mark.parametrize(("mass", "reported"), [(1_200_000, True), (1.2, True), (1_500, False)])
def test_another_unit_is_reported(mass, reported):
    assert has_note(match(CLEAN, f"length,mass,colour\n1,{mass},red\n")[1], "scale", '"mass"') == reported
