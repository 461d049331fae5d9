"""The forest lesson's scripts: first the functions that they copy, then the steps."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from core.reference import decode_votes, vote_out_of_bag
from core.uncertainty import aggregate_clusters, compute_auc_losses, compute_mean_margin
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble, Stage
from dashboard.common.experiments.metrics import AUC, get_leading_metric
from dashboard.common.experiments.tree_nodes import Node
from dashboard.common.export.rare_class import compute_mean_auc
from dashboard.common.export.script import Script
from dashboard.common.export.steps import add_tree_step
from dashboard.common.export.tree_cuts import add_node_cuts_step
from dashboard.lessons.forest.diversity import (
    compute_answer_auc,
    create_max_features_sweep,
    summarize_trees,
)
from dashboard.lessons.forest.experiment import (
    generate_permutations,
    get_degrees_of_freedom,
    get_permutation_clusters,
    get_permutation_row_count,
)


def compute_losses(forest: Any, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Each row's loss. The mean loss is 1 - accuracy, or 1 - R²."""
    if is_classifier(forest):
        return (predicted != y).astype(float)
    return (predicted - y) ** 2 / (y.var() if np.ptp(y) else np.nan)


def compute_prediction_losses(forest: Any, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return compute_losses(forest, y, forest.predict(X))


def compute_ranking_losses(forest: Any, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The mean loss is 1 - AUC. A class that the forest never saw has probability 0."""
    classes = np.union1d(forest.classes_, y)
    probabilities = np.zeros((len(y), len(classes)))
    probabilities[:, np.isin(classes, forest.classes_)] = forest.predict_proba(X)
    return compute_auc_losses(np.searchsorted(classes, y), probabilities)


def measure_trees(
    forest: Any, X: np.ndarray, y: np.ndarray, out_of_bag: bool = False, use_auc: bool = False
) -> tuple[float, float]:
    """The trees' mean score and error correlation. With `out_of_bag`, X is the training rows."""
    predicted = np.array([tree.predict(X) for tree in forest])
    if is_classifier(forest):  # its trees predict class indices
        predicted = forest.classes_[predicted.astype(int)]
    errors = predicted != y if is_classifier(forest) else predicted - y
    is_oob = None
    if out_of_bag:
        bags = forest.estimators_samples_
        is_oob = np.array([np.bincount(bag, minlength=len(y)) == 0 for bag in bags])
    strength, correlation = summarize_trees(compute_losses(forest, y, predicted), errors, is_oob)
    return compute_answer_auc(y, predicted, is_oob) if use_auc else strength, correlation


def score_forest_votes(forest: Any, y: np.ndarray, votes: np.ndarray, use_auc: bool) -> float:
    if use_auc:
        return compute_mean_auc(y, votes, forest.classes_)
    return 1 - compute_losses(forest, y, decode_votes(forest, votes)).mean()


def sweep_max_features(
    name: str, forest: Any, counts: Sequence[int], train: tuple, test: tuple | None, use_auc: bool
) -> None:
    """Refit the forest with each max_features. `train` and `test` are pairs of X and y."""
    X, y = test or train
    for count in counts:
        refit = clone(forest).set_params(max_features=count).fit(*train)
        strength, correlation = measure_trees(refit, X, y, out_of_bag=not test, use_auc=use_auc)
        print(f"{name}, max_features={count}, trees' mean score:", strength)
        print(f"{name}, max_features={count}, error correlation:", correlation)
        if test:
            votes = refit.predict_proba(X) if is_classifier(refit) else refit.predict(X)[:, None]
            score = score_forest_votes(refit, y, votes, use_auc)
            print(f"{name}, max_features={count}, test score:", score)
        if refit.bootstrap:
            has_votes, votes = vote_out_of_bag(refit, train[0])
            score = score_forest_votes(refit, train[1][has_votes], votes, use_auc)
            print(f"{name}, max_features={count}, OOB score:", score)


def count_root_features(forest: Any, feature_indices: np.ndarray) -> int:
    columns = [tree.tree_.feature[0] for tree in forest if tree.get_depth()]
    return len(set(feature_indices[columns]))


def print_impurity_importance(forest: Any, feature_indices: np.ndarray) -> None:
    """The margins are those of 95% confidence intervals over the trees."""
    importances = np.bincount(feature_indices, forest.feature_importances_)
    by_tree = np.array([np.bincount(feature_indices, t.feature_importances_) for t in forest])
    print("Impurity importance:", importances.tolist())
    print("Impurity margin:", compute_mean_margin(by_tree[by_tree.any(axis=1)].T).tolist())


def print_permutation_importance(
    forest: Any,
    feature_indices: np.ndarray,
    X: np.ndarray,
    y: np.ndarray,
    loss_function: Callable,
    degrees_of_freedom: int,
    clusters: np.ndarray | None = None,
) -> None:
    """scikit-learn's permutation_importance, scored row by row to give margins."""
    orders = generate_permutations(len(y), forest.random_state)
    losses = []
    for feature in np.unique(feature_indices):
        copies = (np.where(feature_indices == feature, X[order], X) for order in orders)
        losses.append([loss_function(forest, copy, y) for copy in copies])
    increases = np.mean(losses, axis=1) - loss_function(forest, X, y)
    samples = aggregate_clusters(increases, clusters)
    margins = compute_mean_margin(samples, len(increases), degrees_of_freedom)
    print("Permutation importance:", increases.mean(axis=1).tolist())
    print("Permutation margin:", margins.tolist())


def add_diversity(
    script: Script, ensemble: IncrementalEnsemble, stage: Stage, member_count: int
) -> None:
    """`member_count` is the size of each forest in the sweep."""
    split, config = ensemble.split, ensemble.config
    sweep = create_max_features_sweep(split, config)
    rows, test = t"X_train, y_train, out_of_bag=True", t"None"
    if split.n_test:
        rows, test = t"X_test, y_test", t"(X_test, y_test)"
    script.add_step("Strength and correlation", "Each tree predicts rows that it has not seen.")
    script.add_code(
        t"use_auc = {get_leading_metric(split) == AUC}",
        t"strength, correlation = {measure_trees}(model, {rows}, use_auc=use_auc)",
        t'print("Mean score of its trees:", strength)',
        t'print("Correlation of their errors:", correlation)',
    )
    models = {config.splitter: t"model"}
    if config.splitter == "random":
        models["best"] = t"best_cuts"
        script.add_step("Best cuts", "This forest differs only in how it chooses its cuts.")
        script.add_code(
            t"best_cuts = {replace(config, splitter='best').build(split, stage.size)}",
            t"best_cuts.fit(X_train, y_train)",
            t"strength, correlation = {measure_trees}(best_cuts, {rows}, use_auc=use_auc)",
            t'print("Mean score with best cuts:", strength)',
            t'print("Correlation with best cuts:", correlation)',
        )
    script.add_step("Features per split", "Measure both again, from one feature per split to all.")
    script.add_code(t"counts = {[each.max_features for each in sweep if each.splitter == 'best']}")
    for splitter, model in models.items():
        name = f"splitter={splitter}"
        script.add_code(
            t"template = {clone}({model}).set_params(n_estimators={member_count})",
            t"{sweep_max_features}({name}, template, counts, (X_train, y_train), {test}, use_auc)",
        )


def add_tree(
    script: Script,
    ensemble: IncrementalEnsemble,
    _stage: Stage,
    member_index: int,
    node: Node | None = None,
) -> None:
    script.add_step("One tree", f"Tree {member_index + 1} has index {member_index}.")
    script.add_code(t"tree = model.estimators_[{member_index}]")
    add_tree_step(script, ensemble.split, t"tree")
    if node:
        bag = t"model.estimators_samples_[{member_index}]"
        add_node_cuts_step(script, node, t"np.bincount({bag}, minlength=len(y_train))")
    _add_feature_indices(script, ensemble)
    script.add_step("The first splits", "Count the features that the trees split on first.")
    script.add_code(
        t'print("Features in first splits:", {count_root_features}(model, feature_indices))'
    )


def add_importance(script: Script, ensemble: IncrementalEnsemble, _stage: Stage) -> None:
    row_count = get_permutation_row_count(ensemble.split)
    _add_feature_indices(script, ensemble)
    script.add_step("Impurity importance", "This is each feature's share of the impurity removed.")
    script.add_code(t"{print_impurity_importance}(model, feature_indices)")
    if not (degrees_of_freedom := get_degrees_of_freedom(ensemble.split)):
        return
    is_auc = get_leading_metric(ensemble.split) == AUC
    script.add_step("Permutation importance", "This is the score lost by shuffling a feature.")
    script.add_code(
        t"X_used, y_used = X_test[:{row_count}], y_test[:{row_count}]",
        t"clusters = {get_permutation_clusters(ensemble.split)}",
        t"loss = {compute_ranking_losses if is_auc else compute_prediction_losses}",
        t"{print_permutation_importance}(model, feature_indices, X_used, y_used, loss, "
        t"degrees_of_freedom={degrees_of_freedom}, clusters=clusters)",
    )


def _add_feature_indices(script: Script, ensemble: IncrementalEnsemble) -> None:
    indices = np.array([column.feature_index for column in ensemble.split.columns])
    script.add_step("Columns and features", "A text feature's columns count as one feature.")
    script.add_code(t"feature_indices = {indices}")
