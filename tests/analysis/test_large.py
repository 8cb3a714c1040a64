"""Tables that are large in one way: what is shared or sampled to keep them quick, and what that may not change."""

import gc
import gzip
import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from knn_core import KNNClassifier, Project, to_csv
from knn_core.analysis import held_out, peers
from knn_core.analysis.settings import Grid
from knn_core.analysis.splits import Split
from knn_core.distances import Whitening
from knn_core.engine import categories
from knn_core.project.comparison import compare
from knn_core.project.link import from_query
from knn_core.support import memory, progress
from knn_core.tables import Source
from pages.ui.playground.board import Board
from pages.ui.session import Session
from tests.helpers import dataset_of, knn_lab, overlapping, prices, project_of, rare


def with_texts(rows, texts=3, values=150):
    random = np.random.default_rng(0)
    codes = pd.DataFrame(random.integers(values, size=(rows, texts))).add_prefix("t")
    table = ("v" + codes.astype(str)).assign(size=random.normal(size=rows).round(2))
    return table.assign(label=np.where((codes["t0"] % 2 == 0) ^ (random.random(rows) < 0.1), "even", "odd"))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "hamming"])
def test_categories_give_the_distances_of_their_dummies(metric):
    table, new = with_texts(900, values=12), with_texts(20, values=14).drop(columns="label")
    table.loc[::9, "t1"] = None
    found = Project.open(table, k=5, metric=metric, scale="none").classify(new).evidence.distances
    dummies = pd.get_dummies(table.drop(columns="label").fillna("missing"), dtype=float)
    asked = pd.get_dummies(new, dtype=float).reindex(columns=dummies.columns, fill_value=0)
    np.testing.assert_allclose(found, KNNClassifier(5, metric).fit(dummies, table["label"]).kneighbors(asked)[0])


def test_a_category_costs_what_a_number_costs():
    project = Project.open(table := with_texts(20_000, 10), k=5)
    Project.open(table[:300], k=5).classify(table[:3])
    tracemalloc.start()
    project.classify(table[:3])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * project.dataset.values.nbytes


def test_a_metric_that_needs_every_flag_is_refused_by_name_when_they_are_too_many(monkeypatch):
    monkeypatch.setattr(categories, "MAX_CELLS", 10_000)
    project = Project.open(with_texts(900, values=12), k=5)
    with pytest.raises(ValueError, match=r"each of 36 categories.*Euclidean, Manhattan, Chebyshev"):
        project.but(metric="cosine").evaluate()
    tuning = project.sweep(Grid((1, 3), ("euclidean", "mahalanobis")))
    assert set(tuning.table["metric"]) == {"euclidean"} and "36 categories" in str(tuning.notes[-1])


@pytest.fixture
def small_limits(monkeypatch):
    for name, value in {"FEWEST_SCORED": 300, "_PAIRS": 0, "_OF_EACH_CLASS": 20}.items():
        monkeypatch.setattr(held_out, name, value)


def test_a_sample_is_scored_as_the_whole_would_be_and_says_so(small_limits):
    project = project_of(dataset_of(*overlapping(3_000)), k=5)
    sample, whole = project.evaluate(), project.but(full=True).evaluate()
    assert (len(sample.rows), len(whole.rows)) == (300, 3_000)
    assert sample.outcomes.counts.actual.tolist() == [100] * 3
    np.testing.assert_array_equal(sample.outcomes.shares, whole.outcomes.shares[sample.rows])
    assert sample.method.endswith("of 3,000 rows, scoring a stratified sample of 300") and "sample" not in whole.method
    assert project.fold_of(int(sample.rows[0])) and not project.fold_of(np.setdiff1d(whole.rows, sample.rows)[0])
    assert "sample of 300" in compare(project).method


def test_a_rare_class_makes_the_sample_larger(small_limits, tmp_path):
    (file := tmp_path / "rare.csv").write_bytes(to_csv(rare(4_000)))
    dataset = Project.open(file).dataset
    assert np.bincount(dataset.labels[held_out.scored_folds(dataset, Split(), 0).tested]).min() in (19, 20, 21)
    assert "sample of" in knn_lab("evaluate", file, "--k", 5).stderr
    assert "sample of" not in knn_lab("evaluate", file, "--k", 5, "--full").stderr
    assert from_query({"v": "2", "full": "1"}).split.full


@pytest.mark.parametrize("table", [with_texts(300, values=40), prices(300)], ids=["classes", "numbers"])
@pytest.mark.parametrize("grouped", [False, True])
def test_leaving_one_out_never_lets_a_row_see_its_own_label(table, grouped):
    options = {"group": "who"} if grouped else {}
    table = table.assign(who=[f"p{row // 2}" for row in range(300)]) if grouped else table
    project = Project.open(table, folds="loo", **options)
    evaluation = project.evaluate()
    assert "learned in 10 folds" in evaluation.method and len(evaluation.rows) == 300
    for row in (0, 151):
        model = project.fold_of(row)
        assert set(range(300)) - set(model.rows) == ({row, row ^ 1} if grouped else {row})
        assert row not in model.preparation._rows
        answer = model.predict(project.dataset.values, np.array([row])).answers[0, 0]
        assert answer == pytest.approx(evaluation.outcomes.predicted[row])


def test_many_groups_of_any_size_are_left_out_as_if_each_had_its_own_model(monkeypatch):
    who = np.r_[np.zeros(90), np.arange(210) // 3 + 1]
    table = rare(300).round(0).assign(who=[f"p{number:.0f}" for number in who], label=["a", "b", "b"] * 100)

    def scores():
        project = Project.open(table, folds="loo", group="who", k=7, scale="none")
        evaluation = project.evaluate()
        swept = [project.sweep(Grid((1, 7), score=score)).table[score] for score in ("accuracy", "auc")]
        return evaluation.method, np.r_[evaluation.outcomes.shares.ravel(), *swept]

    method, one_by_one = scores()
    monkeypatch.setattr(held_out, "_MOST_PREPARED", 10)
    shared_method, shared = scores()
    assert "learned in 10 folds" in shared_method and "learned" not in method
    np.testing.assert_allclose(shared, one_by_one)


def test_a_tiny_class_does_not_shrink_what_leaving_one_out_learns_from():
    (table := rare(300)).loc[:1, "label"] = "typo"
    assert "learned in 10 folds" in Project.open(table, folds="loo").evaluate().method


def test_shared_learning_finds_nothing_in_noise():
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.normal(size=(300, 40))).add_prefix("m").assign(label=random.choice(["a", "b"], 300))
    project = Project.open(table, folds="loo")
    assert project.evaluate().scores["accuracy"] < 0.58
    assert project.sweep(Grid((15,))).table["accuracy"].max() < 0.58


def test_whitening_wide_rows_is_the_pseudo_inverse():
    rows, gap = (random := np.random.default_rng(2)).normal(size=(12, 50)), random.normal(size=50)
    unit = np.abs(rows - rows.mean(axis=0)).max(axis=0)
    expected = gap / unit @ np.linalg.pinv(np.cov((rows / unit).T), 1e-10) @ (gap / unit)
    assert np.sum((gap @ Whitening(rows).matrix) ** 2) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: Project.open(io.BytesIO(data), k=3).to_bytes()])
def test_past_the_cap_only_the_newcomer_is_refused_until_room_is_given_back(monkeypatch, pack):
    data = pack(to_csv(rare(9_000)))
    gc.collect()
    monkeypatch.setattr(memory, "cap", 10 * 2**20)
    first = Project.open(io.BytesIO(data), k=3)
    with pytest.raises(ValueError, match=r"short of memory: that needs at least [56] MB.*try again"):
        Project.open(io.BytesIO(data))
    with pytest.raises(ValueError, match=r"short of memory.*own computer\."):
        from_query({"v": "2", "data": "moons", "n": "100000"})
    with monkeypatch.context() as full:
        full.setattr(memory, "cap", 1)
        assert first.evaluate().scores["accuracy"] > 0.8 and Project.built_in("iris").evaluate()
    del first
    assert len(Project.open(io.BytesIO(data)).dataset) == 9_000


def test_a_table_that_was_let_in_still_gets_its_automatic_model_on_a_full_server(monkeypatch):
    project = Project.open(with_texts(1_500, values=40))
    monkeypatch.setattr(memory, "cap", 1)
    assert project.evaluate().scores["accuracy"] > 0.8
    with pytest.raises(ValueError, match="short of memory"):
        project.but(metric="cosine").evaluate()


@pytest.mark.parametrize("kind", [RandomForestClassifier, RandomForestRegressor])
def test_a_forest_grown_in_parts_is_the_whole_forest(monkeypatch, kind):
    (X, y), of_classes, shares = overlapping(), kind is RandomForestClassifier, []
    monkeypatch.setattr(peers, "_FOREST_BYTES", 500_000)
    with progress.listening(shares.append):
        answers = peers.forest_answers(X[:120], y[:120], X[120:], of_classes, seed=7)
    whole = kind(random_state=7).fit(X[:120], y[:120])
    np.testing.assert_allclose(answers, (whole.predict_proba if of_classes else whole.predict)(X[120:]))
    assert len(shares) > 1


def test_a_comparison_that_has_no_room_is_refused(monkeypatch):
    project = Project.open(rare(2_000))
    monkeypatch.setattr(memory, "cap", 1)
    monkeypatch.setattr(memory, "VISITOR_BYTES", 100_000)  # less than one tree
    with pytest.raises(ValueError, match="short of memory"):
        compare(project)
    with pytest.raises(ValueError, match="Compare on at most 50,000 of the rows"):
        compare(project_of(dataset_of(np.zeros((60_000, 1)), np.arange(60_000) % 1_000)))


def test_the_shares_of_many_classes_count_towards_the_cap(monkeypatch):
    table = rare(3_000).assign(label=[f"c{row % 100}" for row in range(3_000)])
    project, new = Project.open(table, label="label", k=3), table.drop(columns="label")
    gc.collect()
    monkeypatch.setattr(memory, "cap", 5 * 2**20)
    for job in (project.evaluate, lambda: project.classify(new)):
        with pytest.raises(ValueError, match=r"the votes of 3,000 rows.* for 100 classes need at least 11 MB"):
            job()
    (session := Session()).open(Board(project))
    for rows in (new[:100], new):
        session.give("new", Source("new.csv", to_csv(rows)))
    assert "short of memory: the votes of 3,000 rows of new.csv" in session.notice
    assert len(session.project.classify().table) == 100


def test_scores_that_fit_are_not_refused_for_want_of_room_to_shuffle(monkeypatch):
    random, who = np.random.default_rng(0), np.arange(3_000) // 10
    table = pd.DataFrame(random.normal(size=(300, 6))[who] + random.normal(size=(3_000, 6)) / 10).add_prefix("m")
    table = table.assign(patient=[f"p{n}" for n in who], label=[f"c{n % 100}" for n in who])
    roomy = Project.open(table, label="label", k=3).evaluate()
    assert "Shuffled rows would claim" in roomy.verdict
    project = Project.open(table, label="label", k=3)
    gc.collect()
    monkeypatch.setattr(memory, "cap", 16 * 2**20)
    assert project.evaluate().scores["accuracy"] == roomy.scores["accuracy"]


def test_the_summary_of_many_classes_accounts_for_every_row():
    table = pd.DataFrame({"x": np.arange(18) // 2 + 0.5, "label": [f"c{row // 2}" for row in range(18)]})
    summary = Project.open(table, label="label", k=1).classify(table[["x"]]).summary
    assert summary.endswith('2 are "c4" and 8 are of 4 other kinds.')
