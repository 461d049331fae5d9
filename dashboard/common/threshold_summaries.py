"""The cards and sentences about a classifier at one decision threshold."""

import math

from core.data.split import Split
from dashboard.common.cards import (
    AUC_DEFINITION,
    COARSE_AUC_NOTE,
    NO_INTERVAL_LINE,
    Card,
    describe_auc_interval,
    describe_baseline,
    format_found_rows,
    shorten_class_name,
)
from dashboard.common.error_analysis import describe_confusion
from dashboard.common.experiments.thresholds import DEFAULT_THRESHOLD, ThresholdResult
from dashboard.common.formatting import format_plural, format_score, join_sentences

THRESHOLD_WARNING = "Like any setting, a threshold must not be chosen on these test rows."


def create_threshold_cards(
    split: Split, result: ThresholdResult, baseline: ThresholdResult | None
) -> list[Card]:
    name, n_found = shorten_class_name(split, result.rule.positive), result.n_true_positives
    auc_line, auc_details = "Needs test rows in and out of the class", [AUC_DEFINITION]
    if not math.isnan(result.auc):
        auc_line = (
            f"{baseline.title}: {format_score(baseline.auc)}" if baseline else "No skill: 0.500"
        )
        auc_details += [
            COARSE_AUC_NOTE,
            "AUC covers every threshold, so the slider does not change it.",
            describe_auc_interval(result.auc, result.n_positives, result.n_negatives)
            if split.strategy == "random"
            else NO_INTERVAL_LINE,
        ]
    n_predicted = n_found + result.n_false_positives
    return [
        Card("AUC", format_score(result.auc), auc_line, auc_details, result.auc),
        Card(
            "Recall",
            format_score(result.recall),
            format_found_rows(name, n_found, result.n_positives),
            ["Of the rows in the positive class, the share that the model finds."],
            result.recall,
        ),
        Card(
            "Precision",
            format_score(result.precision),
            f"“{name}” answers right: {n_found:,} of {n_predicted:,}",
            ["Of the rows that the model calls positive, the share that are."],
            result.precision,
        ),
    ]


def describe_threshold(split: Split, result: ThresholdResult) -> str:
    name = shorten_class_name(split, result.rule.positive)
    if not result.n_positives:
        return f"No test row is “{name}”, so there is no ROC curve. Choose another positive class."
    return format_plural(
        "{title} finds {found:,} of {total:,} “{name}” rows, with {n} false alarm.",
        "{title} finds {found:,} of {total:,} “{name}” rows, with {n} false alarms.",
        result.n_false_positives,
        title=result.title,
        found=result.n_true_positives,
        total=result.n_positives,
        name=name,
    )


def describe_matrix(split: Split, result: ThresholdResult) -> str:
    accuracy = result.matrix.n_correct / split.n_test
    n_ties = int((result.scores == DEFAULT_THRESHOLD).sum())
    has_ties = n_ties and result.rule.threshold == DEFAULT_THRESHOLD
    return join_sentences(
        f"Accuracy: {format_score(accuracy)}.",
        f"{describe_baseline(split, split.test, accuracy)}.",
        describe_confusion(result.title, result.matrix) if len(split.classes) > 2 else "",
        f"Rows where a tie goes to the first class: {n_ties:,}." if has_ties else "",
    )


def describe_scores(split: Split, result: ThresholdResult, is_vote_share: bool) -> str:
    """What the threshold is applied to."""
    name = shorten_class_name(split, result.rule.positive)
    if result.has_binary_scores:
        return "Every row scores 0 or 1, so all thresholds above 0 give the same answers."
    if split.n_classes > 2:
        return f"The score is the share of “{name}” in a contest with its strongest rival class."
    if is_vote_share:
        return f"The score is the share of votes for “{name}”."
    return f"The score is the probability of “{name}”."
