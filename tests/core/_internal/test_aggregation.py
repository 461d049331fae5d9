"""Skipping validation changes no result: ensembles of any tree match scikit-learn on any input."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

import core

N_FEATURES = 3
TREE_PARAMETERS = st.fixed_dictionaries(
    {},
    optional={
        "max_depth": st.integers(1, 4),
        "max_features": st.sampled_from([1, "sqrt", None]),
        "min_samples_leaf": st.sampled_from([1, 3, 0.1]),
    },
)
# These parameters rule out a shortcut. At most one is drawn, so that each is tested on its own.
OTHER_PARAMETERS = st.sampled_from(
    [
        {},
        {"categorical_features": [0]},
        {"categorical_features": [True, False, True]},
        {"categorical_features": "from_dtype"},
        {"max_leaf_nodes": 4},
        {"min_samples_split": 9},
        {"min_weight_fraction_leaf": 0.1},
        {"ccp_alpha": 0.02},
    ]
)
DTYPES = st.sampled_from([np.float32, np.float64, np.int64, np.uint8, bool, object])
CONTAINERS = st.sampled_from(
    [
        np.asarray,
        np.asfortranarray,
        pd.DataFrame,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],  # strided
        lambda X: np.broadcast_to(X, X.shape),  # read-only
    ]
)
FACTORIES = {
    "bagging": lambda module, tree: module.BaggingClassifier(
        DecisionTreeClassifier(**tree), 3, random_state=0
    ),
    "bagged_extra_trees": lambda module, tree: module.BaggingClassifier(
        ExtraTreeClassifier(**tree), 3, random_state=0
    ),
    "bagging_regressor": lambda module, tree: module.BaggingRegressor(
        DecisionTreeRegressor(**tree), 3, random_state=0
    ),
    "forest": lambda module, tree: module.RandomForestClassifier(3, random_state=0, **tree),
    "forest_regressor": lambda module, tree: module.RandomForestRegressor(
        3, random_state=0, **tree
    ),
    "adaboost": lambda module, tree: module.AdaBoostClassifier(
        DecisionTreeClassifier(**tree), n_estimators=3, random_state=0
    ),
    "voting": lambda module, tree: module.VotingClassifier(
        [(str(seed), DecisionTreeClassifier(**tree, random_state=seed)) for seed in range(2)],
        voting="soft",
    ),
}


def predict_or_reject(model, X):
    try:
        return getattr(model, "predict_proba", model.predict)(X)
    except ValueError, TypeError:  # an encoder fitted on objects raises TypeError on floats
        return None


@pytest.mark.parametrize("name", FACTORIES)
@settings(max_examples=30)
@given(
    seed=st.integers(0, 10**6),
    parameters=st.builds(dict.__or__, TREE_PARAMETERS, OTHER_PARAMETERS),
    dtype=DTYPES,
    container=CONTAINERS,
)
def test_ensemble_of_trees_matches_scikit_learn(name, seed, parameters, dtype, container):
    # Category labels such as 3, 6, 9 differ from their codes 0, 1, 2.
    values = 3 * np.random.default_rng(seed).integers(0, 6, (50, N_FEATURES))
    X = values.astype(dtype)
    y = (values[:40, 0] % 2 == 1) | (np.arange(40) % 7 == 0)
    actual, expected = (
        FACTORIES[name](module, parameters).fit(container(X[:40]), y) for module in (core, ensemble)
    )
    float32_rows = values.astype(np.float32)
    for rows in (
        container(X),
        float32_rows,
        float32_rows[:1],
        np.where(values > 9, np.nan, values),
    ):
        expected_votes, votes = predict_or_reject(expected, rows), predict_or_reject(actual, rows)
        assert (votes is None) == (expected_votes is None)
        if votes is not None:
            np.testing.assert_allclose(votes, expected_votes, atol=1e-12)
    assert predict_or_reject(actual, container(X)) is not None


@pytest.mark.parametrize("name", FACTORIES)
@pytest.mark.parametrize("parameters", [{}, {"categorical_features": [0]}], ids=str)
@pytest.mark.parametrize(
    "rows",
    [
        np.ones((2, N_FEATURES - 1), np.float32),
        np.ones((2, N_FEATURES + 1), np.float32),
        np.ones(N_FEATURES, np.float32),
        np.ones((0, N_FEATURES), np.float32),
        np.float32([[1, 1, np.inf]]),
    ],
    ids=["narrow", "wide", "one_dimension", "empty", "infinite"],
)
def test_invalid_float32_input_is_rejected(name, parameters, rows):
    X = np.arange(8 * N_FEATURES).reshape(8, N_FEATURES)
    model = FACTORIES[name](core, parameters).fit(X, X[:, 0] > 9)
    with pytest.raises(core.InputError):
        model.predict(rows)


@pytest.mark.parametrize("name", ["bagging", "forest", "adaboost", "voting"])
def test_categorical_stumps_learn_parity(name):
    X = np.tile(np.arange(1, 7), 20)[:, None]
    y = X[:, 0] % 2
    model = FACTORIES[name](core, {"max_depth": 1, "categorical_features": [0]}).fit(X, y)
    assert model.score(X, y) == model.score(X.astype(np.float32), y) == 1


def test_forest_accepts_categories_in_a_nested_list():
    X, y = [["a", 1.5], ["b", 1.5], ["c", 1.5]] * 10, [0, 1, 0] * 10
    assert FACTORIES["forest"](core, {"categorical_features": [0]}).fit(X, y).score(X, y) == 1


def test_categories_that_float32_cannot_separate_stay_distinct():
    X = 1_700_000_000 + np.tile([0, 1], 10)[:, None]
    y = X[:, 0] % 2
    assert FACTORIES["bagging"](core, {"categorical_features": [0]}).fit(X, y).score(X, y) == 1
