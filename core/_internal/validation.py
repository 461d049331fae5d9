"""Validates one-dimensional input: targets, predictions and single features."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from core.errors import InputError


def check_number_pair(
    first: ArrayLike, second: ArrayLike, names: tuple[str, str] = ("y_true", "y_pred")
) -> tuple[np.ndarray, np.ndarray]:
    """Return two finite float vectors of equal length. Small integer dtypes would overflow."""
    pair = check_numbers(first, names[0]), check_numbers(second, names[1])
    check_same_length(*pair, names)
    return pair


def check_numbers(values: ArrayLike, name: str) -> np.ndarray:
    """Return `values` as a finite float vector. `name` is used in error messages."""
    column = _check_column(values, name)
    try:
        numbers = column.astype(float, copy=False, casting=_get_casting_rule(column))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers only: {error}") from error
    # A finite sum of squares is the fastest check that every value is finite.
    if not math.isfinite(np.vdot(numbers, numbers)) and not np.isfinite(numbers).all():
        cause = "NaN (a missing value)" if np.isnan(numbers).any() else "infinity"
        raise InputError(f"{name} contains {cause}. Remove or fill those rows.")
    return numbers


def _get_casting_rule(column: np.ndarray) -> Any:
    # An object array may hold numbers; string, datetime and complex dtypes are rejected.
    return "unsafe" if column.dtype == object else "same_kind"


def check_labels(values: ArrayLike, name: str) -> np.ndarray:
    labels = _check_column(values, name)
    if labels.dtype == object and all(isinstance(label, str) for label in labels):
        return labels
    if labels.dtype == object and any(isinstance(label, str) for label in labels):
        raise InputError(f"{name} mixes text labels with numbers or NaN (missing values).")
    if labels.dtype.kind in "fO":
        labels = check_numbers(labels, name)
        if np.count_nonzero(labels != np.rint(labels)):
            raise InputError(f"{name} holds fractions, not class labels. Use MSE or R² for those.")
    return labels


def check_label_pair(y_true: ArrayLike, y_pred: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return two label vectors of equal length: both text, or both numbers."""
    actual, predicted = check_labels(y_true, "y_true"), check_labels(y_pred, "y_pred")
    check_same_length(actual, predicted)
    if isinstance(actual[0], str) != isinstance(predicted[0], str):
        raise InputError("One side has text labels and the other numbers, so none could match.")
    return actual, predicted


def check_class_probabilities(y_score: ArrayLike, n_classes: int) -> np.ndarray:
    """Return `y_score` as finite floats of shape (n_rows, `n_classes`), whose rows sum to 1."""
    table = np.asarray(y_score)
    if table.shape[1:] != (n_classes,):
        raise InputError(
            f"y_score must have one column for each of the {n_classes} classes, but its shape is "
            f"{table.shape}. If y_true lacks a class, pass labels."
        )
    probabilities = check_numbers(table.ravel(), "y_score").reshape(table.shape)
    if not np.allclose(1, probabilities.sum(axis=1)):
        raise InputError("y_score must hold probabilities: each row must sum to 1.")
    return probabilities


def _check_column(values: ArrayLike, name: str) -> np.ndarray:
    try:
        column = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must have one value a row; its rows differ in length.") from error
    if column.size == 0:
        raise InputError(f"{name} is empty. Give at least one row.")
    if column.ndim == 2 and column.shape[1] == 1:
        return column[:, 0]  # left as (n, 1), it would broadcast against (n,) into a square
    if column.ndim != 1:
        raise InputError(f"{name} must have one value a row, but its shape is {column.shape}.")
    return column


def check_same_length(
    first: np.ndarray, second: np.ndarray, names: tuple[str, str] = ("y_true", "y_pred")
) -> None:
    if len(first) != len(second):
        raise InputError(
            f"{names[0]} and {names[1]} have unequal lengths: {len(first)} and {len(second)} rows."
        )


def check_option(name: str, value: Any, options: tuple[Any, ...]) -> None:
    if value not in options:
        raise InputError(f"{name} must be one of {options}, not {value!r}.")
