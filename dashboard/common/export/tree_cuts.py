"""The script step that finds each feature's best cut at one node of a fitted tree."""

from collections.abc import Sequence
from string.templatelib import Template
from typing import Any

import numpy as np

from dashboard.common.experiments.tree_cuts import compute_node_gain, fit_stump
from dashboard.common.experiments.tree_nodes import Node
from dashboard.common.export.script import Script


def print_best_gains(
    tree: Any, node_id: int, train: tuple, weights: np.ndarray, names: Sequence[str]
) -> None:
    """Fit a stump on each feature, with the training rows that reach the node."""
    X, y = train
    rows = (tree.decision_path(X)[:, [node_id]].toarray().ravel() > 0) & (weights > 0)
    print("Node impurity:", tree.tree_.impurity[node_id])
    for name, x in zip(names, X[rows].T, strict=True):
        stump = fit_stump(tree, x, y[rows], weights[rows])
        if stump.node_count > 1:
            print(f"Best gain of {name}:", compute_node_gain(stump))


def add_node_cuts_step(script: Script, node: Node, draw_counts: Template) -> None:
    """Call `add_tree_step` first, with a tree that the script calls `tree`."""
    script.add_step("Inside one node", "A cut's gain is the impurity that it removes.")
    script.add_code(
        t"weights = {draw_counts}",
        t"{print_best_gains}(tree, {node.node_id}, (X_train, y_train), weights, feature_names)",
    )
