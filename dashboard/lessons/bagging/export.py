"""The bagging lesson's scripts: first the functions that they copy, then the steps."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import accuracy_score

from core.reference import decode_votes, iterate_member_votes, vote_out_of_bag
from core.theory import left_out_share
from dashboard.common.experiments.bags import SMALL_TABLE_ROWS
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble, Stage
from dashboard.common.experiments.metrics import find_rare_class
from dashboard.common.experiments.scores import get_rare_score
from dashboard.common.experiments.sweeps import create_max_samples_sweep, select_best_index
from dashboard.common.export.bagged import create_model
from dashboard.common.export.rare_class import compute_mean_auc, print_auc
from dashboard.common.export.script import Script
from dashboard.common.export.snippets import compute_r2, predict_probabilities
from dashboard.common.export.steps import get_score_printer


def print_bag_counts(rows: np.ndarray, bag: np.ndarray, label: str) -> None:
    print(f"{label}:", len(set(rows) - set(bag)))
    print("Different rows in the bag:", len(set(bag)))
    print("Repeats:", len(bag) - len(set(bag)))


def print_left_out(bags: list[np.ndarray], row_count: int, bootstrap: bool) -> None:
    drawn = [set(bag) for bag in bags]
    mean_drawn = np.mean([len(rows) for rows in drawn])
    print("Left out by one member:", 1 - mean_drawn / row_count)
    print("In theory:", left_out_share(row_count, len(bags[0]), bootstrap))
    print("Rows that no member drew:", row_count - len(set().union(*drawn)))


def count_oob_voters(bags: list[np.ndarray], row_index: int) -> int:
    return sum(row_index not in bag for bag in bags)


def predict_member_votes(model: Any, index: int, X: np.ndarray) -> np.ndarray:
    return next(islice(iterate_member_votes(model, X), index, None))


def predict_member(model: Any, index: int, X: np.ndarray) -> np.ndarray:
    return decode_votes(model, predict_member_votes(model, index, X))


def score_decoded_votes(model: Any, y: np.ndarray, votes: np.ndarray) -> float:
    metric = accuracy_score if hasattr(model, "classes_") else compute_r2
    return metric(y, decode_votes(model, votes))


def score_votes_by_auc(model: Any, y: np.ndarray, votes: np.ndarray) -> float:
    return compute_mean_auc(y, votes, model.classes_)


def sweep_bag_sizes(
    model: Any, bag_sizes: Sequence[int], scorer: Callable, X: np.ndarray, y: np.ndarray
) -> None:
    """Refit the model with each bag size, and choose by the out-of-bag score."""
    sizes, scores, row_counts = [], [], []
    for bag_size in bag_sizes:
        for method, bootstrap in [("Bagging", True), ("Pasting", False)]:
            refit = clone(model).set_params(max_samples=bag_size, bootstrap=bootstrap)
            has_votes, votes = vote_out_of_bag(refit.fit(X, y), X)
            if has_votes.any():
                sizes.append(bag_size)
                scores.append(scorer(refit, y[has_votes], votes))
                row_counts.append(has_votes.sum())
                print(f"{method} with max_samples={bag_size}, OOB score:", scores[-1])
    if scores and (best := select_best_index(scores, row_counts)) is not None:
        print("Bag size chosen out of bag:", sizes[best])
        print("Its OOB score:", scores[best])


def write_small_bag_script(draw_count: int, bootstrap: bool, seed: int) -> str:
    label = "Rows left out" if draw_count == SMALL_TABLE_ROWS else "Rows not drawn yet"
    script = Script("One bag, drawn by hand")
    script.add_step("Draw", "With replace=True a row goes back after its draw, and can come again.")
    script.add_code(
        t"rows = np.arange(1, {SMALL_TABLE_ROWS + 1})",
        t"draw_count, replace = {draw_count}, {bootstrap}",
        t"bag = np.random.RandomState({seed}).choice(rows, len(rows), replace)[:draw_count]",
        t'print("Rows drawn:", bag.tolist())',
    )
    script.add_step("Count", "The rows that are not in the bag are out of bag.")
    script.add_code(t"{print_bag_counts}(rows, bag, {label})")
    script.add_step("In theory", "This many rows are left out on average.")
    script.add_code(
        t"share = {left_out_share}(len(rows), draw_count, replace)",
        t'print("Mean over many bags:", share * len(rows))',
    )
    return script.render()


def add_left_out(script: Script, ensemble: IncrementalEnsemble, _stage: Stage) -> None:
    bootstrap = ensemble.config.bootstrap
    script.add_step("Rows left out", "Count the training rows that a bag does not hold.")
    script.add_code(
        t"{print_left_out}(model.estimators_samples_, len(y_train), bootstrap={bootstrap})"
    )


def add_bag(
    script: Script, ensemble: IncrementalEnsemble, _stage: Stage, member_index: int, row_index: int
) -> None:
    """Both indices count from 0; `row_index` is the row's position among the training rows."""
    script.add_step(
        "One bag and one row",
        f"Member {member_index + 1} has index {member_index}. "
        f"Row {ensemble.split.get_row_numbers(row_index)} has index {row_index} in X_train.",
    )
    script.add_code(
        t"bags = model.estimators_samples_",
        t'print("Different rows in this bag:", len(set(bags[{member_index}])))',
        t'print("OOB voters on this row:", {count_oob_voters}(bags, {row_index}))',
    )


def add_member(
    script: Script, ensemble: IncrementalEnsemble, stage: Stage, member_index: int
) -> None:
    print_scores = get_score_printer(ensemble.split)
    script.add_step("One member", f"Member {member_index + 1} has index {member_index}.")
    script.add_code(
        t"bag = model.estimators_samples_[{member_index}]",
        t'print("Different rows in this bag:", len(set(bag)))',
    )
    if stage.test:
        script.add_code(
            t"predicted = {predict_member}(model, {member_index}, X_test)",
            t"""{print_scores}("This member's test", y_test, predicted)""",
            t"""{print_scores}("The ensemble's test", y_test, model.predict(X_test))""",
        )
    if get_rare_score(stage.test):
        script.add_code(
            t"votes = {predict_member_votes}(model, {member_index}, X_test)",
            t"""{print_auc}("This member's test", y_test, votes, model.classes_)""",
            t"votes = {predict_probabilities}(model, X_test)",
            t"""{print_auc}("The ensemble's test", y_test, votes, model.classes_)""",
        )


def add_bag_size_sweep(
    script: Script, ensemble: IncrementalEnsemble, _stage: Stage, member_count: int
) -> None:
    """`member_count` is the size of each ensemble in the sweep."""
    split, config = ensemble.split, replace(ensemble.config, disjoint=False)
    bag_sizes = sorted({each.max_samples or 0 for each in create_max_samples_sweep(split, config)})
    # Only trees can fit every bag: the smallest ones may hold a single class.
    model = create_model(split, config, member_count, needs_workaround=config.estimator != "tree")
    scorer = score_decoded_votes if find_rare_class(split) is None else score_votes_by_auc
    script.add_step(
        "Bag size",
        "Fit bagging and pasting with bags from a few rows to all. The test rows play no part.",
    )
    script.add_code(
        t"template = {model}",
        t"bag_sizes = {bag_sizes}",
        t"{sweep_bag_sizes}(template, bag_sizes, {scorer}, X_train, y_train)",
    )
