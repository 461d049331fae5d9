"""Base classes of the estimators: input validation, label encoding and staged predictions."""

from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import clone
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import assert_all_finite, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from core._internal.aggregation import (
    VoteAccumulator,
    compute_score_curve,
    create_member_batches,
    is_numeric_tree,
    is_tree,
    iterate_vote_blocks,
    select_predictions,
)
from core._internal.members import stack_weights
from core._internal.validation import check_numbers
from core.errors import InputError, reraise_as_input_error
from core.metrics import r2_score

# Fits the members with the given indices. Returns fewer if the method stops early.
type FitMembers = Callable[[range], list[Any]]


class Regressor(RegressorMixin):
    """A regressor scored by `core.r2_score`, which is NaN for a constant target."""

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        return r2_score(y, self.predict(X))


class EnsembleClassifier(ClassifierMixin):
    """Members are fitted on class indices 0, 1, 2...; `predict` returns the original labels."""

    def _fit_target(self, y: ArrayLike) -> tuple[np.ndarray, int]:
        """Set `classes_`. Return the class index of each row, and the number of classes."""
        with reraise_as_input_error():
            labels = column_or_1d(y, warn=True)
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
        self.classes_, class_indices = np.unique(labels, return_inverse=True)
        self.n_classes_ = len(self.classes_)
        return class_indices, self.n_classes_

    def _encode_target(self, y: ArrayLike) -> np.ndarray:
        """Return class indices. A label not in `classes_` becomes -1, which no member predicts."""
        labels = column_or_1d(y)
        indices = np.searchsorted(self.classes_, labels).clip(max=self.n_classes_ - 1)
        return np.where(self.classes_[indices] == labels, indices, -1)

    def predict(self, X: Any) -> np.ndarray:
        """Return the label with the most votes for each row of `X`. Shape (n_rows,)."""
        votes = self._predict_votes(X)
        return self.classes_[select_predictions(votes, self.n_classes_)]


class EnsembleRegressor(Regressor):
    """Members are fitted on the target as floats; the number of classes is 0."""

    def _fit_target(self, y: ArrayLike) -> tuple[np.ndarray, int]:
        return self._encode_target(y), 0

    def _encode_target(self, y: ArrayLike) -> np.ndarray:
        with reraise_as_input_error():
            values = column_or_1d(y, warn=True)
        return check_numbers(values, "y")

    def predict(self, X: Any) -> np.ndarray:
        """Return the members' combined value for each row of `X`. Shape (n_rows,)."""
        return select_predictions(self._predict_votes(X), n_classes=0)


class StagedEnsemble(BaseEstimator):
    """An ensemble whose first k members are an ensemble too: bagging, forests and boosting.

    Subclasses implement `_get_base_estimator` and `prepare_fit`, and override `combine_votes`
    unless they average.
    """

    def prepare_fit(self, X: ArrayLike, y: ArrayLike) -> FitMembers:
        """Validate `X` and `y`, and return a function that fits the members incrementally."""
        raise NotImplementedError

    def combine_votes(self, total: np.ndarray, total_weight: Any) -> np.ndarray:
        """Return the ensemble's vote, given the sum of weighted votes and the sum of weights."""
        return total / total_weight

    def convert_to_probabilities(self, votes: np.ndarray) -> np.ndarray:
        """Return the class probabilities for `votes`, a result of `combine_votes`."""
        return votes

    def staged_predict(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """Yield the predictions of the first member, of the first two, and so on."""
        for batch in self._iterate_staged_predictions(X):
            yield from self.classes_[batch.astype(int)] if self._n_classes else batch

    def staged_score(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Return an array whose entry k-1 is the score (accuracy or R²) of the first k members."""
        check_is_fitted(self, "members_")
        with reraise_as_input_error():
            check_consistent_length(X, y)
        target, batches = self._encode_target(y), self._iterate_staged_predictions(X)
        return np.concatenate(
            [compute_score_curve(target, batch, self._n_classes) for batch in batches]
        )

    @property
    def estimators_(self) -> Any:
        return [member.model for member in self.members_]

    def __len__(self) -> int:
        return len(self.members_)

    def __getitem__(self, index: int | slice) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def _get_base_estimator(self) -> Any:
        raise NotImplementedError

    def _configure_base_estimator(self, X: Any) -> Any:
        """Return the unfitted `estimator_` for the training data `X`, which is not validated."""
        return clone(self._get_base_estimator())

    def _store_parameters(self, arguments: dict[str, Any]) -> None:
        # scikit-learn reads defaults from each class's own signature, so each declares `__init__`.
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def _validate_features(self, X: ArrayLike, reset: bool) -> np.ndarray:
        """Validate `X` once for all members. For numeric trees, convert it to float32 too."""
        finite_rule = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        with reraise_as_input_error():
            return validate_data(
                self,
                X,
                reset=reset,
                dtype=np.float32 if is_numeric_tree(self.estimator_) else None,
                ensure_all_finite=finite_rule if is_tree(self.estimator_) else False,
            )

    def _validate_fit_input(
        self, X: Any, y: Any, reset: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `X` as the members take it, and `y` as class indices or floats."""
        if not isinstance(self.n_estimators, Integral) or int(self.n_estimators) < 1:
            raise InputError(
                f"n_estimators must be a whole number of at least 1, not {self.n_estimators!r}."
            )
        if y is None:
            raise InputError("This estimator requires y to be passed, but the target y is None.")
        self.estimator_ = self._configure_base_estimator(X)
        features = self._validate_features(X, reset)
        with reraise_as_input_error():
            check_consistent_length(features, y)
        if reset:
            target, self._n_classes = self._fit_target(y)
            return features, target
        target = self._encode_target(y)
        if self._n_classes and not np.array_equal(np.unique(target), np.arange(self._n_classes)):
            raise InputError("warm_start needs the same classes as the first fit.")
        return features, target

    def _validate_predict_input(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "members_")
        return self._validate_features(X, reset=False)

    def _iterate_staged_predictions(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """Yield arrays of shape (n_stages, n_rows), one for each batch of members."""
        features = self._validate_predict_input(X)
        accumulator = VoteAccumulator(len(features), self._n_classes, self.combine_votes)
        for batch in create_member_batches(len(self.members_), len(features), self._n_classes):
            blocks = iterate_vote_blocks(self.members_[batch], features, self._n_classes)
            weights = stack_weights(self.members_[batch])
            yield np.hstack([accumulator.add(votes, weights, rows) for rows, votes in blocks])
