"""Cross-validation of a tree's depth or pruning. No test row takes part in the choice."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from core.data.split import Split
from core.errors import InputError
from core.uncertainty import compute_corrected_margin, compute_paired_difference
from dashboard.common.experiments.budget import get_max_members
from dashboard.common.experiments.cross_validation import (
    DEFAULT_FOLDS,
    CrossValidationJob,
    FoldScores,
    run_cross_validation,
)
from dashboard.common.experiments.sweeps import get_log_spaced_counts
from dashboard.lessons.tree.experiment import MAX_DEPTH, TreeConfig
from dashboard.lessons.tree.my_split.experiment import compute_impurity
from dashboard.runtime.scheduler import compute_cached

ALPHA_DECADES, ALPHAS_PER_DECADE = 4, 4


def _get_max_candidates(split: Split) -> int:
    """Each is fitted once for each fold, and once on all training rows."""
    return get_max_members(split, n_ensembles=DEFAULT_FOLDS + 1)


def list_sweep_depths(split: Split, selected: int) -> list[int]:
    """Every depth, or as many as the work budget allows on a large table."""
    depths = list(range(1, MAX_DEPTH + 1))
    if (max_fits := _get_max_candidates(split)) < MAX_DEPTH:
        depths = get_log_spaced_counts(1, MAX_DEPTH, max_fits)
    return sorted({*depths, selected})


def list_alphas(split: Split) -> list[float]:
    """From the root's impurity, which prunes every cut, down to 0, which prunes none."""
    criterion = "gini" if split.n_classes else "squared_error"
    impurity = compute_impurity(split.y[split.train], criterion) or 1.0
    count = min(ALPHA_DECADES * ALPHAS_PER_DECADE + 1, max(3, _get_max_candidates(split) - 1))
    return [*(float(f"{a:.2g}") for a in impurity * np.logspace(0, -ALPHA_DECADES, count)), 0.0]


def validate_configs(split: Split, configs: tuple[TreeConfig, ...]) -> CrossValidationJob:
    return CrossValidationJob(split, [each.build(split) for each in configs], keep_details=True)


@dataclass(frozen=True)
class Tuning:
    """The cross-validation scores of one parameter's `values`, which run from simple to complex."""

    parameter: str
    values: Sequence[float]
    scores: FoldScores
    train_scores: FoldScores  # on the rows that each fold was fitted on
    job: CrossValidationJob | None
    error_message: str = ""  # why there is no job

    @property
    def best(self) -> float | None:
        index = self.scores.best_index
        return None if index is None else self.values[index]

    def get_mean(self, value: float) -> float:
        return float(self.scores.means[self.values.index(value)])

    def is_clearly_higher(self, best: float, other: float) -> bool:
        """A paired test on the validation rows or folds, corrected for the number of candidates."""
        if not self.job:
            return False
        split, indices = self.job.split, [self.values.index(best), self.values.index(other)]
        comparison_count = max(1, len(np.unique(self.scores.values, axis=0)) - 1)
        gaps = np.subtract(*self.scores.values[indices])
        # Rows of one group or period are not independent, and AUC is no mean over rows.
        if split.strategy != "random" or self.job.metric.needs_probabilities:
            return bool(
                gaps.mean() > compute_corrected_margin(gaps, 1 / DEFAULT_FOLDS, comparison_count)
            )
        predictions = np.array([self.job.get_predictions(index) for index in indices])
        rows = np.flatnonzero(~np.isnan(predictions).any(axis=0))
        first, second = predictions[:, rows]
        difference = compute_paired_difference(
            split.y[rows], first, second, split.n_classes, comparison_count
        )
        return difference.is_significant and difference.size > 0

    def fits_training_rows_better(self, value: float, other: float) -> bool:
        means = self.train_scores.means
        return bool(means[self.values.index(value)] > means[self.values.index(other)])


def tune_tree(split: Split, config: TreeConfig, parameter: str, values: Sequence[float]) -> Tuning:
    """A table that cannot be cross-validated gets undefined scores, and the reason."""
    changes: list[dict[str, Any]] = [{parameter: value} for value in values]
    configs = tuple(replace(config, **change) for change in changes)
    try:
        job = compute_cached(validate_configs, split, configs)
    except InputError as error:
        undefined = FoldScores(np.full((len(values), 1), math.nan))
        return Tuning(parameter, values, undefined, undefined, None, str(error))
    return Tuning(parameter, values, run_cross_validation(job), job.get_train_scores(), job)
