"""Detect target leakage: features computed from the target, or from which it was computed.

A legitimate feature, however strong, has rows that deviate from its relation to the target.
A leaking feature has none.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy.stats import entropy

MIN_INFORMATION_NATS = 12  # A chance match has a probability of about exp(-12).
MAX_UNEXPLAINED_VARIANCE = 1e-5  # as a fraction; below it, a formula counts as exact
MAX_ROUNDING_VARIANCE = 0.2  # as a fraction; the most that rounding may leave unexplained
MIN_ROUNDED_VALUES = 8  # With fewer distinct values, any close fit is within rounding.
MAX_DECIMALS = 6


def is_deterministic_relation(feature: pd.Series, target: pd.Series) -> bool:
    """Return whether one series is a relabelling, monotonic transform or binning of the other."""
    is_present = feature.notna() & target.notna()
    feature, target = feature[is_present], target[is_present]
    n_feature_values, n_target_values = feature.nunique(), target.nunique()
    if min(n_feature_values, n_target_values) < 2:
        return False
    if (
        n_feature_values == n_target_values <= len(target) / 2
        and (target.groupby(feature).nunique() == 1).all()
    ):
        return True
    degrees_of_freedom = len(target) - sum(
        column.nunique() for column in (feature, target) if not is_numeric_dtype(column)
    )
    if (
        degrees_of_freedom
        * entropy((feature if n_feature_values < n_target_values else target).value_counts())
        < MIN_INFORMATION_NATS
    ):
        return False
    if not is_numeric_dtype(feature) and (target.groupby(feature).nunique() == 1).all():
        return True
    continuous, binned = (
        (target, feature) if n_feature_values < n_target_values else (feature, target)
    )
    # A text target may determine a legitimate feature, as species determines "has feathers".
    return is_numeric_dtype(continuous) and _is_binning_of(binned, continuous)


def _is_binning_of(binned: pd.Series, continuous: pd.Series) -> bool:
    """Return whether thresholds on `continuous` determine the values of `binned`."""
    ranges = continuous.groupby(binned).agg(["min", "max", "size"]).sort_values(["min", "max"])
    upper_bounds, lower_bounds = ranges["max"].to_numpy()[:-1], ranges["min"].to_numpy()[1:]
    is_monotonic = ranges.index.is_monotonic_increasing or ranges.index.is_monotonic_decreasing
    if (upper_bounds > lower_bounds).any() or (is_numeric_dtype(binned) and not is_monotonic):
        return False
    n_on_threshold = continuous.isin(
        upper_bounds[upper_bounds == lower_bounds]
    ).sum()  # caused by rounding
    if n_on_threshold > (len(continuous) - ranges["size"].max()) / 4:
        return False
    if is_numeric_dtype(binned) and len(ranges) > len(continuous) / 2:
        # Two trending series are monotonically related, and so are a grid and a noisy response
        # to it. Both cases require an exact formula.
        is_sorted = continuous.is_monotonic_increasing or continuous.is_monotonic_decreasing
        if not is_sorted and not (has_regular_steps(continuous) and has_regular_steps(binned)):
            return True
        pairs = product(
            _list_log_transforms(continuous.to_numpy(float)),
            _list_log_transforms(binned.to_numpy(float)),
        )
        return any(_find_exact_terms(x[:, None], y).any() for x, y in pairs)
    # Binned values lie close to their thresholds; well-separated classes (Iris) do not.
    values = np.unique(continuous)
    inner_gaps = np.diff(values)[~np.isin(values[:-1], upper_bounds)]
    is_close = (
        lower_bounds - upper_bounds
        <= 2 * (inner_gaps if len(inner_gaps) else lower_bounds - upper_bounds).max()
    )
    return bool((is_close | (upper_bounds <= 0) & (lower_bounds >= 0)).all())


def has_regular_steps(column: pd.Series) -> bool:
    """Return whether the sorted values form a grid: a straight one with noise, or a smooth one.

    Sorted random values stray several gaps from a line, and the median ratio of the smaller to the
    larger of two adjacent gaps is 1/3.
    """
    values = np.sort(column.to_numpy(float))
    gaps, ranks = np.diff(values), np.arange(len(values))
    if len(gaps) < 2:
        return False
    if np.std(values - np.polyval(np.polyfit(ranks, values, 1), ranks)) < 0.5 * gaps.mean():
        return True
    smaller, larger = np.sort([gaps[1:], gaps[:-1]], axis=0)
    return bool(gaps.all() and np.median(smaller / larger) > 0.5)


def find_formulas(features: pd.DataFrame, target: pd.Series) -> Iterator[tuple[list[str], bool]]:
    """Yield (column names, is_sum) for each group whose weighted sum or product equals `target`."""
    is_present = features.notna()
    if is_present.all(axis="columns").sum() < 2 * features.shape[1] + 5:
        features = features.loc[:, is_present.all()]
    rows = features.notna().all(axis="columns") & target.notna()
    features, y = features[rows], target[rows].to_numpy(float)
    for is_sum in (True, False) if (y > 0).all() else (True,):
        if not is_sum:
            features, y = np.log(features.loc[:, (features > 0).all()]), np.log(y)
        while (terms := _select_minimal_terms(features.to_numpy(float), y)).size:
            yield list(features.columns[terms]), is_sum
            features = features.drop(columns=features.columns[terms])


def _select_minimal_terms(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return column indices by forward selection, since lstsq weights all collinear columns."""
    candidates = np.flatnonzero(_find_exact_terms(X, y))
    if not candidates.size:
        return candidates
    standardized = standardize(np.c_[X[:, candidates], y])
    covariance = (
        standardized.T @ standardized / len(y)
    )  # residual covariance, given the selected columns
    selected: list[int] = []
    tolerance = _compute_tolerance(X[:, candidates], y)
    while covariance[-1, -1] > tolerance and len(selected) < len(candidates):
        best_index = (
            covariance[-1, :-1] ** 2 / np.maximum(covariance.diagonal()[:-1], 1e-9)
        ).argmax()
        covariance = covariance - np.outer(covariance[best_index], covariance[best_index]) / max(
            covariance[best_index, best_index], 1e-9
        )
        selected.append(candidates[best_index])
    subset = np.unique(selected)
    return subset[terms] if (terms := _find_exact_terms(X[:, subset], y)).any() else candidates


def _find_exact_terms(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a mask of the columns in an exact least-squares fit; all False if there is none."""
    degrees_of_freedom = len(y) - X.shape[1] - 1
    if degrees_of_freedom < 5 or not X.size or y.min() == y.max():
        return np.zeros(X.shape[1], bool)
    standard_X, standard_y = standardize(X), standardize(y)
    weights = np.linalg.lstsq(standard_X, standard_y, rcond=1e-9)[0]
    unexplained = ((standard_y - standard_X @ weights) ** 2).sum() / degrees_of_freedom
    standard_error = np.sqrt(unexplained / degrees_of_freedom)
    is_term = np.abs(weights) > max(min(5 * np.sqrt(unexplained), 0.02), 6 * standard_error) + 1e-6
    # Rounding explains an inexact sum only: one feature that fits as closely may just be strong.
    is_sum = is_term.sum() > 1
    tolerance = _compute_tolerance(X[:, is_term], y) if is_sum else MAX_UNEXPLAINED_VARIANCE
    return is_term & (unexplained < tolerance)


def _compute_tolerance(terms: np.ndarray, y: np.ndarray) -> float:
    """Return the fraction of the variance of `y` that an exact sum of `terms` can leave.

    Rounding to a step h adds a variance of h²/12: once for `y`, and once for each term with the
    same step. The factor 2 allows for sampling error.
    """
    if len(np.unique(y)) < MIN_ROUNDED_VALUES:
        return MAX_UNEXPLAINED_VARIANCE
    step = _find_rounding_step(y)
    rounded_count = 1 + sum(_find_rounding_step(term) == step for term in terms.T)
    variance = 2 * rounded_count * step**2 / 12 / y.var()
    return float(np.clip(variance, MAX_UNEXPLAINED_VARIANCE, MAX_ROUNDING_VARIANCE))


def _find_rounding_step(values: np.ndarray) -> float:
    """Return 0.01 for values with two decimals; 0 for more than `MAX_DECIMALS`."""
    for decimals in range(MAX_DECIMALS + 1):
        if (values.round(decimals) == values).all():
            return 10.0**-decimals
    return 0.0


def standardize(values: np.ndarray) -> np.ndarray:
    std = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(std > 0, std, 1)


def _list_log_transforms(values: np.ndarray) -> list[np.ndarray]:
    """Return `values`, and log(values) and log(values + 1) where they are defined."""
    return [values, *(np.log(values + shift) for shift in (0, 1) if values.min() + shift > 0)]
