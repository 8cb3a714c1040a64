import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from knn_core import KNNClassifier, decision_map
from knn_core.data.generators import Recipe, generate
from knn_core.distances import METRICS
from tests import reference
from tests.helpers import TABLES, needs_real_tables, overlapping

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())
RULES = st.fixed_dictionaries(
    {
        "weights": st.sampled_from(["uniform", "distance", "soft"]),
        "ties": st.sampled_from(["fair", "first"]),
        "balance": st.booleans(),
    }
)


@pytest.mark.parametrize("case", CASES, ids=[case["why"] for case in CASES])
def test_worked_cases(case):
    model = KNNClassifier(**case["options"])
    if "raises" in case:
        with pytest.raises(ValueError):
            model.fit(case["X"], case["y"]).predict([case["query"]])
        return
    model.fit(case["X"], case["y"])
    assert model.predict([case["query"]])[0] == model.explain(case["query"]).prediction == case["label"]
    if "proba" in case:
        assert model.predict_proba([case["query"]])[0] == pytest.approx(case["proba"])


def test_two_genes():
    data = generate(Recipe("two_genes"))
    X, y, ks = data.values, np.array(data.classes)[data.labels], (1, 3, 5, 7, 9, 15)

    def scores(rows, metric):
        return [100 * KNNClassifier(k, metric).fit(X[:80], y[:80]).score(X[rows], y[rows]) for k in ks]

    assert scores(slice(80), "euclidean") == pytest.approx([100, 96.25, 97.5, 93.75, 96.25, 95])
    for metric in ("euclidean", "manhattan"):
        assert scores(slice(80, None), metric) == pytest.approx([90, 90, 95, 95, 95, 90])
    assert KNNClassifier(3).fit(X[:80], y[:80]).kneighbors(X[80:81])[0].round(2).tolist() == [[0.38, 0.49, 0.94]]
    assert set(y[80:]) == {"Disease"}


@needs_real_tables
def test_optdigits_matches_the_published_table():
    train, test = (np.loadtxt(TABLES / f"optdigits.{part}", delimiter=",") for part in ("tra", "tes"))
    models = [KNNClassifier(k, ties="first").fit(train[:, :-1], train[:, -1]) for k in range(1, 12)]
    scores = [round(100 * model.score(test[:, :-1], test[:, -1]), 2) for model in models]
    assert scores == [98.00, 97.38, 97.83, 97.61, 97.89, 97.77, 97.66, 97.66, 97.72, 97.55, 97.89]


@st.composite
def problems(draw, metric):
    """Training rows, labels, queries and K. Few levels make for many ties."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, features = draw(st.integers(12, 400)), draw(st.integers(3, 9))
    levels = draw(st.sampled_from([2, 3, 7, None]))
    shape = (rows + 40, features)
    values = random.normal(size=shape) if levels is None else random.integers(levels, size=shape) * 0.1
    values = values[~METRICS[metric].undefined(values)]
    X, Q = values[:-20], values[-25:]
    assume(len(X) > features and np.linalg.matrix_rank(X - X.mean(axis=0)) == features)
    return X, random.integers(draw(st.integers(2, 5)), size=len(X)), Q, draw(st.integers(1, len(X)))


@pytest.mark.parametrize("metric", METRICS)
@given(data=st.data(), rules=RULES, p=st.sampled_from([1, 1.5, 3, 7.3]))
def test_agrees_with_the_reference_on_scipy(metric, data, rules, p):
    X, y, Q, k = data.draw(problems(metric))
    model = KNNClassifier(k, metric, p, **rules).fit(X, y)
    labels, shares = reference.predict(X, y, Q, k, metric, p, **rules)
    far, rows = model.kneighbors(Q)
    everything = reference.distances(X, Q, metric, p)
    np.testing.assert_allclose(far, np.sort(everything)[:, :k], rtol=2e-9, atol=1e-14)
    np.testing.assert_allclose(far, np.take_along_axis(everything, rows, 1), rtol=2e-9, atol=1e-14)
    np.testing.assert_allclose(model.predict_proba(Q), shares, atol=1e-7)
    assert model.predict(Q).tolist() == labels.tolist()
    whys = [model.explain(query) for query in Q[:4]]
    assert [why.prediction for why in whys] == labels[:4].tolist()
    np.testing.assert_allclose([list(why.votes.values()) for why in whys], shares[:4], atol=1e-7)


@pytest.mark.parametrize("metric", METRICS)
@given(data=st.data(), rules=RULES)
def test_row_order_column_order_and_names_change_nothing(metric, data, rules):
    X, y, Q, k = data.draw(problems(metric))
    random = np.random.default_rng(k)
    rows, columns, names = random.permutation(len(X)), random.permutation(X.shape[1]), random.permutation(5)
    model = KNNClassifier(k, metric, 3, **rules | {"ties": "fair"})
    before, shuffled = clone(model).fit(X, y), clone(model).fit(X[rows][:, columns], y[rows])
    assert shuffled.predict(Q[:, columns]).tolist() == before.predict(Q).tolist()
    np.testing.assert_allclose(shuffled.predict_proba(Q[:, columns]), before.predict_proba(Q), atol=1e-9)
    renamed = clone(model).fit(X, names[y])
    for query, far in zip(Q, reference.distances(X, Q, metric, 3), strict=True):
        old, new = before.explain(query), renamed.explain(query)
        if names[old.prediction] != new.prediction:  # allowed only where the data cannot decide
            assert old.tie and new.tie
            assert far[y == old.prediction].min() == pytest.approx(far[names[y] == new.prediction].min())


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "minkowski", "cosine"])
def test_agrees_with_scikit_learn_where_nothing_ties(metric, weights):
    X, y = overlapping(600, classes=2)
    ours = KNNClassifier(7, metric, 3, weights).fit(X[:400], y[:400])
    theirs = KNeighborsClassifier(7, weights=weights, metric=metric, p=3).fit(X[:400], y[:400])
    assert ours.kneighbors(X[400:])[1].tolist() == theirs.kneighbors(X[400:])[1].tolist()
    np.testing.assert_allclose(ours.predict_proba(X[400:]), theirs.predict_proba(X[400:]), atol=1e-6)


def test_explain_lists_every_row_that_shares_a_seat():
    data = generate(Recipe("ten_points"))
    why = KNNClassifier(5, weights="distance").fit(data.values, data.labels).explain([3, 3])
    assert why.neighbors.tolist() == [2, 3, 0, 1, 4, 6, 9]
    assert why.seats == pytest.approx([1, 1, 1, 1, 1 / 3, 1 / 3, 1 / 3])
    assert why.weights == pytest.approx(why.seats / why.distances / np.sum(why.seats / why.distances))
    assert why.votes[1] == pytest.approx(why.weights[-2:].sum())
    assert not why.tie
    assert KNNClassifier(2).fit([[1], [3]], ["b", "a"]).explain([0]).tie


def test_works_inside_scikit_learn():
    X, y = overlapping()
    pipeline = make_pipeline(StandardScaler(), KNNClassifier())
    search = GridSearchCV(pipeline, {"knnclassifier__k": [1, 9]}, scoring="roc_auc_ovr").fit(X, y)
    assert is_classifier(pipeline)
    assert search.best_params_ == {"knnclassifier__k": 9}


@pytest.mark.parametrize("metric", METRICS)
def test_survives_pickling(metric):
    X, y = overlapping()
    model = KNNClassifier(metric=metric).fit(X, y)
    assert pickle.loads(pickle.dumps(model)).predict(X).tolist() == model.predict(X).tolist()


def test_frames_are_matched_by_name():
    X, y = overlapping()
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = KNNClassifier().fit(frame, pd.Series(y).map("class {}".format))
    reordered = frame[list("dcba")].assign(extra="text")
    assert model.predict(reordered).tolist() == model.predict(X).tolist()
    assert model.explain(reordered.iloc[3]).neighbors[0] == 3
    with pytest.raises(ValueError, match="missing: c"):
        model.predict(frame.drop(columns="c"))


def test_labels_of_mixed_types_keep_their_values():
    assert KNNClassifier(1).fit([[0], [1]], [1, "a"]).predict([[0], [1]]).tolist() == [1, "a"]


def test_editing_the_input_does_not_change_a_fitted_model():
    X = np.array([[0.0], [10.0]])
    model = KNNClassifier(1).fit(X, ["a", "b"])
    X[:] = X[::-1].copy()
    assert model.kneighbors([[1]])[0].tolist() == [[1.0]]


@pytest.mark.parametrize(
    ("settings", "X", "y", "query", "message"),
    [
        ({"k": 0}, [[1]], [0], [1], "whole number"),
        ({"k": 1.5}, [[1], [2]], [0, 1], [1], "whole number"),
        ({"metric": "miles"}, [[1]], [0], [1], "metric must be one of"),
        ({"metric": "minkowski", "p": 0.5}, [[1]], [0], [1], "at least 1"),
        ({"weights": "heavy"}, [[1]], [0], [1], "weights must be"),
        ({}, [[1], [np.nan]], [0, 1], [1], "row 1 .* missing"),
        ({}, [[1], [2]], [0, 1], [np.inf], "too large"),
        ({}, [[1], [2]], [0], [1], "one label for each"),
        ({}, [[1], [2]], ["a", None], [1], "Row 1 .* no label"),
        ({}, [[1], [2]], [0, np.nan], [1], "Row 1 .* no label"),
        ({}, [["a"]], [0], [1], "must be numbers"),
        ({}, [[1, 2]], [0], [1], "have 1 features"),
        ({"metric": "correlation"}, [[1, 2], [3, 3]], [0, 1], [1, 2], "Row 1 .* not all equal"),
    ],
)
def test_bad_input_is_named(settings, X, y, query, message):
    with pytest.raises(ValueError, match=message):
        KNNClassifier(**{"k": 1} | settings).fit(X, y).predict([query])


def test_changing_the_metric_needs_a_new_fit():
    model = KNNClassifier(1).fit([[0], [1]], [0, 1]).set_params(metric="manhattan")
    with pytest.raises(ValueError, match="Call fit"):
        model.predict([[0]])


@pytest.mark.parametrize(
    "metric", ["euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "hamming", "mahalanobis"]
)
@given(rules=RULES, k=st.integers(1, 40), seed=st.integers(0, 1000), coarse=st.booleans())
def test_decision_map_equals_predict(metric, rules, k, seed, coarse):
    data = generate(Recipe("blobs", n=120, classes=2 + seed % 3, seed=seed))
    X = data.values.round() + 0.01 if coarse else data.values
    model = KNNClassifier(k, metric, 3, **rules).fit(X, np.array(data.classes)[data.labels])
    xs, ys = np.linspace(-6, 6, 97) + 0.01, np.linspace(5, -5, 81) + 0.01
    xs = np.random.default_rng(seed).permutation(xs) if seed % 5 == 0 else xs
    grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    assert np.array_equal(decision_map(model, xs, ys), model.predict(grid).reshape(81, 97))


def test_a_vote_takes_its_ks_in_any_order_and_refuses_impossible_ones():
    X, y = overlapping()
    model, ks = KNNClassifier().fit(X.round(), y), [9, 1, 150, 9, 4]
    each = [KNNClassifier(k).fit(X.round(), y).predict(X + 0.5).tolist() for k in ks]
    assert model.vote(X + 0.5, ks).winners.T.tolist() == each
    for impossible in ([], [0, 3], [-1], [151, 1], [2.5], [10**30], 3, "3"):
        with pytest.raises(ValueError, match="K"):
            model.vote(X, impossible)
    with pytest.raises(ValueError, match="from 1 to 3"):
        model.search(X, 3, lambda found: model.tally(found, np.array([4])))
