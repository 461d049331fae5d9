"""The scripts of "My split": first the functions that they copy, then the steps."""

import numpy as np
import pandas as pd

from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.export.script import Script
from dashboard.common.export.steps import add_split_steps
from dashboard.common.export.tables import create_predictions_table
from dashboard.lessons.tree.my_split.experiment import (
    SampleTree,
    Trial,
    compute_impurity,
    compute_mean_impurity,
    find_leaves,
    fit_greedy_cuts,
)


def measure_gain(x: np.ndarray, y: np.ndarray, threshold: float, criterion: str) -> float:
    return compute_impurity(y, criterion) - compute_mean_impurity(y, x <= threshold, criterion)


def print_gain_curve(x: np.ndarray, y: np.ndarray, criterion: str) -> None:
    for threshold in np.unique(x):
        print(f"Gain at {threshold}:", measure_gain(x, y, threshold, criterion))


def print_best_cut(X: np.ndarray, y: np.ndarray, criterion: str) -> None:
    for _, column, threshold in fit_greedy_cuts(X, y, criterion, n_leaves=2):
        print("scikit-learn's column and threshold:", column, threshold)
        print("Best gain:", measure_gain(X[:, column], y, threshold, criterion))


def write_trial_script(settings: SplitSettings, trial: Trial) -> str:
    script, (path, axis, threshold) = _start_script(settings, trial.tree), trial.cut
    script.add_step("My cut", "It divides the rows of one leaf. Its gain is the impurity removed.")
    script.add_code(
        t"X_leaf, y_leaf = X_few[leaves == {path}], y_few[leaves == {path}]",
        t"x, threshold = X_leaf[:, {axis}], {threshold}",
        t'print("Impurity before:", {compute_impurity}(y_leaf, criterion))',
        t'print("Impurity after:", {compute_mean_impurity}(y_leaf, x <= threshold, criterion))',
        t'print("Gain:", {measure_gain}(x, y_leaf, threshold, criterion))',
    )
    script.add_step("Every cut", "scikit-learn tries them all, and keeps the one that gains most.")
    script.add_code(
        t"{print_gain_curve}(x, y_leaf, criterion)",
        t"{print_best_cut}(X_leaf, y_leaf, criterion)",
    )
    return script.render()


def write_comparison_script(settings: SplitSettings, mine: SampleTree) -> str:
    script = _start_script(settings, mine)
    script.add_step("The greedy tree", "It gets the same rows, features and number of leaves.")
    script.add_code(
        t"greedy_cuts = {fit_greedy_cuts}(X_few, y_few, criterion, max(2, len(cuts) + 1))",
        t"greedy_leaves = {find_leaves}(X_few, greedy_cuts)",
        t"mine = {compute_mean_impurity}(y_few, leaves, criterion)",
        t"greedy = {compute_mean_impurity}(y_few, greedy_leaves, criterion)",
        t'print("Impurity with no cut:", {compute_impurity}(y_few, criterion))',
        t"""print("My tree's impurity:", mine)""",
        t"""print("Greedy tree's impurity:", greedy)""",
    )
    return script.render()


def create_predictions(trees: dict[str, SampleTree]) -> pd.DataFrame:
    predictions = {name: tree.predict_all_rows() for name, tree in trees.items()}
    return create_predictions_table(trees["my tree"].sample.grid.split, predictions)


def _start_script(settings: SplitSettings, tree: SampleTree) -> Script:
    """Define X_few, y_few, criterion, cuts and leaves."""
    script, grid = Script("A tree cut by hand"), tree.sample.grid
    add_split_steps(script, grid.split, settings)
    script.add_step("A few rows", "These are the rows and the features in the picture.")
    script.add_code(
        t"rows = {tree.sample.rows}",
        t"X_few, y_few = X_train[rows][:, {list(grid.column_indices)}], y_train[rows]",
    )
    script.add_step("My tree", "Each cut is a leaf, a column of X_few and a threshold.")
    script.add_code(
        t"criterion = {tree.criterion}",
        t"cuts = {list(tree.cuts)}",
        t"leaves = {find_leaves}(X_few, cuts)",
    )
    return script
