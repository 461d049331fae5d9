"""One model's fold scores, its validation and learning curves, and its test score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from core.data.resampling import create_folds
from core.data.split import Split
from core.data.splitters import IndexPair
from core.errors import InputError
from dashboard.common.experiments.cross_validation import (
    CrossValidationJob,
    FoldScores,
    Stages,
    predict_output,
)
from dashboard.common.experiments.metrics import find_rare_class, get_leading_metric
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.lessons.validation.sweeps import Sweep
from dashboard.runtime.jobs import GeneratorJob, create_single_step_job
from dashboard.runtime.scheduler import compute_cached, run_jobs

TRAIN_SHARES = (0.0625, 0.125, 0.25, 0.5, 0.75, 1.0)  # of each fold's training rows
HALF_INDEX = TRAIN_SHARES.index(0.5)


@dataclass(frozen=True)
class Experiment:
    settings: SplitSettings
    split: Split
    sweep: Sweep
    value: int
    n_folds: int

    def build_model(self) -> Any:
        return self.sweep.build(self.split, self.value)

    def get_job(self, share: float = 1.0) -> CrossValidationJob:
        """Cross-validates the selected value on a `share` of each fold's training rows."""
        arguments = self.split, self.sweep, self.value, self.n_folds, share
        return compute_cached(create_value_job, *arguments)


@dataclass(frozen=True, eq=False)
class Curve:
    """Scores along `x`, on the folds that are done. Entry `index` is the selected model."""

    x: Sequence[int]
    validation: FoldScores
    train: FoldScores
    index: int
    job: CrossValidationJob  # the one that has the selected model
    candidate_index: int  # of the selected model in `job`

    @property
    def predictions(self) -> np.ndarray:
        return self.job.get_predictions(self.candidate_index)


class HeldOutResult(NamedTuple):
    """The selected model, refitted on all training rows."""

    score: float  # on the test rows
    predictions: np.ndarray  # on every row of the split
    rare_probabilities: np.ndarray  # likewise, of the rare class; empty without one

    @property
    def nbytes(self) -> int:
        return self.predictions.nbytes + self.rare_probabilities.nbytes


def subsample_folds(folds: list[IndexPair], share: float) -> list[IndexPair]:
    """Keep a `share` of each fold's training rows. They are shuffled, so a prefix is a sample."""
    return [(train[: math.ceil(share * len(train))], validation) for train, validation in folds]


def create_value_job(
    split: Split, sweep: Sweep, value: int, n_folds: int, share: float
) -> CrossValidationJob:
    folds = subsample_folds(create_folds(split, n_folds), share)
    return CrossValidationJob(split, [sweep.build(split, value)], folds, keep_details=True)


def create_sweep_job(split: Split, sweep: Sweep, n_folds: int) -> CrossValidationJob:
    models = [sweep.build(split, value) for value in sweep.values]
    candidates = Stages(models[-1]) if sweep.parameter == "n_estimators" else models
    return CrossValidationJob(split, candidates, n_folds, keep_details=True)


def compute_fold_scores(experiment: Experiment) -> Curve:
    """A curve with one point, for the selected value."""
    job = experiment.get_job()
    validation, train = map(FoldScores, _collect_scores([job]))
    return Curve([experiment.value], validation, train, 0, job, 0)


def compute_validation_curve(experiment: Experiment) -> Curve:
    """A selected value between those of the sweep gets a job of its own."""
    sweep, value = experiment.sweep, experiment.value
    jobs = [compute_cached(create_sweep_job, experiment.split, sweep, experiment.n_folds)]
    values = list(sweep.values)
    candidate_index = values.index(value) if value in values else 0
    if value not in values:
        jobs.append(experiment.get_job())
        values.append(value)
    validation, train = (FoldScores(each[np.argsort(values)]) for each in _collect_scores(jobs))
    values.sort()
    return Curve(values, validation, train, values.index(value), jobs[-1], candidate_index)


def compute_learning_curve(experiment: Experiment) -> Curve:
    """`x` is the mean number of rows that a fold's model learns from."""
    jobs = [experiment.get_job(share) for share in TRAIN_SHARES]
    row_counts = [round(sum(len(train) for train, _ in j.folds) / len(j.folds)) for j in jobs]
    validation, train = map(FoldScores, _collect_scores(jobs))
    return Curve(row_counts, validation, train, len(jobs) - 1, jobs[-1], 0)


def compute_doubling_gains(curve: Curve) -> np.ndarray:
    """For each fold of a learning curve, the score with all rows minus that with half of them."""
    return curve.validation.values[-1] - curve.validation.values[HALF_INDEX]


def fit_final_model(split: Split, sweep: Sweep, value: int) -> GeneratorJob[HeldOutResult]:
    def fit() -> HeldOutResult:
        X, metric = split.get_transformed_features(needs_scaling=False), get_leading_metric(split)
        model = sweep.build(split, value).fit(X[split.train], split.y[split.train])
        predictions, votes = output = predict_output(split, metric, model, X)
        score = output.compute_score(metric, split.y, split.test)
        rare_votes = np.empty(0) if votes is None else votes[:, find_rare_class(split)].copy()
        return HeldOutResult(score, predictions, rare_votes)

    return create_single_step_job(fit)


def _collect_scores(jobs: Sequence[CrossValidationJob]) -> tuple[np.ndarray, np.ndarray]:
    """Run `jobs`. Returns their validation and training scores, on the folds that all have done."""
    split, n_folds = jobs[0].split, len(jobs[0].folds)
    for min_done in (1, n_folds):  # the first folds may be undefined, and a later one not
        done = run_jobs(split, jobs, n_folds, min_done)
        validation = np.vstack([job.get_scores().values[:, :done] for job in jobs])
        if not np.isnan(validation[-1]).all():
            return validation, np.vstack([j.get_train_scores().values[:, :done] for j in jobs])
    raise InputError(
        f"{jobs[0].metric.label} is undefined in every fold: the target does not vary among the "
        "rows that a fold scores or learns from. Use fewer folds, or more rows."
    )
