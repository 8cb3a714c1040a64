import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone, is_regressor
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from knn_core import KNNRegressor, decision_map, sweep
from tests import reference

random = np.random.default_rng(0)
X, Q = random.normal(size=(300, 4)) * [1, 5, 0.2, 2], random.normal(size=(70, 4))
y = np.sin(X[:, 0]) + X[:, 1] / 5 + random.normal(0, 0.2, 300)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine"])
def test_it_agrees_with_scikit_learn_where_there_are_no_ties(metric, weights):
    for k in (1, 7, 300):
        ours, theirs = KNNRegressor(k, metric, weights=weights), KNeighborsRegressor(k, metric=metric, weights=weights)
        np.testing.assert_allclose(ours.fit(X, y).predict(Q), theirs.fit(X, y).predict(Q), atol=1e-9)
        assert ours.score(Q, y[:70]) == pytest.approx(theirs.score(Q, y[:70]))


def test_tied_rows_share_the_last_seat():
    rows, values = [[0], [1], [-1], [1], [5]], [10, 20, 30, 70, 1000]
    why = KNNRegressor(2).fit(rows, values).explain([0])
    assert (why.neighbors.tolist(), why.seats.tolist()) == ([0, 1, 2, 3], pytest.approx([1, 1 / 3, 1 / 3, 1 / 3]))
    assert why.prediction == pytest.approx((10 + 120 / 3) / 2)
    assert KNNRegressor(2, ties="first").fit(rows, values).predict([[0]]).tolist() == [15]


@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(2, 80),
    weights=st.sampled_from(["uniform", "distance", "soft"]),
    ties=st.sampled_from(["fair", "first"]),
)
def test_every_way_of_asking_follows_the_rules_among_many_ties(seed, rows, weights, ties):
    dice = np.random.default_rng(seed)
    grid, values, queries = dice.integers(3, size=(rows, 2)), dice.normal(size=rows), dice.integers(4, size=(20, 2))
    ks, far = dice.integers(1, rows, size=4), reference.distances(grid, queries, "euclidean")
    model = KNNRegressor(int(ks[0]), weights=weights, ties=ties).fit(grid, values)
    expected = np.array([[reference.average(row, values, k, weights, ties) for k in ks] for row in far])
    np.testing.assert_allclose(model.vote(queries, ks).answers, expected, atol=1e-12)
    assert model.explain(queries[0]).prediction == pytest.approx(expected[0, 0], abs=1e-12)
    own = model.search_own(np.arange(rows), int(ks[0]), lambda found: model.tally(found, ks[:1]))[0]
    without_it = reference.distances(grid[1:], grid[:1], "euclidean")[0]
    assert own[0, 0] == pytest.approx(reference.average(without_it, values[1:], ks[0], weights, ties), abs=1e-12)


def test_it_works_in_pipelines_and_the_sweep_agrees():
    folds, frame = np.arange(300) % 3, pd.DataFrame(X).add_prefix("x")
    pipeline = make_pipeline(StandardScaler(), clone(KNNRegressor(weights="distance")))
    search = GridSearchCV(pipeline, {"knnregressor__k": [1, 5, 200]}, cv=PredefinedSplit(folds)).fit(frame, y)
    assert is_regressor(pipeline) and search.best_params_ == {"knnregressor__k": 5}
    errors = cross_val_predict(pipeline, frame, y, cv=PredefinedSplit(folds)) - y
    row = sweep(X, y, [5], "euclidean", "distance", folds, task="numbers").iloc[0]
    expected = [1 - np.mean(errors**2) / y.var(), np.sqrt(np.mean(errors**2)), np.abs(errors).mean()]
    assert [row["r2"], row["rmse"], row["mae"]] == pytest.approx(expected)


def test_a_map_and_extreme_values():
    model = KNNRegressor(3).fit(X[:, :2], 1e300 + 0 * y)
    assert decision_map(model, [0, 1, 2], [5]).tolist() == [[1e300] * 3]


@pytest.mark.parametrize(
    ("labels", "why"), [(["a", "b"], "must be numbers"), ([1, np.nan], "Row 1"), ([1], "one label")]
)
def test_bad_labels(labels, why):
    with pytest.raises(ValueError, match=why):
        KNNRegressor(1).fit([[0], [1]], labels)
