"""Fit and predict, against every peer that can do the job."""

from pathlib import Path

import faiss
import numpy as np
from pykdtree.kdtree import KDTree
from scipy import ndimage
from scipy.spatial import cKDTree
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from benchmarks.timing import best_time, clouds, in_turns, race, race_header
from knn_core import KNNClassifier, KNNRegressor, Project
from knn_core.data.prepare import Preparation
from knn_core.data.samples import load_sample

K = 15
SHARED = Path(__file__).parents[2] / "shared"
SHAPES = [(100_000, 2, 160_000), (100_000, 8, 10_000), (20_000, 30, 5_000), (20_000, 128, 2_000), (10_000, 784, 1_000)]
MORE_SHAPES = [(70_000, 3, 70_000), (60_000, 9, 6_000), (17_000, 37, 4_000), (9_000, 500, 1_000), (200, 20_000, 200)]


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
    textbook, jobs, times = model(K, metric, ties="first").fit(X, y), peers(X, y, Q, metric), {}
    for name, job in jobs.items():
        times[name], answer = best_time(job, budget=0.5)
        assert tied or np.isclose(answer, textbook.predict(Q)).mean() > 0.995, f"{name} disagrees"
    close = {name: jobs[name] for name in jobs if times[name] < 2 * min(times.values())}
    times = in_turns({"ours": lambda: model(K, metric).fit(X, y).predict(Q), **close})
    ours = times.pop("ours")
    # Peers break ties as they please, so the distances are compared too.
    expected = KNeighborsRegressor(K, metric=metric).fit(X, y).kneighbors(Q[:200])[0]
    np.testing.assert_allclose(textbook.kneighbors(Q[:200])[0], expected, rtol=1e-8, atol=1e-6)
    race(f"{title}, {metric}", ours, times, goal)


def real_tables():
    """Points and labels. The tables that are not bundled are left out if they are absent."""
    digits = load_sample("digits")
    random, picked = np.random.default_rng(0), np.arange(12_000) % len(digits)
    pictures = [
        ndimage.shift(ndimage.rotate(ndimage.zoom(picture, 3.5, order=1), turn, reshape=False, order=1), move, order=1)
        for picture, turn, move in zip(
            digits.values[picked].reshape(-1, 8, 8),
            random.normal(0, 8, 12_000),
            random.normal(size=(12_000, 2)),
            strict=True,
        )
    ]
    yield "Digits", digits.values, digits.labels
    yield "Digits, enlarged and jittered", np.reshape(pictures, (-1, 784)), digits.labels[picked]
    for name in ("adult", "caravan", "segment"):
        for path in SHARED.glob(f"accuracy/classes/{name}*"):
            dataset = Project.open(path).dataset
            yield name.title(), Preparation(dataset, np.arange(len(dataset)), "standard").points, dataset.labels
            break


def main():
    race_header()
    for rows, features, queries in sorted(SHAPES + MORE_SHAPES, key=lambda shape: shape[1]):
        for metric in ("euclidean", "manhattan"):
            title = f"{rows:,} x {features:,} ({queries:,})"
            compare(title, *clouds(rows, features, queries), metric, 2)
    random = np.random.default_rng(0)
    for features, levels in ((6, 3), (20, 2)):
        X, Q = (random.integers(levels, size=(count, features)).astype(float) for count in (50_000, 10_000))
        title = f"50,000 x {features} of {levels} values (10,000)"
        compare(title, X, random.integers(2, size=len(X)), Q, "euclidean", 2, tied=True)
    for title, points, labels in real_tables():
        asked = np.arange(len(points)) % 5 == 0
        X, y, Q = points[~asked], labels[~asked], points[asked]
        for metric in ("euclidean", "manhattan"):
            compare(f"{title}, {len(X):,} x {X.shape[1]} ({len(Q):,})", X, y, Q, metric, 2, tied=True)
