"""Fit and predict, against every peer that can do the job."""

import faiss
import numpy as np
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from benchmarks.timing import best_time, clouds, race, race_header
from knn_core import KNNClassifier, KNNRegressor

K = 15
SHAPES = [(100_000, 2, 160_000), (100_000, 8, 10_000), (20_000, 30, 5_000), (20_000, 128, 2_000), (10_000, 784, 1_000)]


def answers(labels):
    if labels.dtype == float:
        return labels.mean(axis=1)
    classes = labels.max() + 1
    cells = (np.arange(len(labels))[:, None] * classes + labels).ravel()
    return np.bincount(cells, minlength=len(labels) * classes).reshape(-1, classes).argmax(axis=1)


def peers(X, y, Q, metric):
    def flat():
        index = faiss.IndexFlat(X.shape[1], faiss.METRIC_L2 if metric == "euclidean" else faiss.METRIC_L1)
        index.add(X.astype(np.float32))
        return answers(y[index.search(Q.astype(np.float32), K)[1]])

    theirs = KNeighborsRegressor if y.dtype == float else KNeighborsClassifier
    jobs = {"scikit-learn": lambda: theirs(K, metric=metric, n_jobs=-1).fit(X, y).predict(Q)}
    if len(X) * len(Q) < 5e9:  # a full scan of the largest job takes a hundred times as long as a tree
        jobs["FAISS"] = flat
    if X.shape[1] <= 30:  # and trees over more features are as far behind a scan
        p = 2 if metric == "euclidean" else 1
        jobs["cKDTree"] = lambda: answers(y[cKDTree(X).query(Q, K, p=p, workers=-1)[1]])
        if metric == "euclidean":
            jobs["pykdtree"] = lambda: answers(y[KDTree(X).query(Q, K)[1]])
    return jobs


def compare(title, X, y, Q, metric, goal, tied=False):
    model = KNNRegressor if y.dtype == float else KNNClassifier
    ours, _ = best_time(lambda: model(K, metric).fit(X, y).predict(Q))
    textbook = model(K, metric, ties="first").fit(X, y)
    times = {}
    for name, job in peers(X, y, Q, metric).items():
        times[name], answer = best_time(job, budget=1)
        assert tied or np.isclose(answer, textbook.predict(Q)).mean() > 0.995, f"{name} disagrees"
    # Peers break ties as they please, so the distances are compared too.
    expected = KNeighborsRegressor(K, metric=metric).fit(X, y).kneighbors(Q[:200])[0]
    np.testing.assert_allclose(textbook.kneighbors(Q[:200])[0], expected, rtol=1e-8, atol=1e-6)
    race(f"{title}, {metric}", ours, times, goal)


def main():
    race_header()
    for rows, features, queries in [*SHAPES, (200, 20_000, 200)]:
        for metric in ("euclidean", "manhattan"):
            title = f"{rows:,} x {features:,} ({queries:,})"
            compare(title, *clouds(rows, features, queries), metric, 2 if rows > 200 else 1)
    random = np.random.default_rng(0)
    for features, levels in ((6, 3), (20, 2)):
        X, Q = (random.integers(levels, size=(count, features)).astype(float) for count in (50_000, 10_000))
        title = f"50,000 x {features} of {levels} values (10,000)"
        compare(title, X, random.integers(2, size=len(X)), Q, "euclidean", 1, tied=True)
