"""Fits one member: the fast path for trees, and fallbacks for bags that cannot be fitted."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import RandomState
from sklearn import clone, config_context
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.svm import SVC, NuSVC
from sklearn.utils.validation import has_fit_parameter

from core._internal.aggregation import is_tree, predict_votes
from core._internal.members import BaggedMember
from core._internal.sampling import MAX_SEED, Bag, Sampler, clone_with_seeds
from core._internal.tree_builder import TreeFitter
from core.errors import InputError, reraise_as_input_error


class MemberFitter:
    """Fits clones of `estimator` to bags of `X` and `y`.

    `y` holds class indices below `n_classes`, or floats if `n_classes` is 0. With
    `reuse_member_seed`, as in forests, the member's seed is also the clone's `random_state`.
    Otherwise, as in bagging, that is drawn from the member's seed.
    """

    def __init__(
        self,
        estimator: Any,
        sampler: Sampler,
        X: np.ndarray,
        y: np.ndarray,
        n_classes: int,
        reuse_member_seed: bool = False,
    ) -> None:
        self.estimator, self.sampler, self.X, self.y = estimator, sampler, X, y
        self.n_classes, self.reuse_member_seed = n_classes, reuse_member_seed
        self._tree_fitter = TreeFitter(estimator, X) if is_tree(estimator) else None
        self._has_validated_parameters = False

    def fit(self, bag: Bag, random_state: RandomState) -> BaggedMember:
        """Reseeds `random_state` in place; the fitted member keeps no reference to it."""
        X = self.X[:, bag.features] if self.sampler.draws_features else self.X
        draw_counts = np.bincount(bag.rows, minlength=len(self.y))
        seed, error = self.sampler.seeds[bag.member_index], None
        if not self.reuse_member_seed:
            random_state.seed(seed)
        if self._tree_fitter:
            seed = seed if self.reuse_member_seed else random_state.randint(MAX_SEED)
            model = self._tree_fitter.fit(X, self.y, draw_counts, random_state, seed)
            mislabels = False
        else:
            model = clone_with_seeds(self.estimator, random_state)
            model, error = self._fit_estimator(model, X, bag.rows)
            mislabels = would_mislabel(model, self.y[bag.rows], self.n_classes)
        return BaggedMember(
            model=model,
            index=bag.member_index,
            sampler=self.sampler,
            features=bag.features,
            packed_oob_mask=np.packbits(draw_counts == 0),
            is_stand_in=error is not None,
            needs_workaround=error is not None or mislabels or self.sampler.permutation is not None,
        )

    def _fit_estimator(self, model: Any, X: np.ndarray, rows: np.ndarray) -> tuple[Any, Any]:
        # All clones have the same parameters, so only the first fit validates them.
        with config_context(skip_parameter_validation=self._has_validated_parameters):
            model, error = fit_with_fallback(model, X, self.y, rows, self.n_classes)
        if error and not self._is_caused_by_bag(error, rows):
            raise error
        self._has_validated_parameters = True
        return model, error

    def _is_caused_by_bag(self, error: Exception, rows: np.ndarray) -> bool:
        if isinstance(error, TypeError):  # InvalidParameterError is a ValueError and a TypeError
            return False
        has_one_class = self.n_classes > 0 and np.ptp(self.y[rows]) == 0
        has_too_few_rows = len(rows) < getattr(self.estimator, "n_neighbors", 0)
        predicts_nan = isinstance(error, FloatingPointError)
        return bool(has_one_class or has_too_few_rows or predicts_nan or self._can_fit_all_rows)

    @cached_property
    def _can_fit_all_rows(self) -> bool:
        try:
            clone(self.estimator).fit(self.X, self.y).predict(self.X[:1])
        except ValueError:
            return False
        return True


def fit_with_fallback(
    model: Any, X: np.ndarray, y: np.ndarray, rows: np.ndarray, n_classes: int
) -> tuple[Any, Exception | None]:
    """Fit `model` on `rows`. On failure, return a dummy fitted on them, and the error."""
    supports_weights = has_fit_parameter(model, "sample_weight")
    try:
        with np.errstate(divide="ignore", invalid="ignore"):
            if supports_weights and not would_mislabel(model, y[rows], n_classes):
                model.fit(X, y, sample_weight=np.bincount(rows, minlength=len(y)))
            else:
                model.fit(X[rows], y[rows])
        # Some estimators fail only in `predict`, such as k-NN with fewer than k rows.
        if not np.isfinite(predict_votes(model, X[:1], n_classes)).all():
            raise FloatingPointError("The estimator predicts NaN or infinity.")
    except (ValueError, ArithmeticError) as error:
        return (DummyClassifier() if n_classes else DummyRegressor()).fit(X[rows], y[rows]), error
    return model, None


def would_mislabel(model: Any, y_bag: np.ndarray, n_classes: int) -> bool:
    """If one class has zero total `sample_weight`, libsvm predicts other classes' labels."""
    return isinstance(model, SVC | NuSVC) and len(np.unique(y_bag)) < n_classes


def create_weighted_fitter(
    estimator: Any, X: np.ndarray, y: np.ndarray, random_state: RandomState
) -> Callable[[np.ndarray], Any]:
    """Return a function from row weights to a fitted clone, seeded from `random_state`."""
    if not (is_classifier(estimator) and has_fit_parameter(estimator, "sample_weight")):
        raise InputError(
            "AdaBoost needs a classifier that takes sample_weight, which "
            f"{type(estimator).__name__} is not. Try a decision tree."
        )
    if is_tree(estimator):
        tree_fitter, tree_random_state = TreeFitter(estimator, X), RandomState(0)
        return lambda weights: tree_fitter.fit(
            X, y, weights, tree_random_state, random_state.randint(MAX_SEED)
        )

    def fit_clone(weights: np.ndarray) -> Any:
        with reraise_as_input_error():
            return clone_with_seeds(estimator, random_state).fit(X, y, sample_weight=weights)

    return fit_clone
