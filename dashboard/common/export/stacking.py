"""The code for a stack in a script: first the functions and classes that it copies."""

from collections.abc import Callable
from string.templatelib import Template
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier, StackingRegressor

from core._internal.aggregation import predict_votes
from core.data.resampling import create_fold_splitter
from core.data.split import Split
from core.data.splitters import create_time_folds
from core.stacking import stack_predictions
from dashboard.common.experiments.stacking import N_FOLDS, build_final_estimator
from dashboard.common.export.script import Call


def create_leaky_folds(row_count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """One fold that predicts the rows it was fitted on. Unlike cv="prefit", it allows a refit."""
    rows = np.arange(row_count)
    return [(rows, rows)]


def fit_on_time_folds(stack: Any, fit: Callable[..., Any], X: np.ndarray, y: np.ndarray) -> None:
    """scikit-learn requires a prediction for every row, but time folds omit the earliest rows."""
    folds, stack.cv = stack.cv, create_leaky_folds(len(y))
    fit(X, y)  # fits the members; the final estimator is fitted again below
    stack.cv = folds
    n_classes = len(getattr(stack, "classes_", ()))
    target = np.searchsorted(stack.classes_, y) if n_classes else y
    features = [
        stack_predictions(
            predict_votes(clone(member).fit(X[earlier], target[earlier]), X[later], n_classes)
            for member in stack.estimators_
        )
        for earlier, later in folds
    ]
    validated = np.concatenate([later for _, later in folds])
    stack.final_estimator_.fit(np.concatenate(features), target[validated])


class TimeStackingClassifier(StackingClassifier):
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        fit_on_time_folds(self, super().fit, X, y)
        return self


class TimeStackingRegressor(StackingRegressor):
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        fit_on_time_folds(self, super().fit, X, y)
        return self


def create_stack_call(split: Split, members: Any, is_leaky: bool, rows: Template) -> Call:
    """Return the code of an unfitted stack of `members`, a list of (name, estimator).

    `rows` is the code for the indices of its training rows in the script's X.
    """
    classes = StackingClassifier, StackingRegressor
    if split.strategy == "time" and not is_leaky:
        classes = TimeStackingClassifier, TimeStackingRegressor
    folds = t"{create_leaky_folds}(len({rows}))" if is_leaky else _create_folds_code(split, rows)
    stack_class = classes[0] if split.n_classes else classes[1]
    return Call(stack_class, members, build_final_estimator(split), cv=folds)


def _create_folds_code(split: Split, rows: Template) -> Template:
    if split.strategy == "time":
        return t"{create_time_folds}(times[{rows}], {N_FOLDS})"
    splitter_class = type(create_fold_splitter(split, N_FOLDS))
    splitter = t"{splitter_class}({N_FOLDS}, shuffle=True, random_state=0)"
    if split.strategy == "group":
        return t"list({splitter}.split({rows}, groups=groups[{rows}]))"
    return splitter
