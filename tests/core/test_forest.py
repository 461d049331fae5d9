import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble

import core
from core import InputError, RandomForestClassifier, RandomForestRegressor

X = np.arange(10.0)[:, None]


def test_oob_r2_uses_only_rows_that_were_left_out():
    forest = RandomForestRegressor(2, oob_score=True, random_state=0).fit(X, 100 + X[:, 0])
    assert (round(forest.oob_score_, 2), forest.oob_n_rows_) == (0.85, 6)
    assert np.isnan(forest.oob_prediction_).sum() == 4


def test_nan_at_prediction_follows_the_child_with_more_distinct_rows():
    forest = RandomForestClassifier(10, random_state=0).fit(X[:8], [0, 0, 0, 0, 1, 1, 1, 1])
    assert forest.predict_proba([[np.nan]]).tolist() == [[0.5, 0.5]]


def test_forest_is_a_sequence_of_its_trees():
    forest = RandomForestRegressor(3).fit(X, X[:, 0])
    assert len(forest) == 3
    assert forest[0] is forest.estimators_[0]
    assert list(forest) == forest.estimators_


def test_max_samples_above_one_oversamples():
    actual, expected = (
        module.RandomForestRegressor(3, max_samples=1.5, random_state=0).fit(X, X[:, 0])
        for module in (core, ensemble)
    )
    assert len(actual.estimators_samples_[0]) == 15
    np.testing.assert_array_equal(actual.estimators_samples_, expected.estimators_samples_)


@pytest.mark.parametrize(
    "parameters",
    [
        {"max_samples": np.inf},
        {"max_samples": 1.5, "bootstrap": False},
        {"categorical_features": [1]},
        {"categorical_features": ["colour"]},
    ],
    ids=str,
)
def test_invalid_parameter_is_named(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        RandomForestRegressor(2, **parameters).fit(X, X[:, 0])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # from scikit-learn's fit
@pytest.mark.parametrize("name", ["RandomForestClassifier", "RandomForestRegressor"])
@pytest.mark.parametrize(
    "categorical_features", ["from_dtype", ["colour", "code"], [1, 2], [False, True, True]], ids=str
)
def test_categorical_features_of_a_data_frame_match_scikit_learn(name, categorical_features):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": rng.normal(size=80),
            "colour": pd.Categorical(rng.choice(["red", "green", "blue", None], 80)),
            "code": pd.Categorical([*rng.choice([7, 20, 300], 79), 41]),  # 41 is not in training
        }
    )
    y = ((frame["colour"] == "green") ^ (frame["code"] == 20)).astype(int)
    parameters = {"max_depth": 3, "categorical_features": categorical_features, "random_state": 0}
    actual, expected = (
        getattr(module, name)(4, **parameters).fit(frame[:60], y[:60])
        for module in (core, ensemble)
    )
    method = "predict_proba" if name.endswith("Classifier") else "predict"
    assert actual.is_categorical_.tolist() == [False, True, True]
    np.testing.assert_allclose(getattr(actual, method)(frame), getattr(expected, method)(frame))
