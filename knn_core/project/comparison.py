"""Is KNN the right tool? Four kinds of model, scored on the same folds."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knn_core.analysis.outcomes import Outcomes
from knn_core.analysis.scores import paired_margin
from knn_core.analysis.settings import Settings, automatic
from knn_core.analysis.splits import make_folds
from knn_core.data.prepare import Preparation
from knn_core.project.project import Project
from knn_core.support import progress
from knn_core.support.wording import listed, percent

TEXTBOOK, LEARNED, LINEAR, FOREST = "textbook KNN", "automatic KNN", "logistic regression", "a random forest"
_LARGEST = 1e30  # forests work in single precision


class Comparison(NamedTuple):
    table: pd.DataFrame  # `gap` is accuracy less automatic KNN's, and `noise` the 95% margin of that gap
    verdict: str
    method: str


def compare(project: Project) -> Comparison:
    asked, usual = project.settings, automatic(project.dataset)
    shared: dict[str, Any] = {"seed": asked.seed, "transform": usual.transform, "clip": asked.clip}
    shared |= {"transform": asked.transform} if asked.transform != "none" else {}
    split = "holdout" if project.split.kind == "holdout" else "folds"
    learned = project.but(settings=usual.but(**shared), split=split, find=None, tuned=None)
    with progress.stage(0, 0.15):
        evaluation = learned.evaluate()
    with progress.stage(0.15, 0.3):
        outcomes = {
            LEARNED: evaluation.outcomes,
            TEXTBOOK: learned.but(settings=Settings(**shared)).evaluate().outcomes,
        }
    with progress.stage(0.3, 1):
        outcomes |= _peers(learned, evaluation.outcomes)

    def line(name: str, scored: Outcomes) -> dict[str, Any]:
        gaps = 1.0 * (scored.predicted == scored.truth) - (evaluation.outcomes.predicted == scored.truth)
        scores = {"accuracy": scored.scores["accuracy"], "auc": scored.scores["auc"], "brier": scored.brier}
        return {"model": name, **scores, "gap": gaps.mean(), "noise": paired_margin(gaps, scored.groups)}

    table = pd.DataFrame([line(*each) for each in outcomes.items()])
    return Comparison(table, _verdict(table), f"{evaluation.method}; each model has its defaults, and no class to find")


def _peers(project: Project, like: Outcomes) -> dict[str, Outcomes]:
    from sklearn.ensemble import RandomForestClassifier  # these take a second to import
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    dataset, seed = project.usable(), project.settings.seed
    folds = make_folds(dataset, project.split, seed)
    peers = {
        LINEAR: LogisticRegression(max_iter=1_000),
        FOREST: RandomForestClassifier(random_state=seed % 2**32, n_jobs=-1),
    }
    shares = {name: np.zeros_like(like.shares) for name in peers}
    for fold in range(folds.count):
        progress.report(fold / folds.count)
        train, test = folds.train(fold), folds.test(fold)
        train = train[np.argsort(dataset.row_keys[train], kind="stable")]  # a forest depends on the order of the rows
        preparation, labels = Preparation(dataset, train, "standard"), dataset.labels[train]
        asked = preparation.apply(dataset.values, test)[0].clip(-_LARGEST, _LARGEST)
        cells = np.ix_(np.searchsorted(folds.tested, test), np.unique(labels))
        for name, peer in peers.items():
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                shares[name][cells] = peer.fit(preparation.points, labels).predict_proba(asked) if np.ptp(labels) else 1
    return {name: replace(like, predicted=own.argmax(axis=1), shares=own) for name, own in shares.items()}


def _verdict(table: pd.DataFrame) -> str:
    others = table[1:]
    ahead, behind = others[others["gap"] > others["noise"]], others[others["gap"] < -others["noise"]]
    level = others.drop(ahead.index.union(behind.index))

    def named(models: pd.DataFrame) -> str:
        return listed([f"{name} ({percent(score)})" for name, score in zip(models.model, models.accuracy, strict=True)])

    sayings = {"It is clearly behind {}.": ahead, "It clearly beats {}.": behind}
    sayings["The gap to {} is no more than noise."] = level
    said = [saying.format(named(models)) for saying, models in sayings.items() if len(models)]
    best = table.loc[table["auc"].idxmax()]
    said.append(
        f"The highest AUC, which matters more for a rare class, is that of {best['model']} ({best['auc']:.3f})."
    )
    return " ".join([f"Automatic KNN gets {percent(table['accuracy'][0])}.", *said])
