"""Stacking gives scikit-learn's predictions, and learns from held-out predictions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

import core
from core.stacking import stack_predictions

X, CLASSES = make_classification(80, 4, n_informative=3, n_redundant=0, n_classes=3, random_state=0)
VALUES = X[:, 0] + np.random.default_rng(0).normal(size=len(X))
CLASSIFIERS = [("bayes", GaussianNB()), ("unused", "drop"), ("ridge", RidgeClassifier())]
REGRESSORS = [("tree", DecisionTreeRegressor(random_state=0)), ("line", LinearRegression())]
SPLITTER = KFold(3, shuffle=True, random_state=0)
OPTIONS = {
    "cv": st.sampled_from([2, SPLITTER, list(SPLITTER.split(X[:60]))]),
    "passthrough": st.booleans(),
    "n_jobs": st.just(1),
}


def assert_same_as_scikit_learn(name, y, estimators, **parameters):
    actual, expected = (
        getattr(module, name)(estimators, **parameters).fit(X[:60], y[:60])
        for module in (core, ensemble)
    )
    assert actual.stack_method_ == expected.stack_method_
    assert actual.named_estimators_.keys() == expected.named_estimators_.keys()
    assert actual.get_params().keys() == expected.get_params().keys() - {"verbose"}
    assert_array_equal(actual.predict(X), expected.predict(X))
    for method in ("transform", "predict_proba", "decision_function"):
        assert hasattr(actual, method) == hasattr(expected, method)
        if hasattr(actual, method):
            assert_allclose(getattr(actual, method)(X), getattr(expected, method)(X), atol=1e-12)


@given(
    labels=st.sampled_from(["bca", "aba"]),
    parameters=st.fixed_dictionaries(
        {},
        optional=OPTIONS | {"stack_method": st.just("predict"), "final_estimator": st.just(SVC())},
    ),
)
def test_classifier_matches_scikit_learn(labels, parameters):
    y = np.array(list(labels))[CLASSES]
    assert_same_as_scikit_learn("StackingClassifier", y, CLASSIFIERS, **parameters)


@given(st.fixed_dictionaries({}, optional=OPTIONS | {"final_estimator": st.just(Ridge())}))
def test_regressor_matches_scikit_learn(parameters):
    assert_same_as_scikit_learn("StackingRegressor", VALUES, REGRESSORS, **parameters)


def test_prefit_members_are_not_refitted():
    members = [("bayes", GaussianNB().fit(X[60:], CLASSES[60:]))]
    assert_same_as_scikit_learn("StackingClassifier", CLASSES, members, cv="prefit")


def test_training_predictions_favor_the_overfitted_member():
    fitted = core.StackingRegressor(REGRESSORS, n_jobs=2).fit(X, VALUES)
    leaky = core.StackingRegressor(list(fitted.named_estimators_.items()), cv="prefit")
    assert fitted.final_estimator_.coef_.argmax() == 1
    assert leaky.fit(X, VALUES).final_estimator_.coef_ == pytest.approx([1, 0], abs=0.01)


def test_data_frame_and_generator_of_folds_match_array_and_splitter():
    table = pd.DataFrame(X, columns=list("abcd"))
    actual = core.StackingRegressor(REGRESSORS, cv=SPLITTER.split(X), passthrough=True)
    expected = core.StackingRegressor(REGRESSORS, cv=SPLITTER, passthrough=True)
    assert_allclose(actual.fit(table, VALUES).predict(table), expected.fit(X, VALUES).predict(X))
    assert list(actual.feature_names_in_) == list("abcd")


def test_stack_predictions_keeps_one_of_two_probabilities():
    predictions = [np.array([[0.3, 0.7]]), np.array([5.0]), np.array([[0.1, 0.2, 0.7]])]
    assert stack_predictions(predictions).tolist() == [[0.7, 5, 0.1, 0.2, 0.7]]


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (core.StackingClassifier([("a", "drop")]), "drop"),
        (core.StackingClassifier(CLASSIFIERS, Ridge()), "final_estimator is not a classifier"),
        (core.StackingClassifier(CLASSIFIERS, stack_method="vote"), "stack_method must"),
        (core.StackingClassifier(CLASSIFIERS, stack_method="predict_proba"), "ridge has no"),
        (core.StackingClassifier(CLASSIFIERS, cv="prefit"), "not fitted"),
        (core.StackingClassifier(CLASSIFIERS, cv=500), "n_splits"),
        (core.StackingRegressor([("a", LogisticRegression())]), "a is not a regressor"),
    ],
)
def test_invalid_parameter_is_named(model, cause):
    with pytest.raises(core.InputError, match=cause):
        model.fit(X, CLASSES)
