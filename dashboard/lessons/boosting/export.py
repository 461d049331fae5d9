"""The boosting lesson's scripts."""

from collections.abc import Callable, Mapping
from functools import partial
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from core.data.split import Split
from dashboard.common.evidence import Evidence
from dashboard.common.experiments.cross_validation import DEFAULT_FOLDS, compute_means
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.metrics import find_rare_class
from dashboard.common.experiments.predictors import EnsemblePredictor
from dashboard.common.export.bagged import create_model
from dashboard.common.export.cross_validation import (
    add_fold_inputs_step,
    cross_validate_stages,
    score_stage_aucs,
)
from dashboard.common.export.evidence import add_evidence_step
from dashboard.common.export.rare_class import add_rare_class_step
from dashboard.common.export.script import Script
from dashboard.common.export.steps import (
    add_baseline_step,
    add_split_steps,
    create_score_statements,
)
from dashboard.common.export.tables import append_unlabeled_rows, create_predictions_table
from dashboard.lessons.boosting.early_stopping import EarlyStopping, find_best_size
from dashboard.lessons.boosting.experiment import BoostingComparison, BoostingExperiment
from dashboard.lessons.boosting.next_tree import AdaBoostTree, ClassScoreTree, NextTree

# Adds the steps for one view's own result. They may use the script's `model` and `baseline`.
type Addition = Callable[[Script], None]


def write_stage_script(experiment: BoostingExperiment, size: int, tree: NextTree | None) -> str:
    script = _create_script(experiment, size)
    add_rare_class_step(script, experiment.split, {"Test": t"model"})
    if not tree:
        return script.render()
    script.add_step("The next tree", "With the same seed, a longer run starts with the same trees.")
    script.add_code(_format_longer_fit(size + 1))
    match tree:
        case AdaBoostTree():
            script.add_code(
                t"""print("Next tree's weighted error:", longer.estimator_errors_[-1])""",
                t"""print("Next tree's say:", longer.estimator_weights_[-1])""",
            )
        case ClassScoreTree(class_index=index):
            script.add_code(
                t"is_class = y_train == model.classes_[{index}]",
                t"residuals = is_class - model.predict_proba(X_train)[:, {index}]",
                t'print("Mean absolute residual:", np.mean(np.abs(residuals)))',
                t"next_tree = longer.estimators_[-1, {tree.tree_index}]  # fitted to residuals",
                t'print("Rows raised:", np.sum(next_tree.predict(X_train) > 0))',
            )
        case _:
            script.add_code(
                t"residuals = y_train - model.predict(X_train)  # what the next tree is fitted to",
                t'print("Mean squared residual:", np.mean(residuals**2))',
                *create_score_statements(experiment.split, t"longer", "Next train", "Next test"),
            )
    return script.render()


def write_prediction_script(experiment: BoostingExperiment, size: int, addition: Addition) -> str:
    script = _create_script(experiment, size)
    addition(script)
    return script.render()


def write_comparison_script(
    comparison: BoostingComparison, evidence: Evidence | None, addition: Addition | None = None
) -> str:
    split, baseline = comparison.experiment.split, comparison.baseline
    stage = comparison.baseline_stage
    train_label, test_label = f"{baseline.title}'s train", f"{baseline.title}'s test"
    script = _create_script(comparison.experiment, comparison.stage.size)
    script.add_step(baseline.title, baseline.description)
    script.add_code(
        t"baseline = {create_model(split, baseline.config, stage.size, stage.needs_workaround)}",
        t"baseline.fit(X_train, y_train)",
        *create_score_statements(split, t"baseline", train_label, test_label),
    )
    add_rare_class_step(script, split, {"Test": t"model", test_label: t"baseline"})
    add_evidence_step(script, evidence, t"model", t"baseline")
    if addition:
        addition(script)
    return script.render()


def create_table(
    boosting: IncrementalEnsemble, size: int, predictions: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """The Predictions CSV, with the probabilities of the first `size` stages."""
    probabilities = {"boosting P({})": partial(boosting.predict_split_proba, size)}
    table = create_predictions_table(boosting.split, predictions, probabilities)
    return append_unlabeled_rows(table, EnsemblePredictor(boosting, size, "boosting"))


def create_comparison_table(comparison: BoostingComparison) -> pd.DataFrame:
    return create_table(comparison.boosting, comparison.stage.size, comparison.predictions)


def add_error_curves(
    script: Script, split: Split, stage_count: int, stopping: EarlyStopping | None
) -> None:
    scorer = compute_staged_errors if find_rare_class(split) is None else compute_staged_auc_errors
    script.add_step("Error at each stage", "The staged methods predict after 1, 2, 3… stages.")
    statements = [
        _format_longer_fit(stage_count),
        t'print("Train error by stage:", {scorer}(longer, X_train, y_train))',
    ]
    if split.n_test:
        statements.append(t'print("Test error by stage:", {scorer}(longer, X_test, y_test))')
    script.add_code(*statements)
    if not stopping:
        return
    add_fold_inputs_step(script, split, DEFAULT_FOLDS, needs_scaling=False)
    script.add_step("Early stopping", "Cross-validation chooses the stage, without the test rows.")
    script.add_code(
        t"booster = {clone}(model).set_params(n_estimators={len(stopping.errors)})",
        t"fold_errors = {cross_validate_stages}(\n"
        t"    booster, preprocessors, X_raw, y_train, folds, {scorer}\n)",
        t"cv_errors = {compute_means}(fold_errors)",
        t'print("Cross-validation error by stage:", cv_errors.tolist())',
        t'print("Best stage:", {find_best_size}(cv_errors))',
    )


def compute_staged_errors(model: Any, X: np.ndarray, y: np.ndarray) -> list[float]:
    """After each stage: the share of misclassified rows, or the mean squared error."""
    if is_classifier(model):
        return [float(np.mean(predicted != y)) for predicted in model.staged_predict(X)]
    return [float(np.mean((predicted - y) ** 2)) for predicted in model.staged_predict(X)]


def compute_staged_auc_errors(model: Any, X: np.ndarray, y: np.ndarray) -> list[float]:
    """After each stage: 1 - AUC."""
    return [float(1 - auc) for auc in score_stage_aucs(model, X, y)]


def _create_script(experiment: BoostingExperiment, size: int) -> Script:
    split, config = experiment.split, experiment.config
    script = Script(config.title)
    add_split_steps(script, split, experiment.split_settings, needs_scaling=False)
    script.add_step("Boosting", "Fit the trees one after another, and score them together.")
    script.add_code(
        t"model = {config.build(split, size)}",
        t"model.fit(X_train, y_train)",
        *create_score_statements(split, t"model"),
    )
    add_baseline_step(script, split)
    return script


def _format_longer_fit(size: int) -> Template:
    return t"longer = {clone}(model).set_params(n_estimators={size}).fit(X_train, y_train)"
