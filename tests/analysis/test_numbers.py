"""A label that is a number, from the guess of its kind to its intervals."""

import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.feature_selection import f_regression

from knn_core import Project, to_csv
from knn_core.analysis.fresh import error_curves
from knn_core.analysis.settings import Settings
from knn_core.data.generators import Recipe, generate
from knn_core.data.selection import feature_scores
from knn_core.output.records import workbook
from knn_core.output.report import html_report
from knn_core.output.script import script
from knn_core.output.working import mean_formula
from knn_core.project.comparison import compare
from knn_core.project.link import from_query
from knn_core.tables import Source
from pages.ui.playground.board import Board
from pages.ui.session import Session
from tests.helpers import knn_lab, prices


def opened(table, **options):
    return Project.open(table, **{"label": "price"} | options)


random = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("labels", "name", "task"),
    [
        (random.normal(20, 5, 300).round(1), "mpg", "numbers"),
        (random.poisson(10, 300), "rings", "numbers"),
        (random.integers(1, 6, 300), "rating", "classes"),
        (random.choice([0.5, 1, 1.5], 300), "dose", "classes"),
        (np.arange(300) % 26, "target", "classes"),
        (random.poisson(10, 300), "class", "classes"),
        ([f"{n:03}" for n in random.poisson(10, 300)], "ward", "classes"),
    ],
)
def test_the_kind_of_label_is_guessed_and_can_be_overruled(labels, name, task):
    text = prices(300).drop(columns="price").assign(**{name: labels}).to_csv(index=False)
    project = opened(io.StringIO(text), label=name)
    other = "classes" if task == "numbers" else "numbers"
    assert (project.dataset.task, project.but(task=other).dataset.task) == (task, other)


def test_the_label_is_asked_for_unless_the_new_table_lacks_it():
    table = prices(60).drop(columns="kind")
    with pytest.raises(ValueError, match="Choose the label"):
        Project.open(table)
    assert Project.open(prices(60), new=prices(5).drop(columns="price")).dataset.label == "price"


def test_classify_points_to_predict_but_still_takes_numbered_classes(tmp_path):
    (table := prices(200)).assign(rings=random.poisson(10, 200)).to_csv(path := tmp_path / "a.csv", index=False)
    refused = knn_lab("classify", path, path, "--label", "price")
    assert refused.status == 2 and "`predict`" in refused.stderr
    assert "vote_share" in knn_lab("classify", path, path, "--label", "rings", "--k", 3).stdout
    assert "vote_share" in knn_lab("predict", path, path, "--label", "kind", "--k", 3).stdout
    header = knn_lab("predict", path, path, "--label", "price").stdout.partition("\n")[0].split(",")
    assert header[table.shape[1] + 1 :] == ["prediction", "low", "high", "note", "far", "neighbors", "distances"]
    assert "is for classes" in knn_lab("predict", path, path, "--label", "price", "--balance").stderr
    assert "the score must be one of r2" in knn_lab("tune", path, "--label", "price", "--score", "auc").stderr
    best = json.loads(knn_lab("tune", path, "--label", "price", "--score", "mae", "--json").stdout)
    assert best[0]["mae"] == min(each["mae"] for each in best)
    assert {"r2", "rmse", "mae"} < json.loads(knn_lab("evaluate", path, "--label", "price", "--json").stdout).keys()


def test_scores_are_scikit_learns_and_the_automatic_model_is_ahead():
    project = opened(prices(800))
    for evaluation in (project.evaluate(), project.evaluate(prices(200, seed=1))):
        pairs = evaluation.table["label"], evaluation.table["prediction"]
        expected = [
            metrics.r2_score(*pairs),
            metrics.root_mean_squared_error(*pairs),
            metrics.mean_absolute_error(*pairs),
        ]
        assert list(evaluation.scores.values()) == pytest.approx(expected) and "clearly beats" in evaluation.verdict
    table = compare(project).table.set_index("model")
    assert table["r2"].idxmax() == "automatic KNN" and "ridge regression" in table.index


@pytest.mark.parametrize("options", [{}, {"k": 1}, {"k": "auto", "weights": "distance"}])
def test_intervals_hold_nine_in_ten_and_are_wider_where_values_vary(options):
    new = prices(4000, seed=1)
    table = opened(prices(1500), **options).predict(new.drop(columns="price")).table
    assert 0.87 < new["price"].between(table["low"], table["high"]).mean() < 0.93
    assert table["prediction"].between(table["low"], table["high"]).all()
    widths = (table["high"] - table["low"]).groupby(new["kind"]).mean()
    assert options.get("k") == 1 or widths["house"] > 1.3 * widths["flat"]


def test_rows_outside_the_data_and_rows_of_gaps():
    new = pd.DataFrame(
        {"size": [2, 50, None], "age": [0, 0, None], "noise": [0, 0, None], "kind": ["flat", "flat", None]}
    )
    result = opened(prices(300)).predict(new)
    assert ["cannot extrapolate" in note for note in result.table["note"]] == [False, True, False]
    assert result.table["far"].tolist() == [False, True, False] and result.table["prediction"].isna()[2]
    assert openpyxl.load_workbook(io.BytesIO(workbook(result))).active["E2"].value == result.table["prediction"][0]


@pytest.mark.parametrize("options", [{}, {"k": "auto", "top_features": 5}])
def test_noise_scores_no_better_than_guessing(options):
    noise = pd.DataFrame(random.normal(size=(60, 500))).assign(price=random.normal(size=60))
    evaluation = opened(noise, **options).evaluate()
    assert evaluation.scores["r2"] < 0.1 and not evaluation.outcomes.beats_guessing


def test_the_guards_against_leaks():
    people = pd.DataFrame(random.normal(size=(40, 6))).add_prefix("m").assign(price=random.normal(size=40))
    people = people.assign(who=[f"p{n}" for n in range(40)])
    visits = pd.concat([people] * 5, ignore_index=True)
    visits.iloc[:, :7] += random.normal(0, 0.05, (200, 7))
    for table in (visits, pd.concat([people.drop(columns="who")] * 3, ignore_index=True)):
        evaluation = opened(table).evaluate()
        assert evaluation.scores["r2"] < 0.2 and "Shuffled rows would claim an R²" in evaluation.verdict
    table = prices(200)
    assert "in_euros" in opened(table.assign(in_euros=(table["price"] * 1.17).round(2))).files.loaded.ignored
    assert "again inside each fold" in opened(table, k=3).tune(ks=range(1, 9)).evaluate().nesting


def test_features_are_ranked_as_scikit_learn_ranks_them():
    dataset = opened(prices(100).drop(columns="kind")).dataset
    expected = f_regression(dataset.values, dataset.targets)[0]
    np.testing.assert_allclose(feature_scores(dataset, np.arange(100), "f"), expected)


def test_neither_the_order_of_rows_nor_the_labels_unit_matters():
    table, new = prices(300), prices(20, seed=1).drop(columns="price")
    expected = opened(table).predict(new).evidence.predicted
    np.testing.assert_allclose(opened(table[::-1]).predict(new).evidence.predicted, expected)
    in_cents = opened(table.assign(price=table["price"] * 100 + 7)).predict(new).evidence.predicted
    np.testing.assert_allclose((in_cents - 7) / 100, expected, rtol=1e-3)


def test_a_saved_project_a_script_and_a_report(tmp_path, monkeypatch, capfdbinary):
    monkeypatch.chdir(tmp_path)
    prices(200).to_csv("a.csv", index=False)
    prices(9, seed=1).to_csv("b.csv", index=False)
    project = opened("a.csv", new="b.csv")
    expected, again = to_csv(project.predict().table), Project.open(Source("a.knnlab", project.to_bytes()))
    exec(script(project, "classify"))
    assert to_csv(again.predict().table) == expected == capfdbinary.readouterr().out
    assert again.fitted.margins == project.margins() and again.but(label="kind").dataset.task == "classes"
    report = html_report(project)
    assert "Predicted against true" in report and "and was given" in report and "Each prediction was the mean" in report


def test_a_typed_table_and_its_working():
    table = "x, y\n1, 2\n2, 4.5\n3, 7\n5, 8.5\n"
    board = Board.of("typed", table=table, k=2, point=(2.4,))
    assert mean_formula(board.answer()) == r"\hat y = \frac{4.5 + 7}{2} = \frac{11.5}{2} = 5.75"
    assert r"\frac{2.5 \times 4.5 + 1.667 \times 7}{2.5 + 1.667}" in mean_formula(
        board.but(weights="distance").answer()
    )
    query = dict(part.split("=") for part in board.link.split("&"))
    assert from_query(query).dataset.task == "numbers"
    del query["task"]  # as in every link from before there were numbers
    assert from_query(query).dataset.classes == ("2", "4.5", "7", "8.5")


def test_the_lessons_claim_that_a_line_wins_only_on_a_line():
    recipes = [Recipe(data, 50) for data in ("line", "wave", "step")]
    errors = {recipe.data: error_curves(recipe, generate(recipe), Settings(k=1, scale="none")) for recipe in recipes}
    assert {data: bool(curves.straight < curves.fresh.min()) for data, curves in errors.items()} == {
        "line": True,
        "wave": False,
        "step": False,
    }


def test_tuning_is_still_allowed_for_after_another_kind_of_label():
    tuned = opened(prices(200).round(0), k="auto", task="numbers").tune(ks=range(1, 20), score="mae")
    assert tuned.but(task="classes").evaluate().nesting
    assert tuned.but(task="classes").but(task="numbers").evaluate().scores == tuned.evaluate().scores
    assert "peaks higher" not in tuned.evaluate().nesting


def test_a_row_shown_as_it_was_scored_gets_the_prediction_that_was_scored():
    project = Project.built_in("auto")
    boards = [Board(project).showing(row=row, as_scored=True) for row in (331, 381)]
    scored = project.evaluate().outcomes.predicted[[331, 381]]
    assert [board.answer().why.prediction for board in boards] == pytest.approx(scored, abs=1e-9)


def test_a_guessed_rating_stays_the_label_as_a_number():
    table = prices(200).drop(columns="price").assign(rating=np.arange(200) % 5 + 1)
    assert Project.open(table).but(task="numbers").dataset.label == "rating"


def test_no_interval_of_a_price_is_negative_and_unread_test_labels_are_named():
    table = prices(300).assign(price=np.random.default_rng(0).exponential(size=300) ** 3)
    assert opened(table).predict(table.head(50)).table["low"].min() >= 0
    test = prices(300).astype({"price": object}).head(9)
    test.loc[0, "price"] = "oops"
    assert any('"oops"' in note.text for note in opened(table).evaluate(test).notes)


def test_the_table_to_predict_settles_a_label_that_could_not_be_guessed():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["area", "cost", "age"])
    (session := Session()).upload(Source("t.csv", table.to_csv(index=False).encode()))
    session.give("new", Source("n.csv", table.drop(columns="cost").to_csv(index=False).encode()))
    assert (session.project.dataset.label, session.refused) == ("cost", {})
