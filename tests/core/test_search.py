"""The engine on data that is hard for float32, and its promises about threads, chunks and memory."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from knn_core import KNNClassifier, KNNRegressor
from knn_core.engine import arrange, index, threads
from knn_core.engine.categories import NO_FLAG, Categories
from knn_core.engine.threads import one_blas_thread
from knn_core.support import progress
from tests import reference
from tests.helpers import overlapping


def awkward(kind, rows, features, random):
    noise = random.normal(size=(rows, features))
    return {
        "offset": lambda: noise + 1.7e9,
        "tight far clusters": lambda: (
            noise * 1e-4 + 1e5 * random.normal(size=(7, features))[random.integers(7, size=rows)]
        ),
        "mixed units": lambda: noise * 10.0 ** random.integers(-8, 9, size=features),
        "heavy tails": lambda: noise / random.normal(size=noise.shape) ** 3,
        "one outlier": lambda: np.vstack([np.full(features, 1e40), noise[1:]]),
        "nearly equal": lambda: 1 + random.integers(5, size=noise.shape) * 1e-13,
        "sparse": lambda: np.where(random.random(noise.shape) < 0.1, noise, 0),
        "sorted": lambda: np.sort(noise, axis=0),
    }[kind]()


KINDS = [
    "offset",
    "tight far clusters",
    "mixed units",
    "heavy tails",
    "one outlier",
    "nearly equal",
    "sparse",
    "sorted",
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("rows", "features", "k"), [(3000, 1, 3), (3000, 2, 60), (1500, 11, 15), (400, 301, 5)])
@pytest.mark.parametrize(
    ("metric", "p"), [("euclidean", 2), ("manhattan", 2), ("chebyshev", 2), ("minkowski", 2.5), ("hamming", 2)]
)
def test_exact_on_awkward_data(kind, rows, features, k, metric, p):
    random = np.random.default_rng(rows + features)
    values, y = awkward(kind, rows + 40, features, random), random.integers(3, size=rows)
    X, Q = values[:rows], np.vstack([values[rows:], values[:5], values[5:10] * 1e6])
    model = KNNClassifier(k, metric, p).fit(X, y)
    far = np.sort(reference.distances(X, Q, metric, p))[:, :k]
    np.testing.assert_allclose(model.kneighbors(Q)[0], far, rtol=2e-9)
    # Where distances crowd within the tolerance of one another, "equal" is not transitive; leave those out.
    clear = [
        not np.any((gaps > 1e-13) & (gaps < 1e-8))
        for gaps in np.abs(reference.distances(X, Q, metric, p) / np.where(far[:, -1:] > 0, far[:, -1:], 1) - 1)
    ]
    np.testing.assert_allclose(
        model.predict_proba(Q)[clear], reference.predict(X, y, Q, k, metric, p)[1][clear], atol=1e-9
    )


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "minkowski", "hamming"])
@pytest.mark.parametrize(("numbers", "unit"), [(0, 1), (2, 1), (3, 1e-2), (131, 0.1)])
def test_codes_are_measured_as_their_flags_would_be(metric, numbers, unit, p=1.5):
    random, categories = np.random.default_rng(numbers), Categories(np.array([1, 2, 7, 90]), np.array([1, 0.2, 3, 0.7]))
    codes = random.integers(categories.sizes, size=(2_060, 4))
    codes[::3, 0] = codes[2_000::4, 2] = codes[2_001::5, 3] = NO_FLAG
    X, Q = np.split(np.hstack([random.normal(size=(len(codes), numbers)).round(1) * unit, codes]), [2_000])
    y = random.integers(3, size=len(X))
    model, spelled = (
        KNNClassifier(9, metric, p).fit(X, y, categories=categories),
        list(map(categories.spelled_out, (X, Q))),
    )
    assert spelled[0].shape == (2_000, numbers + 100)
    np.testing.assert_allclose(
        model.kneighbors(Q)[0], np.sort(reference.distances(*spelled, metric, p))[:, :9], rtol=2e-9
    )
    np.testing.assert_allclose(model.predict_proba(Q), reference.predict(spelled[0], y, spelled[1], 9, metric, p)[1])


def test_a_category_of_no_weight_changes_no_distance():
    random = np.random.default_rng(0)
    X, Q = np.split(np.c_[random.normal(size=2_100) / 100, random.integers(20, size=2_100)], [2_000])
    model = KNNClassifier(9).fit(X, np.arange(2_000) % 2, categories=Categories(np.array([20]), np.zeros(1)))
    np.testing.assert_allclose(model.kneighbors(Q)[0], np.sort(abs(Q[:, :1] - X[:, 0]))[:, :9])


@pytest.mark.parametrize("features", [2, 127, 260])
def test_rows_that_differ_by_less_than_a_whole_step_are_told_apart(features):
    """Every row is nearly on one sphere about the query, so 16 bits cannot rank them."""
    random = np.random.default_rng(features)
    directions, order = random.normal(size=(600, features)), random.permutation(600)
    X = directions / np.linalg.norm(directions, axis=1, keepdims=True) * (1 + 1e-7 * order[:, None])
    found = KNNClassifier(10).fit(X, order % 2).kneighbors(np.zeros((1, features)))[1][0]
    assert order[found].tolist() == list(range(10))


@pytest.mark.parametrize("size", [1e300, 1e-300])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "minkowski", "cosine", "correlation", "mahalanobis"])
def test_extreme_sizes_give_the_same_neighbours(size, metric):
    X = np.random.default_rng(0).normal(size=(300, 4))
    plain, extreme = (
        KNNClassifier(5, metric, 40).fit(X * s, np.arange(300) % 2).kneighbors(X[:50] * s * 1.1) for s in (1, size)
    )
    assert extreme[1].tolist() == plain[1].tolist()


def test_a_query_far_beyond_the_data_ties_with_everything():
    model = KNNClassifier(1).fit([[0, 0], [1, 1], [2, 2], [3, 3]], list("aaab"))
    assert model.predict_proba([[1e300, 0]]).tolist() == [[0.75, 0.25]]


def test_many_distinct_rows_can_all_tie():
    X = np.arange(40_000.0).reshape(-1, 2)
    shares = KNNClassifier(3, "hamming").fit(X, np.arange(20_000) % 4 == 0).predict_proba(X[:200] + 0.5)
    np.testing.assert_allclose(shares, [[0.75, 0.25]] * 200)


@pytest.mark.parametrize("ties", ["fair", "first"])
def test_leaving_a_row_out_keeps_its_duplicates(ties):
    random = np.random.default_rng(1)
    X, y = random.integers(4, size=(200, 2)), random.integers(3, size=200)
    model = KNNClassifier(14, ties=ties).fit(X, y)
    shares = model.search_own(np.arange(200), 14, lambda found: model.tally(found, np.array([14])))[2]
    for row in range(200):
        others = np.arange(200) != row
        assert shares[row] == pytest.approx(reference.predict(X[others], y[others], X[[row]], 14, ties=ties)[1][0])


@pytest.mark.parametrize("ties", ["fair", "first"])
@pytest.mark.parametrize("estimator", [KNNClassifier, KNNRegressor])
def test_leaving_a_group_out_is_fitting_without_it(estimator, ties):
    random = np.random.default_rng(2)
    X, y, groups = random.integers(5, size=(150, 2)), random.integers(3, size=150), random.integers(20, size=150)
    left_out = np.full((150, np.bincount(groups).max()), -1)
    for row, group in enumerate(groups):
        left_out[row, : np.sum(groups == group)] = np.flatnonzero(groups == group)
    model = estimator(12, ties=ties).fit(X, y)
    answers = model.search_own(np.arange(150), 12, lambda found: model.tally(found, np.array([12])), left_out)
    for group in range(20):
        expected = estimator(12, ties=ties).fit(X[groups != group], y[groups != group]).vote(X[groups == group])
        for got, wanted in zip(answers, expected, strict=True):
            np.testing.assert_allclose(got[groups == group], wanted, atol=1e-12)


def answers(X, y):
    model = KNNClassifier(9, weights="distance").fit(X, y)
    return [array.tolist() for array in (*model.kneighbors(X[:3000] + 0.5), model.predict_proba(X[:3000] + 0.5))]


@pytest.mark.parametrize(("count", "cells"), [(1, 1), (7, 1500)])
def test_threads_and_chunks_change_nothing(monkeypatch, count, cells):
    X, y = overlapping(60_000)
    expected = answers(X.round(), y)
    for module in (threads, arrange, index):
        monkeypatch.setattr(module, "THREADS", count)
    monkeypatch.setattr(index, "CHUNK_CELLS", cells)
    assert answers(X.round(), y) == expected


def test_concurrent_callers_are_safe():
    X, y = overlapping(20_000)
    model = KNNClassifier(9).fit(X, y)
    expected = model.predict_proba(X)
    with ThreadPoolExecutor(8) as pool:
        assert all(np.array_equal(shares, expected) for shares in pool.map(model.predict_proba, [X] * 8))


def test_progress_rises_and_a_listener_can_abandon_the_work():
    X, y = overlapping(30_000)
    model, shares = KNNClassifier().fit(X, y), []
    with progress.listening(shares.append):
        model.predict(X)
    assert len(shares) > 3 and shares == sorted(shares) and shares[-1] == 1
    with progress.listening(lambda share: 1 / 0), pytest.raises(ZeroDivisionError):
        model.predict(X)


def test_memory_holds_no_queries_by_rows_matrix():
    X, y = overlapping(200_000, 20)
    KNNClassifier().fit(X[:99], y[:99]).predict(X[:99])
    tracemalloc.start()
    KNNClassifier(15).fit(X, y).predict(X[:3000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * X.nbytes


def test_the_limit_on_blas_threads_survives_being_lifted_by_another_thread():
    def threads_inside():
        with one_blas_thread():
            return {library["num_threads"] for library in threadpool_info() if "numpy" in library["filepath"]}

    with ThreadPoolExecutor(1) as other:
        (limit := one_blas_thread()).__enter__()
        other.submit(limit.__exit__, None, None, None).result()
        assert other.submit(threads_inside).result() <= {1} >= threads_inside()
