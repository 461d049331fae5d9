"""The validation lesson's cards and sentences."""

import math

import numpy as np

from core.data.split import Split
from core.uncertainty import SCORE_TOLERANCE, compute_mean_margin
from dashboard.common.cards import AUC_DEFINITION, Card, create_score_card, describe_baseline
from dashboard.common.experiments.cross_validation import FoldScores
from dashboard.common.experiments.metrics import ACCURACY, AUC, R2, get_leading_metric
from dashboard.common.experiments.scores import Accuracy, is_at_most_baseline
from dashboard.common.formatting import (
    format_plural,
    format_score,
    format_with_margin,
    join_sentences,
    subtract_rounded,
)
from dashboard.lessons.validation.experiment import (
    HALF_INDEX,
    Curve,
    HeldOutResult,
    compute_doubling_gains,
)
from dashboard.lessons.validation.optimism import Optimism, has_fresh_rows

SCORE_LABELS = {
    "train": {ACCURACY: "Train accuracy", AUC: "Train AUC", R2: "Train R²"},
    "validation": {ACCURACY: "Validation accuracy", AUC: "Validation AUC", R2: "Validation R²"},
    "test": {ACCURACY: "Test accuracy", AUC: "Test AUC", R2: "Test R²"},
}
STANDARD_ERROR_DETAILS = (
    "The standard deviation of the fold scores, divided by the root of their number.",
    "A rough guide: the folds share training rows, so their scores are not independent.",
)
BEST_VALUE_LABEL, GAIN_LABEL = "Peak of the curve", "Gain from doubling the rows"


def get_score_label(split: Split, subset: str) -> str:
    return SCORE_LABELS[subset][get_leading_metric(split)]


def get_optimism_labels(split: Split) -> tuple[str, str, str]:
    """In the order of `compare_choices`."""
    true_label = "Its true score" if has_fresh_rows(split) else "Its score on the other half"
    return "Best test score", true_label, "Chosen by cross-validation"


def create_fold_cards(split: Split, fold_scores: np.ndarray) -> list[Card]:
    """`fold_scores` ends at the selected fold."""
    scores, latest = FoldScores(fold_scores[None]), float(fold_scores[-1])
    error = float(scores.standard_errors[0])
    count = int(np.isfinite(fold_scores).sum())
    mean_line = format_plural("The mean of {n} fold", "The mean of {n} folds", count)
    error_line = "It needs two folds" if math.isnan(error) else "How uncertain that mean is"
    fold_line = "Its rows give no score" if math.isnan(latest) else "On the rows that it left out"
    return [
        Card(f"Fold {len(fold_scores)}", format_score(latest), fold_line, exact=latest),
        _create_validation_card(split, scores, 0, mean_line),
        Card("Standard error", format_score(error), error_line, STANDARD_ERROR_DETAILS, error),
    ]


def describe_folds(split: Split, fold_scores: np.ndarray) -> str:
    defined = fold_scores[np.isfinite(fold_scores)]
    method = (
        "Each period scores a model that learnt from earlier rows."
        if split.strategy == "time"
        else "Each fold in turn is left out, and scores a model that learnt from the other folds."
    )
    terms = " + ".join(map(format_score, defined))
    return join_sentences(
        method,
        f"Mean: ({terms}) / {len(defined)} ≈ {format_score(defined.mean())}."
        if len(defined) > 1
        else "",
        "Folds without a score do not count." if len(defined) < len(fold_scores) else "",
    )


def create_curve_cards(split: Split, curve: Curve, result: HeldOutResult | None) -> list[Card]:
    best_index = curve.validation.best_index or 0
    best_value, best_mean = curve.x[best_index], curve.validation.means[best_index]
    details = ["The highest of many scores is partly luck, so the test rows give the last word."]
    best_line = f"It scores {format_score(best_mean)} there"
    return [
        _create_validation_card(split, curve.validation, curve.index),
        Card(BEST_VALUE_LABEL, str(best_value), best_line, details, best_value),
        _create_test_card(split, result),
    ]


def describe_curve(
    split: Split, curve: Curve, result: HeldOutResult | None, tested_count: int
) -> str:
    """`tested_count` is the number of test scores that have been shown for these rows."""
    if result and math.isnan(result.score):
        return join_sentences(_describe_choice(split, curve), "These test rows give no score.")
    if result and tested_count == 1:
        return (
            f"Refitted on all training rows, your choice scores {format_score(result.score)} on "
            "the test rows. They had no say in the choice, so this is a fair estimate, give or "
            "take the luck of one test set."
        )
    if result:
        return (
            f"This value scores {format_score(result.score)}, but you have now seen {tested_count} "
            "test scores. If they steer your choice, the test rows become validation rows, and "
            "the score that you keep tends to be too high."
        )
    return join_sentences(
        _describe_choice(split, curve),
        "The test score is hidden again: choosing by repeated looks would make it too optimistic."
        if tested_count
        else "The test score stays hidden until you commit to a value.",
    )


def create_learning_cards(split: Split, curve: Curve) -> list[Card]:
    gain, margin = _estimate_gain(curve)
    train = float(curve.train.means[-1])
    gain_line = f"From {curve.x[HALF_INDEX]:,} to {curve.x[-1]:,} rows"
    details = [f"95% margin over the folds: ± {format_score(margin)}", STANDARD_ERROR_DETAILS[1]]
    train_line = "On the rows it learnt from"
    return [
        Card(get_score_label(split, "train"), format_score(train), train_line, exact=train),
        _create_validation_card(split, curve.validation, curve.index),
        Card(GAIN_LABEL, format_score(gain), gain_line, details, gain),
    ]


def describe_learning_curve(curve: Curve) -> str:
    gain, margin = _estimate_gain(curve)
    size = format_with_margin(gain, margin)
    if math.isnan(margin):
        trend = "Too few folds have a score to tell whether more rows help."
    elif gain > margin + SCORE_TOLERANCE:
        trend = f"The last doubling of the rows raised the validation score by {size}."
    elif gain < -margin - SCORE_TOLERANCE:
        trend = f"The last doubling of the rows changed the validation score by {size}: it fell."
    else:
        trend = (
            f"The last doubling of the rows changed the validation score by {size}: no clear gain."
        )
    gap = subtract_rounded(curve.train.means[-1], curve.validation.means[-1])
    if math.isnan(gap):
        return trend
    if gap > 2 * curve.validation.standard_errors[-1]:
        return join_sentences(
            trend, f"The model still scores {format_score(gap)} higher on rows that it learnt from."
        )
    return join_sentences(trend, "The training score is not clearly above the validation score.")


def create_optimism_cards(result: Optimism) -> list[Card]:
    shown, true, validated = result.selected_scores
    is_fresh, size = has_fresh_rows(result.split), result.test_set_size
    repeats = (
        f"Fresh tables in the mean: {len(shown)}"
        if is_fresh
        else f"Splits of this one table in the mean: {len(shown)}"
    )
    lines = (
        format_plural("On the {n} row that chose it", "On the {n} rows that chose it", size),
        "On fresh rows" if is_fresh else "On rows that had no say",
        "Both its mean test score and its true score" if is_fresh else "On either half, on average",
    )
    details: tuple[list[str], ...] = (
        [f"Too high by {_format_gap(shown, true)} (95% margin)"],
        [],
        [
            f"Minus the test rows' choice: {_format_gap(validated, true)} (95% margin)",
            "No test row had a say, so its test score is right on average.",
        ],
    )
    means = result.selected_scores.mean(axis=1).tolist()
    return [
        Card(label, format_score(mean), line, [*extra, repeats], mean)
        for label, mean, line, extra in zip(
            get_optimism_labels(result.split), means, lines, details, strict=True
        )
    ]


def describe_optimism(result: Optimism) -> str:
    shown, true, _ = result.selected_scores
    shown_text, true_text = format_score(shown.mean()), format_score(true.mean())
    if result.n_tried == 1:
        return (
            "With one tree there is nothing to choose, so its test score is right on average. "
            "Now try more trees, and keep the one with the best test score."
        )
    if not has_fresh_rows(result.split):
        return (
            "This table has no fresh rows, so half of the test rows choose and the other half "
            f"check. On average the best of {result.n_tried} trees shows {shown_text}, and scores "
            f"{true_text} on the other half."
        )
    return (
        f"On average the best of {result.n_tried} trees shows {shown_text} on the test rows that "
        f"chose it, but {true_text} on fresh rows: an optimism of {_format_gap(shown, true)}. "
        "Cross-validation's choice gets a fair test score."
    )


def _format_gap(scores: np.ndarray, other_scores: np.ndarray) -> str:
    """The difference of the means as the cards round them, with its 95% margin over the repeats."""
    gap = subtract_rounded(scores.mean(), other_scores.mean())
    return format_with_margin(gap, float(compute_mean_margin(scores - other_scores)))


def _estimate_gain(curve: Curve) -> tuple[float, float]:
    """The mean of the folds' gains, and its 95% margin."""
    gains = compute_doubling_gains(curve)
    gains = gains[np.isfinite(gains)]
    return float(gains.mean()) if len(gains) else math.nan, float(compute_mean_margin(gains))


def _describe_choice(split: Split, curve: Curve) -> str:
    scores, value = curve.validation, curve.x[curve.index]
    best = scores.best_index or 0
    if get_leading_metric(split) is AUC:
        lacks_skill = scores.means[best] <= 0.5
    else:
        lacks_skill = is_at_most_baseline(split, split.train, scores.means[best])
    if lacks_skill:
        return "Even at its peak, this model scores no higher than the no-skill baseline."
    gap = scores.means[best] - scores.means[curve.index]
    if gap <= SCORE_TOLERANCE:
        return f"No value has a higher validation score than yours, {value}."
    peak = f"The curve peaks at the value {curve.x[best]}."
    if gap <= scores.standard_errors[best]:
        return join_sentences(peak, f"Yours, {value}, scores within one standard error of it.")
    gap = subtract_rounded(scores.means[best], scores.means[curve.index])
    return join_sentences(peak, f"Yours, {value}, scores {format_score(gap)} lower.")


def _describe_no_skill(split: Split, rows: slice, score: float) -> str:
    if get_leading_metric(split) is AUC:
        return "Guessing scores 0.500"
    return describe_baseline(split, rows, score) or "Guessing the rows' mean scores 0"


def _create_validation_card(split: Split, scores: FoldScores, index: int, line: str = "") -> Card:
    mean, error = float(scores.means[index]), scores.standard_errors[index]
    details = ["The mean score on training rows that each fold's model did not learn from."]
    if get_leading_metric(split) is AUC:
        details.append(AUC_DEFINITION)
    details.append(_describe_no_skill(split, split.train, mean))
    line = line or f"Standard error: {format_score(error)}"
    return Card(get_score_label(split, "validation"), format_score(mean), line, details, mean)


def _create_test_card(split: Split, result: HeldOutResult | None) -> Card:
    label = get_score_label(split, "test")
    if not result:
        return Card(label, "Hidden", "Commit to a value first")
    if math.isnan(result.score):
        return Card(label, "undefined", "The test rows' target never varies", exact=result.score)
    line = _describe_no_skill(split, split.test, result.score)
    if get_leading_metric(split) is ACCURACY:
        return create_score_card(label, Accuracy.from_test_rows(split, result.score), "test", line)
    details = [f"Test rows: {split.n_test:,}"]
    return Card(label, format_score(result.score), line, details, result.score)
