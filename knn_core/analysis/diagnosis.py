"""Closer looks at a model: which features it leans on, and which training labels look wrong."""

import numpy as np
import pandas as pd

from knn_core.analysis.model import Model
from knn_core.analysis.settings import Settings
from knn_core.analysis.splits import Split, make_folds, stratified_sample
from knn_core.data.dataset import Dataset
from knn_core.data.selection import top_features
from knn_core.support import progress

MOST_SHUFFLED_FEATURES = 50
MOST_SHUFFLED_ROWS = 2_000
MOST_CHECKED_ROWS = 20_000
JURY = 10  # neighbours asked about a row's label
_SHUFFLES = 5


def importance(dataset: Dataset, settings: Settings) -> pd.DataFrame:
    """How much the headline score falls when one feature is shuffled among the held-out rows, largest first."""
    random, folds = np.random.default_rng(settings.seed), make_folds(dataset, Split(), settings.seed)
    lost, rows = np.zeros((len(dataset.features), _SHUFFLES)), 0
    tried = np.zeros(len(dataset.features), dtype=bool)
    for fold in range(folds.count):
        train = folds.train(fold)
        test = stratified_sample(dataset, MOST_SHUFFLED_ROWS // folds.count, rows=folds.test(fold))
        model, truth = Model(dataset, settings, train), dataset.truth[test]
        (points, empty), embed = model.preparation.encode(dataset.values, test), model.preparation.embed
        right = model.task.merits(truth, model.vote(embed(points), empty).answers[:, 0]).sum()
        features = np.unique(model.preparation.owners)
        if len(features) > MOST_SHUFFLED_FEATURES:
            features = top_features(dataset, train, MOST_SHUFFLED_FEATURES, settings.ranking)
        for done, feature in enumerate(features):
            columns = model.preparation.columns == feature
            shuffled = np.tile(points, (_SHUFFLES, 1))
            shuffled[:, columns] = np.vstack([random.permutation(points[:, columns]) for _ in range(_SHUFFLES)])
            with progress.step(fold * len(features) + done, folds.count * len(features)):
                answers = model.vote(embed(shuffled), np.tile(empty, _SHUFFLES)).answers.reshape(_SHUFFLES, -1)
            lost[feature] += right - model.task.merits(truth, answers).sum(axis=1)
        tried[features] = True
        rows += len(test)
    table = pd.DataFrame(
        {
            "feature": list(map(dataset.title, dataset.features)),
            "fall": lost.mean(1) / rows,
            "sd": lost.std(1, ddof=1) / rows,
        }
    )
    return table[tried].sort_values("fall", ascending=False, kind="stable", ignore_index=True)


def suspects(dataset: Dataset, settings: Settings) -> pd.DataFrame:
    """Training rows whose nearest neighbours give their label a tenth of the vote or less. Indexed by position."""
    estimator = (model := Model(dataset, settings)).estimator
    jury = np.array([min(JURY, len(model.rows) - 1)])
    rows = stratified_sample(dataset, MOST_CHECKED_ROWS, rows=model.rows)
    rows = rows[dataset.class_sizes[dataset.labels[rows]] > jury[0] // 2]  # a tiny class is always outnumbered
    own = np.searchsorted(model.rows, rows)
    if jury[0] < 1:
        return pd.DataFrame(columns=["row", "label", "neighbours say", "their share"])
    winners, _, shares = estimator.search_own(own, int(jury[0]), lambda found: estimator.tally(found, jury))
    names = np.array(dataset.classes, dtype=object)
    columns = {
        "row": dataset.row_ids[rows],
        "label": names[dataset.labels[rows]],
        "neighbours say": names[estimator.classes_[winners[:, 0]]],
        "their share": shares.max(axis=1).round(6),
    }
    doubted = shares[np.arange(len(own)), estimator.labels_[own]] <= 0.1 + 1e-9
    return pd.DataFrame(columns, index=rows)[doubted].sort_values("their share", ascending=False, kind="stable")
