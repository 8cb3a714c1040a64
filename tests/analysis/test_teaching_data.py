"""The truth behind generated data, and rows that are pictures."""

from math import erfc, sqrt

import numpy as np
import pandas as pd
import pytest

from knn_core import Project
from knn_core.analysis.fresh import Truth, error_curves
from knn_core.analysis.settings import Settings
from knn_core.analysis.suiting import unsuited_metrics
from knn_core.data.generators import Recipe, generate
from knn_core.data.samples import load_sample
from knn_core.support.wording import told_apart
from knn_core.tables import Source


def test_the_bayes_error_of_two_round_clouds_is_the_normal_tail():
    half_gap, spread = 1.5 + 0.35 * 2, 0.3 + 3 * 0.5
    assert Truth(Recipe("blobs", noise=0.5)).bayes_error() == pytest.approx(erfc(half_gap / spread / sqrt(2)) / 2, 1e-2)


@pytest.mark.parametrize("data", ["moons", "circles", "spirals", "xor", "imbalanced", "mixture"])
def test_the_bayes_boundary_makes_the_bayes_error(data):
    truth, rows = Truth(Recipe(data, classes=3)), generate(Recipe(data, 20_000, classes=3, seed=1))
    axes = [np.linspace(values.min(), values.max(), 300) for values in rows.values.T]
    across, up = (np.abs(axis - at[:, None]).argmin(axis=1) for axis, at in zip(axes, rows.values.T, strict=True))
    assert np.mean(truth.winners(*axes)[up, across] != rows.labels) == pytest.approx(truth.bayes_error(), abs=0.012)


@pytest.mark.parametrize("seed", range(4))
def test_the_mixtures_test_error_is_a_u(seed):
    curves = error_curves(recipe := Recipe("mixture", seed=seed), generate(recipe), Settings(k=1, scale="none"))
    assert curves.training[0] == 0
    assert curves.least < curves.fresh.min() < min(curves.fresh[0], curves.fresh[99]) - 0.03


def test_noise_genes_leave_the_useful_ones_alone():
    few, many = (generate(Recipe("noise_genes", genes=genes)).values for genes in (2, 1002))
    np.testing.assert_array_equal(few, many[:, :2])


def test_metrics_that_mean_nothing_on_two_measurements_are_named():
    assert set(unsuited_metrics(generate(Recipe()))) == {"hamming", "spearman", "correlation"}


def test_uploaded_pixels_are_pictures_and_other_square_tables_are_not():
    digits = load_sample("digits")

    def pictures(values):
        table = pd.DataFrame(values).add_prefix("c").assign(label=digits.labels)
        return Project.open(Source("t.csv", table.to_csv(index=False).encode())).dataset.pictures

    random = np.random.default_rng(0)
    assert pictures(255 - 15 * digits.values).side == 8
    assert pictures(random.normal(size=(len(digits), 64)) + digits.labels[:, None]) is None
    assert pictures(random.normal(size=(len(digits), 64)).cumsum(axis=1)) is None


@pytest.mark.parametrize(
    ("digit", "stroke"), [("1", [50, 10, 50, 90]), ("1", [60, 10, 42, 90]), ("7", [25, 10, 75, 10, 42, 90])]
)
def test_plain_strokes_are_read_by_the_automatic_model(digit, stroke):
    digits = Project.built_in("digits")
    drawn = digits.dataset.pictures.drawn([stroke])
    assert digits.dataset.classes[digits.model().predict(drawn[None]).answers[0, 0]] == digit


def test_long_names_keep_what_differs():
    names = [f"Invasive ductal carcinoma, grade {grade} with nodal involvement" for grade in ("I", "II")]
    assert told_apart(names, 18) == ["…I…", "…II…"]
    assert told_apart(["grade I", "grade II"], 18) == ["grade I", "grade II"]
