"""The tree lesson's scripts: first the functions that they copy, then the steps."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from core.data.split import Split
from dashboard.common.experiments.metrics import get_leading_metric
from dashboard.common.experiments.scores import get_rare_score
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.experiments.tree_nodes import Node
from dashboard.common.export.cross_validation import add_cross_validation_step, get_scorer_code
from dashboard.common.export.rare_class import add_rare_class_step, print_auc
from dashboard.common.export.script import Call, Script
from dashboard.common.export.steps import (
    add_baseline_step,
    add_split_steps,
    add_tree_step,
    format_printed_label,
    get_score_printer,
)
from dashboard.common.export.tree_cuts import add_node_cuts_step
from dashboard.lessons.tree.experiment import FittedTree, sample_draw_counts
from dashboard.lessons.tree.summaries import get_change_label
from dashboard.lessons.tree.tuning import Tuning
from dashboard.lessons.tree.tuning_summaries import VALIDATION_LABELS

type Addition = Callable[[Script], None]


def sweep_depths(
    tree: Any, depths: Sequence[int], subsets: dict[str, tuple], scorer: Callable
) -> None:
    """Refit the tree with each max_depth. `subsets` maps names to pairs of X and y."""
    for depth in depths:
        refit = clone(tree).set_params(max_depth=depth).fit(*subsets["Train"])
        for name, (X, y) in subsets.items():
            print(f"{name} at depth {depth}:", scorer(refit, X, y))


def print_fold_means(values: Sequence[float], means: np.ndarray, best_index: int | None) -> None:
    for value, mean in zip(values, means, strict=True):
        print(f"Cross-validation at {value}:", mean)
    if best_index is not None:
        print("Chosen:", values[best_index])


def print_prediction_change(label: str, previous: Any, tree: Any, X: np.ndarray) -> None:
    old, new = previous.predict(X), tree.predict(X)
    print(label, np.mean(old != new if is_classifier(tree) else np.abs(old - new)))


def write_tree_script(settings: SplitSettings, tree: FittedTree, *additions: Addition) -> str:
    """`additions` add a view's own steps, which may use the script's `tree`."""
    split, bag = tree.split, tree.config.bag
    print_scores = get_score_printer(split)
    script = Script("A decision tree")
    add_split_steps(script, split, settings, needs_scaling=False)
    script.add_step("The tree", "It is scored first on the rows that it learnt from.")
    script.add_code(t"tree = {tree.config.build(split)}")
    if bag:
        script.add_code(
            t"draw_counts = {sample_draw_counts}(len(y_train), bag={bag})",
            t"tree.fit(X_train, y_train, sample_weight=draw_counts)",
            t"in_bag = draw_counts > 0",
            t'{print_scores}("Train", y_train[in_bag], tree.predict(X_train[in_bag]))',
        )
    else:
        script.add_code(
            t"tree.fit(X_train, y_train)",
            t'{print_scores}("Train", y_train, tree.predict(X_train))',
        )
    if split.n_test:
        script.add_code(t'{print_scores}("Test", y_test, tree.predict(X_test))')
    add_baseline_step(script, split)
    add_rare_class_step(script, split, {"Test": t"tree"})
    if get_rare_score(tree.train):
        rows = t"in_bag" if bag else t":"
        script.add_code(
            t"probabilities = tree.predict_proba(X_train[{rows}])",
            t'{print_auc}("Train", y_train[{rows}], probabilities, classes)',
        )
    add_tree_step(script, split, t"tree")
    for addition in additions:
        addition(script)
    return script.render()


def add_node_cuts(script: Script, tree: FittedTree, node: Node) -> None:
    add_node_cuts_step(
        script, node, t"draw_counts" if tree.config.bag else t"np.ones(len(y_train))"
    )


def add_depth_sweep(script: Script, split: Split, depths: Sequence[int]) -> None:
    subsets = {"Train": t"(X_train, y_train)"}
    if split.n_test:
        subsets["Test"] = t"(X_test, y_test)"
    script.add_step("Score against depth", "A new tree is fitted for each depth.")
    script.add_code(
        t"depths = {list(depths)}",
        t"subsets = {subsets}",
        t"{sweep_depths}(tree, depths, subsets, {get_scorer_code(get_leading_metric(split))})",
    )


def add_tuning(script: Script, tuning: Tuning, selected: float) -> None:
    """Print the cross-validation score of each value, and that of `selected` as its card."""
    if not tuning.job:
        return
    script.add_step("The candidates", "They run from simple to complex, and the first wins a tie.")
    script.add_code(t"values = {list(tuning.values)}")
    candidate = Call(t"{clone}(tree).set_params", **{tuning.parameter: t"value"})  # type: ignore[arg-type]
    add_cross_validation_step(script, tuning.job, t"[{candidate} for value in values]")
    label = format_printed_label(VALIDATION_LABELS[tuning.job.metric.key])
    script.add_code(
        t"{print_fold_means}(values, cv_means, best_index)",
        t"print({label}, cv_means[values.index({selected})])",
    )


def add_unpruned_tree(script: Script) -> None:
    script.add_step("The unpruned tree", "With ccp_alpha=0, no cut is taken back.")
    script.add_code(
        t"unpruned = {clone}(tree).set_params(ccp_alpha=0).fit(X_train, y_train)",
        t'print("Leaves before pruning:", unpruned.get_n_leaves())',
    )


def add_previous_tree(script: Script, split: Split, bag: int) -> None:
    """`bag` is that of the previous tree; 0 is all training rows."""
    counts = t"{sample_draw_counts}(len(y_train), bag={bag})" if bag else None
    X = t"X_test" if split.n_test else t"X_train"
    label = format_printed_label(get_change_label(split))
    script.add_step("The previous tree", "It has the same settings, and learns from other rows.")
    script.add_code(
        t"previous_counts = {counts}",
        t"previous = {clone}(tree).fit(X_train, y_train, sample_weight=previous_counts)",
        t"{print_prediction_change}({label}, previous, tree, {X})",
    )
