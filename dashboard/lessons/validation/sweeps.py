"""The settings that a student can tune, each with its model and its range on a table."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from core.data.split import Split
from dashboard.common.experiments.budget import MIN_MEMBERS, get_max_members, is_large_table
from dashboard.common.experiments.cross_validation import DEFAULT_FOLDS
from dashboard.common.experiments.estimator_configs import (
    ForestConfig,
    GradientBoostingConfig,
    count_member_models,
)
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.sweeps import get_log_spaced_counts

RANDOM_STATE = 42
MIN_FOLDS, MAX_FOLDS = 2, 10
MAX_DEPTH, MAX_DEGREE, MAX_STAGES = 20, 12, 100
MAX_TERMS, MAX_TERM_CELLS = 500, 2_000_000  # of a polynomial; cells are terms × rows × classes
MAX_FORESTS, MAX_FOREST_TREES = 8, 30
# A high learning rate, so that the validation score peaks within MAX_STAGES.
BOOSTING = GradientBoostingConfig(max_depth=2, learning_rate=0.3, random_state=RANDOM_STATE)


@dataclass(frozen=True)
class Sweep:
    parameter: str  # scikit-learn's name, which is also the query parameter
    label: str
    values: tuple[int, ...]  # those on the curve, ascending from 1
    default: int
    model_note: str
    forest_size: int = 0

    def build(self, split: Split, value: int) -> Any:
        """Return the unfitted model with `parameter` set to `value`."""
        match self.parameter:
            case "degree":
                terms = PolynomialFeatures(value, include_bias=False)
                linear = LEARNERS["linear"].build(split)
                return make_pipeline(StandardScaler(), terms, StandardScaler(), linear)
            case "max_features":
                config = ForestConfig(max_features=value, random_state=RANDOM_STATE)
                return config.build(split, self.forest_size)
            case "n_estimators":
                return BOOSTING.build(split, value)
        return LEARNERS["tree"].build(split, RANDOM_STATE, max_depth=value)


def list_sweeps(split: Split) -> dict[str, Sweep]:
    """By parameter, the sweeps that have at least two values on `split`."""
    creators = (
        _create_depth_sweep,
        _create_degree_sweep,
        _create_forest_sweep,
        _create_stage_sweep,
    )
    sweeps = (create(split) for create in creators)
    return {sweep.parameter: sweep for sweep in sweeps if len(sweep.values) > 1}


def get_max_folds(split: Split) -> int:
    """Each fold needs two rows for R², and a date or group of its own."""
    limit = min(DEFAULT_FOLDS if is_large_table(split) else MAX_FOLDS, split.n_train // 2)
    if column := split.dataset.split_column:
        code_count = len(np.unique(column.codes[split.row_indices[split.train]]))
        limit = min(limit, code_count - (split.strategy == "time"))
    return max(MIN_FOLDS, limit)


def _create_depth_sweep(split: Split) -> Sweep:
    depths = _select_values(MAX_DEPTH, get_max_members(split, n_ensembles=DEFAULT_FOLDS))
    return Sweep("max_depth", "Tree depth", depths, 10, "The model is one decision tree.")


def _create_degree_sweep(split: Split) -> Sweep:
    max_terms = min(MAX_TERMS, MAX_TERM_CELLS // (split.n_train * max(1, split.n_classes)))
    degrees = tuple(
        degree
        for degree in range(1, MAX_DEGREE + 1)
        if math.comb(len(split.columns) + degree, degree) <= max_terms
    )
    note = (
        "The model is logistic regression, with an L2 penalty, on powers and products of features."
        if split.n_classes
        else "The model is linear regression on powers and products of the features."
    )
    return Sweep("degree", "Polynomial degree", degrees, 1, note)


def _create_forest_sweep(split: Split) -> Sweep:
    tree_budget = get_max_members(split, n_ensembles=DEFAULT_FOLDS)
    forest_count = min(MAX_FORESTS, max(2, tree_budget // MIN_MEMBERS))
    counts = _select_values(len(split.columns), forest_count)
    size = min(MAX_FOREST_TREES, max(MIN_MEMBERS, tree_budget // len(counts)))
    note = f"The model is a random forest of {size} trees."
    return Sweep("max_features", "Features per split", counts, counts[-1], note, size)


def _create_stage_sweep(split: Split) -> Sweep:
    trees_per_stage = count_member_models(split, GradientBoostingConfig)
    limit = min(MAX_STAGES, get_max_members(split, n_ensembles=DEFAULT_FOLDS * trees_per_stage))
    note = (
        f"The model is gradient boosting, with depth {BOOSTING.max_depth} and learning rate "
        f"{BOOSTING.learning_rate}."
    )
    return Sweep("n_estimators", "Boosting stages", tuple(range(1, limit + 1)), limit, note)


def _select_values(maximum: int, max_count: int) -> tuple[int, ...]:
    """1 to `maximum`, or at most `max_count` of them on a geometric scale."""
    if maximum <= max_count:
        return tuple(range(1, maximum + 1))
    return tuple(get_log_spaced_counts(1, maximum, max_count))
