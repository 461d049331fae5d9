"""The script steps that reproduce the evidence: first the functions that they copy."""

from collections.abc import Callable, Sequence
from functools import partial
from string.templatelib import Template
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from core.data.split import Split
from core.uncertainty import SCORE_TOLERANCE, compute_corrected_margin, compute_mean_margin
from core.voting import VotingClassifier, VotingRegressor
from dashboard.common.evidence import Comparison, Evidence, get_margin_options
from dashboard.common.experiments.bias_variance import get_fresh_seeds
from dashboard.common.experiments.compared_models import EnsembleModel, Model, limit_draws
from dashboard.common.experiments.held_out_scores import (
    BATCH_COUNT,
    FRESH_ROW_COUNT,
    assign_batches,
)
from dashboard.common.experiments.learners import wrap_with_scaler
from dashboard.common.experiments.stacking import StackingModel
from dashboard.common.export.bagged import create_model
from dashboard.common.export.rare_class import compute_mean_auc
from dashboard.common.export.resampling import add_resplits_step
from dashboard.common.export.script import Call, Script
from dashboard.common.export.snippets import compute_r2, predict_probabilities
from dashboard.common.export.stacking import create_stack_call


def score_subsets(model: Any, X: Any, y: np.ndarray, subsets: Sequence, metric: Callable) -> Any:
    """The fitted model's score on each of `subsets`, which select rows of X and y."""
    predicted = model.predict(X)
    return np.array([metric(y[rows], predicted[rows]) for rows in subsets])


def score_subsets_by_auc(model: Any, X: Any, y: np.ndarray, subsets: Sequence) -> Any:
    """The fitted model's AUC on each of `subsets`, which select rows of X and y."""
    scores = predict_probabilities(model, X)
    return np.array([compute_mean_auc(y[rows], scores[rows], model.classes_) for rows in subsets])


def print_gap(
    names: Sequence[str], first: float, second: float, margin: float | np.ndarray
) -> None:
    print(f"Score of {names[0]}:", first)
    print(f"Score of {names[1]}:", second)
    print(f"Gap to {names[1]}:", first - second)
    print(f"Margin of the gap to {names[1]}:", margin)


def print_wins(name: str, gaps: np.ndarray) -> None:
    print(f"Gaps to {name} on each test set:", gaps.round(4).tolist())
    print(f"Wins against {name}:", np.sum(gaps > SCORE_TOLERANCE))
    print(f"Losses against {name}:", np.sum(gaps < -SCORE_TOLERANCE))


def compare_on_fresh_rows(models: dict, X: np.ndarray, y: np.ndarray, scorer: Callable) -> None:
    """The margin comes from the gap's variation between batches of the rows."""
    subsets = [slice(None), *np.split(np.arange(len(y)), BATCH_COUNT)]
    first, second = (scorer(model, X, y, subsets) for model in models.values())
    print_gap(list(models), first[0], second[0], compute_mean_margin((first - second)[1:]))


def compare_on_test_sets(
    models: dict, X: np.ndarray, y: np.ndarray, scorer: Callable, shape: tuple[int, int]
) -> None:
    """`shape` is the number of test sets, and the number of rows in each."""
    subsets = list(np.arange(np.prod(shape)).reshape(shape))
    first, second = (scorer(model, X, y, subsets) for model in models.values())
    print_wins(list(models)[1], first - second)


def compare_on_test_rows(
    models: dict, X: Any, y: np.ndarray, scorer: Callable, keys: np.ndarray
) -> None:
    """The margin is the jackknife's: it leaves out each batch of the rows in turn."""
    batches = assign_batches(keys)
    subsets = [slice(None), *(batches != batch for batch in np.unique(batches))]
    first, second = (scorer(model, X, y, subsets) for model in models.values())
    margin = compute_mean_margin(batches.max() * (first - second)[1:])
    print_gap(list(models), first[0], second[0], margin)


def score_on_splits(model: Any, splits: list, scorer: Callable) -> np.ndarray:
    """`model` may be a list with one for each split."""
    scores = []
    for index, (X_train, X_test, y_train, y_test) in enumerate(splits):
        refit = clone(model[index] if isinstance(model, list) else model)
        final = refit[-1] if hasattr(refit, "steps") else refit
        final.set_params(**limit_draws(final, X_train.shape))
        refit.fit(X_train, y_train)
        if final is not refit:  # the scaler
            X_test = refit[:-1].transform(X_test)
        scores.append(scorer(final, X_test, y_test, [slice(None)])[0])
    return np.array(scores)


def compare_on_splits(
    models: dict, splits: list, scorer: Callable, compute_margin: Callable
) -> None:
    first, second = (score_on_splits(model, splits, scorer) for model in models.values())
    print_gap(list(models), first.mean(), second.mean(), compute_margin(first - second))
    print_wins(list(models)[1], first - second)


BATCH_KEYS = {
    "random": t"np.arange(len(y_test))",
    "time": t"times[test_rows]",
    "group": t"groups[test_rows]",
}
SCORERS = {
    "accuracy": partial(score_subsets, metric=accuracy_score),
    "balanced_accuracy": partial(score_subsets, metric=balanced_accuracy_score),
    "roc_auc": score_subsets_by_auc,
    "r2": partial(score_subsets, metric=compute_r2),
}


def add_evidence_step(
    script: Script,
    evidence: Evidence | None,
    model: Template,
    baseline: Template,
    previous: Evidence | None = None,
) -> None:
    """Print "Score of <name>" for both, "Gap to <baseline_name>", its margin, and any wins.

    `model` and `baseline` are the script's fitted variables. Call `add_split_steps` first.
    `previous` is the evidence of the preceding call, whose rows are reused if they are the same.
    """
    if not (evidence and (result := evidence.result)):
        return
    has_rows = bool(
        previous
        and previous.result
        and (previous.source, previous.result.split_indices)
        == (evidence.source, result.split_indices)
    )
    if evidence.source == "splits":
        _add_splits_step(script, evidence, result, has_rows)
        return
    if evidence.source == "fresh":
        if not has_rows:
            add_fresh_rows_step(script, evidence.split)
        rows = t"X_fresh, y_fresh"
        comparison = t"{compare_on_fresh_rows}(pair, {rows}, scorer)"
    else:
        rows, keys = t"X_test, y_test", BATCH_KEYS[evidence.split.strategy]
        comparison = t"{compare_on_test_rows}(pair, {rows}, scorer, {keys})"
    models = {evidence.pair.name: model, evidence.pair.baseline_name: baseline}
    statements = [
        t"pair = {models}",
        t"scorer = {SCORERS[evidence.metric.key]}",
        comparison,
    ]
    if size := result.model.test_set_size:
        shape = len(result.model.test_set_scores), size
        statements.append(t"{compare_on_test_sets}(pair, {rows}, scorer, {shape})")
    script.add_step(
        f"The gap to {evidence.pair.baseline_name}", "Both models are scored on the same rows."
    )
    script.add_code(*statements)


def add_fresh_rows_step(script: Script, split: Split) -> None:
    if factory := split.dataset.factory:
        seed = get_fresh_seeds(split, 1)[0]
        options = {**factory.kwargs, "n_samples": FRESH_ROW_COUNT, "random_state": seed}
        script.add_step("Fresh rows", "Many new rows measure a gap that few test rows cannot.")
        script.add_code(t"X_fresh, y_fresh = {Call(factory.function, **options)}")


def _add_splits_step(
    script: Script, evidence: Evidence, result: Comparison, has_rows: bool
) -> None:
    split, pair = evidence.split, evidence.pair
    if not result.split_indices:
        return
    if not has_rows:
        add_resplits_step(script, split, evidence.split_count)
    if not has_rows and len(result.split_indices) < evidence.split_count:
        script.add_step("Usable splits", "On the others, a model or its score is undefined.")
        script.add_code(
            t"usable = {list(result.split_indices)}",
            t"splits = [splits[index] for index in usable]",
            t"index_pairs = [index_pairs[index] for index in usable]",
        )
    models = {
        pair.name: build_model(split, pair.model, result.model.needs_workaround),
        pair.baseline_name: build_model(split, pair.baseline, result.baseline.needs_workaround),
    }
    script.add_step(
        f"The gap to {pair.baseline_name}",
        "Both models are refitted on each split. The margin allows for shared rows.",
    )
    script.add_code(
        t"pair = {models}",
        t"compute_margin = {partial(compute_corrected_margin, **get_margin_options(evidence))}",
        t"scorer = {SCORERS[evidence.metric.key]}",
        t"{compare_on_splits}(pair, splits, scorer, compute_margin)",
    )


def build_model(split: Split, model: Model, needs_workaround: bool) -> Any:
    if isinstance(model, EnsembleModel):
        ensemble = create_model(split, model.config, model.size, needs_workaround)
        return wrap_with_scaler(split, model.config.estimator, ensemble)
    voters = [(v.key, wrap_with_scaler(split, v.key, v.build(split))) for v in model.voters]
    if isinstance(model, StackingModel):  # its folds depend on the split
        stack = create_stack_call(split, voters, model.rule == "leaky", t"train")
        return t"[{stack} for train, _ in index_pairs]"
    if len(voters) == 1:
        return voters[0][1]
    weights = list(model.weights[: len(voters)])
    if split.n_classes:
        return VotingClassifier(voters, voting=model.rule, weights=weights)
    return VotingRegressor(voters, weights=weights)
