"""The validation lesson's scripts: first the functions that they copy, then the steps."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from core.data.split import Split
from core.data.splitters import create_time_folds, split_at_random
from dashboard.common.experiments.bias_variance import get_fresh_seeds
from dashboard.common.experiments.cross_validation import (
    CrossValidationJob,
    compute_means,
    compute_standard_errors,
    create_preprocessors,
)
from dashboard.common.experiments.metrics import find_rare_class, get_leading_metric
from dashboard.common.export.cross_validation import (
    add_cross_validation_step,
    add_fold_inputs_step,
    cross_validate_candidates,
    get_scorer_code,
)
from dashboard.common.export.resampling import add_index_pairs
from dashboard.common.export.script import Call, Script
from dashboard.common.export.steps import add_data_step, add_split_steps, format_printed_label
from dashboard.common.export.tables import create_predictions_table
from dashboard.lessons.validation import optimism
from dashboard.lessons.validation.experiment import (
    HALF_INDEX,
    TRAIN_SHARES,
    Curve,
    Experiment,
    HeldOutResult,
    subsample_folds,
)
from dashboard.lessons.validation.optimism import Optimism
from dashboard.lessons.validation.summaries import (
    BEST_VALUE_LABEL,
    GAIN_LABEL,
    get_optimism_labels,
    get_score_label,
)


def print_values(label: str, keys: Sequence[Any], values: Sequence[float]) -> None:
    """`label` has a {} for the key."""
    for key, value in zip(keys, values, strict=True):
        print(f"{label.format(key)}:", value)


def create_candidates(model: Any, parameter: str, values: Sequence[int]) -> list[Any]:
    return [clone(model).set_params(**{parameter: value}) for value in values]


def score_shares(
    model: Any, X: Any, y: np.ndarray, folds: list, shares: Sequence[float], scorer: Callable
) -> np.ndarray:
    """Training and validation scores, each with a row for each share and a column for each fold."""
    scores = np.full((2, len(shares), len(folds)), np.nan)
    for row, share in enumerate(shares):
        for column, fold in enumerate(subsample_folds(folds, share)):
            train, validation = ((X.take(rows, axis=0), y[rows]) for rows in fold)
            with suppress(ValueError):  # so few rows may hold one class, and cannot be fitted
                fitted = clone(model).fit(*train)
                scores[:, row, column] = scorer(fitted, *train), scorer(fitted, *validation)
    return scores


def score_trees(
    trees: list, preprocessors: list, scorer: Callable, table: tuple, rows: tuple, folds: list
) -> tuple[np.ndarray, np.ndarray]:
    """One repeat: each tree's score on each test set, and its cross-validation score."""
    (X, y), (train, test_sets) = table, rows
    X_train, y_train = X.take(train, axis=0), y[train]
    fold_scores = cross_validate_candidates(trees, preprocessors, X_train, y_train, folds, scorer)
    test_scores = np.full((len(trees), len(test_sets)), np.nan)
    for row, tree in enumerate(trees):
        model = clone(make_pipeline(*preprocessors, tree)).fit(X_train, y_train)
        for column, test in enumerate(test_sets):
            if len(test):
                test_scores[row, column] = scorer(model, X.take(test, axis=0), y[test])
    return test_scores, compute_means(fold_scores)


def write_folds_script(experiment: Experiment, job: CrossValidationJob, fold_count: int) -> str:
    script = _create_script("Cross-validation", experiment)
    add_cross_validation_step(script, job)
    script.add_step("The scores", "The validation score is the mean of the folds' scores.")
    script.add_code(
        t"scores = fold_scores[:, :{fold_count}]",
        t'{print_values}("Fold {{}}", {range(1, fold_count + 1)}, scores[0])',
        t"print({_get_label(experiment.split, 'validation')}, {compute_means}(scores)[0])",
        t'print("Standard error:", {compute_standard_errors}(scores)[0])',
    )
    return script.render()


def write_curve_script(experiment: Experiment, curve: Curve, is_committed: bool) -> str:
    """Unless `is_committed`, the script scores no test row."""
    split, parameter = experiment.split, experiment.sweep.parameter
    script = _create_script("A validation curve", experiment)
    script.add_step("The model", experiment.sweep.model_note)
    values = range(1, len(curve.x) + 1) if curve.x[-1] == len(curve.x) else list(curve.x)
    script.add_code(t"model = {experiment.build_model()}", t"values = {values}")
    if parameter == "n_estimators":
        candidates = t"{clone}(model).set_params(n_estimators=values[-1])"
    else:
        name = "polynomialfeatures__degree" if parameter == "degree" else parameter
        candidates = t"{create_candidates}(model, {name}, values)"
    add_cross_validation_step(script, curve.job, candidates)
    script.add_step("The curve", "The setting is chosen from these scores alone.")
    script.add_code(
        t'{print_values}("Validation at {{}}", values, cv_means)',
        t'{print_values}("Standard error at {{}}", values, cv_errors)',
        t"print({BEST_VALUE_LABEL + ':'}, values[best_index])",
        t"print({_get_label(split, 'validation')}, cv_means[values.index({experiment.value})])",
    )
    if is_committed:
        script.add_step("The test", "The chosen model is refitted on all training rows.")
        script.add_code(
            t"model.fit(X_train, y_train)",
            t"scorer = {get_scorer_code(get_leading_metric(split))}",
            t"print({_get_label(split, 'test')}, scorer(model, X_test, y_test))",
        )
    return script.render()


def write_learning_script(experiment: Experiment, curve: Curve) -> str:
    split = experiment.split
    script = _create_script("A learning curve", experiment)
    add_fold_inputs_step(script, split, experiment.n_folds, needs_scaling=False)
    script.add_step("The curve", "Each fold's model learns from a growing share of its rows.")
    script.add_code(
        t"model = {experiment.build_model()}",
        t"pipeline = {make_pipeline}(*preprocessors, model)",
        t"shares = {TRAIN_SHARES}",
        t"scorer = {get_scorer_code(get_leading_metric(split))}",
        t"train, validation = {score_shares}(pipeline, X_raw, y_train, folds, shares, scorer)",
    )
    script.add_code(
        t"row_counts = {list(curve.x)}",
        t'{print_values}("Train at {{}} rows", row_counts, {compute_means}(train))',
        t'{print_values}("Validation at {{}} rows", row_counts, {compute_means}(validation))',
        t"print({_get_label(split, 'train')}, {compute_means}(train)[-1])",
        t"print({_get_label(split, 'validation')}, {compute_means}(validation)[-1])",
        t"print({GAIN_LABEL + ':'}, {compute_means}(validation[-1] - validation)[{HALF_INDEX}])",
    )
    return script.render()


def write_optimism_script(result: Optimism) -> str:
    split, script = result.split, Script("The optimism of choosing on test rows")
    _add_repeats_step(script, result)
    script.add_step("The trees", "Each pair holds a depth and the fewest rows in a leaf.")
    script.add_code(
        t"settings = {optimism.list_tree_settings(split, result.n_folds)}",
        t"trees = {optimism.create_trees}({optimism.build_tree(split)}, settings)",
        t"preprocessors = {create_preprocessors(split, needs_scaling=False)}",
        t"scorer = {get_scorer_code(get_leading_metric(split))}",
    )
    script.add_step(
        "Two ways to choose",
        "Each test set chooses a tree, and the other test sets check it. Cross-validation chooses "
        "from the training rows alone.",
    )
    script.add_code(
        t"repeats = zip(tables, rows, folds)",
        t"scores = [{score_trees}(trees, preprocessors, scorer, *each) for each in repeats]",
        t"results = [{optimism.compare_choices}(*each, {result.n_tried}) for each in scores]",
        t'{print_values}("{{}}", {get_optimism_labels(split)}, np.nanmean(results, axis=0))',
    )
    return script.render()


def create_predictions(
    curve: Curve, result: HeldOutResult | None = None, fold_count: int | None = None
) -> pd.DataFrame:
    """Each training row's fold and its prediction there. Test rows are blank without `result`."""
    split = curve.job.split
    numbers = np.full(split.n_train, np.nan)
    for number, (_, rows) in enumerate(curve.job.folds[:fold_count], start=1):
        numbers[rows] = number
    columns = {"cross-validation": np.where(np.isnan(numbers), np.nan, curve.predictions)}
    if result:
        columns["refitted model"] = result.predictions
    table = create_predictions_table(split, columns)
    if (rare_class := find_rare_class(split)) is not None:
        name = split.classes[rare_class]
        probabilities = pd.Series(curve.job.get_rare_probabilities(curve.candidate_index))
        table[f"cross-validation P({name})"] = probabilities.mask(np.isnan(numbers))
        if result:
            table[f"refitted model P({name})"] = pd.Series(result.rare_probabilities)
    return table.assign(fold=pd.Series(numbers, dtype="Int64"))


def _create_script(title: str, experiment: Experiment) -> Script:
    script = Script(title)
    add_split_steps(script, experiment.split, experiment.settings, needs_scaling=False)
    return script


def _get_label(split: Split, subset: str) -> str:
    return format_printed_label(get_score_label(split, subset))


def _add_repeats_step(script: Script, result: Optimism) -> None:
    """Define, for each repeat: `tables`, `rows` (training rows and test sets) and `folds`."""
    split, repeat_count = result.split, len(result.repeats)
    if optimism.has_fresh_rows(split) and (factory := split.dataset.factory):
        n_held_out = optimism.FRESH_TEST_SETS * split.n_test
        options = {"n_samples": split.n_train + n_held_out, "random_state": t"seed"}
        generate = Call(factory.function, **{**factory.kwargs, **options})
        script.add_step("The repeats", "Each is a fresh table: training rows, and many test sets.")
        script.add_code(
            t"seeds = {get_fresh_seeds(split, repeat_count)}",
            t"tables = [{generate} for seed in seeds]",
            t"index_pairs = [{split_at_random}(y, {n_held_out}, 0) for _, y in tables]",
        )
        arguments = t"{optimism.FRESH_TEST_SETS}"
    else:
        add_data_step(script, split.dataset)
        script.add_step("The repeats", "Each is another split, whose test rows are cut in half.")
        add_index_pairs(script, split, range(split.seed, split.seed + repeat_count))
        script.add_code(t"tables = [(X, y)] * {repeat_count}")
        arguments = {"time": t"2, times[test]", "group": t"2, groups[test]"}.get(
            split.strategy, t"2"
        )
    test_sets = t"{optimism.split_test_rows}(test, {arguments})"
    script.add_code(
        t"rows = [(train, {test_sets}) for train, test in index_pairs]",
        *_create_fold_statements(result),
    )


def _create_fold_statements(result: Optimism) -> list[Template]:
    n_folds, strategy = result.n_folds, result.split.strategy
    if strategy == "time":
        return [t"folds = [{create_time_folds}(times[train], {n_folds}) for train, _ in rows]"]
    groups = t", groups[train]" if strategy == "group" else t""
    splitter = t"splitter({n_folds}, shuffle=True, random_state=0)"
    return [
        t"splitters = {[repeat.fold_splitter for repeat in result.repeats]}",
        t"folds = [\n"
        t"    list({splitter}.split(train, y[train]{groups}))\n"
        t"    for splitter, (_, y), (train, _) in zip(splitters, tables, rows)\n]",
    ]
