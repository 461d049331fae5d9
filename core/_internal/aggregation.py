"""Computes the members' votes and aggregates them into predictions.

One member's votes have shape (n_rows, n_classes), and each row sums to 1. For regression,
where `n_classes` is 0, they have shape (n_rows, 1) and hold the predicted value.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

from core._internal.parallel import create_slices
from core.metrics import accuracy_score, r2_score

TREE_TYPES = (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)
# Array elements per batch of votes: amortises Python's overhead, and fits in the CPU cache.
BATCH_CELLS = 2**16


def is_tree(model: Any) -> bool:
    return type(model) in TREE_TYPES  # not isinstance: a subclass may override fit or predict


def is_numeric_tree(model: Any) -> bool:
    """True for a tree whose only preprocessing of X is the conversion to float32."""
    return is_tree(model) and model.categorical_features is None


def can_skip_validation(model: Any, X: np.ndarray) -> bool:
    """True if `model.tree_` can take `X` directly, given that an ensemble has validated `X`."""
    return (
        is_numeric_tree(model) and X.dtype == np.float32 and X.shape[1:] == (model.n_features_in_,)
    )


def encode_hard_votes(class_indices: np.ndarray, n_classes: int) -> np.ndarray:
    """One-hot encode `class_indices`: the whole vote goes to the predicted class."""
    return np.eye(n_classes)[class_indices]


def predict_votes(model: Any, X: Any, n_classes: int, hard: bool = False) -> np.ndarray:
    """Return `model`'s probabilities, or one-hot votes if `hard` or it has no `predict_proba`."""
    if not n_classes:
        return np.asarray(model.predict(X), dtype=float).reshape(-1, 1)
    # Naive Bayes takes log(0) for a class absent from its bag, which gives probability 0.
    with np.errstate(divide="ignore", invalid="ignore"):
        if hard or not hasattr(model, "predict_proba"):
            return encode_hard_votes(model.predict(X), n_classes)
        probabilities = model.predict_proba(X)
    votes = np.zeros((len(probabilities), n_classes))
    votes[:, model.classes_.astype(int)] = probabilities  # a bag may lack a class
    return votes


def predict_validated_votes(
    model: Any, X: np.ndarray, n_classes: int, hard: bool = False
) -> np.ndarray:
    """`predict_votes` for an `X` that the ensemble has validated, and a model fitted on all rows.

    A small tree takes longer to validate `X` again than to predict.
    """
    if not can_skip_validation(model, X):
        return predict_votes(model, X, n_classes, hard)
    votes = model.tree_.predict(X)
    return encode_hard_votes(votes.argmax(axis=1), n_classes) if hard else votes


def average_votes(votes: Iterable[np.ndarray], weights: Iterable[float]) -> np.ndarray:
    """Return the weighted mean of `votes`, which has one array for each member."""
    total: Any = 0.0
    total_weight = 0.0
    for vote, weight in zip(votes, weights, strict=False):
        total += vote if weight == 1 else weight * vote
        total_weight += weight
    return total / total_weight


def select_predictions(mean_votes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return the index of the class with most votes (the first in a tie), or the mean value."""
    if n_classes == mean_votes.shape[-1] == 2:  # equal to argmax, and several times as fast
        return (mean_votes[..., 1] > mean_votes[..., 0]).astype(np.int8)
    return mean_votes.argmax(axis=-1) if n_classes else mean_votes[..., 0]


def is_tie(mean_votes: np.ndarray) -> np.ndarray:
    """True where two or more classes share the most votes."""
    return (mean_votes == mean_votes.max(axis=-1, keepdims=True)).sum(axis=-1) > 1


def score_predictions(y: np.ndarray, predictions: np.ndarray, n_classes: int) -> float:
    """Return accuracy, or R² if `n_classes` is 0. NaN if `y` is empty."""
    if len(y) == 0:
        return math.nan
    return accuracy_score(y, predictions) if n_classes else r2_score(y, predictions)


def compute_score_curve(y: np.ndarray, predictions: np.ndarray, n_classes: int) -> np.ndarray:
    """Score each stage of `predictions`, shape (n_stages, n_rows), skipping NaN predictions."""
    is_predicted = ~np.isnan(predictions)
    if n_classes or not len(y):
        return _divide_or_nan((predictions == y).sum(axis=1), is_predicted.sum(axis=1))
    # Stages that predict every row share R²'s baseline, so they are scored together.
    y_range = np.ptp(y) or math.nan
    scores = 1 - (((predictions - y) / y_range) ** 2).mean(axis=1) / ((y - y[0]) / y_range).var()
    for stage in np.flatnonzero(is_predicted.any(axis=1) & ~is_predicted.all(axis=1)):
        scores[stage] = r2_score(y[is_predicted[stage]], predictions[stage, is_predicted[stage]])
    return scores


class VoteAccumulator:
    """Running vote totals, so that one pass gives the predictions of every ensemble size.

    `combine_votes` maps the sum of weighted votes and the sum of weights to the ensemble's vote.
    """

    def __init__(self, n_rows: int, n_classes: int, combine_votes: Callable = np.divide) -> None:
        self.n_classes, self.combine_votes = n_classes, combine_votes
        self.totals = np.zeros((n_rows, max(1, n_classes)))
        self.weights = np.zeros(n_rows)

    def add(self, votes: np.ndarray, weights: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Add members and return the predictions after each; NaN for a row without votes.

        `votes` has shape (n_members, n_rows, n_classes), and `weights` has shape
        (n_members, n_rows) or (n_members, 1).
        """
        totals = _accumulate_in_place(self.totals[rows], votes * weights[..., None])
        weights = _accumulate_in_place(self.weights[rows], weights + np.zeros(votes.shape[:2]))
        self.totals[rows], self.weights[rows] = totals[-1], weights[-1]
        with np.errstate(invalid="ignore"):
            combined_votes = self.combine_votes(totals, weights[..., None])
            predictions = select_predictions(combined_votes, self.n_classes)
        return np.where(weights > 0, predictions, np.nan)

    def compute_mean_votes(self) -> np.ndarray:
        """Return shape (n_rows, n_classes), with NaN for a row without votes."""
        return _divide_or_nan(self.totals, self.weights[:, None])


def create_member_batches(n_members: int, n_rows: int, n_classes: int) -> list[slice]:
    """Split the members into batches whose votes on `n_rows` rows fit in `BATCH_CELLS`."""
    return create_slices(n_members, BATCH_CELLS // (n_rows * max(1, n_classes)))


def iterate_vote_blocks(
    members: Sequence[Any],
    X: np.ndarray,
    n_classes: int,
    mask: np.ndarray | None = None,
    row_range: slice = slice(None),
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield blocks of `row_range`, each with votes of shape (n_members, n_rows, n_classes).

    Where `mask`, of shape (n_members, len(X)), is False, the vote is not computed and stays 0.
    """
    width, (start, stop, _) = max(1, n_classes), row_range.indices(len(X))
    for rows in create_slices(stop, BATCH_CELLS // (len(members) * width), start):
        block = X[rows]
        # Class-major memory layout: NumPy is several times slower along a short innermost axis.
        votes = np.zeros((len(members), width, len(block))).swapaxes(1, 2)
        for index, member in enumerate(members):
            if mask is None:
                votes[index] = member.predict_votes(block, n_classes)
            elif len(selected := mask[index, rows].nonzero()[0]):
                selected_rows = block.take(selected, axis=0)
                votes[index, selected] = member.predict_votes(selected_rows, n_classes)
        yield rows, votes


def _accumulate_in_place(initial: np.ndarray, increments: np.ndarray) -> np.ndarray:
    """Overwrite `increments` with running sums. Member order gives scikit-learn's rounding."""
    total = initial
    for increment in increments:  # five times as fast as cumsum along this axis
        total = np.add(total, increment, out=increment)
    return increments


def _divide_or_nan(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return total / np.where(count > 0, count, np.nan)
