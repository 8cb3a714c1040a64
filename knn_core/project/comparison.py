"""Is KNN the right tool? Four kinds of model, scored on the same folds."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knn_core.analysis.held_out import scored_folds
from knn_core.analysis.outcomes import Outcomes
from knn_core.analysis.peers import forest_answers, linear_answers
from knn_core.analysis.scores import claim, paired_margin, shown_score
from knn_core.analysis.settings import Settings, automatic
from knn_core.analysis.tasks import TASKS
from knn_core.data.dataset import CLASSES, NUMBERS
from knn_core.data.prepare import Preparation
from knn_core.project.project import Project
from knn_core.support import progress
from knn_core.support.errors import NoRoom
from knn_core.support.wording import listed

TEXTBOOK, LEARNED, FOREST = "textbook KNN", "automatic KNN", "a random forest"
LINEAR = {CLASSES: "logistic regression", NUMBERS: "ridge regression"}
_MOST_SHARES = 5 * 10**7  # rows times classes; both peers hold several numbers for each


class Comparison(NamedTuple):
    table: pd.DataFrame  # `gap` is the headline score less automatic KNN's, and `noise` the 95% margin of that gap
    verdict: str
    method: str


def compare(project: Project) -> Comparison:
    if (rows := len(project.dataset)) * (classes := len(project.dataset.classes)) > _MOST_SHARES:
        raise NoRoom(
            f"A forest of {rows:,} rows and {classes:,} classes would take too much memory. "
            f"Compare on at most {_MOST_SHARES // classes:,} of the rows, or on fewer classes."
        )
    asked, usual = project.settings, automatic(project.dataset)
    shared: dict[str, Any] = {"seed": asked.seed, "transform": usual.transform, "clip": asked.clip}
    shared |= {"transform": asked.transform} if asked.transform != "none" else {}
    split = "holdout" if project.split.kind == "holdout" else "folds"
    learned = project.but(settings=usual.but(**shared), split=split, find=None, tuned=None)
    with progress.stage(0, 0.06):
        evaluation = learned.evaluate()
    with progress.stage(0.06, 0.1):
        outcomes = {
            LEARNED: evaluation.outcomes,
            TEXTBOOK: learned.but(settings=Settings(**shared)).evaluate().outcomes,
        }
    with progress.stage(0.1, 1):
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
    dataset, seed = project.usable(), project.settings.seed
    folds, of_classes = scored_folds(dataset, project.split, seed), dataset.targets is None
    peers: dict[str, Any] = {LINEAR[dataset.task]: linear_answers, FOREST: partial(forest_answers, seed=seed)}
    answers = {name: np.zeros_like(like.shares if of_classes else like.predicted) for name in peers}
    for fold in range(folds.count):
        train, test = folds.train(fold), folds.test(fold)
        train = train[np.argsort(dataset.row_keys[train], kind="stable")]  # a forest depends on the order of the rows
        preparation, truth = Preparation(dataset, train, "standard"), dataset.truth[train]
        asked, places = preparation.apply(dataset.values, test)[0], folds.tested.searchsorted(test)
        cells, unanimous = (np.ix_(places, np.unique(truth)), 1) if of_classes else (places, truth[0])
        with progress.step(fold, folds.count):
            for name, peer in peers.items():
                answers[name][cells] = (
                    peer(preparation.points, truth, asked, of_classes) if np.ptp(truth) else unanimous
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
