"""Builds the same trees as `fit`, without the validation that dominates a small tree's fit time.

This is the only file that imports private modules of scikit-learn: its tree builder.
tests/core/_internal/test_tree_builder.py compares the result with `fit`, node by node.
"""

import copy
from numbers import Integral
from typing import Any

import numpy as np
from numpy.random import RandomState
from sklearn.tree._criterion import MSE, Gini
from sklearn.tree._splitter import BestSplitter, RandomSplitter
from sklearn.tree._tree import DepthFirstTreeBuilder, Tree

from core._internal.aggregation import is_tree
from core.errors import reraise_as_input_error

# A tree with any other non-default parameter is fitted by `fit`.
SUPPORTED_PARAMETERS = {"max_depth", "max_features", "min_samples_leaf", "random_state", "splitter"}
SPLITTER_TYPES = {"best": BestSplitter, "random": RandomSplitter}
UNLIMITED_DEPTH = 2**31 - 1


class TreeFitter:
    """Fits copies of the tree `estimator` to `X`, or to subsets of its columns.

    The first copy is fitted by `fit`, which validates the parameters, and is the template for the
    others. So every call must pass the same number of columns and the same set of classes.
    """

    def __init__(self, estimator: Any, X: np.ndarray) -> None:
        self._estimator = estimator
        self._can_build = _has_supported_parameters(estimator) and not np.isnan(X.min())
        self._template: tuple[dict[str, Any], tuple[Any, ...]] | None = None

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        random_state: RandomState,
        seed: int | None = None,
    ) -> Any:
        """Return a fitted tree. With `seed`, reseed `random_state` in place and store `seed`."""
        if seed is not None:
            random_state.seed(seed)
        fit_tree = self._build_tree if self._template else self._fit_tree
        tree = fit_tree(X, y, weights, random_state)
        tree.random_state = random_state if seed is None else seed
        return tree

    def _fit_tree(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, random_state: RandomState
    ) -> Any:
        tree = copy.copy(self._estimator)
        tree.random_state = random_state
        with reraise_as_input_error():
            tree.fit(X, y, sample_weight=weights)
        if self._can_build:
            # `Tree`'s constructor is private; `__reduce__` gives the installed version's arguments.
            self._template = (vars(tree) | {"tree_": None}, tree.tree_.__reduce__()[1])
        return tree

    def _build_tree(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, random_state: RandomState
    ) -> Any:
        tree = object.__new__(type(self._estimator))
        attributes, tree_arguments = self._template or ({}, ())
        vars(tree).update(attributes)
        tree.tree_ = Tree(*tree_arguments)
        criterion = Gini(1, tree.tree_.n_classes) if tree.criterion == "gini" else MSE(1, len(y))
        min_leaf, max_depth = tree.min_samples_leaf, tree.max_depth or UNLIMITED_DEPTH
        splitter_type = SPLITTER_TYPES[tree.splitter]
        splitter = splitter_type(criterion, tree.max_features_, min_leaf, 0.0, random_state, None)
        builder = DepthFirstTreeBuilder(splitter, 2 * min_leaf, min_leaf, 0.0, max_depth, 0.0)
        builder.build(tree.tree_, X, y.astype(float)[:, None], weights.astype(float), None)
        return tree


def _has_supported_parameters(estimator: Any) -> bool:
    if not is_tree(estimator):
        return False
    parameters, defaults = estimator.get_params(), type(estimator)().get_params()
    changed = {name for name in defaults if repr(parameters[name]) != repr(defaults[name])}
    return changed <= SUPPORTED_PARAMETERS and isinstance(estimator.min_samples_leaf, Integral)
