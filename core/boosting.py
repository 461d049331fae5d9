"""Boosting: members are fitted one after another, each to what those before it got wrong."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import check_random_state

from core._internal import log_loss
from core._internal.aggregation import average_votes, encode_hard_votes, predict_validated_votes
from core._internal.base import EnsembleClassifier, EnsembleRegressor, FitMembers, StagedEnsemble
from core._internal.fitting import create_weighted_fitter
from core._internal.members import Member
from core._internal.tree_builder import TreeFitter
from core.errors import InputError
from core.linear import EPSILON

MIN_CURVATURE = 1e-150  # below this, a leaf's probabilities are all 0 or 1, and its step is 0


@dataclass(frozen=True, eq=False, kw_only=True)
class BoostedMember(Member):
    """A member, with the row weights or residuals that it was fitted on. Shape (n_rows,)."""

    row_weights: np.ndarray | None = None  # in AdaBoost
    residuals: np.ndarray | None = None  # in gradient boosting


class BoostedEnsemble(StagedEnsemble):
    """Base of the boosters, which implement `_get_base_estimator` and `_iterate_members`."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        # Stored for every member, these two arrays could take more memory than X.
        self.members_: list[Any] = [
            replace(member, row_weights=None, residuals=None)
            for member in self._start_boosting(X, y)
        ]
        return self

    def prepare_fit(self, X: ArrayLike, y: ArrayLike) -> FitMembers:
        members = self._start_boosting(X, y)
        return lambda indices: list(islice(members, len(indices)))

    def _iterate_members(
        self, X: np.ndarray, y: np.ndarray, random_state: RandomState
    ) -> Iterator[BoostedMember]:
        raise NotImplementedError

    def _start_boosting(self, X: ArrayLike, y: ArrayLike) -> Iterator[BoostedMember]:
        if not (isinstance(self.learning_rate, Real) and 0 < float(self.learning_rate) < math.inf):
            raise InputError(f"learning_rate must be a number above 0, not {self.learning_rate!r}.")
        return self._iterate_members(
            *self._validate_fit_input(X, y), check_random_state(self.random_state)
        )

    def _fill_unused_stages(self, values: list[float], fill_value: float) -> np.ndarray:
        """As in scikit-learn, stages after an early stop have an entry too."""
        return np.array(values + [fill_value] * (self.n_estimators - len(values)), dtype=float)


class AdaBoostClassifier(EnsembleClassifier, BoostedEnsemble):
    """Rows that a member gets wrong weigh more for the next; a better member's vote weighs more.

    With K classes (SAMME), a member's weight is α = learning_rate · ln((1 − e)/e · (K − 1)),
    where e is its weighted error. The rows that it got wrong are multiplied by exp(α).
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self._store_parameters(locals())

    def _get_base_estimator(self) -> Any:
        return DecisionTreeClassifier(max_depth=1) if self.estimator is None else self.estimator

    def _iterate_members(
        self, X: np.ndarray, y: np.ndarray, random_state: RandomState
    ) -> Iterator[BoostedMember]:
        fit_weighted = create_weighted_fitter(self.estimator_, X, y, random_state)
        n_classes = self._n_classes
        row_weights = np.full(len(y), 1 / len(y))
        for stage in range(self.n_estimators):
            row_weights = row_weights.clip(min=EPSILON)
            model = fit_weighted(row_weights)
            is_wrong = predict_validated_votes(model, X, n_classes, hard=True).argmax(axis=1) != y
            error = np.average(is_wrong, weights=row_weights)
            if error == 0:  # a perfect fit leaves no error to correct
                yield AdaBoostMember(model=model, error=0.0, row_weights=row_weights)
                return
            if error >= 1 - 1 / n_classes:  # no better than guessing
                if stage == 0:
                    raise InputError("The learner is no better than guessing. Try a stronger one.")
                return
            alpha = self.learning_rate * (np.log((1 - error) / error) + np.log(n_classes - 1))
            yield AdaBoostMember(model=model, weight=alpha, error=error, row_weights=row_weights)
            with np.errstate(over="ignore"):
                row_weights = np.exp(np.log(row_weights) + alpha * is_wrong)
                total = row_weights.sum()
            if not np.isfinite(total):  # overflow, from a large learning_rate
                return
            row_weights /= total

    def _predict_votes(self, X: ArrayLike) -> np.ndarray:
        features = self._validate_predict_input(X)
        votes = (member.predict_votes(features, self._n_classes) for member in self.members_)
        return average_votes(votes, (member.weight for member in self.members_))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The mean vote for each class; with two classes, the second's minus the first's."""
        votes = self._predict_votes(X)
        return votes[:, 1] - votes[:, 0] if self._n_classes == 2 else votes

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return self.convert_to_probabilities(self._predict_votes(X))

    def convert_to_probabilities(self, votes: np.ndarray) -> np.ndarray:
        return softmax(votes / max(1, self._n_classes - 1), axis=1)

    @property
    def estimator_weights_(self) -> np.ndarray:
        return self._fill_unused_stages([member.weight for member in self.members_], fill_value=0)

    @property
    def estimator_errors_(self) -> np.ndarray:
        return self._fill_unused_stages([member.error for member in self.members_], fill_value=1)


@dataclass(frozen=True, eq=False, kw_only=True)
class AdaBoostMember(BoostedMember):
    error: float  # the weight of the training rows that it gets wrong

    def predict_votes(self, X: np.ndarray, n_classes: int) -> np.ndarray:
        """Return 1 for the predicted class; the other classes' votes sum to −1."""
        is_predicted = predict_validated_votes(self.model, X, n_classes, hard=True)
        return np.where(is_predicted, 1, -1 / max(1, n_classes - 1))


class GradientBoosting(BoostedEnsemble):
    """Base of gradient boosting, whose trees are regression trees for any kind of target."""

    def _get_base_estimator(self) -> Any:
        tree_parameters = self.get_params().keys() - {"loss", "learning_rate", "n_estimators"}
        return DecisionTreeRegressor(**{name: getattr(self, name) for name in tree_parameters})

    def _sum_votes(self, X: np.ndarray, initial: Any) -> np.ndarray:
        """Return `initial` + learning_rate · Σ tree(x). Shape (n_rows, n_classes or 1)."""
        totals = np.full((max(1, self._n_classes), len(X)), np.reshape(initial, (-1, 1)))
        for member in self.members_:
            trees = member.models  # with two classes, one tree for the second class
            for total, tree in zip(totals[-len(trees) :], trees, strict=True):
                leaf_steps = member.weight * tree.tree_.value[:, 0, 0]
                total += leaf_steps.take(tree.tree_.apply(X))
        return totals.T

    @property
    def estimators_(self) -> np.ndarray:
        """Shape (stages, trees per stage), as in scikit-learn."""
        return np.array([member.models for member in self.members_], dtype=object)


class GradientBoostingRegressor(EnsembleRegressor, GradientBoosting):
    """Start from the mean; then each tree predicts the residuals, and a share of it is added.

    prediction = mean(y) + learning_rate · Σ tree(x). The residuals y − prediction are the
    negative gradient of the squared error, which gives the method its name.
    """

    def __init__(
        self,
        *,
        loss: str = "squared_error",
        learning_rate: float = 0.1,
        n_estimators: int = 100,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_depth: int | None = 3,
        random_state: Any = None,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
    ) -> None:
        self._store_parameters(locals())

    def _iterate_members(
        self, X: np.ndarray, y: np.ndarray, random_state: RandomState
    ) -> Iterator[BoostedMember]:
        if self.loss != "squared_error":
            raise InputError(f'loss must be "squared_error", not {self.loss!r}.')
        tree_fitter, equal_weights = TreeFitter(self.estimator_, X), np.ones(len(y))
        self.mean_ = y.mean()
        prediction = np.full(len(y), self.mean_)
        for _ in range(self.n_estimators):
            residuals = y - prediction
            tree = tree_fitter.fit(X, residuals, equal_weights, random_state)
            yield BoostedMember(model=tree, weight=self.learning_rate, residuals=residuals)
            prediction += self.learning_rate * predict_validated_votes(tree, X, n_classes=0)[:, 0]

    def combine_votes(self, total: np.ndarray, total_weight: Any) -> np.ndarray:
        return self.mean_ + total  # a sum, where the other ensembles take a mean

    def _predict_votes(self, X: ArrayLike) -> np.ndarray:
        return self._sum_votes(self._validate_predict_input(X), self.mean_)


class GradientBoostingClassifier(EnsembleClassifier, GradientBoosting):
    """Each class has a score, and the softmax of the scores gives the probabilities.

    A stage fits one tree per class to the residuals y − p, where y is 1 for the class's rows and
    else 0: the negative gradient of the log loss. Two classes need one tree, for the log-odds.
    """

    def __init__(
        self,
        *,
        loss: str = "log_loss",
        learning_rate: float = 0.1,
        n_estimators: int = 100,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_depth: int | None = 3,
        random_state: Any = None,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
    ) -> None:
        self._store_parameters(locals())

    def _iterate_members(
        self, X: np.ndarray, y: np.ndarray, random_state: RandomState
    ) -> Iterator[BoostedMember]:
        if self.loss != "log_loss":
            raise InputError(f'loss must be "log_loss", not {self.loss!r}.')
        n_classes = self._n_classes
        if n_classes < 2:
            raise InputError("Gradient boosting needs two classes, but the rows have one class.")
        tree_fitter, equal_weights = TreeFitter(self.estimator_, X), np.ones(len(y))
        targets = encode_hard_votes(y, n_classes)[:, 1 if n_classes == 2 else 0 :]
        self.initial_scores_ = log_loss.compute_initial_scores(y)
        scores = np.tile(self.initial_scores_, (len(y), 1))
        for _ in range(self.n_estimators):
            residuals, trees = log_loss.compute_residuals(targets, scores), []
            for target, residual in zip(targets.T, residuals.T, strict=True):
                tree = tree_fitter.fit(X, residual, equal_weights, random_state)
                _set_newton_steps(tree.tree_, X, residual, target - residual, n_classes)
                trees.append(tree)
            member = LogLossMember(model=trees, weight=self.learning_rate, residuals=residuals)
            yield member
            scores += self.learning_rate * member.predict_votes(X, n_classes)

    def combine_votes(self, total: np.ndarray, total_weight: Any) -> np.ndarray:
        return log_loss.compute_probabilities(self.initial_scores_ + total)

    def _predict_scores(self, X: ArrayLike) -> np.ndarray:
        return self._sum_votes(self._validate_predict_input(X), self.initial_scores_)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the label with the highest score, which has the highest probability too."""
        scores = self.decision_function(X)
        return self.classes_.take(scores >= 0 if scores.ndim == 1 else scores.argmax(axis=1))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Each class's score; with two classes, the log-odds of the second."""
        scores = self._predict_scores(X)
        return scores[:, 1] if self._n_classes == 2 else scores

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return log_loss.compute_probabilities(self._predict_scores(X))


def _set_newton_steps(
    nodes: Any, X: np.ndarray, residuals: np.ndarray, probabilities: np.ndarray, n_classes: int
) -> None:
    """Replace each leaf's mean residual, a change in probability, with a change in score.

    Newton's method gives Σ(y − p) / Σp(1 − p), times (K − 1)/K if K trees step together.
    """
    leaves = nodes.apply(X)
    slope = np.bincount(leaves, residuals, nodes.node_count)
    curvature = np.bincount(leaves, probabilities * (1 - probabilities), nodes.node_count)
    if n_classes > 2:
        slope *= (n_classes - 1) / n_classes
    nodes.value[:, 0, 0] = slope / np.where(curvature > MIN_CURVATURE, curvature, np.inf)


@dataclass(frozen=True, eq=False, kw_only=True)
class LogLossMember(BoostedMember):
    """One stage. `model` is a list of trees, and `residuals` has a column for each."""

    @property
    def models(self) -> list[Any]:
        return self.model or []

    def predict_votes(self, X: np.ndarray, n_classes: int) -> np.ndarray:
        """Return the change in each class's score. With two classes, the first's is 0."""
        votes = np.zeros((n_classes, len(X)))
        for index, tree in enumerate(self.model, start=n_classes - len(self.model)):
            votes[index] = predict_validated_votes(tree, X, n_classes=0)[:, 0]
        return votes.T
