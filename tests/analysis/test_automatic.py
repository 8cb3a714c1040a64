"""The automatic model, and what is built on it: records, the comparison, and finding a class."""

import io
import json
from urllib.parse import parse_qsl

import numpy as np
import openpyxl
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from knn_core import KNNClassifier, Project, to_csv
from knn_core.analysis.contributions import contributions
from knn_core.analysis.scores import paired_margin
from knn_core.output.records import records_html, workbook
from knn_core.output.report import html_report
from knn_core.project.comparison import compare
from knn_core.project.link import from_query, to_query
from knn_core.tables import Source
from tests.awkward import USABLE
from tests.helpers import dataset_of, knn_lab, nasty_table, project_of, rare


def ring(rows=400, seed=0):
    """Two of the twelve numbers decide the class, and so does one category."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 12)).round(3)).add_prefix("m")
    table["kind"] = random.choice(["p", "q", "r"], rows)
    inside = table["m3"] ** 2 + table["m7"] ** 2 < np.where(table["kind"] == "p", 2.5, 1)
    table.loc[::17, "m1"] = np.nan
    return table.assign(label=np.where(inside, "in", "out"))


def test_it_learns_what_counts_and_beats_textbook_knn():
    project = Project.open(ring())
    features, parts = project.model().preparation.importance()
    assert {project.dataset.features[feature] for feature in features[:2]} == {"m3", "m7"}
    assert parts[:2].sum() > 0.6 and parts.sum() == pytest.approx(1)
    textbook = Project.open(ring(), k="auto").evaluate().scores["accuracy"]
    assert project.evaluate().scores["accuracy"] > max(0.87, textbook + 0.1)


@pytest.mark.parametrize(
    "option", [{"k": "auto"}, {"metric": "euclidean"}, {"weights": "uniform"}, {"top_features": 3}]
)
def test_naming_a_model_option_means_textbook(option):
    settings = Project.open(ring(), **option).settings
    assert (settings.scale, settings.weights) == ("standard", "uniform")


def test_links_of_version_1_keep_their_textbook_meaning():
    for query in ({"data": "wine"}, {"v": "1", "data": "wine"}):
        assert from_query(query).settings.describe() == "automatic K, Euclidean, standard scaling"
        assert from_query(dict(parse_qsl(to_query(from_query(query), {}, {})))).settings == from_query(query).settings
    assert from_query({"v": "2", "data": "wine"}).settings.is_learned
    assert not from_query({"v": "2", "data": "moons"}).settings.is_learned


@pytest.mark.parametrize("seed", range(3))
def test_order_and_names_change_no_answer(seed):
    table, new = ring(seed=seed), ring(60, 9).drop(columns="label")
    other = table.sample(frac=1, random_state=seed).iloc[:, ::-1].replace({"in": "z", "out": "a"})
    first, second = (Project.open(each, label="label").classify(new).table for each in (table, other))
    np.testing.assert_allclose(first["share_in"], second["share_z"], atol=2e-6)
    assert to_csv(Project.open(table).classify(new).table) == to_csv(first)


def test_predictions_are_plain_knn_on_the_learned_points():
    project, new = Project.open(ring()), ring(40, 9)
    result, model = project.classify(new), project.model()
    encoded = model.preparation.encode(result.values)[0]
    asked, points = map(model.preparation.categories.spelled_out, (model.preparation.embed(encoded), model.points))
    far = np.linalg.norm(asked[:, None] - points, axis=2)
    votes = np.exp(-far) * (far <= np.sort(far)[:, [model.k - 1]])
    np.testing.assert_allclose(result.table["share_out"], votes @ project.dataset.labels / votes.sum(axis=1), atol=1e-6)
    np.testing.assert_allclose(contributions(model, encoded[0], np.arange(5)).sum(axis=1), 1)


def test_soft_votes_do_not_vanish_far_away():
    shares = KNNClassifier(2, weights="soft").fit([[0], [1]], ["a", "b"]).predict_proba([[5000]])
    assert shares[0, 1] == pytest.approx(np.e / (1 + np.e))


@pytest.mark.parametrize(("rows", "features"), [(60, 3000), (300, 20)])
def test_noise_stays_at_chance(rows, features):
    def accuracy(seed):
        table = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, features)).round(2)).add_prefix("g")
        return Project.open(table.assign(label=["a", "b"] * (rows // 2))).evaluate().scores["accuracy"]

    assert np.mean([accuracy(seed) for seed in range(4)]) < 0.58


def test_a_vote_share_is_right_about_that_often():
    bands = Project.open(rare(5000)).evaluate().outcomes.reliability().query("rows > 200")
    assert len(bands) > 1 and (bands["share"] - bands["right"]).abs().max() < 0.05


def test_records_have_the_files_own_values_and_mark_what_differs():
    table = pd.DataFrame({"size": [1, 2, 30, 1000], "colour": ["red", "red", None, "blue"], "label": list("aabb")})
    project = Project.open(table, k=3, transform="log2", keep=["size", "colour"])
    result = project.classify(pd.DataFrame({"size": [1], "colour": ["red"]}))
    records = result.records.of(result.new.values[0])
    assert (records.own, records.cells) == (["1", "red"], [["1", "red"], ["2", "red"], ["30", ""]])
    assert records.alike.tolist() == [[True, True], [True, True], [False, False]]
    assert records.different[2].all() and not records.different[:2].any()
    sheet = list(openpyxl.load_workbook(io.BytesIO(workbook(result))).worksheets[1].values)
    assert sheet[1][:3] == (1, "the row itself", "a") and sheet[4][5:] == ("size; colour", 30, None)


def test_records_keep_text_as_text():
    project = Project.open(source := Source("t.csv", nasty_table()[0]))
    result = project.classify(source)
    page = records_html(result.records.of(result.new.values[0]), project.dataset, "<img>")
    assert "<img" not in page and '<b class="pwned">' not in page


@pytest.mark.parametrize("test", [None, ring(80, 5)])
def test_the_report_shows_what_counts_and_mistakes_beside_their_neighbours(test):
    report = html_report(Project.open(ring(), **{} if test is None else {"test": test}))
    assert "<h2>What counts</h2>" in report and 1 <= report.count('<tr class="own">') <= 5


def test_17_votes_to_16_is_doubtful():
    table = pd.DataFrame(
        {"x": np.r_[np.linspace(0.1, 1, 17), np.linspace(-1.1, -2, 16)], "label": [*"a" * 17, *"b" * 16]}
    )
    evidence = Project.open(table, k=33).classify(pd.DataFrame({"x": [0.5]})).evidence
    assert evidence.doubtful[0] and "a close call" in evidence.notes[0]


def test_the_comparison_tells_a_gap_from_noise():
    project = Project.open(ring())
    table, verdict, _ = compare(project)
    assert table["accuracy"][0] == project.evaluate().scores["accuracy"]
    np.testing.assert_allclose(table["gap"], table["accuracy"] - table["accuracy"][0], atol=1e-12)
    assert "logistic regression" in verdict.split("clearly beats")[1].split("The gap")[0]


@pytest.mark.parametrize("groups", [None, np.arange(200) // 25])
def test_equal_models_are_seldom_told_apart(groups):
    random = np.random.default_rng(0)
    leans = random.normal(0, 0 if groups is None else 0.2, (400, 8)).repeat(25, axis=1)
    trials = 1.0 * (random.random((400, 200)) < 0.7 + leans) - (random.random((400, 200)) < 0.7 - leans)
    assert 0.01 < np.mean([abs(gaps.mean()) > paired_margin(gaps, groups) for gaps in trials]) < 0.08


def test_a_rare_class_is_found_and_the_threshold_is_saved(tmp_path):
    plain, new = Project.open(rare()), rare(1000, 1).drop(columns="label")
    assert "the class to find" in str(plain.evaluate().notes)
    finding = plain.but(find="yes")
    assert finding.evaluate().verdict.startswith("Finds ")
    assert finding.evaluate().outcomes.counts.right[1] > 3 * plain.evaluate().outcomes.counts.right[1]
    table, threshold = finding.classify(new).table, finding.settled_goal().threshold
    assert ((table["prediction"] == "yes") == (table["share_yes"] >= threshold)).all() and 0.05 < threshold < 0.4
    finding.save(tmp_path / "m.knnlab")
    assert to_csv(Project.open(tmp_path / "m.knnlab").classify(new).table) == to_csv(table)


def test_the_least_share_does_not_undo_a_find():
    table = Project.open(rare(), find="yes", threshold=0.2, min_share=0.9).classify(rare(500, 1)).table
    assert ((table["prediction"] == "yes") == (table["share_yes"] >= 0.2)).all() and (table["prediction"] == "").any()


def test_evaluate_reports_the_k_that_classifies():
    for seed in range(4):
        project = Project.open(ring(seed=seed))
        assert project.evaluate().settings.k == project.model().k


def test_the_number_of_threads_changes_nothing():
    def learned(threads):
        with threadpool_limits(threads):
            return Project.open(ring(1500)).model().points.tobytes()

    assert learned(1) == learned(2)


def test_the_commands_find_and_compare(tmp_path):
    rare(600).to_csv(file := tmp_path / "t.csv", index=False)
    scores = json.loads(knn_lab("evaluate", file, "--find", "yes", "--threshold", "0", "--compare", "--json").stdout)
    assert [line[0] for line in scores["confusion"]] == [0, 0] and len(scores["compare"]) == 4 and scores["auc"] > 0.6
    assert "no class called" in knn_lab("evaluate", file, "--find", "maybe").stderr
    assert "needs a class" in knn_lab("evaluate", file, "--threshold", "0.2").stderr


@pytest.mark.parametrize("name", USABLE)
def test_awkward_tables_can_be_compared_searched_and_reported(name, small_forests):
    project = Project.open(source := Source("t.csv", USABLE[name]))
    of_classes = project.dataset.targets is None
    project = project.but(find=project.dataset.classes[0]) if of_classes else project
    least, score = (0, "accuracy") if of_classes else (-1e300, "r2")
    assert compare(project).table[score].between(least, 1).all() and "Scores" in html_report(project)
    assert len(openpyxl.load_workbook(io.BytesIO(workbook(project.predict(source)))).worksheets) == 2


def test_many_overlapping_classes_are_called_about_as_well_as_by_textbook_knn():
    random = np.random.default_rng(3)
    y = random.integers(50, size=2_500)
    project = project_of(dataset_of(random.normal(size=(50, 10))[y] + random.normal(size=(2_500, 10)), y))
    textbook = project.but(k=25).evaluate().scores["accuracy"]
    assert project.but(k="auto", scale="learned", weights="soft").evaluate().scores["accuracy"] > textbook - 0.04
