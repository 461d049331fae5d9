"""Voting: different estimators see the same rows, and their votes are averaged."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from core._internal.aggregation import average_votes, predict_votes
from core._internal.base import EnsembleClassifier, EnsembleRegressor
from core._internal.named_ensemble import NamedEnsemble
from core.errors import InputError, reraise_as_input_error


class Voting(NamedEnsemble):
    """`estimators` is a list of (name, estimator). An estimator given as "drop" does not vote."""

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit a clone of each estimator to `X`, shape (n_rows, n_features), and `y`, (n_rows,)."""
        self._validate_estimators()
        target, self._n_classes = self._fit_target(y)
        self._store_members(self._fit_members(X, target))
        return self

    def _predict_votes(self, X: Any) -> np.ndarray:
        """Return the weighted mean of the members' votes. Each member validates `X` itself."""
        check_is_fitted(self)
        self._validate_estimators()  # `set_params` may have changed them since `fit`
        members = [self._get_fitted_member(name) for name in self._get_active_estimators()]
        is_hard = getattr(self, "voting", None) == "hard"
        with reraise_as_input_error():
            votes = (predict_votes(member, X, self._n_classes, is_hard) for member in members)
            return average_votes(votes, self._get_active_weights())

    def _get_fitted_member(self, name: str) -> Any:
        if self.named_estimators_.get(name, "drop") == "drop":
            raise InputError(f"{name} was added after the vote was fitted. Call fit again.")
        return self.named_estimators_[name]

    def _get_active_weights(self) -> list[float]:
        """Return the weight of each estimator that is not dropped."""
        weights = [1] * len(self.estimators) if self.weights is None else self.weights
        pairs = zip(self.estimators, weights, strict=True)
        return [weight for (_, estimator), weight in pairs if estimator != "drop"]

    def _validate_estimators(self) -> None:
        super()._validate_estimators()
        if self.weights is not None and len(self.weights) != len(self.estimators):
            raise InputError(
                f"There are {len(self.estimators)} estimators but {len(self.weights)} weights."
            )
        weights = np.array(self._get_active_weights(), dtype=float)
        if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
            raise InputError("Weights cannot be negative, and at least one member needs a vote.")
        for name, estimator in self._get_active_estimators().items():
            self._validate_estimator_type(name, estimator)


class VotingClassifier(EnsembleClassifier, Voting):
    """Hard voting counts each member's prediction; soft voting averages their probabilities."""

    def __init__(
        self,
        estimators: list[tuple[str, Any]],
        *,
        voting: str = "hard",
        weights: Sequence[float] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.voting = voting
        self.weights = weights
        self.n_jobs = n_jobs

    def _check_soft_voting(self) -> bool:
        if self.voting != "soft":
            raise AttributeError(f"predict_proba is not available when voting={self.voting!r}")
        return True

    @available_if(_check_soft_voting)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the weighted mean of the probabilities. Shape (n_rows, n_classes)."""
        return self._predict_votes(X)

    def _validate_estimators(self) -> None:
        super()._validate_estimators()
        if self.voting not in ("hard", "soft"):
            raise InputError(f'voting must be "hard" or "soft", not {self.voting!r}.')
        for name, estimator in self._get_active_estimators().items():
            if self.voting == "soft" and not hasattr(estimator, "predict_proba"):
                raise InputError(f"{name} gives no probabilities, so it can only vote hard.")


class VotingRegressor(EnsembleRegressor, Voting):
    """The weighted mean of the members' predictions."""

    def __init__(
        self,
        estimators: list[tuple[str, Any]],
        *,
        weights: Sequence[float] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.n_jobs = n_jobs
