"""Metrics and ensembles, with scikit-learn's names and results."""

from core.bagging import BaggingClassifier, BaggingRegressor
from core.boosting import AdaBoostClassifier, GradientBoostingClassifier, GradientBoostingRegressor
from core.errors import InputError
from core.forest import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from core.linear import LinearRegression, SimpleLinearRegression
from core.metrics import (
    accuracy_score,
    balanced_accuracy_score,
    mean_absolute_error,
    mean_squared_error,
    precision_score,
    r2_score,
    recall_score,
    roc_auc_score,
    roc_curve,
    root_mean_squared_error,
)
from core.stacking import StackingClassifier, StackingRegressor
from core.theory import majority_accuracy
from core.voting import VotingClassifier, VotingRegressor

# These import the table reader and its dependencies, so they load on first use.
lazy from core.data.loading import load_data
lazy from core.data.reading import read_table

__all__ = [
    "AdaBoostClassifier",
    "BaggingClassifier",
    "BaggingRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "InputError",
    "LinearRegression",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "SimpleLinearRegression",
    "StackingClassifier",
    "StackingRegressor",
    "VotingClassifier",
    "VotingRegressor",
    "accuracy_score",
    "balanced_accuracy_score",
    "load_data",
    "majority_accuracy",
    "mean_absolute_error",
    "mean_squared_error",
    "precision_score",
    "r2_score",
    "read_table",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "root_mean_squared_error",
]
