"""Find the few features that predict a target almost perfectly, with small models on a sample.

This is no proof of leakage, so it changes nothing: the user is asked.
"""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from core.data.leakage import standardize
from core.data.preprocessing import MAX_CLASSES

MIN_SKILL = 0.95  # the share of the baseline's error that is removed; R² for a number
MIN_SHORTLIST_SKILL = 0.7  # lower, since the shortlist may include noise features
MAX_GROUP_SIZE, MAX_GROUPS = 5, 3
MIN_ROWS, MAX_ROWS, MAX_CELLS = 30, 2000, 100_000
FOLD_COUNT = 5


def find_perfect_predictors(
    features: pd.DataFrame, target: pd.Series, is_classification: bool
) -> list[list[str]]:
    """Return disjoint groups of column names, each of which alone reaches `MIN_SKILL`.

    `features` holds numbers and text. `target` has no missing values.
    """
    if features.shape[1] < 2 or len(target) < MIN_ROWS:
        return []
    row_count = min(MAX_ROWS, MAX_CELLS // features.shape[1])
    rows = np.random.default_rng(0).permutation(len(target))[:row_count]
    y = _encode_column(target.iloc[rows])
    if is_classification:
        y = np.unique(y, return_inverse=True)[1]
        if y.max() >= MAX_CLASSES or len(y) - np.bincount(y).max() < FOLD_COUNT:
            return []
    elif np.ptp(y := standardize(y)) == 0:
        return []
    X = standardize(np.column_stack([_encode_column(c) for _, c in features.iloc[rows].items()]))
    names, groups = features.columns, list[list[str]]()
    while len(names) and len(groups) < MAX_GROUPS:
        candidates = (_find_group(model, X, y) for model in _create_models(y, is_classification))
        if not (group := min(filter(None, candidates), key=len, default=None)):
            break
        groups.append(list(names[sorted(group)]))
        names, X = names.delete(group), np.delete(X, group, axis=1)
    return groups


def _encode_column(column: pd.Series) -> np.ndarray:
    """Missing numbers get the median, as in the lessons. Categories get integer codes."""
    if not is_numeric_dtype(column):
        return column.factorize()[0].astype(float)
    return column.fillna(column.median() if column.count() else 0).to_numpy(float)


def _create_models(y: np.ndarray, is_classification: bool) -> list[Any]:
    """A tree finds rules such as "a or b", and a linear model finds sums."""
    if not is_classification:
        return [DecisionTreeRegressor(max_depth=12, random_state=0), Ridge(alpha=0.1)]
    tree = DecisionTreeClassifier(max_depth=12, random_state=0)
    return [tree, LogisticRegression(alpha=0.01, max_iter=1000)] if y.max() == 1 else [tree]


def _find_group(model: Any, X: np.ndarray, y: np.ndarray) -> list[int]:
    """Return the indices of a minimal set of columns that reaches `MIN_SKILL`; empty if none."""
    # Among many columns some fit by chance, so a wide table is ranked on half of its rows.
    is_wide = X.shape[1] > len(y) / 2
    rows = np.argsort(y, kind="stable")[:: 2 if is_wide else 1]
    model.fit(X[rows], y[rows])
    importances = np.abs(model.coef_ if hasattr(model, "coef_") else model.feature_importances_)
    shortlist = np.argsort(-importances.ravel(), kind="stable")[:MAX_GROUP_SIZE].tolist()
    if _compute_skill(model, X[:, shortlist], y) < MIN_SHORTLIST_SKILL:
        return []
    prefixes = (shortlist[:size] for size in range(1, len(shortlist) + 1))
    sufficient = (each for each in prefixes if _compute_skill(model, X[:, each], y) >= MIN_SKILL)
    group: list[int] = next(sufficient, [])
    for index in group[:-1]:
        others = [other for other in group if other != index]
        if _compute_skill(model, X[:, others], y) >= MIN_SKILL:
            group = others
    return group


def _compute_skill(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    """Return 1 - (cross-validated error) / (error of the best constant prediction)."""
    folds = np.argsort(np.argsort(y, kind="stable")) % FOLD_COUNT  # stratified by `y`
    predictions = cross_val_predict(model, X, y, cv=PredefinedSplit(folds))
    if y.dtype.kind == "f":
        return float(1 - np.mean((predictions - y) ** 2) / y.var())
    return float(1 - (predictions != y).sum() / (len(y) - np.bincount(y).max()))
