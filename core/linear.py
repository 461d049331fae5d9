"""Linear regression by least squares."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import svd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from core._internal.base import Regressor
from core._internal.validation import check_number_pair, check_numbers
from core.errors import InputError, reraise_as_input_error

EPSILON = float(np.finfo(float).eps)


class SimpleLinearRegression(Regressor, BaseEstimator):
    """The line y = slope · x + intercept. x has shape (n,) or (n, 1).

    slope = Σ(x − x̄)(y − ȳ) / Σ(x − x̄)², and the line passes through (x̄, ȳ).
    As in scikit-learn, `coef_` is an array: [slope].
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        x, target = check_number_pair(X, y, names=("x", "y"))
        x_range = np.ptp(x)
        if x_range == 0:
            raise InputError(
                "x is constant: every training row has the same value, so no slope fits better "
                "than another. Choose a feature that varies."
            )
        x_deviations = (x - x.mean()) / x_range  # of size 1, so that squares cannot overflow
        y_deviations = target - target.mean()
        slope = (x_deviations @ y_deviations) / (x_deviations @ x_deviations) / x_range
        self.coef_ = np.array([slope])
        self.intercept_ = float(target.mean() - slope * x.mean())
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.coef_[0] * check_numbers(X, "x") + self.intercept_


class LinearRegression(Regressor, BaseEstimator):
    """y = X · coef_ + intercept_, with the least squared error. X has shape (n, features).

    `rank_` is below the number of features when some of them are redundant.
    """

    def __init__(self, *, fit_intercept: bool = True) -> None:
        self.fit_intercept = fit_intercept

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        with reraise_as_input_error():
            columns, target = validate_data(self, X, y, dtype=float, y_numeric=True)
        target = check_numbers(target, "y")
        x_means = columns.mean(axis=0) if self.fit_intercept else np.zeros(columns.shape[1])
        y_mean = target.mean() if self.fit_intercept else 0.0
        is_informative = np.ptp(columns, axis=0) > 0 if self.fit_intercept else columns.any(axis=0)
        self.coef_, self.rank_ = np.zeros(columns.shape[1]), 0
        if is_informative.any():
            self.coef_[is_informative], self.rank_ = _solve_least_squares(
                columns if is_informative.all() else columns[:, is_informative],
                x_means[is_informative],
                target - y_mean,
            )
        self.intercept_ = float(y_mean - x_means @ self.coef_)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        with reraise_as_input_error():
            columns = validate_data(self, X, dtype=float, reset=False)
        return columns @ self.coef_ + self.intercept_


def _solve_least_squares(X: np.ndarray, means: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the minimum-norm solution of (X − means) · coefficients ≈ y, and the rank."""
    centred = np.subtract(X, means, order="F")  # in this order, the SVD needs no copy of it
    # On a common scale, a column of small numbers is not mistaken for rounding error.
    scales = np.abs(centred).max(axis=0)
    centred /= scales
    left_vectors, singular_values, right_vectors = svd(
        centred, full_matrices=False, overwrite_a=True
    )

    # A singular value below the rounding error of the columns that it mixes counts as zero:
    # x and x + 2 differ, once centred, by rounding alone.
    largest = np.maximum(X.max(axis=0), -X.min(axis=0))
    column_rounding = EPSILON * largest / scales * np.sqrt(len(X))
    noise = np.abs(right_vectors) @ column_rounding + EPSILON * max(X.shape) * singular_values[0]
    is_above_noise = singular_values > noise
    coefficients = right_vectors[is_above_noise].T @ (
        (y @ left_vectors)[is_above_noise] / singular_values[is_above_noise]
    )
    return coefficients / scales, int(is_above_noise.sum())
