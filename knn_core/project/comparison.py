"""Is KNN the right tool? Four kinds of model, scored on the same folds."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knn_core.analysis.held_out import scored_folds
from knn_core.analysis.outcomes import Outcomes
from knn_core.analysis.scores import claim, paired_margin, shown_score
from knn_core.analysis.settings import Settings, automatic
from knn_core.analysis.tasks import TASKS
from knn_core.data.dataset import CLASSES, NUMBERS
from knn_core.data.prepare import Preparation
from knn_core.project.project import Project
from knn_core.support import progress
from knn_core.support.wording import listed

TEXTBOOK, LEARNED, FOREST = "textbook KNN", "automatic KNN", "a random forest"
LINEAR = {CLASSES: "logistic regression", NUMBERS: "ridge regression"}
_LARGEST = 1e30  # forests work in single precision


class Comparison(NamedTuple):
    table: pd.DataFrame  # `gap` is the headline score less automatic KNN's, and `noise` the 95% margin of that gap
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

    def line(name: str, scored: Any) -> dict[str, Any]:
        merits, of_classes = TASKS[project.dataset.task].merits, isinstance(scored, Outcomes)
        gaps = merits(scored.truth, scored.predicted) - merits(scored.truth, evaluation.outcomes.predicted)
        scores = scored.scores
        if of_classes:
            scores = {"accuracy": scores["accuracy"], "auc": scores["auc"], "brier": scored.brier}
        return {"model": name, **scores, "gap": gaps.mean(), "noise": paired_margin(gaps, scored.groups, of_classes)}

    table = pd.DataFrame([line(*each) for each in outcomes.items()])
    method = f"{evaluation.method}; each model has its defaults" + ", and no class to find" * ("auc" in table)
    return Comparison(table, _verdict(table), method)


def _peers(project: Project, like: Any) -> dict[str, Any]:
    from sklearn import ensemble, exceptions, linear_model  # these take a second to import

    dataset, seed = project.usable(), project.settings.seed
    folds, of_classes = scored_folds(dataset, project.split, seed), dataset.targets is None
    forest = ensemble.RandomForestClassifier if of_classes else ensemble.RandomForestRegressor
    peers = {
        LINEAR[dataset.task]: linear_model.LogisticRegression(max_iter=1_000) if of_classes else linear_model.RidgeCV(),
        FOREST: forest(random_state=seed % 2**32, n_jobs=-1),
    }
    answers = {name: np.zeros_like(like.shares if of_classes else like.predicted) for name in peers}
    for fold in range(folds.count):
        progress.report(fold / folds.count)
        train, test = folds.train(fold), folds.test(fold)
        train = train[np.argsort(dataset.row_keys[train], kind="stable")]  # a forest depends on the order of the rows
        preparation, truth = Preparation(dataset, train, "standard"), dataset.truth[train]
        asked, places = (
            preparation.apply(dataset.values, test)[0].clip(-_LARGEST, _LARGEST),
            folds.tested.searchsorted(test),
        )
        for name, peer in peers.items():
            with warnings.catch_warnings(action="ignore", category=exceptions.ConvergenceWarning):
                if of_classes:
                    shares = peer.fit(preparation.points, truth).predict_proba(asked) if np.ptp(truth) else 1
                    answers[name][np.ix_(places, np.unique(truth))] = shares
                else:
                    answers[name][places] = (
                        peer.fit(preparation.points, truth).predict(asked) if np.ptp(truth) else truth[0]
                    )
    if of_classes:
        return {name: replace(like, predicted=own.argmax(axis=1), shares=own) for name, own in answers.items()}
    return {name: replace(like, predicted=own) for name, own in answers.items()}


def _verdict(table: pd.DataFrame) -> str:
    others = table[1:]
    ahead, behind = others[others["gap"] > others["noise"]], others[others["gap"] < -others["noise"]]
    level = others.drop(ahead.index.union(behind.index))

    main = table.columns[1]

    def named(models: pd.DataFrame) -> str:
        return listed([f"{name} ({shown_score(main, score)})" for name, score in models[["model", main]].to_numpy()])

    sayings = {"It is clearly behind {}.": ahead, "It clearly beats {}.": behind}
    sayings["The gap to {} is no more than noise."] = level
    said = [saying.format(named(models)) for saying, models in sayings.items() if len(models)]
    if "auc" in table:
        best = table.loc[table["auc"].idxmax()]
        said.append(f"The highest AUC, which matters more for a rare class, is that of {best.model} ({best.auc:.3f}).")
    return " ".join([f"Automatic KNN gets {claim(main, table[main][0])}.", *said])
