"""The cards and sentences of the views that choose a setting by cross-validation."""

import math

import numpy as np

from core.uncertainty import SCORE_TOLERANCE
from dashboard.common.cards import Card
from dashboard.common.experiments.metrics import AUC
from dashboard.common.experiments.scores import is_at_most_baseline
from dashboard.common.formatting import format_plural, format_score, join_sentences
from dashboard.lessons.tree.experiment import FittedTree
from dashboard.lessons.tree.tuning import Tuning

VALIDATION_LABELS = {
    "accuracy": "Cross-validation accuracy",
    "roc_auc": "Cross-validation AUC",
    "r2": "Cross-validation R²",
}
UNDEFINED_SCORES = "Cross-validation cannot choose: the score is undefined on its folds."


def format_alpha(alpha: float) -> str:
    return f"{alpha:,.7g}"


def create_validation_cards(tuning: Tuning, value: float) -> list[Card]:
    """Empty if there is no score."""
    if not tuning.job or math.isnan(mean := tuning.get_mean(value)):
        return []
    error = tuning.scores.standard_errors[tuning.values.index(value)]
    details = [
        f"The training rows are dealt into {len(tuning.job.folds)} folds. Each is held out in "
        "turn, to score a tree that did not learn from it.",
        "" if np.isnan(error) else f"Standard error: {format_score(error)}",
    ]
    label, line = VALIDATION_LABELS[tuning.job.metric.key], "On held-out training rows"
    return [Card(label, format_score(mean), line, [*filter(None, details)], mean)]


def describe_depths(tuning: Tuning, selected: int) -> str:
    """Compares the best depth with `selected`, or with the deepest if they are the same."""
    if (best := tuning.best) is None:
        return tuning.error_message or UNDEFINED_SCORES
    other = tuning.values[-1] if selected == best else selected
    score, other_score = (format_score(tuning.get_mean(each)) for each in (best, other))
    choice = f"Cross-validation chooses depth {best}, which scores {score} on held-out rows."
    if lack_of_skill := _describe_lack_of_skill(tuning, best):
        return join_sentences(choice, lack_of_skill)
    if best == other:
        return choice
    if tuning.get_mean(best) - tuning.get_mean(other) <= SCORE_TOLERANCE:
        outcome = f"Depth {other} scores the same."
    elif not tuning.is_clearly_higher(best, other):
        outcome = (
            f"Depth {other} scores {other_score}: a gap that these rows cannot tell from luck."
        )
    elif tuning.fits_training_rows_better(other, best):
        outcome = (
            f"Depth {other} overfits: it does better on the rows it learnt from, but scores only "
            f"{other_score} on held-out rows."
        )
    else:
        outcome = f"Depth {other} underfits: it is too simple, and scores only {other_score}."
    return join_sentences(choice, outcome)


def describe_pruning(tuning: Tuning, tree: FittedTree, unpruned: FittedTree) -> str:
    alpha = tree.config.ccp_alpha
    size = format_plural(
        "ccp_alpha = {alpha} keeps {n} leaf of {total}.",
        "ccp_alpha = {alpha} keeps {n} leaves of {total}.",
        tree.n_leaves,
        alpha=format_alpha(alpha),
        total=f"{unpruned.n_leaves:,}",
    )
    if (best := tuning.best) is None:
        return join_sentences(size, tuning.error_message or UNDEFINED_SCORES)
    score = format_score(tuning.get_mean(best))
    if alpha != best:
        choice = f"Cross-validation chooses {format_alpha(best)}, which scores {score}."
        return join_sentences(size, choice, _describe_lack_of_skill(tuning, best))
    unpruned_score = format_score(tuning.get_mean(0.0))
    if tuning.is_clearly_higher(best, 0.0):
        outcome = f"That beats the unpruned tree's {unpruned_score}."
    elif score == unpruned_score:
        outcome = "No amount of pruning scores clearly higher than none."
    else:
        outcome = f"These rows cannot tell that from the unpruned tree's {unpruned_score}."
    choice = f"Cross-validation chooses it, with a score of {score} on held-out rows."
    return join_sentences(size, choice, _describe_lack_of_skill(tuning, best) or outcome)


def _describe_lack_of_skill(tuning: Tuning, best: float) -> str:
    if not tuning.job:
        return ""
    split, score = tuning.job.split, tuning.get_mean(best)
    if tuning.job.metric is AUC:
        return "That is no better than guessing." if score <= 0.5 else ""
    if not is_at_most_baseline(split, split.train, score):
        return ""
    if split.n_classes:
        return "That is no higher than always answering the commonest class."
    return "That is no higher than always guessing the mean."
