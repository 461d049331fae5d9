"""Early stopping: cross-validation on the training rows chooses the number of stages."""

from dataclasses import dataclass

import numpy as np

from core.data.split import Split
from core.errors import InputError
from core.metrics import mean_squared_error
from dashboard.common.experiments.budget import WORK_BUDGET, estimate_member_cost
from dashboard.common.experiments.cross_validation import (
    DEFAULT_FOLDS,
    CrossValidationJob,
    Stages,
    find_best_index,
)
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble, Stage
from dashboard.common.experiments.metrics import AUC, R2, Metric, get_leading_metric
from dashboard.common.experiments.scores import compare_on_test
from dashboard.lessons.boosting.experiment import BoostingConfig, BoostingExperiment
from dashboard.runtime.scheduler import compute_cached, defer_jobs

MIN_VALIDATED_STAGES = 10
# The chart's unit. The folds' mean R² cannot be converted to it.
NEGATIVE_MSE = Metric(
    "neg_mean_squared_error", "MSE", lambda y, predictions: -mean_squared_error(y, predictions)
)


@dataclass(frozen=True)
class EarlyStopping:
    errors: np.ndarray  # after each stage, the folds' mean MSE, 1 - accuracy or 1 - AUC
    best_size: int
    uses_auc: bool  # since a class is rare

    @property
    def has_minimum(self) -> bool:
        """False if the last stage is the best, since later ones may be better still."""
        return self.best_size < len(self.errors)


def find_best_size(errors: np.ndarray) -> int:
    """The first stage with the lowest error, apart from rounding."""
    return 1 + (find_best_index(-errors / (errors.max() or 1)) or 0)


def validate_stages(split: Split, config: BoostingConfig, stage_count: int) -> CrossValidationJob:
    metric = get_leading_metric(split)
    candidates = Stages(config.build(split, stage_count))
    return CrossValidationJob(split, candidates, metric=NEGATIVE_MSE if metric is R2 else metric)


def request_early_stopping(experiment: BoostingExperiment) -> EarlyStopping | None:
    """Never waits. None during a drag, until the folds are fitted, or if they cannot be."""
    split = experiment.split
    # The folds share one work budget. Together they train on each row DEFAULT_FOLDS - 1 times.
    stage_cost = (DEFAULT_FOLDS - 1) * experiment.trees_per_stage * estimate_member_cost(split)
    if (max_stage_count := WORK_BUDGET // stage_cost) < MIN_VALIDATED_STAGES:
        return None
    stage_count = min(experiment.curve_size, max_stage_count)
    try:
        job = compute_cached(validate_stages, split, experiment.config, stage_count)
    except InputError:  # too few rows for the folds, or too little memory
        return None
    if not defer_jobs(split, [job], len(job.folds)):
        return None
    errors = (1 if split.n_classes else 0) - job.get_scores().means
    if np.isnan(errors).any():
        return None
    return EarlyStopping(errors, find_best_size(errors), job.metric is AUC)


def is_overfitted(ensemble: IncrementalEnsemble, best_size: int, last: Stage) -> bool:
    """Whether `last` beats stage `best_size` on the training rows, and loses on the test rows.

    The test rows had no part in choosing `best_size`, so they give a fair significance test.
    """
    if best_size >= last.size:
        return False
    best = ensemble.get_stage(best_size)
    difference = compare_on_test(ensemble.split, best.predictions, last.predictions)
    is_worse = difference is not None and difference.is_significant and difference.size > 0
    return bool(is_worse and last.curves["train"][-1] > best.curves["train"][-1])
