"""The boosters give scikit-learn's predictions for the same seed."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import core

SEEDS = st.integers(0, 2**32 - 1)
X, CLASSES = make_classification(80, 4, n_informative=3, n_redundant=0, n_classes=3, random_state=0)
ESTIMATORS = [
    None,
    DecisionTreeClassifier(max_depth=3, max_features=1),
    GaussianNB(),
    SGDClassifier(),
]


def fit_both(name, X, y, **parameters):
    return [getattr(module, name)(**parameters).fit(X, y) for module in (core, ensemble)]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(
    estimator=st.sampled_from(ESTIMATORS),
    labels=st.sampled_from(["bca", "aba"]),
    learning_rate=st.sampled_from([0.1, 1.0, 1.7]),
    seed=SEEDS,
)
def test_adaboost_matches_scikit_learn(estimator, labels, learning_rate, seed):
    y = np.array(list(labels))[CLASSES]
    settings = {"n_estimators": 6, "learning_rate": learning_rate, "random_state": seed}
    actual, expected = fit_both(
        "AdaBoostClassifier", X[:60], y[:60], estimator=estimator, **settings
    )
    assert_array_equal(actual.predict(X), expected.predict(X))
    assert_array_equal(list(actual.staged_predict(X)), list(expected.staged_predict(X)))
    assert_array_equal(actual.staged_score(X, y), list(expected.staged_score(X, y)))
    assert_array_equal(actual.estimator_weights_, expected.estimator_weights_)
    assert_array_equal(actual.estimator_errors_, expected.estimator_errors_)
    assert_allclose(actual.predict_proba(X), expected.predict_proba(X), atol=1e-12)
    assert_allclose(actual.decision_function(X), expected.decision_function(X), atol=1e-12)


@given(seed=SEEDS, n_classes=st.integers(2, 3))
def test_adaboost_breaks_ties_like_scikit_learn(seed, n_classes):
    rows = np.random.default_rng(seed).integers(0, 4, (40, 2))
    y = np.r_[0, 0, 0, 0, 1, 1, n_classes - 1]
    actual, expected = fit_both(
        "AdaBoostClassifier", rows[:7], y, n_estimators=8, random_state=seed
    )
    assert_array_equal(actual.predict(rows), expected.predict(rows))
    assert_array_equal(list(actual.staged_predict(rows)), list(expected.staged_predict(rows)))


@given(
    seed=SEEDS,
    parameters=st.fixed_dictionaries(
        {"n_estimators": st.integers(1, 12)},
        optional={
            "learning_rate": st.sampled_from([0.05, 1, 1.5]),
            "max_depth": st.none() | st.integers(1, 4),
            "max_features": st.sampled_from([1, "sqrt"]),
            "min_samples_leaf": st.sampled_from([3, 0.1]),
            "min_samples_split": st.just(9),
            "max_leaf_nodes": st.just(4),
        },
    ),
)
def test_gradient_boosting_matches_scikit_learn(seed, parameters):
    y = X[:, 0] * X[:, 1] + CLASSES
    name = "GradientBoostingRegressor"
    actual, expected = fit_both(name, X[:60], y[:60], random_state=seed, **parameters)
    assert actual.estimators_.shape == expected.estimators_.shape
    assert_allclose(actual.predict(X), expected.predict(X), atol=1e-12, rtol=0)
    assert_allclose(list(actual.staged_predict(X)), list(expected.staged_predict(X)), atol=1e-12)
    assert actual.staged_score(X, y)[-1] == pytest.approx(expected.score(X, y), abs=1e-12)


@given(
    seed=SEEDS,
    n_classes=st.sampled_from([2, 2, 3, 10]),
    parameters=st.fixed_dictionaries(
        {"n_estimators": st.integers(1, 8)},
        optional={
            "learning_rate": st.sampled_from([0.001, 1, 30]),
            "max_depth": st.none() | st.integers(1, 4),
            "max_features": st.just(1),
            "min_samples_leaf": st.sampled_from([3, 0.1]),
        },
    ),
)
def test_gradient_boosting_classifier_matches_scikit_learn(seed, n_classes, parameters):
    y = np.array(list("jihgfedcba"))[np.random.default_rng(seed).integers(n_classes, size=len(X))]
    name = "GradientBoostingClassifier"
    actual, expected = fit_both(name, X[:60], y[:60], random_state=seed, **parameters)
    assert actual.estimators_.shape == expected.estimators_.shape
    assert_array_equal(actual.decision_function(X), expected.decision_function(X))
    assert_allclose(actual.predict_proba(X), expected.predict_proba(X), atol=1e-12, rtol=0)
    assert_array_equal(actual.predict(X), expected.predict(X))
    stages = list(expected.staged_predict(X))
    assert_array_equal(list(actual.staged_predict(X)), stages)
    assert_array_equal(actual.staged_score(X, y), np.mean(stages == y, axis=1))


def test_gradient_boosting_classifier_breaks_ties_like_scikit_learn():
    rows = np.zeros((4, 1))
    actual, expected = fit_both("GradientBoostingClassifier", rows, [0, 1, 0, 1], n_estimators=2)
    assert_array_equal(actual.predict(rows), expected.predict(rows))
    assert_array_equal(list(actual.staged_predict(rows)), list(expected.staged_predict(rows)))


def test_adaboost_stops_at_a_perfect_member():
    actual, expected = fit_both("AdaBoostClassifier", X, X[:, 0] > 0)
    assert len(actual.estimators_) == len(expected.estimators_) == 1
    assert_array_equal(actual.estimator_weights_, expected.estimator_weights_)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (core.AdaBoostClassifier(KNeighborsClassifier()), "sample_weight"),
        (core.AdaBoostClassifier(DummyClassifier()), "no better than guessing"),
        (core.AdaBoostClassifier(learning_rate=0), "learning_rate"),
        (core.AdaBoostClassifier(n_estimators=0), "n_estimators"),
        (core.GradientBoostingRegressor(loss="huber"), "loss"),
        (core.GradientBoostingClassifier(loss="exponential"), "loss"),
        (core.GradientBoostingRegressor(max_depth=0), "max_depth"),
    ],
)
def test_invalid_parameter_is_named(model, cause):
    with pytest.raises(core.InputError, match=cause):
        model.fit(X, np.arange(len(X)) % 2)
