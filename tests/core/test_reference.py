"""The plain bagging gives the same results as the optimised one."""

import ast
import inspect
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import core
from core import reference
from core.reference import DisjointBagging, FallbackBagging, PlainBagging, predict_out_of_bag

X, CLASSES = make_classification(60, 5, n_informative=3, n_classes=3, random_state=0)
LABELS, VALUES = np.array(["b", "c", "a"])[CLASSES], X[:, 0] * X[:, 1] + CLASSES
SEEDS = st.integers(0, 2**32 - 1)


def assert_same_as_core(plain_type, estimator, **parameters):
    core_type = core.BaggingClassifier if is_classifier(estimator) else core.BaggingRegressor
    y = LABELS if is_classifier(estimator) else VALUES
    plain = plain_type(estimator, **parameters).fit(X, y)
    fast = core_type(estimator, oob_score=True, **parameters).fit(X, y)
    assert_array_equal(plain.estimators_samples_, fast.estimators_samples_)
    assert_array_equal(plain.estimators_features_, fast.estimators_features_)
    has_votes, oob_predictions = predict_out_of_bag(plain, X)
    assert has_votes.sum() == fast.oob_n_rows_
    if is_classifier(estimator):
        assert_array_equal(plain.predict(X + 0.3), fast.predict(X + 0.3))
        expected = fast.classes_[fast.oob_decision_function_[has_votes].argmax(axis=1)]
        assert_array_equal(oob_predictions, expected)
    else:
        assert_allclose(plain.predict(X + 0.3), fast.predict(X + 0.3), atol=1e-12)
        assert_allclose(oob_predictions, fast.oob_prediction_[has_votes], atol=1e-12)
    return plain, fast


@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(max_features=1),
        KNeighborsClassifier(3),
        SVC(),
        make_pipeline(StandardScaler(), DecisionTreeClassifier(max_features=1)),
        DecisionTreeRegressor(),
        Ridge(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@settings(max_examples=12)
@given(
    parameters=st.fixed_dictionaries(
        {
            "n_estimators": st.integers(1, 5),
            "random_state": SEEDS,
            "max_samples": st.sampled_from([40, 0.6]),
            "max_features": st.sampled_from([1.0, 1, 3, 0.5]),
            "bootstrap": st.booleans(),
            "bootstrap_features": st.booleans(),
        }
    )
)
def test_plain_bagging_matches_core(estimator, parameters):
    assert_same_as_core(PlainBagging, estimator, **parameters)


@pytest.mark.parametrize(
    ("estimator", "max_samples"),
    [(SVC(), 3), (KNeighborsClassifier(5), 3), (KNeighborsRegressor(5), 3)],
    ids=str,
)
def test_fallback_bagging_matches_core_on_bags_that_cannot_be_fitted(estimator, max_samples):
    plain, fast = assert_same_as_core(
        FallbackBagging, estimator, n_estimators=25, max_samples=max_samples, random_state=0
    )
    assert [*map(type, plain.estimators_)] == [*map(type, fast.estimators_)]
    assert any(member.is_stand_in for member in fast.members_)


def test_plain_bagging_aligns_probabilities_when_a_bag_lacks_a_class():
    assert_same_as_core(PlainBagging, GaussianNB(), max_samples=2, random_state=0)
    assert_same_as_core(PlainBagging, KNeighborsClassifier(1), max_samples=2, random_state=0)


def test_disjoint_bagging_matches_core_and_partitions_the_rows():
    parameters = {"max_samples": 12, "max_features": 3, "bootstrap": False, "random_state": 3}
    plain = DisjointBagging(DecisionTreeClassifier(), 5, **parameters).fit(X, LABELS)
    fast = core.BaggingClassifier(n_estimators=5, **parameters)
    fast.members_ = fast.prepare_fit(X, LABELS, disjoint=True)(range(5))
    assert sorted(np.concatenate(plain.estimators_samples_)) == list(range(60))
    assert_array_equal(plain.estimators_samples_, fast.estimators_samples_)
    assert_array_equal(plain.predict(X), fast.predict(X))
    assert not any(isinstance(member, DummyClassifier) for member in plain.estimators_)


def test_predict_out_of_bag_matches_scikit_learn_forest():
    forest = ensemble.RandomForestClassifier(30, oob_score=True, random_state=0).fit(X, LABELS)
    has_votes, predictions = predict_out_of_bag(forest, X)
    assert has_votes.all()
    assert np.mean(predictions == LABELS) == forest.oob_score_


def test_reference_imports_only_numpy_and_public_scikit_learn():
    nodes = list(ast.walk(ast.parse(inspect.getsource(reference))))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [node.names[0].name for node in nodes if isinstance(node, ast.Import)]
    assert {name.split(".")[0] for name in modules} - sys.stdlib_module_names == {
        "numpy",
        "sklearn",
    }
    assert not [name for name in modules if "._" in name]
