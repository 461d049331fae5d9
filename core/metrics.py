"""Metrics that score predictions, given as sequences of shape (n,) or (n, 1).

A metric that is undefined, because it would divide by 0, is NaN.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from core._internal.validation import (
    check_class_probabilities,
    check_label_pair,
    check_labels,
    check_number_pair,
    check_numbers,
    check_option,
    check_same_length,
)
from core.errors import InputError, reraise_as_input_error

# Squares of numbers beyond this size, or below its inverse, leave the range of a float.
MAX_SAFE_MAGNITUDE = 1e100


def mean_squared_error(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """MSE = mean((y − ŷ)²), in the target's unit squared."""
    actual, predicted = check_number_pair(y_true, y_pred)
    return _compute_mean_square(actual - predicted)


def root_mean_squared_error(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """RMSE = √MSE, in the target's unit."""
    actual, predicted = check_number_pair(y_true, y_pred)
    return _compute_root_mean_square(actual - predicted)


def mean_absolute_error(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """MAE = mean(|y − ŷ|), in the target's unit."""
    actual, predicted = check_number_pair(y_true, y_pred)
    residuals = actual - predicted
    return float(np.abs(residuals, out=residuals).sum()) / len(residuals)


def r2_score(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """R² = 1 − MSE / Var(y): the fraction of the mean baseline's squared error that is removed.

    NaN when y does not vary, since there is then nothing to explain.
    """
    actual, predicted = check_number_pair(y_true, y_pred)
    # Measured from the first value, a constant y is exactly 0. The mean of [0.1] * 3 is not 0.1.
    deviations = actual - actual[0]
    deviations -= deviations.sum() / len(deviations)
    baseline_error = _compute_root_mean_square(deviations)
    if baseline_error == 0:
        return math.nan
    error_ratio = _compute_root_mean_square(actual - predicted) / baseline_error
    return 1 - error_ratio * error_ratio


def accuracy_score(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The share of rows whose label is predicted exactly."""
    actual, predicted = check_label_pair(y_true, y_pred)
    return int(np.count_nonzero(actual == predicted)) / len(actual)


def balanced_accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, adjusted: bool = False
) -> float:
    """The mean recall of the K classes in `y_true`. Predicting one class always gives 1/K.

    `adjusted` rescales it so that this baseline is 0, and a perfect score stays 1.
    """
    recalls = recall_score(y_true, y_pred, average=None)
    recalls = recalls[~np.isnan(recalls)]
    baseline = 1 / len(recalls) if adjusted else 0
    return float(_divide(recalls.mean() - baseline, 1 - baseline))


def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    zero_division: float = math.nan,
) -> Any:
    """Precision = TP / (TP + FP): of the rows predicted as a class, the share that are in it."""
    correct, actual, predicted = _count_by_class(y_true, y_pred, labels, pos_label, average)
    return _average_ratios(correct, predicted, actual, average, zero_division)


def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    zero_division: float = math.nan,
) -> Any:
    """Recall = TP / (TP + FN): of the rows in a class, the share that are predicted as it."""
    correct, actual, _ = _count_by_class(y_true, y_pred, labels, pos_label, average)
    return _average_ratios(correct, actual, actual, average, zero_division)


def roc_curve(
    y_true: ArrayLike, y_score: ArrayLike, *, pos_label: Any = None, drop_intermediate: bool = True
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the false positive rates, true positive rates and thresholds, which fall from ∞.

    A row is predicted positive if its score is at least the threshold. `drop_intermediate` omits
    each point that lies midway between its neighbours.
    """
    actual, scores = check_labels(y_true, "y_true"), check_numbers(y_score, "y_score")
    check_same_length(actual, scores, ("y_true", "y_score"))
    classes = _find_classes(actual)
    if pos_label is None:
        if not ({*classes} <= {0, 1} or {*classes} <= {-1, 1}):
            raise InputError(f"Pass pos_label: y_true holds {classes}, not 0 and 1 or -1 and 1.")
        pos_label = 1
    _check_pos_label(pos_label, classes)
    thresholds = np.unique(scores)[::-1]
    counts = np.array(
        [_count_at_least(scores[(actual == pos_label) == side], thresholds) for side in (0, 1)]
    )
    if drop_intermediate and len(thresholds) > 2:
        is_kept = np.r_[True, np.diff(counts, n=2).any(axis=0), True]
        counts, thresholds = counts[:, is_kept], thresholds[is_kept]
    false_positive_rates, true_positive_rates = _divide(np.c_[[0, 0], counts], counts[:, -1:])
    return false_positive_rates, true_positive_rates, np.r_[np.inf, thresholds]


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    multi_class: str = "raise",
    labels: ArrayLike | None = None,
) -> Any:
    """AUC, the area under the ROC curve: P(a positive row scores above a negative row).

    With two classes, `y_score` is the score of the greater label. With more, it has a column of
    probabilities for each class, and `multi_class="ovr"` scores each class against the rest.
    """
    check_option("average", average, ("macro", "weighted", "micro", None))
    check_option("multi_class", multi_class, ("raise", "ovr"))
    actual = check_labels(y_true, "y_true")
    classes = _find_classes(actual)
    with reraise_as_input_error():
        scores = np.asarray(y_score)
    if len(classes) <= 2 and (scores.ndim != 2 or scores.shape[1] <= 2):
        scores = check_numbers(scores, "y_score")
        check_same_length(actual, scores, ("y_true", "y_score"))
        return _compute_auc(actual == classes[-1], scores)
    if multi_class != "ovr":
        raise InputError('With more than two classes, pass multi_class="ovr".')
    columns = classes if labels is None else check_labels(labels, "labels").tolist()
    if columns != sorted({*columns}) or not {*classes} <= {*columns}:
        raise InputError("labels must be sorted and unique, and include every class in y_true.")
    scores = check_class_probabilities(scores, len(columns))
    check_same_length(actual, scores, ("y_true", "y_score"))
    is_in_class = np.array([actual == label for label in columns])
    if average == "micro":
        return _compute_auc(is_in_class.ravel(), scores.T.ravel())
    areas = np.array([*map(_compute_auc, is_in_class, scores.T, strict=True)])
    if average is None:
        return areas
    weights = is_in_class.sum(axis=1) if average == "weighted" else np.ones(len(areas))
    return float(np.average(areas[weights > 0], weights=weights[weights > 0]))


def _compute_auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """The share of (positive, negative) pairs in the right order; a tie counts as half."""
    positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    below = np.searchsorted(negatives, positives, side="left").sum()
    below_or_tied = np.searchsorted(negatives, positives, side="right").sum()
    return float(_divide((below + below_or_tied) / 2, len(positives) * len(negatives)))


def _count_at_least(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return len(scores) - np.searchsorted(np.sort(scores), thresholds)


def _count_by_class(
    y_true: ArrayLike, y_pred: ArrayLike, labels: Any, pos_label: Any, average: str | None
) -> np.ndarray:
    """Count each class's correct, actual and predicted rows. Shape (3, n_classes)."""
    check_option("average", average, ("binary", "macro", "weighted", "micro", None))
    actual, predicted = check_label_pair(y_true, y_pred)
    counts = [_count_labels(rows) for rows in (actual[actual == predicted], actual, predicted)]
    classes = sorted(counts[1] | counts[2])
    if average == "binary":
        if len(classes) > 2:
            raise InputError(
                f'There are {len(classes)} classes. Pass average="macro", "weighted", "micro" or '
                "None."
            )
        _check_pos_label(pos_label, classes)
        classes = [pos_label]
    elif labels is not None:
        classes = check_labels(labels, "labels").tolist()
    return np.array([[count.get(label, 0) for label in classes] for count in counts])


def _average_ratios(
    correct: np.ndarray,
    totals: np.ndarray,
    class_sizes: np.ndarray,
    average: str | None,
    zero_division: float,
) -> Any:
    """Average `correct` / `totals` over the classes where it is not NaN."""
    if not (
        zero_division in (0, 1) or (isinstance(zero_division, float) and math.isnan(zero_division))
    ):
        raise InputError(f"zero_division must be 0, 1 or NaN, not {zero_division!r}.")
    if average == "micro":
        correct, totals = correct.sum(keepdims=True), totals.sum(keepdims=True)
    ratios = np.where(totals > 0, _divide(correct, totals), zero_division)
    if average is None:
        return ratios
    weights = np.where(np.isnan(ratios), 0, class_sizes if average == "weighted" else 1)
    if not weights.any():  # none of these classes is in y_true, so they count equally
        weights = ~np.isnan(ratios)
    return float(_divide(np.nansum(ratios * weights), weights.sum()))


def _count_labels(labels: np.ndarray) -> dict[Any, int]:
    classes, counts = np.unique(labels, return_counts=True)
    return dict(zip(classes.tolist(), counts.tolist(), strict=True))


def _find_classes(labels: np.ndarray) -> list[Any]:
    return list(_count_labels(labels))


def _check_pos_label(pos_label: Any, classes: list[Any]) -> None:
    if len(classes) > 1 and pos_label not in classes:
        raise InputError(f"pos_label must be one of {classes}, not {pos_label!r}.")


def _divide(numerator: Any, denominator: Any) -> Any:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def _compute_mean_square(values: np.ndarray) -> float:
    return float(np.vdot(values, values)) / len(values)


def _compute_root_mean_square(values: np.ndarray) -> float:
    root = math.sqrt(_compute_mean_square(values))
    if 1 / MAX_SAFE_MAGNITUDE < root < MAX_SAFE_MAGNITUDE:
        return root
    largest = float(np.abs(values).max())
    return largest * math.sqrt(_compute_mean_square(values / largest)) if largest else 0.0
