"""Functions that most scripts copy. Students read them, so they use plain scikit-learn.

A script prints each card as "label: value", with the card's label ("²" as "2") and exact value.
"""

import json
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score, mean_absolute_error, mean_squared_error, r2_score
from sklearn.preprocessing import StandardScaler
from sklearn.tree import export_text

from dashboard.common.experiments.bias_variance import estimate_bias_variance


def load_table(text: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The features and the target, which is the last column."""
    table = pd.DataFrame(json.loads(text))
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy()


def load_column(text: str) -> np.ndarray:
    return pd.DataFrame(json.loads(text)).to_numpy().ravel()


def compute_r2(y: np.ndarray, predicted: np.ndarray) -> float:
    """R² is undefined if y is constant, where scikit-learn would give 0 or 1."""
    return r2_score(y, predicted) if np.ptp(y) else np.nan


def predict_probabilities(model: Any, X: np.ndarray) -> np.ndarray:
    """One column per class. A model without probabilities gives the shares of its votes."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    if hasattr(model, "voting"):  # a hard vote, whose transform gives each member's class index
        ballots = np.eye(len(model.classes_))[model.transform(X)]
        return np.average(ballots, axis=1, weights=model.weights)
    return (model.predict(X)[:, None] == model.classes_).astype(float)


def print_accuracy(name: str, y: np.ndarray, predicted: np.ndarray) -> None:
    print(name, "accuracy:", accuracy_score(y, predicted))


def print_errors(name: str, y: np.ndarray, predicted: np.ndarray) -> None:
    mse = mean_squared_error(y, predicted)
    print(name, "MSE:", mse)
    print(name, "RMSE:", np.sqrt(mse))
    print(name, "MAE:", mean_absolute_error(y, predicted))
    print(name, "R2:", compute_r2(y, predicted))


def print_residual_sizes(name: str, y: np.ndarray, predicted: np.ndarray) -> None:
    print(name, "median miss:", np.median(np.abs(y - predicted)))
    print(name, "largest miss:", np.max(np.abs(y - predicted)))


def score_baseline(y_train: np.ndarray, y_test: np.ndarray) -> float:
    """The test accuracy of always predicting the most frequent training class."""
    return DummyClassifier().fit(None, y_train).score(None, y_test)


def print_mistakes(
    labels: Sequence[str], y: np.ndarray, first: np.ndarray, second: np.ndarray
) -> None:
    """Count the rows where only the first prediction is wrong, both, or only the second."""
    first_wrong, second_wrong = first != y, second != y
    print(labels[0].format(np.sum(first_wrong & ~second_wrong)))
    print(labels[1].format(np.sum(first_wrong & second_wrong)))
    print(labels[2].format(np.sum(~first_wrong & second_wrong)))


def print_bias_variance(
    name: str, model: Any, samples: list, x: np.ndarray, true_y: np.ndarray
) -> None:
    """Fit the model to each sample, and compare its curves with the true one."""
    curves = [clone(model).fit(X, y).predict(x[:, None]) for X, y in samples]
    bias_squared, variance = estimate_bias_variance(np.array(curves) - true_y)
    print(name, "bias2:", bias_squared)
    print(name, "variance:", variance)


def unscale_thresholds(tree: Any, scaler: StandardScaler) -> Any:
    """A copy of the tree with its thresholds in the table's own units."""
    tree = deepcopy(tree)
    is_split = tree.tree_.feature >= 0
    features = tree.tree_.feature[is_split]
    tree.tree_.threshold[is_split] *= scaler.scale_[features]
    tree.tree_.threshold[is_split] += scaler.mean_[features]
    return tree


def print_tree(tree: Any, **options: Any) -> None:
    print("Depth:", tree.get_depth())
    print("Leaves:", tree.get_n_leaves())
    print(export_text(tree, max_depth=tree.get_depth(), **options))
