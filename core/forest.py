"""Random forests: bagged trees that consider a random subset of the features at each split.

That weakens each tree a little, and decorrelates the trees, so averaging removes more variance.
Extra-trees go further in the same direction: they draw the thresholds at random too.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)
from sklearn.utils.validation import check_is_fitted

from core._internal.base import EnsembleClassifier, EnsembleRegressor
from core._internal.sampling import Sampler, generate_member_seeds, resolve_count
from core.bagging import BaggedEnsemble
from core.errors import reraise_as_input_error

TREE_PARAMETERS = (
    "criterion",
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "max_features",
    "max_leaf_nodes",
    "min_impurity_decrease",
    "ccp_alpha",
)


class RandomForest(BaggedEnsemble):
    """Bagging of trees, where `max_features` applies to each split and not to each member."""

    _tree_type: type
    _reuse_member_seed = True

    def _get_base_estimator(self) -> Any:
        return self._tree_type(**{name: getattr(self, name) for name in TREE_PARAMETERS})

    def _configure_base_estimator(self, X: Any) -> Any:
        # The trees get an array, which has no column names or dtypes, so they need a mask.
        self.is_categorical_ = _find_categorical_features(X, self.categorical_features)
        return self._get_base_estimator().set_params(categorical_features=self.is_categorical_)

    def _create_sampler(self, n_rows: int, n_features: int, disjoint: bool) -> Sampler:
        seeds = generate_member_seeds(self.random_state, self.n_estimators)
        rows_per_bag = resolve_count(
            self.max_samples, n_rows, "max_samples", allow_oversampling=True
        )
        return Sampler(seeds, n_rows, rows_per_bag, self.bootstrap, n_features, n_features)

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self, "members_")
        return compute_impurity_importance(tree.feature_importances_ for tree in self.estimators_)


class RandomForestClassifier(EnsembleClassifier, RandomForest):
    """Averages the trees' probabilities. By default a split considers √n_features features."""

    _tree_type: type = DecisionTreeClassifier

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        categorical_features: ArrayLike | str | None = None,
    ) -> None:
        self._store_parameters(locals())

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the trees' mean probabilities. Shape (n_rows, n_classes)."""
        return self._predict_votes(X)


class RandomForestRegressor(EnsembleRegressor, RandomForest):
    """Averages the trees' predictions. By default a split considers all features."""

    _tree_type: type = DecisionTreeRegressor

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        categorical_features: ArrayLike | str | None = None,
    ) -> None:
        self._store_parameters(locals())


class ExtraTreesClassifier(RandomForestClassifier):
    """A forest whose splits take the best of one random threshold per feature.

    The thresholds already make the trees differ, so by default each tree gets all rows.
    """

    _tree_type = ExtraTreeClassifier

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        categorical_features: ArrayLike | str | None = None,
    ) -> None:
        self._store_parameters(locals())


class ExtraTreesRegressor(RandomForestRegressor):
    """`ExtraTreesClassifier` for a numeric target. By default a split considers all features."""

    _tree_type = ExtraTreeRegressor

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        categorical_features: ArrayLike | str | None = None,
    ) -> None:
        self._store_parameters(locals())


def compute_impurity_importance(tree_importances: Iterable[np.ndarray]) -> np.ndarray:
    """Each feature's share of the impurity that the trees' splits removed. Sums to 1, or is 0."""
    total = np.sum(list(tree_importances), axis=0)
    return total / total.sum() if total.any() else total


def _find_categorical_features(X: Any, categorical_features: Any) -> np.ndarray | None:
    """Return the mask of categorical columns, or None if there are none."""
    if categorical_features is None:
        return None
    # With a constant target the tree makes no split; it only resolves the parameter.
    tree = DecisionTreeRegressor(categorical_features=categorical_features)
    with reraise_as_input_error():
        table = X if hasattr(X, "shape") else np.asarray(X, dtype=object)
        return tree.fit(table, np.zeros(table.shape[:1])).is_categorical_
