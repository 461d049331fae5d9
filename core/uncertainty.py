"""Confidence intervals for scores, and significance tests for differences between models."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy import stats

SIGNIFICANCE_LEVEL = 0.05
# Differences of accuracy or R² that agree to within this are equal apart from rounding.
SCORE_TOLERANCE = 1e-9


def compute_accuracy_interval(accuracy: float, n_rows: int) -> tuple[float, float]:
    """Return Wilson's 95% interval, which stays within [0, 1] even for an accuracy of 1."""
    z_squared = NormalDist().inv_cdf(1 - SIGNIFICANCE_LEVEL / 2) ** 2
    center = accuracy + z_squared / (2 * n_rows)
    margin = math.sqrt(z_squared / n_rows * (accuracy * (1 - accuracy) + z_squared / (4 * n_rows)))
    scale = 1 + z_squared / n_rows
    return max(0.0, (center - margin) / scale), min(1.0, (center + margin) / scale)


def compute_auc_interval(auc: float, n_positives: int, n_negatives: int) -> tuple[float, float]:
    """Return an approximate 95% interval, to 0.001: the true values that could give `auc`.

    The variance is Hanley and McNeil's in Newcombe's form, so an AUC of 1 still has an interval.
    """
    values = np.linspace(0, 1, 1001)
    overlap = (1 - values) / (2 - values) + values / (1 + values)
    variance = values * (1 - values) * (1 + ((n_positives + n_negatives) / 2 - 1) * overlap)
    margin = stats.norm.isf(SIGNIFICANCE_LEVEL / 2) * np.sqrt(variance / n_positives / n_negatives)
    plausible = np.append(values[np.abs(values - auc) <= margin], auc)
    return float(plausible.min()), float(plausible.max())


@dataclass(frozen=True)
class PairedDifference:
    """One model's score minus another's, on the same rows."""

    size: float  # correct rows for classification; R² for regression, NaN if that is undefined
    is_row_count: bool
    is_significant: bool


def compute_paired_difference(
    y: np.ndarray,
    predictions: np.ndarray,
    other_predictions: np.ndarray,
    n_classes: int,
    n_comparisons: int = 1,
    clusters: np.ndarray | None = None,
) -> PairedDifference:
    """Compare two models' predictions of `y`. All three arrays have shape (n_rows,).

    Classification uses McNemar's exact test: of the rows that only one model predicts correctly,
    chance would give each about half. Regression uses a paired t-test on the squared errors,
    which is undefined, and so not significant, if every row has the same difference.
    `n_comparisons` is the number of candidates that the other model was selected from.
    `clusters` labels the rows that depend on each other. Then each cluster is one observation,
    and the t-test is on the clusters' sums.
    """
    losses = compute_row_losses(y, predictions, n_classes)
    gains = compute_row_losses(y, other_predictions, n_classes) - losses
    if clusters is not None:
        sums = np.bincount(np.unique(clusters, return_inverse=True)[1], gains)
        margin = compute_mean_margin(sums, n_comparisons) if has_variance(sums) else math.nan
        size = int(gains.sum()) if n_classes else float(gains.mean())
        return PairedDifference(size, bool(n_classes), bool(abs(sums.mean()) > margin))
    if not n_classes:
        size = float(gains.mean())
        margin = compute_mean_margin(gains, n_comparisons) if has_variance(gains) else math.nan
        return PairedDifference(size, False, bool(abs(size) > margin))
    win_count, loss_count = int((gains > 0).sum()), int((gains < 0).sum())
    p_value = 2 * stats.binom.cdf(min(win_count, loss_count), win_count + loss_count, 0.5)
    is_significant = bool(p_value < SIGNIFICANCE_LEVEL / n_comparisons)
    return PairedDifference(win_count - loss_count, True, is_significant)


def compute_row_losses(y: np.ndarray, predictions: np.ndarray, n_classes: int) -> np.ndarray:
    """Return each row's loss, scaled so that the mean loss is 1 − accuracy, or 1 − R²."""
    if n_classes:
        return (predictions != y).astype(float)
    return (predictions - y) ** 2 / ((y - y[0]).var() or math.nan)


def compute_auc_losses(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return row losses whose mean is 1 − AUC, and whose standard error is DeLong's for the AUC.

    `probabilities` has shape (..., rows, classes), and `y` holds two or more of its column indices.
    With more than two, the AUC is the mean of each class against the rest.
    """
    classes, losses = np.unique(y), []
    for index in classes[1:] if probabilities.shape[-1] == 2 else classes:
        scores, is_positive = probabilities[..., index], y == index
        # The share of the other side's rows that score below each row; a tie counts as half.
        below = stats.rankdata(scores, axis=-1)
        for side in (is_positive, ~is_positive):
            below[..., side] -= stats.rankdata(scores[..., side], axis=-1)
            below[..., side] /= np.sum(~side)
        misordered = np.where(is_positive, 1 - below, below)
        mean = misordered[..., is_positive].mean(axis=-1, keepdims=True)
        side_shares = np.where(is_positive, is_positive.mean(), 1 - is_positive.mean())
        losses.append(mean + (misordered - mean) / side_shares)
    return np.mean(losses, axis=0)


def has_variance(differences: np.ndarray) -> bool:
    """True if the score `differences` vary by more than rounding error."""
    return bool(np.ptp(differences) > SCORE_TOLERANCE * max(1, np.abs(differences).max()))


def compute_mean_margin(
    values: np.ndarray, n_comparisons: int = 1, degrees_of_freedom: int | None = None
) -> np.ndarray:
    """Return half the 95% t interval of the mean along the last axis. NaN for a single value.

    The 5% is divided by `n_comparisons` (Bonferroni), since the best of several is biased upward.
    """
    n_values = values.shape[-1]
    if n_values < 2:
        return np.full(values.shape[:-1], math.nan)
    degrees_of_freedom = degrees_of_freedom or n_values - 1
    t_quantile = stats.t.ppf(1 - SIGNIFICANCE_LEVEL / 2 / n_comparisons, degrees_of_freedom)
    return t_quantile * values.std(axis=-1, ddof=1) / math.sqrt(n_values)


def aggregate_clusters(values: np.ndarray, clusters: np.ndarray | None) -> np.ndarray:
    """Return one value per cluster of dependent rows, along the last axis of `values`.

    They have the mean of `values`, and their standard error is its cluster-robust one.
    """
    if clusters is None:
        return values
    labels, indices = np.unique(clusters, return_inverse=True)
    mean = values.mean(axis=-1, keepdims=True)
    sums = np.apply_along_axis(lambda row: np.bincount(indices, row), -1, values - mean)
    return mean + sums * len(labels) / len(clusters)


def compute_corrected_margin(
    differences: np.ndarray,
    test_size: float,
    n_comparisons: int = 1,
    resolution: float = 0,
    is_time_split: bool = False,
) -> float:
    """Return the one-sided 95% margin of the mean of paired `differences` on repeated splits.

    The splits share rows, so their scores are not independent: Nadeau and Bengio's term
    test/train widens the margin for that. The 5% is divided by `n_comparisons` (Bonferroni).

    A few small test sets often agree by coincidence, so the standard deviation counts as at least
    `resolution`, the smallest change of a score: 1 / test rows, for accuracy. The margin is NaN
    for one split, or if all differences are equal and `resolution` is 0.

    With `is_time_split`, test periods slide over half of the rows, and neighbours are nearly
    equal. So the degrees of freedom are at most the number of periods that fit side by side.
    """
    n_splits = len(differences)
    if n_splits < 2 or not (resolution or has_variance(differences)):
        return math.nan
    variance = max(differences.var(ddof=1), resolution**2)
    variance *= 1 / n_splits + test_size / (1 - test_size)
    degrees_of_freedom = min(n_splits - 1, 1 + 0.5 / test_size if is_time_split else math.inf)
    t_quantile = stats.t.ppf(1 - SIGNIFICANCE_LEVEL / n_comparisons, degrees_of_freedom)
    return float(t_quantile * math.sqrt(variance))


def compute_error_correlation(errors: np.ndarray) -> float:
    """The mean correlation over all pairs of members. `errors` has shape (n_members, n_rows).

    Members whose error never varies have no correlation and are left out. NaN if fewer than
    two remain.
    """
    varying = errors[(errors != errors[:, :1]).any(axis=1)].astype(float)
    n_members = len(varying)
    if n_members < 2:
        return math.nan
    varying -= varying.mean(axis=1, keepdims=True)
    varying /= np.linalg.norm(varying, axis=1, keepdims=True)
    # The squared length of a sum of unit vectors is n plus all their pairwise dot products.
    total = varying.sum(axis=0)
    return float((total @ total - n_members) / (n_members * (n_members - 1)))
