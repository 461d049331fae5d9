"""The majority page's scripts and predictions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from core.data.generators import estimate_bayes_accuracy
from core.theory import compute_correct_vote_pmf, compute_majority_credit, majority_accuracy
from core.uncertainty import compute_error_correlation
from dashboard.common.experiments.bias_variance import get_fresh_seeds
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.export.bagged import create_model
from dashboard.common.export.script import Script
from dashboard.common.export.steps import add_baseline_step, add_split_steps
from dashboard.common.export.tables import create_predictions_table
from dashboard.lessons.majority.experiment import (
    EnsembleResult,
    TheoreticalMajority,
    classify_outcome,
    simulate_vote,
)


def write_theory_script(majority: TheoreticalMajority, seed: int) -> str:
    script = Script("How often a majority is right")
    script.add_step("In theory", "Add up the chances of all counts in which most voters are right.")
    script.add_code(
        t"n, p = {majority.n_voters}, {majority.p}",
        t"ties, correlation = {majority.ties}, {majority.correlation}",
        t"{print_theory}(n, p, ties, correlation)",
    )
    script.add_step("One vote", "The voters answer one question. Another seed gives another vote.")
    script.add_code(
        t"probability, is_correct = {simulate_vote}(n, p, correlation, seed={seed})",
        t'print("Right in this vote:", is_correct.sum())',
    )
    return script.render()


def write_ensemble_script(settings: SplitSettings, result: EnsembleResult) -> str:
    ensemble, size = result.ensemble, result.theory.n_voters
    split, config = ensemble.split, ensemble.config
    script = Script("A bagged ensemble's hard votes, against the theory")
    add_split_steps(script, split, settings, LEARNERS[config.estimator].needs_scaling)
    script.add_step("The members", "Note which test rows each member gets right.")
    script.add_code(
        t"model = {create_model(split, config, size, ensemble.get_stage(size).needs_workaround)}",
        t"model.fit(X_train, y_train)",
        t"class_indices = np.array([member.predict(X_test) for member in model.estimators_])",
        t"is_correct = model.classes_[class_indices] == y_test",
    )
    script.add_step("Their vote", "Compare the measured majority with what the theory predicts.")
    script.add_code(t"ties = {result.theory.ties}", t"{print_measurements}(is_correct, ties)")
    add_baseline_step(script, split)
    if result.fresh and (factory := split.dataset.factory):
        options = {k: v for k, v in factory.kwargs.items() if k not in ("n_samples", "noise")}
        script.add_step("Fresh tables", "Now each member learns from new data: no row is shared.")
        script.add_code(
            t"generate = {partial(factory.function, **options)}",
            t"noise, seeds = {factory.kwargs['noise']}, {get_fresh_seeds(split, size)}",
            t"member = {create_model(split, config, 1, result.fresh_needs_workaround)}",
            t"members = {fit_on_fresh_tables}(member, generate, len(y_train), noise, seeds)",
            t"is_correct = np.array([each.predict(X_test) for each in members]) == y_test",
            t'print("With fresh tables:", {score_majority}(is_correct, ties))',
            t'print("Their error correlation:", {compute_error_correlation}(~is_correct))',
            t'print("Best possible:", {estimate_bayes_accuracy}(generate, noise))',
        )
    return script.render()


def create_ensemble_table(result: EnsembleResult) -> pd.DataFrame:
    """The column `majority` is blank where the vote is a tie."""
    members = result.ensemble.member_predictions[: result.theory.n_voters]
    outcomes = classify_outcome(np.sum(members, axis=0), len(members))  # of the votes for class 1
    columns = {f"member {number}": each for number, each in enumerate(members, start=1)}
    columns["majority"] = np.where(outcomes == 0, np.nan, outcomes > 0)
    return create_predictions_table(result.ensemble.split, columns)


def print_theory(n: int, p: float, ties: str, correlation: float) -> None:
    probabilities = compute_correct_vote_pmf(n, p, correlation)
    print("Majority is right:", majority_accuracy(n, p, ties, correlation))
    print("If independent:", majority_accuracy(n, p, ties))
    print("One voter:", p)
    print("Chance of a tie:", 0 if n % 2 else probabilities[n // 2])


def score_majority(is_correct: np.ndarray, ties: str) -> float:
    """`is_correct` has shape (members, rows)."""
    return compute_majority_credit(is_correct.sum(axis=0), len(is_correct), ties).mean()


def print_measurements(is_correct: np.ndarray, ties: str) -> None:
    n, p = len(is_correct), is_correct.mean()
    correlation = compute_error_correlation(~is_correct)
    rho = np.clip(np.nan_to_num(correlation), 0, 1)  # the theory has none below 0
    print("Measured majority:", score_majority(is_correct, ties))
    print("One member:", p)
    print("Error correlation:", correlation)
    print("If independent:", majority_accuracy(n, p, ties))
    print("With that correlation:", majority_accuracy(n, p, ties, rho))


def fit_on_fresh_tables(
    model: Any, generate: Callable, n_rows: int, noise: float, seeds: Sequence[int]
) -> list:
    """Fit one clone of `model` to a new table for each of `seeds`."""
    tables = [generate(n_rows, noise=noise, random_state=seed) for seed in seeds]
    return [clone(model).fit(X, y) for X, y in tables]
