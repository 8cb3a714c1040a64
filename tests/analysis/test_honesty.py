"""The ways of fooling oneself, and that the defaults avoid them."""

import numpy as np
import pandas as pd
import pytest

from knn_core.analysis import diagnosis
from knn_core.analysis.settings import Grid, Settings
from knn_core.analysis.splits import Split
from knn_core.data.selection import top_features
from knn_core.project.files import Files
from knn_core.project.tuning import tune
from knn_core.tables import Source
from tests.helpers import dataset_of, overlapping, project_of


def accuracy(dataset, settings, **options):
    return project_of(dataset, settings, **options).evaluate().outcomes.scores["accuracy"]


def noise(seed, features):
    return dataset_of(np.random.default_rng(seed).normal(size=(60, features)), np.arange(60) % 2)


def test_noise_with_feature_selection_and_automatic_k_scores_near_chance():
    datasets = [noise(seed, 2000) for seed in range(8)]
    peeked = [dataset.select(top_features(dataset, np.arange(60), 20, "f").tolist()) for dataset in datasets]
    assert np.mean([accuracy(dataset, Settings()) for dataset in peeked]) > 0.85
    assert np.mean([accuracy(dataset, Settings(top_features=20)) for dataset in datasets]) == pytest.approx(
        0.5, abs=0.07
    )


def test_the_best_of_a_sweep_is_scored_nested():
    grid, peaks, nested = Grid(metrics=("euclidean", "manhattan", "chebyshev", "cosine")), [], []
    for seed in range(8):
        *_, tuning = tune(noise(seed, 5), Settings(), grid, Split())
        peaks.append(tuning.table["accuracy"].max())
        nested.append(accuracy(noise(seed, 5), tuning.settings, tuned=grid))
    assert np.mean(peaks) > 0.58 and np.mean(nested) == pytest.approx(0.5, abs=0.06)


def test_replicates_of_a_patient_are_grouped_without_being_asked():
    random, patient = np.random.default_rng(0), np.arange(300) // 3
    table = pd.DataFrame(random.normal(size=(100, 8))[patient] + random.normal(0, 0.02, (300, 8))).add_prefix("f")
    table = table.assign(patient=[f"P{number}" for number in patient], label=np.array(["ill", "well"])[patient % 2])
    dataset = Files(Source("t.csv", table.to_csv(index=False).encode())).loaded.dataset
    assert accuracy(dataset.shuffled(), Settings()) > 0.9
    assert accuracy(dataset, Settings()) == pytest.approx(0.5, abs=0.12)
    assert "not clearly better" in project_of(dataset, Settings()).evaluate().outcomes.verdict()


def test_order_and_names_change_neither_the_automatic_k_nor_the_score():
    X, y = overlapping()
    X, rows = X.round(), np.random.default_rng(1).permutation(len(y))
    plain = project_of(dataset_of(X, y), Settings()).evaluate()
    shuffled = project_of(dataset_of(X[rows, ::-1], np.array(list("zxy"))[y[rows]]), Settings()).evaluate()
    assert shuffled.settings.k == plain.settings.k
    assert shuffled.outcomes.scores == pytest.approx(plain.outcomes.scores)


@pytest.mark.parametrize(("each", "k"), [(20, 16), (100, 50)])
def test_automatic_k_prefers_the_larger_of_equals_while_clear_calls_stay_unanimous(each, k):
    X, y = np.r_[np.arange(each), 1000 + np.arange(each)][:, None], np.repeat([0, 1], each)
    project = project_of(dataset_of(X, y))
    assert project.model().k == k and set(project.classify(project.dataset.frame()).table["vote_share"]) == {1}
    assert any("largest that automatic K tries" in note.text for note in project.evaluate().notes) == (k == 50)


def test_large_data_is_tuned_on_a_stated_sample_and_results_arrive_in_parts():
    dataset, grid = dataset_of(*overlapping(12_000)), Grid((1, 5), ("euclidean", "manhattan"))
    first, last = tune(dataset, Settings(), grid, Split())
    assert (len(first.table), len(last.table), last.table["rows"][0]) == (2, 4, 10_000)
    assert "sample of 10,000 of the 12,000" in last.notes[0].text
    assert next(tune(dataset, Settings(), grid, Split(), full=True)).table["rows"][0] == 12_000


def test_importance_finds_the_feature_and_suspects_find_the_wrong_label():
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = (X[:, 1] > 0).astype(int)
    wrong = int(X[:, 1].argmax())
    y[wrong] = 0
    dataset, settings = dataset_of(X, y), Settings(k=5)
    table = diagnosis.importance(dataset, settings)
    assert table["feature"][0] == "f1" and table["fall"][0] > 0.3 > 0.05 > table["fall"][1]
    assert diagnosis.suspects(dataset, settings).index[0] == wrong
