"""The boosting lesson's cards and sentences."""

from dataclasses import replace
from typing import cast

import numpy as np

from core.data.split import Split
from dashboard.common.cards import (
    ROW_COUNT_LINES,
    Card,
    create_leading_card,
    create_rare_class_cards,
    create_score_card,
    describe_lack_of_skill,
    describe_r2,
    describe_rare_class,
    describe_score_baseline,
)
from dashboard.common.evidence import Evidence
from dashboard.common.evidence_summaries import (
    add_evidence_line,
    describe_evidence,
    describe_misleading_test,
    describe_verdict,
)
from dashboard.common.experiments.estimator_configs import AdaBoostConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble, Stage
from dashboard.common.experiments.prediction_grid import GridPredictionJob
from dashboard.common.experiments.scores import (
    Accuracy,
    RegressionMetrics,
    compute_leading_gap,
    get_rare_score,
)
from dashboard.common.figures.prediction_surface import Probe, get_class_labels
from dashboard.common.formatting import (
    format_change,
    format_compact,
    format_number,
    format_percent,
    format_plural,
    format_probability_percent,
    format_score,
    format_vote_shares,
    join_sentences,
)
from dashboard.common.surface import describe_leading_classes, describe_probe_target, locate_probe
from dashboard.lessons.boosting.early_stopping import EarlyStopping, is_overfitted
from dashboard.lessons.boosting.experiment import BoostingComparison
from dashboard.lessons.boosting.next_tree import AdaBoostTree, ClassScoreTree, NextTree

# Each has a slot for the metric.
LABELS = {"train": "Train {}", "test": "Test {}"}
BASELINE_LABELS = {"train": "{title}'s train {{}}", "test": "{title}'s test {{}}"}


def create_stage_cards(split: Split, stage: Stage, tree: NextTree | None) -> list[Card]:
    cards = _create_train_and_test_cards(split, stage)
    if isinstance(score := stage.test or stage.train, RegressionMetrics):
        label, subset = ("Test R²", "test") if stage.test else ("Train R²", "train")
        r2_card = create_score_card(label, score, subset, describe_r2(score))
        return [*(replace(card, line="") for card in cards), r2_card]
    match tree:
        case AdaBoostTree():
            cards.append(_create_weighted_error_card(tree))
        case ClassScoreTree():
            cards.append(_create_residual_card(tree))
    return cards


def create_comparison_cards(
    comparison: BoostingComparison, evidence: Evidence | None = None
) -> list[Card]:
    split, title = comparison.experiment.split, comparison.baseline.title
    cards = _create_train_and_test_cards(split, comparison.stage)
    index = 0 if get_rare_score(comparison.stage.test) else -1  # of the leading score's card
    cards[index] = add_evidence_line(cards[index], evidence)
    subset = "test" if split.n_test else "train"
    label = BASELINE_LABELS[subset].format(title=title)
    baseline_card = _create_card(label, comparison.baseline_stage, subset)
    return [*cards, add_evidence_line(baseline_card, evidence, is_baseline=True)]


def describe_depth(max_depth: int) -> str:
    return "A stump: one split" if max_depth == 1 else f"Up to {2**max_depth:,} leaves"


def describe_next_tree(tree: NextTree) -> str:
    match tree:
        case AdaBoostTree():
            return _describe_weights(tree)
        case ClassScoreTree():
            return _describe_class_residuals(tree)
    return _describe_residuals(tree)


def describe_comparison(comparison: BoostingComparison, evidence: Evidence | None) -> str:
    split, test = comparison.experiment.split, comparison.stage.test
    if not evidence:
        return "Train scores cannot rank the two: that needs test rows."
    if sentence := describe_lack_of_skill("Boosting", split, test):
        return join_sentences(describe_verdict(evidence), sentence)
    test_gap = compute_leading_gap(test, comparison.baseline_stage.test)
    return join_sentences(
        describe_rare_class(test),
        describe_evidence(evidence),
        describe_misleading_test(evidence, test_gap),
    )


def format_stop_stage(last: Stage) -> str:
    return f"AdaBoost stops at stage {last.size}."


def describe_early_stop(ensemble: IncrementalEnsemble) -> str:
    """Row weights cannot overflow at a learning rate of at most 2, which leaves two reasons."""
    size = len(ensemble.members)
    if not ensemble.has_stopped:
        return ""
    if ensemble.members[-1].error == 0:
        return (
            f"AdaBoost stops at stage {size}: that tree alone gets every training row right, so "
            "no row gets heavier. Try a lower tree depth."
        )
    return (
        f"AdaBoost stops at stage {size}: on the weighted rows the next tree is no better than "
        "guessing, so it is not added."
    )


def describe_best_size(
    ensemble: IncrementalEnsemble, stopping: EarlyStopping | None, last: Stage
) -> str:
    if not stopping:
        return ""
    size = stopping.best_size
    if not stopping.has_minimum:
        return f"Cross-validation finds no reason to stop before stage {size:,}."
    if stopping.uses_auc:
        return f"By AUC, cross-validation would stop at stage {size:,}."
    if is_overfitted(ensemble, size, last):
        return f"Cross-validation would stop at stage {size:,}; stage {last.size:,} overfits."
    return f"Cross-validation would stop at stage {size:,}."


def describe_probe(
    grid_job: GridPredictionJob, size: int, point: tuple[float, ...]
) -> Probe | None:
    """How the first `size` trees arrive at their prediction for the clicked `point`."""
    if not point:
        return None
    split, ensemble = grid_job.grid.split, grid_job.ensemble
    grid, grid_votes = grid_job.get_mean_slice(size)
    target = locate_probe(grid, point, grid_votes)
    votes = ensemble.predict_votes(size, target.X)[0]
    if isinstance(ensemble.config, AdaBoostConfig):
        # A tree gives 1 to its class, and -1 / (n_classes - 1) to each of the others.
        shares = (1 + (split.n_classes - 1) * votes).clip(min=0) / split.n_classes
        lines = describe_leading_classes(
            split,
            shares,
            lambda name, index: f"{name}: {format_percent(shares[index], 1)} of the say",
        )
    elif split.n_classes:
        texts = format_vote_shares(votes.tolist(), 1)
        lines = describe_leading_classes(
            split, votes, lambda name, index: f"{name}: probability {texts[index]}"
        )
    else:
        mean = ensemble.estimator.mean_
        lines = [
            f"Start at the mean: {format_compact(mean)}",
            f"The trees add: {format_compact(votes[0] - mean)}",
            f"Prediction: {format_compact(votes[0])}",
        ]
    return target.position, [*describe_probe_target(split, target), *lines]


def _describe_weights(tree: AdaBoostTree) -> str:
    number = tree.size + 1
    if not tree.n_incorrect:
        return f"Tree {number} gets every training row right, so it will be AdaBoost's last."
    return format_plural(
        "AdaBoost makes missed rows heavier. Tree {number} misses {n} training row, with {share} "
        "of all weight. For tree {following}, its weight is multiplied by {factor}, and all are "
        "rescaled.",
        "AdaBoost makes missed rows heavier. Tree {number} misses {n} training rows, with {share} "
        "of all weight. For tree {following}, their weights are multiplied by {factor}, and all "
        "are rescaled.",
        tree.n_incorrect,
        number=number,
        following=number + 1,
        share=format_probability_percent(tree.member.error),
        factor=format_number(tree.weight_factor, 2),
    )


def _describe_residuals(tree: NextTree) -> str:
    stages = [tree.ensemble.get_stage(size) for size in (tree.size, tree.size + 1)]
    train = format_change(*(cast(RegressionMetrics, stage.train).mse for stage in stages))
    if not tree.ensemble.split.n_test:
        return (
            "Gradient boosting fits each tree to the residuals: what the sum so far misses. Adding "
            f"{tree.member.weight:g} × tree {tree.size + 1} takes the train MSE from {train[0]} to "
            f"{train[1]}."
        )
    test = format_change(*(cast(RegressionMetrics, stage.test).mse for stage in stages))
    return (
        "Gradient boosting fits each tree to the residuals: what the sum so far misses. Adding "
        f"{tree.member.weight:g} × tree {tree.size + 1} takes the train MSE from {train[0]} to "
        f"{train[1]}, and the test MSE from {test[0]} to {test[1]}."
    )


def _describe_class_residuals(tree: ClassScoreTree) -> str:
    split = tree.ensemble.split
    name, n_raised = get_class_labels(split)[tree.class_index], (tree.predictions > 0).sum()
    if split.n_classes == 2:
        return (
            f"Gradient boosting fits each tree to the residuals: 1 for a row of “{name}” and else "
            f"0, minus its probability of “{name}” so far. Tree {tree.size + 1} raises that "
            f"probability for {n_raised:,} of {split.n_train:,} training rows."
        )
    return (
        f"Each stage fits {split.n_classes} trees, one per class. For “{name}” it fits the "
        "residuals: 1 for a row of that class and else 0, minus the probability so far. Tree "
        f"{tree.size + 1} raises its score for {n_raised:,} of {split.n_train:,} training rows."
    )


def _create_train_and_test_cards(split: Split, stage: Stage) -> list[Card]:
    if rare_cards := create_rare_class_cards(LABELS["test"], stage.test):
        return rare_cards
    train = _create_card(LABELS["train"], stage, "train")
    if not stage.test:
        return [replace(train, line="A train score is usually too optimistic")]
    line = describe_score_baseline(split, split.test, stage.test)
    return [train, _create_card(LABELS["test"], stage, "test", line)]


def _create_card(label: str, stage: Stage, subset: str, line: str = "") -> Card:
    score = getattr(stage, subset)
    if isinstance(score, Accuracy):
        return create_leading_card(label, score, subset, line)
    line = f"R²: {format_score(score.r2)}" if subset == "test" else ""
    details = ["Mean squared error", ROW_COUNT_LINES[subset][1].format(score.n_rows)]
    return Card(label.format("MSE"), format_number(score.mse), line, details, score.mse)


def _create_residual_card(tree: ClassScoreTree) -> Card:
    name = get_class_labels(tree.ensemble.split)[tree.class_index]
    size = float(np.abs(tree.residuals).mean())
    return Card(
        "Mean absolute residual",
        _format_small_score(size),
        f"Of the probability of “{name}”",
        ["Over the training rows. It is 0 if each row's own class has probability 1."],
        size,
    )


def _format_small_score(value: float) -> str:
    return format_score(value) if value >= 0.001 or not value else "< 0.001"


def _create_weighted_error_card(tree: AdaBoostTree) -> Card:
    error = float(tree.member.error)
    return Card(
        "Next tree's weighted error",
        _format_small_score(error),
        f"Guessing gives {tree.guessing_error:.3f}. Its say: {tree.member.weight:.3f}",
        [
            "The weighted error is the share of all weight on the rows that the tree gets wrong.",
            "A tree's say is how much its vote counts. A lower error gives it more say.",
        ],
        error,
    )
