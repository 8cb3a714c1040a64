import numpy as np
import pandas as pd
import pytest

from knn_core.analysis.contributions import contributions
from knn_core.analysis.model import Model
from knn_core.analysis.settings import Settings
from knn_core.data.dataset import NewRows
from knn_core.data.generators import Recipe, generate
from knn_core.distances import METRICS
from tests.helpers import dataset_of, overlapping, project_of

TEN = generate(Recipe("ten_points"))


def classified(dataset, rows, least=0.0, **settings):
    new = NewRows(np.array(rows, dtype=float), pd.DataFrame(index=range(len(rows))), np.arange(len(rows)))
    return project_of(dataset, scale="none", min_share=least, **settings).classify(new)


def test_each_row_gets_its_evidence():
    clear, drawn, far = classified(TEN, [[3, 3], [3.5, 4], [40, 40]], k=4).table.to_dict("records")
    assert (clear["prediction"], clear["vote_share"], clear["stability"], clear["far"]) == ("blue", 1, 1, False)
    assert (clear["neighbors"], clear["distances"]) == ("3; 4; 1; 2", "1; 1; 1.4142; 2")
    assert (drawn["prediction"], drawn["tie"], drawn["share_blue"]) == ("orange", True, 0.5)
    assert far["far"] and "far from the training data" in far["note"]


def test_stability_is_the_share_of_nearby_ks_that_agree():
    line = dataset_of([[1], [2], [3], [4], [5], [6]], list("aabbbb"))
    assert classified(line, [[0]], k=3).table["stability"][0] == 3 / 4  # K = 1, 2 and 4 agree, and 5 does not


def test_a_weak_vote_stays_uncalled():
    assert classified(TEN, [[3, 3], [3.5, 4]], 0.75, k=4).table["prediction"].tolist() == ["blue", ""]


@pytest.mark.parametrize(
    ("metric", "row", "why"),
    [
        ("cosine", [0, 0, 0], "not 0"),
        ("correlation", [2, 2, 2], "not all equal"),
        ("euclidean", [np.nan] * 3, "missing"),
    ],
)
def test_a_row_without_neighbours_is_left_out_or_uncalled(metric, row, why):
    dataset = dataset_of([[1, 2, 3], [3, 2, 1], row, [1, 2, 4]], list("abba"))
    result = classified(dataset, [row, [1, 2, 5]], k=1, metric=metric)
    assert result.table["prediction"].tolist() == ["", "a"] and why in result.table["note"][0]
    assert "Left out 1 training row (3)" in result.notes[0].text and why in result.notes[0].text


def test_a_class_too_small_to_win_is_named():
    notes = classified(dataset_of(np.arange(22.0)[:, None], ["rare"] * 2 + ["usual"] * 20), [[0]], k=9).notes
    assert 'Too small to win at K = 9: "rare"' in notes[0].text


@pytest.mark.parametrize("metric", METRICS)
def test_the_features_parts_add_up(metric):
    model = Model(dataset_of(*overlapping()), Settings(k=3, metric=metric))
    point = np.array([3.0, -1, 0.5, -2])
    parts = contributions(model, point, np.arange(5))
    np.testing.assert_allclose(parts.sum(axis=1), 1)
    if metric == "euclidean":
        squares = (model.points[:5] - point) ** 2
        np.testing.assert_allclose(parts, squares / squares.sum(axis=1, keepdims=True))
