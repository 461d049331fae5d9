"""The contract with scikit-learn's private tree builder: it builds the same trees as `fit`."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import RandomState
from sklearn import clone
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

import core
from core._internal.tree_builder import TreeFitter

TREE_TYPES = [DecisionTreeClassifier, DecisionTreeRegressor]


def create_data(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(50, 4)).round(1).astype(np.float32)  # rounded, so that splits tie
    return X, np.arange(50) % 3, rng.integers(0, 3, (3, 50)) * rng.choice([1, 0.37])


def assert_same_as_fit(estimator, X, y, weights):
    fitter = TreeFitter(estimator, X)
    for seed, row_weights in enumerate(weights):
        actual = pickle.loads(pickle.dumps(fitter.fit(X, y, row_weights, RandomState(), seed)))
        expected = (
            clone(estimator).set_params(random_state=seed).fit(X, y, sample_weight=row_weights)
        )
        np.testing.assert_equal(vars(actual) | {"tree_": 0}, vars(expected) | {"tree_": 0})
        nodes, expected_nodes = (tree.tree_.__getstate__() for tree in (actual, expected))
        np.testing.assert_array_equal(nodes["values"], expected_nodes["values"])
        assert nodes["max_depth"] == expected_nodes["max_depth"]
        for field in ["left_child", "feature", "threshold", "impurity", "n_node_samples"]:
            np.testing.assert_array_equal(nodes["nodes"][field], expected_nodes["nodes"][field])
        X_missing = np.where(X > 0.5, np.nan, X)
        np.testing.assert_array_equal(actual.apply(X_missing), expected.apply(X_missing))


@pytest.mark.parametrize("kind", [*TREE_TYPES, ExtraTreeClassifier, ExtraTreeRegressor])
@given(
    seed=st.integers(0, 10**6),
    parameters=st.fixed_dictionaries(
        {},
        optional={
            "max_depth": st.integers(1, 5),
            "max_features": st.sampled_from([1, "sqrt", 0.8]),
            "min_samples_leaf": st.integers(1, 6),
            "splitter": st.sampled_from(["best", "random"]),
        },
    ),
)
def test_builder_matches_fit_node_by_node(kind, seed, parameters):
    assert_same_as_fit(kind(**parameters), *create_data(seed))


@pytest.mark.parametrize(
    "parameters",
    [
        {"criterion": "entropy"},
        {"min_samples_leaf": 0.1},
        {"min_samples_split": 9},
        {"class_weight": "balanced"},
        {"max_leaf_nodes": 4},
        {"ccp_alpha": 0.03},
    ],
    ids=str,
)
def test_unsupported_parameter_falls_back_to_fit(parameters):
    assert_same_as_fit(DecisionTreeClassifier(**parameters), *create_data(0))


def test_nan_in_training_data_falls_back_to_fit():
    X, y, weights = create_data(0)
    assert_same_as_fit(DecisionTreeClassifier(), np.where(X > 1, np.nan, X), y, weights)


@pytest.mark.parametrize(
    "name", ["RandomForest", "ExtraTrees", "Bagging", "AdaBoost", "GradientBoosting"]
)
def test_only_the_first_tree_calls_fit(name, monkeypatch):
    is_regression = name == "GradientBoosting"
    calls, fit = [], TREE_TYPES[is_regression].fit

    def record_fit(tree, X, y, sample_weight):
        calls.append(tree)
        return fit(tree, X, y, sample_weight)

    monkeypatch.setattr(TREE_TYPES[is_regression], "fit", record_fit)
    model = getattr(core, name + ("Regressor" if is_regression else "Classifier"))(n_estimators=5)
    assert (len(model.fit(*create_data(0)[:2]).estimators_), len(calls)) == (5, 1)


def test_one_file_imports_private_parts_of_scikit_learn():
    files = Path(core.__file__).parent.rglob("*.py")
    private = re.compile(r"^\s*(from|import) sklearn[\w.]*(\._| import _)", re.MULTILINE)
    assert [file.name for file in files if private.search(file.read_text("utf-8"))] == [
        "tree_builder.py"
    ]
