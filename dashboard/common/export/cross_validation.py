"""The script step that matches a `CrossValidationJob`, and the functions that it copies."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import accuracy_score, balanced_accuracy_score, get_scorer, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from core.data.split import Split
from dashboard.common.experiments.cross_validation import (
    CrossValidationJob,
    Stages,
    compute_means,
    compute_standard_errors,
    create_preprocessors,
    find_best_index,
)
from dashboard.common.experiments.metrics import AUC, R2, Metric
from dashboard.common.export.resampling import add_folds_step
from dashboard.common.export.script import Script
from dashboard.common.export.snippets import compute_r2
from dashboard.common.export.steps import create_splitter_call

PREDICTION_METRICS = {
    "accuracy": accuracy_score,
    "balanced_accuracy": balanced_accuracy_score,
    "r2": compute_r2,
}


def compute_fold_auc(y: np.ndarray, probabilities: np.ndarray, classes: np.ndarray) -> float:
    """The mean AUC of each class in y against the rest. Undefined if y has one class."""
    labels = np.unique(y)
    if len(labels) < 2:
        return np.nan
    if len(np.union1d(labels, classes)) == 2:  # both classes have the same AUC
        labels = labels[1:]
    table = pd.DataFrame(probabilities, columns=classes).reindex(columns=labels, fill_value=0)
    return float(np.mean([roc_auc_score(y == label, table[label]) for label in labels]))


def score_auc(model: Any, X: Any, y: np.ndarray) -> float:
    return compute_fold_auc(y, model.predict_proba(X), model.classes_)


def score_r2(model: Any, X: Any, y: np.ndarray) -> float:
    return compute_r2(y, model.predict(X))


def score_stage_aucs(booster: Any, X: Any, y: np.ndarray) -> list[float]:
    stages = booster.staged_predict_proba(X)
    return [compute_fold_auc(y, each, booster.classes_) for each in stages]


def score_stages(booster: Any, X: Any, y: np.ndarray, metric: Callable) -> list[float]:
    return [metric(y, predicted) for predicted in booster.staged_predict(X)]


def cross_validate_candidates(
    candidates: Sequence, preprocessors: list, X: Any, y: np.ndarray, folds: list, scorer: Any
) -> np.ndarray:
    """A row for each candidate, and a column for each fold."""
    pipelines = [make_pipeline(*preprocessors, candidate) for candidate in candidates]
    return np.array([cross_val_score(p, X, y, cv=folds, scoring=scorer) for p in pipelines])


def cross_validate_stages(
    booster: Any, preprocessors: list, X: Any, y: np.ndarray, folds: list, scorer: Callable
) -> np.ndarray:
    """A row for each number of stages, and a column for each fold, from one fit per fold."""
    scores = np.full((booster.n_estimators, len(folds)), np.nan)
    for index, (train, validation) in enumerate(folds):
        X_fit, X_validation = X.take(train, axis=0), X.take(validation, axis=0)
        with suppress(ValueError):  # a fold that cannot be fitted has no score
            for step in clone(preprocessors):
                X_fit = step.fit_transform(X_fit, y[train])
                X_validation = step.transform(X_validation)
            curve = scorer(clone(booster).fit(X_fit, y[train]), X_validation, y[validation])
            scores[:, index] = curve[-1]  # for the stages after an early stop
            scores[: len(curve), index] = curve
    return scores


def get_scorer_code(metric: Metric) -> Template:
    """The code for a function of (fitted model, X, y) that computes `metric`."""
    scorer = {AUC: score_auc, R2: score_r2}.get(metric)
    return t"{scorer}" if scorer else t"{get_scorer}({metric.key})"


def add_fold_inputs_step(script: Script, split: Split, n_folds: int, needs_scaling: bool) -> None:
    """Define `folds`, the unfitted `preprocessors`, and `X_raw`: X_train before preprocessing."""
    add_folds_step(script, split, n_folds)
    preprocessors = create_preprocessors(split, needs_scaling)
    if not preprocessors:
        script.add_code(t"X_raw, preprocessors = X_train, []")
        return
    script.add_step(
        "Preprocessing inside each fold",
        "It is learnt anew from each fold's own training rows, so no validation row leaks into it.",
    )
    if split.n_test and split.strategy == "random":
        script.add_code(t"train_rows, _ = {create_splitter_call(split, split.seed)}")
    script.add_code(
        t"X_raw = X.take(train_rows, axis=0)" if split.n_test else t"X_raw = X",
        t"preprocessors = {preprocessors}",
    )


def add_cross_validation_step(
    script: Script, job: CrossValidationJob, candidates: Template | None = None
) -> None:
    """Define `fold_scores`, `cv_means`, `cv_errors` and `best_index`, and print nothing.

    Call `add_split_steps` first. `candidates` is shorter code for the job's list of estimators,
    such as a comprehension; or for `Stages`, for its ensemble.
    """
    add_fold_inputs_step(script, job.split, len(job.folds), job.needs_scaling)
    script.add_step(
        "Cross-validation",
        "Each candidate is fitted once for each fold, and scored on the rows that it left out.",
    )
    function: Callable[..., np.ndarray]
    if isinstance(job.candidates, Stages):
        function, default = cross_validate_stages, job.candidates.ensemble
        scorer = _get_stage_scorer_code(job.metric)
    else:
        function, default = cross_validate_candidates, list(job.candidates)
        scorer = get_scorer_code(job.metric)
    script.add_code(
        t"candidates = {candidates or default}",
        t"fold_scorer = {scorer}",
        t"fold_scores = {function}(\n"
        t"    candidates, preprocessors, X_raw, y_train, folds, fold_scorer\n)",
        t"cv_means = {compute_means}(fold_scores)",
        t"cv_errors = {compute_standard_errors}(fold_scores)",
        t"best_index = {find_best_index}(cv_means)",
    )


def _get_stage_scorer_code(metric: Metric) -> Template:
    if metric is AUC:
        return t"{score_stage_aucs}"
    return t"{partial(score_stages, metric=PREDICTION_METRICS[metric.key])}"
