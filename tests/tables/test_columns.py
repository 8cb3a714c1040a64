import numpy as np
import pandas as pd
import pytest

from knn_core.support.errors import InputError
from knn_core.tables import build_dataset
from knn_core.tables.guessing.roles import lacking_columns
from tests.tables.helpers import CLEAN, has_note, load, read, unlabelled

COUNT = 40
X = np.random.default_rng(0).normal(size=COUNT).round(3)
KIND = ["a", "b"] * (COUNT // 2)


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", range(1, COUNT + 1), "counts the rows"),
        ("CustomerId", [7919 * n % 10007 for n in range(COUNT)], "identifier"),
        ("code", [f"{7 * n:04}" for n in range(COUNT)], "identifier"),
        ("tag", [f"x{n}" for n in range(COUNT)], "identifier"),
        ("site", ["north"] * COUNT, "same value"),
        ("year", [2012] * COUNT, "same value"),
        ("spare", [""] * COUNT, "no values"),
        ("seen", [f"2020-01-0{n % 3 + 1}" for n in range(COUNT)], "dates"),
        ("remark", [f"it was number {n}" for n in range(COUNT)], "free text"),
    ],
)
def test_left_out_with_a_reason(name, values, reason):
    loaded = load(csv(**{name: values}, x=X, kind=KIND))
    assert loaded.dataset.features == ("x",)
    assert reason in loaded.ignored[name]


def test_a_homework_table_keeps_a_column_that_counts_up():
    dataset = load("x,y,colour\n1,2,red\n2,2,red\n3,1,blue\n4,1,blue\n5,2,red\n6,1,red\n").dataset
    assert (dataset.features, dataset.label) == (("x", "y"), "colour")


def test_choosing_features():
    text = csv(id=range(COUNT), x=X, z=X**2, kind=KIND)
    assert load(text, keep=("id",)).dataset.features == ("id", "x", "z")
    assert load(text, features=("z", "id")).dataset.features == ("id", "z")
    assert load(text, ignore=("X",)).dataset.features == ("z",)
    with pytest.raises(InputError, match='Did you mean "kind"'):
        load(text, label="knid")


def test_ids_keep_their_text_and_their_row():
    assert load("id,x,kind\n007,1,a\n008,5,b\n010,2,a\n").dataset.ids.tolist() == ["007", "008", "010"]
    loaded = load("x,kind\n1,a\n1.50,?\n5,b\n2,a\n3,\n")
    assert loaded.dataset.ids.tolist() == [1, 3, 4]
    assert unlabelled(loaded).ids.tolist() == [2, 5]
    assert unlabelled(loaded).original.to_dict("list") == {"x": ["1.50", "3"], "kind": ["?", ""]}


def test_na_is_a_class_until_switched():
    text = "x,region\n1,NA\n2,EU\n3,None\n4,EU\n5,NA\n6,AS\n7,AS\n"
    dataset = load(text).dataset
    assert dataset.classes == ("AS", "EU", "NA", "None")
    assert has_note(dataset, '"NA"', "missing")
    assert build_dataset(read(text, na_is_missing=True)).dataset.classes == ("AS", "EU")


def test_numeric_labels():
    dataset = load("x,label\n.1,10\n.2,2.0\n.3,NA\n.4,2\n.5,10\n").dataset
    assert (dataset.classes, dataset.labels.tolist()) == (("2", "10"), [1, 0, 0, 1])


def test_spellings_of_one_label_are_merged():
    dataset = load(CLEAN.replace("720,blue,cat", "720,blue, CAT ")).dataset
    assert dataset.classes == ("cat", "dog")
    assert has_note(dataset, '"CAT" as "cat"')


def test_categories_that_look_like_something_else():
    dataset = load(
        csv(genotype=["AA", "Aa", "aa", "AA"] * 10, children=["0", "1", "2", "0", "3+"] * 8, kind=KIND)
    ).dataset
    assert dataset.categories == {"genotype": ("AA", "Aa", "aa"), "children": ("0", "1", "2", "3+")}


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"Species": KIND, "x": X, "year": [2007, 2008] * 20}, "Species"),
        ({"x": X, "Outcome": [0, 1] * 20, "port": KIND}, "Outcome"),
        ({"wine": [1, 2] * 20, "x": X, "proline": range(500, 900, 10)}, "wine"),
        ({"sex": KIND, "x": X, "smoker": [0, 1, 1, 0] * 10}, "smoker"),
        ({"letter": KIND, "width": [1, 2, 3, 4] * 10, "edge": [1, 2, 3, 4, 5] * 8}, "letter"),
    ],
)
def test_label_guess(columns, label):
    loaded = load(csv(**columns))
    assert (loaded.dataset.label, loaded.label_options[0]) == (label, label) and has_note(loaded.dataset, "guessed")


def test_the_column_that_the_new_file_lacks_is_the_label():
    table = read(csv(x=X, won=[0, 1, 1, 0] * 10, port=KIND))
    assert (
        build_dataset(table, lacking=lacking_columns(table, read("x,port\n1,a\n", like=table))).dataset.label == "won"
    )


def test_repeated_patients_are_grouped_by_default():
    text = csv(patient_id=[n // 4 for n in range(COUNT)], x=X, kind=KIND)
    dataset = load(text).dataset
    assert (dataset.group, dataset.features) == ("patient_id", ("x",))
    assert dataset.groups.tolist() == [n // 4 for n in range(COUNT)]
    assert load(text, group="").dataset.groups is None


def test_a_batch_is_only_suggested_as_the_group():
    text = csv(batch=list("pqrs") * 10, x=X, kind=KIND)
    assert load(text).dataset.group is None
    assert has_note(load(text).dataset, '"batch"', "group")
    assert load(text, group="batch").dataset.features == ("x",)


def test_warnings():
    assert has_note(load(csv(x=X, leak=np.array([0.1, 75] * 20) + X / 100, kind=KIND)).dataset, '"leak" alone gives')
    assert has_note(load("x,z,kind\n1,2,a\n1,2,b\n3,4,a\n").dataset, "different label", "1 and 2")
    assert has_note(load(csv(x=X, price=X * 2), label="price", task="classes").dataset, "measurement")
    assert load(csv(x=X, z=X**2, kind=KIND), label="kind").dataset.notes == ()
