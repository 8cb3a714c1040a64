"""Predicting numbers: R² and the intervals' coverage beside scikit-learn's defaults, and the regressor's speed.

KNN_LAB_NUMBERS names a folder of CSV files whose label is the last column. Without it, the bundled cars are used.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold

from benchmarks import search
from benchmarks.accuracy import prepared
from benchmarks.timing import clouds, header, race_header, row
from knn_core import Project
from knn_core.data import samples

MODELS = {
    "Ridge": RidgeCV(),
    "Forest": RandomForestRegressor(random_state=0, n_jobs=-1),
    "Boosting": HistGradientBoostingRegressor(random_state=0),
}


def scores(table):
    label, parts = table.columns[-1], []
    for train, test in KFold(5, shuffle=True, random_state=0).split(table):
        train, new, truth = table.iloc[train], table.iloc[test, :-1], table[label].to_numpy()[test]
        ours, textbook = (Project.open(train, label=label, **more).predict(new).table for more in ({}, {"k": "auto"}))
        peers = {
            name: prepared(model).fit(train.iloc[:, :-1], train[label]).predict(new) for name, model in MODELS.items()
        }
        answers = {"Automatic": ours["prediction"], "Textbook": textbook["prediction"], **peers}
        parts.append(pd.DataFrame(answers).assign(truth=truth, held=(ours["low"] <= truth) & (truth <= ours["high"])))
    pooled = pd.concat(parts)
    return 100 * np.array([*(r2_score(pooled["truth"], pooled[name]) for name in answers), pooled["held"].mean()])


def main():
    folder, results = os.environ.get("KNN_LAB_NUMBERS"), []
    header("R², %", "Rows", "Automatic", "Textbook", *MODELS, "In the 90% interval")
    for file in sorted(Path(folder).glob("*.csv*")) if folder else [Path(samples.__file__).with_name("auto.csv")]:
        results.append(scores(table := pd.read_csv(file)))
        row(file.name.split(".")[0], f"{len(table):,}", *(f"{score:.1f}" for score in results[-1]))
    row("**Mean**", "", *(f"{score:.1f}" for score in np.mean(results, axis=0)))
    print()
    race_header()
    for rows, features, queries in search.SHAPES:
        X, _, Q = clouds(rows, features, queries)
        search.compare(f"{rows:,} x {features:,} ({queries:,})", X, np.sin(X[:, 0]) + X[:, 1], Q, "euclidean", 2)
