"""The automatic model beside scikit-learn's defaults: scores on the same folds, and time as whole processes.

KNN_LAB_TABLES names a folder of CSV files whose label is the last column. Without it, two bundled samples are used.
"""

import json
import os
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.commands import PEERS, timed
from benchmarks.timing import best_time, duration, header, race, race_header, row
from knn_core import Project
from knn_core.data import samples
from knn_core.data.dataset import Dataset
from knn_core.data.prepare import Preparation

MODELS = {
    "Logistic": LogisticRegression(max_iter=500),
    "Forest": RandomForestClassifier(random_state=0, n_jobs=-1),
    "Boosting": HistGradientBoostingClassifier(random_state=0),
}


def shares_of(model, train, new, classes):
    label = train.columns[-1]
    if model not in MODELS:
        table = Project.open(train, label=label, **{"k": "auto"} if model == "Textbook" else {}).classify(new).table
        return table[[f"share_{name}" for name in classes]].fillna(0).to_numpy()
    return prepared(MODELS[model]).fit(train.iloc[:, :-1], train[label]).predict_proba(new)


def prepared(model):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    prepare = make_column_transformer((numbers, make_column_selector(dtype_include="number")), remainder=text)
    return make_pipeline(prepare, model)


def scores(table, model):
    classes, truth = np.unique(table.iloc[:, -1], return_inverse=True)
    shares = np.empty((len(table), len(classes)))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(table, truth):
        shares[test] = shares_of(model, table.iloc[train], table.iloc[test, :-1], classes)
    return {
        "accuracy": 100 * np.mean(shares.argmax(axis=1) == truth),
        "auc": 100 * roc_auc_score(truth, shares[:, 1]) if len(classes) == 2 else np.nan,
        "brier": ((shares - np.eye(len(classes))[truth]) ** 2).sum(axis=1).mean(),
    }


def main():
    folder, models = os.environ.get("KNN_LAB_TABLES"), ["Automatic", "Textbook", *MODELS]
    bundled = [Path(samples.__file__).with_name(f"{name}.csv") for name in ("wine", "breast_cancer")]
    files, results = sorted(Path(folder).glob("*.csv*")) if folder else bundled, []
    header("Accuracy, %", "Rows", *models)
    for file in files:
        table = pd.read_csv(file)
        results.append(pd.DataFrame({model: scores(table, model) for model in models}))
        row(file.name.split(".")[0], f"{len(table):,}", *(f"{score:.1f}" for score in results[-1].loc["accuracy"]))
    means = pd.concat(results).groupby(level=0).mean()
    for title, name, digits in (("**Mean**", "accuracy", 1), ("Mean AUC", "auc", 1), ("Mean Brier score", "brier", 3)):
        row(title, "", *(f"{score:.{digits}f}" for score in means.loc[name]))

    print()
    race_header()
    with tempfile.TemporaryDirectory() as name:
        for rows, features in ((1_000, 20), (5_000, 80), (10_000, 10), (30_000, 20)):
            X, y = make_classification(rows, features, n_informative=6, flip_y=0.05, random_state=0)
            pd.DataFrame(X.round(3)).add_prefix("f").assign(label=y).to_csv(file := Path(name, "t.csv"), index=False)
            ours, mine = timed("-m", "knn_core", "evaluate", file, "--json")
            peer, theirs = timed(PEERS / "forest_script.py", file)
            assert json.loads(mine)["accuracy"] > float(theirs) - 0.03
            race(f"`evaluate`, {rows:,} x {features}", ours, {"pandas + random forest": peer}, 2)

    X, y = make_classification(1_000_000, 20, random_state=0)
    names = tuple(map(str, range(20)))

    def prepare():
        return Preparation(Dataset("large", X, names, y, ("a", "b")), np.arange(len(y)), "learned")

    seconds, _ = best_time(prepare)
    tracemalloc.start()
    prepare()
    peak = tracemalloc.get_traced_memory()[1] / X.nbytes
    print(f"\nLearning and scaling 1,000,000 x 20: {duration(seconds)}; arrays peak at {peak:.1f} times the input.")
