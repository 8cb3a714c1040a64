import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import check_estimator

from knn_core import KNNClassifier, KNNRegressor

random = np.random.default_rng(0)
X, Y = pd.DataFrame(random.integers(4, size=(60, 3)), columns=["a", "b", "c"]), random.integers(3, size=60)
both = pytest.mark.parametrize("estimator", [KNNClassifier, KNNRegressor])


@both
def test_sparse_rows_give_the_same_answers_as_dense_ones(estimator):
    sparse, dense = (make_pipeline(OneHotEncoder(sparse_output=on), estimator()).fit(X, Y) for on in (True, False))
    np.testing.assert_array_equal(sparse.predict(X), dense.predict(X))


@pytest.mark.parametrize(("estimator", "score"), [(KNNClassifier, accuracy_score), (KNNRegressor, r2_score)])
def test_names_and_sample_weights(estimator, score):
    model, weights = estimator().fit(X=X, y=Y), np.arange(60)
    expected = score(Y, model.predict(X=X), sample_weight=weights)
    assert model.score(X=X, y=Y, sample_weight=weights) == pytest.approx(expected)
    assert model.feature_names_in_.tolist() == ["a", "b", "c"]
    assert not hasattr(estimator().fit(X.to_numpy(), Y), "feature_names_in_")


@both
@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (np.ma.masked_equal([[1], [2]], 2), [0, 1]),
        ([[1], [2]], np.ma.masked_equal([0, 1], 1)),
        (pd.DataFrame({"day": pd.to_datetime(["2020-01-01", None])}), [0, 1]),
        ([[1j], [2]], [0, 1]),
    ],
)
def test_what_is_no_number_is_refused(estimator, rows, labels):
    with pytest.raises(ValueError, match=r"missing|no label|Complex"):
        estimator(1).fit(rows, labels)


# docs/python.md gives the reasons.
WORDING = "n_features_in_after_fitting estimators_empty_data_messages estimators_nan_inf fit2d_1sample fit2d_predict1d"
OTHERS = "estimators_unfitted dtype_object supervised_y_2d classifiers_train classifiers_regression_target"
EXCEPTIONS = {f"check_{name}" for name in f"{WORDING} requires_y_none {OTHERS} supervised_y_no_nan".split()}


@both
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks(estimator):
    results = check_estimator(estimator(), on_fail=None)
    assert {result["check_name"] for result in results if result["status"] == "failed"} <= EXCEPTIONS
    assert len(results) > 40
