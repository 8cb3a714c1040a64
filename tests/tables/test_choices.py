"""Odd cells, and what a user can choose about columns, rows and classes."""

import io
import json

import numpy as np
import pytest

from knn_core import Project
from knn_core.support.errors import InputError
from tests.helpers import knn_lab
from tests.tables.helpers import has_note, lines, load, match

USUAL = [f"{15 + 0.7 * i:.1f}" for i in range(12)]
PEOPLE = lines(
    [
        ["name", "age in years", "site", "ward", "size", "seen", "kind"],
        ["Ann", 17, "head and neck", 1, "low", "2020-01-05", "ill"],
        ["Bob", 30, "liver", 2, "high", "2020-02-05", "well"],
        ["Cy", 45, '"lung, left"', 3, "medium", "2020-03-05", "ill"],
        ["Di", "", "liver", 1, "low", "2020-04-05", "well"],
        ["Ed", 60, "Liver", 2, "high", "2020-05-05", "unsure"],
        ["Flo", -1, "head and neck", 3, "medium", "2020-06-05", "sick"],
    ]
)


def column(cells, name="x"):
    return lines([[name, "other", "kind"], *([cell, i % 3 / 2, "ab"[i // 2 % 2]] for i, cell in enumerate(cells))], ";")


def values(cells, name="x", **choices):
    dataset = load(column(cells, name), label="kind", **choices).dataset
    return dataset.values[:, dataset.features.index(name)] if name in dataset.numeric else dataset.categories.get(name)


def project(text=PEOPLE, **options):
    return Project.open(io.StringIO(text), **{"label": "kind", "k": 1} | options)


def test_values_beyond_a_limit_are_small_and_large():
    np.testing.assert_allclose(values(["<0,05", "1,5", "> 200", "≤0,05", "7"]), [0.025, 1.5, 220, 0.025, 7])
    assert match(column(USUAL), "x;other\n<0.05;1\n")[1].values[0, 0] == 0.025
    assert values(["<18", "18-65", ">65"] * 3) == ("18-65", "<18", ">65")
    assert values(["<30", ">30"] * 3) == ("<30", ">30")


def test_lengths_of_time_are_numbers_and_times_of_day_can_be():
    np.testing.assert_allclose(values(["1:07", "0:59.5", "1:02:03", "3:00"], "lap"), [67, 59.5, 3723, 180])
    clock = ["09:15", "14:30", "08:00", "23:59"]
    assert values(clock) is None
    np.testing.assert_allclose(values(clock, keep=("x",)), [555, 870, 480, 1439])


@pytest.mark.parametrize(
    ("code", "is_missing"), [("-9999", True), ("-99", True), ("999.9", True), ("99", False), ("-5000", False)]
)
def test_a_code_far_outside_is_missing_in_both_tables(code, is_missing):
    spread = [*USUAL, "40"]
    assert np.isnan(values([*spread, code])[-1]) == is_missing
    assert np.isnan(match(column(spread), f"x;other\n{code};1\n")[1].values[0, 0]) == is_missing
    assert values([*spread, code], missing={"x": ()})[-1] == float(code)


@pytest.mark.parametrize(
    ("cells", "count"), [("AA Aa aa", 3), ("AaBb aabb AABB", 3), ("A a B b", 4), ("No no NO Yes yes", 2), ("M m F", 2)]
)
def test_case_is_merged_only_where_it_cannot_be_meaning(cells, count):
    text = column(cells.split() * 4)
    assert len(values(cells.split() * 4)) == len(load(text, label="x").dataset.classes) == count
    dataset, rows = match(text, text)
    np.testing.assert_array_equal(rows.values, dataset.values)


def test_types_and_codes_hold_for_new_rows_and_in_a_saved_project(tmp_path):
    chosen = {"types": {"ward": "category", "size": "ordered"}, "missing": {"age in years": [-1], "kind": "unsure"}}
    project(**chosen).save(path := tmp_path / "a.knnlab")
    for each in (project(**chosen), Project.open(path)):
        dataset = each.dataset
        assert (dataset.categories["ward"], dataset.classes) == (("1", "2", "3"), ("ill", "sick", "well"))
        assert dataset.frame()["size"].tolist() == ["low", "high", "medium", "low", "medium"]
        result = each.classify(io.StringIO("age in years,site,ward,size\n-1.0,liver,2.0,High\n9,liver,1,huge\n"))
        np.testing.assert_array_equal(result.values[:, [0, 2, 3]], [[np.nan, 1, 2], [9, 0, np.nan]])
        assert has_note(result, "lacks", "huge")
    assert Project.open(path).as_saved


def test_orders():
    bands = ["65+", "5-17", "under 5", "18-64"]
    assert values(bands * 2, types={"x": "ordered"})[:4].tolist() == [3, 1, 0, 2]
    assert values(["b", "c", "a"] * 2, types={"x": ["c", "a", "b"]})[:3].tolist() == [2, 0, 1]
    for kind, why in (
        ("ordered", "not plain"),
        (["a", "b"], 'lacks "c"'),
        ("number", "cannot be read"),
        ("int", "must"),
    ):
        with pytest.raises(InputError, match=why):
            values(["b", "c", "a"] * 2, types={"x": kind})


@pytest.mark.parametrize(
    ("condition", "names"),
    [
        ("age in years >= 30", "Bob Cy Ed"),
        ("site != liver", "Ann Cy Flo"),
        ("site = head and neck and ward in (1, 3)", "Ann Flo"),
        ("site == 'lung, left' or `age in years` < 31 and size = high", "Bob Cy"),
        ("(ward = 2.0) | (age in years is missing)", "Bob Di Ed"),
        ("Name not in Ann, Bob & seen < 2020-05", "Cy Di"),
        ("site contains L and kind is not unsure", "Bob Cy Di"),
    ],
)
def test_conditions(condition, names):
    assert " ".join(project(where=condition).dataset.row_ids) == names


@pytest.mark.parametrize(
    ("condition", "why"),
    [
        ("__import__('os').getcwd()", "not a condition"),
        ("sight = liver", 'Did you mean "site"'),
        ("site != lever", 'never "lever"'),
        ("site > 3", "cannot be compared"),
        ("ward > 9", "No row has"),
        ("kind = ill", "only one class left"),
        ("(ward = 1 or ward = 2) and size = low", "not a condition"),
    ],
)
def test_conditions_that_cannot_be_used(condition, why):
    with pytest.raises(InputError, match=why):
        project(where=condition)


def test_classes_are_dropped_and_merged_in_the_test_table_too():
    chosen = project(classes={"Sick": "ill", "unsure": None, "well": "healthy"}, where="name != Ann")
    assert dict(zip(chosen.dataset.classes, chosen.dataset.class_sizes, strict=True)) == {"healthy": 2, "ill": 2}
    assert chosen.unlabelled() is None
    result = chosen.classify(io.StringIO(PEOPLE))
    assert result.new.labels.tolist() == ["", "healthy", "ill", "healthy", "", "ill"] and len(result.table) == 6
    assert chosen.but(label="size").dataset.classes == ("high", "low", "medium")
    with pytest.raises(InputError, match='no class called "cured"'):
        project(classes={"cured": "well"})


def test_on_the_command_line(tmp_path):
    (path := tmp_path / "a.csv").write_text(PEOPLE)
    options = ["--type", "ward=category", "--type", "size=low,medium,high", "--missing", "-1", "--where", "name != Bob"]
    facts = json.loads(
        knn_lab("inspect", path, *options, "--rename", "sick,ill=x", "--drop-class", "unsure", "--json").stdout
    )
    assert (facts["classes"], facts["categorical"]) == ({"well": 1, "x": 3}, ["site", "ward"])
    assert facts["ordered"] == {"size": ["low", "medium", "high"]}
    assert "is written like" in knn_lab("inspect", path, "--type", "ward").stderr


def test_named_codes_add_to_those_that_are_found_and_conditions_see_both():
    cells = [*USUAL, "-9999", "-8888", "none given"]
    assert np.isnan(values(cells, missing=["none given"])[-3:]).all()
    assert len(project(column(cells), where="x < 17").dataset) == 3
    assert len(project(column([*cells, "-9999", "-9999"]), where="x is missing and x != 50").dataset) == 5


@pytest.mark.parametrize("cells", [["1 g", "2 g", "500 mg"], ["250K", "1M", "5M"], ["6-11 months", "1-4 years"]])
def test_an_order_is_not_guessed_across_units(cells):
    with pytest.raises(InputError, match="not plain"):
        values(cells * 3, types={"x": "ordered"})


def test_an_ordered_column_can_be_compared():
    assert " ".join(project(types={"size": "ordered"}, where="size > Low").dataset.row_ids) == "Bob Cy Ed Flo"


def test_choices_given_with_a_saved_project_join_its_own(tmp_path):
    project(classes={"unsure": None}, types={"ward": "category"}).save(path := tmp_path / "a.knnlab")
    dataset = Project.open(path, classes={"sick": "Ill"}, types={"size": "ordered"}).dataset
    assert (dataset.classes, list(dataset.categories)) == (("ill", "well"), ["site", "ward"])
