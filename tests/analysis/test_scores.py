"""Scores, splits, preparation and the sweep, held against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics, model_selection, preprocessing
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from knn_core import sweep
from knn_core.analysis.outcomes import Outcomes
from knn_core.analysis.settings import Settings
from knn_core.analysis.splits import Split, make_folds
from knn_core.data.selection import feature_scores
from tests.helpers import dataset_of, overlapping, project_of

SCALERS = {
    "standard": preprocessing.StandardScaler(),
    "minmax": preprocessing.MinMaxScaler(),
    "robust": preprocessing.RobustScaler(),
    "none": "passthrough",
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(seed=st.integers(0, 10**6), classes=st.integers(2, 5), rows=st.integers(8, 80))
def test_scores_and_curves(seed, classes, rows):
    random = np.random.default_rng(seed)
    truth = np.r_[0, 1, random.integers(classes, size=rows)]
    shares = random.multinomial(5, np.ones(classes) / classes, len(truth)) / 5
    called = shares.argmax(axis=1)
    outcomes = Outcomes(tuple("abcde"[:classes]), np.arange(len(truth)), truth, called, shares, 0)
    assert outcomes.scores == pytest.approx(
        {
            "auc": np.mean(
                [metrics.roc_auc_score(truth == c, shares[:, c]) for c in np.unique(truth)[len(set(truth)) == 2 :]]
            ),
            "accuracy": metrics.accuracy_score(truth, called),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
            "macro_f1": metrics.f1_score(truth, called, average="macro"),
            "mcc": metrics.matthews_corrcoef(truth, called),
        }
    )
    assert outcomes.confusion.tolist() == metrics.confusion_matrix(truth, called, labels=range(classes)).tolist()
    precision, recall, *_ = metrics.precision_recall_fscore_support(truth, called, average=None, zero_division=0)
    np.testing.assert_allclose(outcomes.by_class()[["precision", "recall"]].T, [precision, recall])
    assert outcomes.interval == pytest.approx(
        binomtest(int(sum(truth == called)), len(truth)).proportion_ci(method="wilson"), abs=1e-6
    )
    curve = outcomes.curve(1)
    assert curve.auc == pytest.approx(metrics.roc_auc_score(truth == 1, shares[:, 1]))
    assert curve.average_precision == pytest.approx(metrics.average_precision_score(truth == 1, shares[:, 1]))
    assert curve.at(0.4)[0] == pytest.approx(metrics.recall_score(truth == 1, shares[:, 1] >= 0.4))


@given(sizes=st.lists(st.integers(5, 40), min_size=2, max_size=4), folds=st.integers(2, 5), seed=st.integers(0, 99))
def test_stratified_folds_hold_what_scikit_learns_do(sizes, folds, seed):
    y = np.repeat(range(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(len(y), 2))
    plan = make_folds(dataset_of(X, y), Split(folds=folds), seed)
    ours = [plan.test(fold) for fold in range(plan.count)]
    theirs = [test for _, test in model_selection.StratifiedKFold(folds).split(X, y)]
    assert sorted(np.concatenate(ours)) == list(range(len(y)))
    assert sorted(map(len, ours)) == sorted(map(len, theirs))
    np.testing.assert_array_equal(
        *(np.sort([np.bincount(y[test]) for test in tests], axis=0) for tests in (ours, theirs))
    )


def test_a_hold_out_is_shuffled_and_stratified():
    X, y = np.arange(100.0)[:, None], np.repeat([0, 1], [75, 25])
    ours = make_folds(dataset_of(X, y), Split("holdout", parts=5), 0).test(0)
    theirs = model_selection.train_test_split(y, test_size=0.2, stratify=y, random_state=0)[1]
    assert np.bincount(y[ours]).tolist() == np.bincount(theirs).tolist()
    assert len(set(np.diff(ours))) > 3


def test_groups_stay_together():
    X, y = overlapping(120)
    groups = np.arange(120) // 3
    dataset = dataset_of(X, y, group="patient", groups=groups)
    for split, splitter in (
        (Split(), model_selection.GroupKFold(5)),
        (Split("loo"), model_selection.LeaveOneGroupOut()),
    ):
        plan = make_folds(dataset, split, 0)
        assert all(set(groups[plan.test(fold)]).isdisjoint(groups[plan.train(fold)]) for fold in range(plan.count))
        assert np.bincount(plan.numbers).tolist() == [len(test) for _, test in splitter.split(X, y, groups)]


def test_tiny_classes_reduce_the_folds_and_k():
    result = project_of(dataset_of(np.arange(8.0)[:, None], list("aaaaabbb")), Settings(k=8)).evaluate()
    assert (result.folds, result.settings.k) == (3, 5)
    assert "3 folds instead of 5" in result.notes[0].text and "K was lowered to 5" in result.notes[1].text


@pytest.mark.parametrize("scale", SCALERS)
@pytest.mark.parametrize("folds", ["loo", np.arange(60) % 4])
def test_sweep(scale, folds):
    X, y = overlapping(60)
    table = sweep(
        X, y, [1, 4, 9], ["euclidean", "manhattan", "cosine"], ["uniform", "distance"], folds, scale, ties="first"
    )
    splitter = model_selection.LeaveOneOut() if isinstance(folds, str) else model_selection.PredefinedSplit(folds)
    assert len(table) == 18
    for row in table[:: 5 if isinstance(folds, str) else 1].itertuples():
        peer = make_pipeline(SCALERS[scale], KNeighborsClassifier(row.k, weights=row.weights, metric=row.metric))
        called = model_selection.cross_val_predict(peer, X, y, cv=splitter)
        assert row.accuracy == pytest.approx(metrics.accuracy_score(y, called))
        assert row.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, called))


def test_imputing_selecting_and_scaling_are_fitted_inside_each_fold():
    X, y = overlapping(90, 30)
    np.testing.assert_allclose(feature_scores(dataset_of(X, y), np.arange(90), "f"), f_classif(X, y)[0])
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    for values, top, first in ((X, 4, SelectKBest(k=4)), (gappy, None, SimpleImputer(strategy="median"))):
        dataset = dataset_of(values, y)
        ours = project_of(dataset, Settings(k=5, top_features=top)).evaluate().outcomes.shares
        folds = model_selection.PredefinedSplit(make_folds(dataset, Split(), 0).numbers)
        peer = make_pipeline(first, SCALERS["standard"], KNeighborsClassifier(5))
        np.testing.assert_allclose(
            ours, model_selection.cross_val_predict(peer, values, y, cv=folds, method="predict_proba")
        )
