"""Sweeps, decision maps and nested evaluation, against scikit-learn."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, PredefinedSplit, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.timing import best_time, clouds, race, race_header
from knn_core import KNNClassifier, Project, decision_map, sweep
from knn_core.data.generators import Recipe, generate
from knn_core.support.memo import Memo

KS, METRICS, WEIGHTS = range(1, 51), ["euclidean", "manhattan", "chebyshev", "cosine"], ["uniform", "distance"]
TELCO = Path(__file__).parents[2] / "shared" / "tables" / "telco_churn.csv"


def careful_script(X, y, folds):
    """One search per fold and metric, then running votes."""
    right = np.zeros((len(METRICS), len(WEIGHTS), len(KS)))
    for train, test in PredefinedSplit(folds).split():
        scaler = StandardScaler().fit(X[train])
        known, new = scaler.transform(X[train]), scaler.transform(X[test])
        for m, metric in enumerate(METRICS):
            far, rows = NearestNeighbors(n_neighbors=len(KS), metric=metric).fit(known).kneighbors(new)
            ballots = np.eye(y.max() + 1)[y[train][rows]]
            for w, votes in enumerate([ballots, ballots / far[..., None]]):
                right[m, w] += (votes.cumsum(axis=1).argmax(axis=2) == y[test, None]).sum(axis=0)
    return right.ravel() / len(y)


def sweeps():
    X, y, _ = clouds(2_000, 20)
    folds = np.arange(len(y)) % 5
    ours, _ = best_time(lambda: sweep(X, y, KS, METRICS, WEIGHTS, folds))
    textbook = sweep(X, y, KS, METRICS, WEIGHTS, folds, ties="first")
    script, accuracy = best_time(lambda: careful_script(X, y, folds))
    np.testing.assert_allclose(textbook["accuracy"], accuracy)
    pipeline = Pipeline([("scale", StandardScaler()), ("knn", KNeighborsClassifier())])
    grid = {"knn__n_neighbors": KS, "knn__metric": METRICS, "knn__weights": WEIGHTS}
    slow, search = best_time(lambda: GridSearchCV(pipeline, grid, cv=PredefinedSplit(folds), n_jobs=-1).fit(X, y))
    np.testing.assert_allclose(textbook["accuracy"].max(), search.best_score_)
    race("Sweep of 400 settings x 5 folds, 2,000 x 20", ours, {"GridSearchCV": slow}, 200)
    race("The same", ours, {"one search per fold and metric": script}, 4)


def maps(points, goal):
    data = generate(Recipe("moons", n=points))
    X, y = data.values, data.labels
    xs, ys = (np.linspace(column.min(), column.max(), 400) for column in X.T)
    grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    model = KNNClassifier(15).fit(X, y)
    ours, labels = best_time(lambda: decision_map(model, xs, ys))
    times = {}
    for jobs in (1, -1):
        peer = KNeighborsClassifier(15, n_jobs=jobs).fit(X, y)
        times[f"scikit-learn, n_jobs={jobs}"], expected = best_time(lambda peer=peer: peer.predict(grid))
        assert np.array_equal(labels.ravel(), expected)
    race(f"400 x 400 map, {points:,} points", ours, times, goal)


def nested():
    dataset = (project := Project.open(TELCO, k="auto")).dataset
    ours, result = best_time(lambda: replace(project, memo=Memo()).evaluate())
    frame = pd.read_csv(TELCO, na_values=" ")
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), list(dataset.numeric)),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), list(dataset.categories)),
    )
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    search = GridSearchCV(
        Pipeline([("prepare", prepare), ("knn", KNeighborsClassifier())]), {"knn__n_neighbors": KS}, cv=folds
    )
    slow, scores = best_time(lambda: cross_val_score(search, frame, frame["Churn"] == "Yes", cv=folds, n_jobs=-1))
    assert abs(scores.mean() - result.outcomes.scores["accuracy"]) < 0.01
    race("Nested evaluation of the Telco table, K 1 to 50", ours, {"GridSearchCV in cross_val_score": slow}, 20)


def main():
    race_header()
    maps(500, 10)
    maps(100_000, 8)
    sweeps()
    if TELCO.exists():
        nested()
