"""Stacking: a final estimator learns how to combine the members' predictions.

It learns from cross-validated predictions. On its own training rows an overfitted member looks
perfect, so a final estimator that learnt from those would trust that member most.
"""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn import clone
from sklearn.base import TransformerMixin, is_classifier
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import check_cv, cross_val_predict
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from core._internal.base import EnsembleClassifier, EnsembleRegressor
from core._internal.named_ensemble import NamedEnsemble
from core._internal.parallel import map_chunks
from core._internal.validation import check_option
from core.errors import InputError, reraise_as_input_error

STACK_METHODS = ("predict_proba", "decision_function", "predict")  # in order of preference


def stack_predictions(predictions: Iterable[np.ndarray]) -> np.ndarray:
    """Return the final estimator's features: the members' predictions, side by side.

    Each has shape (n_rows,) or (n_rows, n_columns). Two classes' probabilities sum to 1, so only
    the second is kept.
    """
    return np.column_stack([each[:, 1] if each.shape[1:] == (2,) else each for each in predictions])


class Stacking(TransformerMixin, NamedEnsemble):
    """`cv` is a fold count (5 by default), a splitter, or an iterable of (train, test) indices.

    With `cv="prefit"` the members are already fitted, and should not have seen the rows given to
    `fit`. With `passthrough`, the final estimator gets the columns of X too.
    """

    _default_final_type: type

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit the members to all rows, and the final estimator to their held-out predictions."""
        self._validate_estimators()
        target, _ = self._fit_target(y)
        estimators = self._get_active_estimators()
        self.stack_method_ = [self._select_method(*item) for item in estimators.items()]
        with reraise_as_input_error():
            if isinstance(self.cv, str) and self.cv == "prefit":
                self._store_members(list(estimators.values()))
                predictions = self._predict_members(X)
            else:
                self._store_members(self._fit_members(X, target))
                predictions = self._cross_validate_members(X, target)
            features = self._build_features(predictions, X)
            self.final_estimator_ = clone(self._get_final_estimator()).fit(features, target)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the final estimator's features for the rows of `X`."""
        check_is_fitted(self, "final_estimator_")
        with reraise_as_input_error():
            return self._build_features(self._predict_members(X), X)

    def _cross_validate_members(self, X: Any, y: np.ndarray) -> list[np.ndarray]:
        """Predict each row with clones that were fitted on the other folds."""
        splitter = deepcopy(check_cv(self.cv, y, classifier=is_classifier(self)))
        folds = list(splitter.split(X, y))  # drawn once, so that all members get the same

        def predict_chunk(chunk: Sequence[tuple[Any, str]]) -> list[np.ndarray]:
            return [cross_val_predict(each, X, y, cv=folds, method=name) for each, name in chunk]

        members = zip(self._get_active_estimators().values(), self.stack_method_, strict=True)
        return map_chunks(predict_chunk, list(members), self.n_jobs)

    def _predict_members(self, X: Any) -> list[np.ndarray]:
        members = zip(self.estimators_, self.stack_method_, strict=True)
        return [getattr(member, method)(X) for member, method in members]

    def _build_features(self, predictions: list[np.ndarray], X: Any) -> np.ndarray:
        if self.passthrough and issparse(X):
            raise InputError("passthrough does not support a sparse X. Pass X.toarray().")
        features = stack_predictions(predictions)
        return np.hstack([features, X]) if self.passthrough else features

    def _call_final_estimator(self, method: str, X: Any) -> np.ndarray:
        features = self.transform(X)
        with reraise_as_input_error():
            return getattr(self.final_estimator_, method)(features)

    def _get_final_estimator(self) -> Any:
        return self._default_final_type() if self.final_estimator is None else self.final_estimator

    def _select_method(self, name: str, estimator: Any) -> str:
        """Return the name of the member's method whose output is stacked."""
        raise NotImplementedError

    def _validate_estimators(self) -> None:
        super()._validate_estimators()
        self._validate_estimator_type("final_estimator", self._get_final_estimator())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.passthrough:
            tags.input_tags.allow_nan = tags.input_tags.sparse = False
        return tags


def _require_final_method(method: str) -> Callable[[Any], Any]:
    """Return a decorator that hides a method unless the final estimator has `method`."""
    return available_if(lambda stacking: hasattr(stacking._get_final_estimator(), method))


class StackingClassifier(EnsembleClassifier, Stacking):
    """By default, a logistic regression on the members' probabilities."""

    _default_final_type = LogisticRegression

    def __init__(
        self,
        estimators: list[tuple[str, Any]],
        final_estimator: Any = None,
        *,
        cv: Any = None,
        stack_method: str = "auto",
        n_jobs: int | None = None,
        passthrough: bool = False,
    ) -> None:
        self.estimators = estimators
        self.final_estimator = final_estimator
        self.cv = cv
        self.stack_method = stack_method
        self.n_jobs = n_jobs
        self.passthrough = passthrough

    def predict(self, X: Any) -> np.ndarray:
        """Return the final estimator's label for each row of `X`. Shape (n_rows,)."""
        class_indices = self._call_final_estimator("predict", X)
        return self.classes_[class_indices]

    @_require_final_method("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._call_final_estimator("predict_proba", X)

    @_require_final_method("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        return self._call_final_estimator("decision_function", X)

    def _select_method(self, name: str, estimator: Any) -> str:
        check_option("stack_method", self.stack_method, ("auto", *STACK_METHODS))
        for method in STACK_METHODS:
            if self.stack_method in ("auto", method) and hasattr(estimator, method):
                return method
        raise InputError(f"{name} has no method for stack_method={self.stack_method!r}.")


class StackingRegressor(EnsembleRegressor, Stacking):
    """By default, a ridge regression on the members' predictions."""

    _default_final_type = RidgeCV

    def __init__(
        self,
        estimators: list[tuple[str, Any]],
        final_estimator: Any = None,
        *,
        cv: Any = None,
        n_jobs: int | None = None,
        passthrough: bool = False,
    ) -> None:
        self.estimators = estimators
        self.final_estimator = final_estimator
        self.cv = cv
        self.n_jobs = n_jobs
        self.passthrough = passthrough

    def predict(self, X: Any) -> np.ndarray:
        """Return the final estimator's value for each row of `X`. Shape (n_rows,)."""
        return self._call_final_estimator("predict", X)

    def _select_method(self, name: str, estimator: Any) -> str:
        self._validate_estimator_type(name, estimator)
        return "predict"
