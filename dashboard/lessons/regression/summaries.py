"""The regression lesson's cards and sentences."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.data.split import Split
from dashboard.common.cards import Card, create_metric_cards, describe_r2
from dashboard.common.formatting import (
    format_compact,
    format_number,
    format_percent,
    format_score,
    join_sentences,
    shorten_text,
)
from dashboard.lessons.regression.edits import MAX_EDITS
from dashboard.lessons.regression.experiment import (
    Fit,
    Line,
    LineExperiment,
    Outlier,
    Plane,
    compare_test_errors,
)
from dashboard.lessons.regression.figures.lines import format_trimmed
from dashboard.lessons.regression.six_points import Worksheet
from dashboard.lessons.regression.split_variance import SplitScores
from dashboard.lessons.regression.tables import format_worksheet_sums

UNUSUAL_QUANTILE = 0.9  # a split is lucky if it scores above this share of the splits
MIN_SPLITS_TO_RANK = 20
MAX_NAME_LENGTH = 30


def describe_edits(edit_count: int) -> str:
    if edit_count == MAX_EDITS:
        return f"These are not the original data. {MAX_EDITS} edits are the limit: undo one first."
    return f"These are not the original data (edits: {edit_count})." if edit_count else ""


def describe_ignored_edits(edit_count: int) -> str:
    return f"This view ignores your edits ({edit_count}) and uses the original data."


def create_fit_cards(fit: Fit, unit: str) -> list[Card]:
    if fit.test:
        return create_metric_cards(fit.test, "Test {}", unit, {"Train": fit.train})
    return create_metric_cards(fit.train, "Train {}", unit, {})


def describe_line(line: Line, experiment: LineExperiment) -> str:
    mae, unit = format_compact(line.scored.mae), experiment.unit
    # Edits, or a later period, may be the cause of a better test score.
    has_other_cause = experiment.edits or experiment.split.strategy == "time"
    comparison = "" if has_other_cause else describe_better_test_score(line)
    return join_sentences(
        f"On the test rows the line misses by {mae} ({unit}) on average."
        if line.test
        else f"On the training rows the line misses by {mae} ({unit}) on average.",
        describe_unusual_r2(line) or comparison,
    )


def describe_unusual_r2(fit: Fit) -> str:
    if math.isnan(fit.scored.r2):
        return "R² is undefined: the scored rows all have the same target, so Var(y) is 0."
    if round(fit.scored.r2, 3) < 0:
        return "R² is negative: on these rows the model does worse than a flat line at their mean."
    return ""


def describe_better_test_score(fit: Fit) -> str:
    if not fit.test or round(fit.train.r2, 4) == 1:  # or rounding errors would be compared
        return ""
    if round(fit.test.r2, 3) > round(fit.train.r2, 3):
        return "Test R² is above train R² here, by the luck of the split: press “New split”."
    if fit.test.mse < 0.995 * fit.train.mse:
        return "Test MSE is below train MSE here, by the luck of the split: press “New split”."
    return ""


def create_r2_cards(line: Line, unit: str) -> list[Card]:
    label, variance = "Test {}" if line.test else "Train {}", line.scored.variance
    mse_card, *_, r2_card = create_metric_cards(line.scored, label, unit, {})
    definition = "The MSE of always guessing the mean"
    return [
        mse_card,
        Card(label.format("Var(y)"), format_number(variance), definition, exact=variance),
        replace(r2_card, line=describe_r2(line.scored)),
    ]


def describe_r2_formula(line: Line) -> str:
    metrics = line.scored
    if math.isnan(metrics.r2):
        return describe_unusual_r2(line)
    mse, variance, mean = *map(format_number, (metrics.mse, metrics.variance)), metrics.mean
    return join_sentences(
        f"R² = 1 − MSE / Var(y) = 1 − {mse} / {variance} = {format_score(metrics.r2)}.",
        describe_unusual_r2(line)
        or (
            f"The mean ({format_compact(mean)}) and the variance are the test rows' own."
            if line.test
            else f"The mean ({format_compact(mean)}) and the variance are the training rows' own."
        ),
    )


def create_my_line_cards(my_line: Line, least_squares: Line | None, unit: str) -> list[Card]:
    others = {"Least squares": least_squares.train} if least_squares else {}
    return create_metric_cards(my_line.train, "My line's train {}", unit, others)


def describe_my_line(my_line: Line, least_squares: Line | None, split: Split) -> str:
    if not least_squares:
        return "Make your training MSE as small as you can. Then switch on “Show least squares”."
    lowest = least_squares.train
    excess = my_line.train.mse - lowest.mse
    training = f"Your training MSE is {format_compact(excess)} above the lowest possible."
    if excess <= 0.0005 * lowest.mse + 1e-20 * lowest.variance:
        training = "Your training MSE is within 0.05% of the lowest possible."
    if not (my_line.test and least_squares.test):
        return training
    my_mse, other_mse = format_number(my_line.test.mse), format_number(least_squares.test.mse)
    is_clear = (
        my_mse == other_mse or compare_test_errors(my_line, least_squares, split).is_significant
    )
    return join_sentences(
        training,
        f"Your test MSE is {my_mse}, and that of least squares is {other_mse}.",
        "" if is_clear else "That gap could be luck.",
    )


def describe_outlier(outlier: Outlier, shift: float) -> str:
    if not shift:
        return "The ringed test row is the nearest to the line. Drag it up, or use the slider."
    return (
        f"This one test row of {outlier.line.scored.n_rows:,} makes "
        f"{format_percent(outlier.squared_error_share)} of the squared error and "
        f"{format_percent(outlier.absolute_error_share)} of the absolute error. "
        "The line stays: it is fitted on training rows only."
    )


def create_split_cards(scores: SplitScores) -> list[Card]:
    low, high = map(format_score, scores.central_interval)
    count, lower_count = len(scores.test), scores.count_below(scores.current_test)
    return [
        Card(
            "This split's test R²",
            format_score(scores.current_test),
            f"Train: {format_score(scores.current_train)}",
            ["As in The line, without edits"],
            scores.current_test,
        ),
        Card(
            "Median test R²",
            format_score(scores.median_test),
            f"The middle 90%: {low} to {high}",
            [f"Median train R²: {format_score(scores.median_train)}"],
            scores.median_test,
        ),
        Card(
            "Splits with a lower test R²",
            format_percent(scores.share_lower, 1 if count > 100 else 0),
            f"{lower_count:,} of {count:,}",
            ["About half, for a typical split"],
            scores.share_lower,
        ),
    ]


def describe_splits(scores: SplitScores) -> str:
    if undefined_count := scores.undefined_count:
        detail = f"Splits that are left out because R² is undefined: {undefined_count:,}."
    else:
        detail = ""
    if len(scores.test) < MIN_SPLITS_TO_RANK:
        return join_sentences("These are too few splits to say whether this one is lucky.", detail)
    if not (scores.share_lower or scores.share_higher):
        return join_sentences("Every split gives the same test R².", detail)
    if scores.strategy == "time":
        return join_sentences(
            "Each split tests on another period, and trains on the rows before it. Scores differ "
            "with the period and with the length of its past, not by luck alone.",
            detail,
        )
    rank = "This split is not unusual."
    if scores.share_lower > UNUSUAL_QUANTILE:
        rank = "This split is lucky: its test R² is in the highest 10%."
    if scores.share_higher > UNUSUAL_QUANTILE:
        rank = "This split is unlucky: its test R² is in the lowest 10%."
    advice = "Only the held-out rows change, so the median is a steadier guide than one split."
    return join_sentences(rank, advice, detail)


def describe_plane(plane: Plane, names: Sequence[str], per: str, unit: str) -> str:
    train_r2 = format_score(plane.train.r2)
    scores = f"R² is {train_r2} on the training rows."
    if plane.test:
        test_r2 = format_score(plane.test.r2)
        scores = f"R² is {train_r2} on the training rows and {test_r2} on the test rows."
    detail = _describe_largest_coefficient(plane, names, per, unit)
    if plane.is_redundant:
        detail = "Some columns are redundant, so other coefficients fit the training rows as well."
    return join_sentences(describe_unusual_r2(plane) or scores, detail)


def _describe_largest_coefficient(plane: Plane, names: Sequence[str], per: str, unit: str) -> str:
    index = int(np.abs(plane.per_deviation).argmax())
    name = shorten_text(names[index], MAX_NAME_LENGTH)
    if per == "unit":
        change = format_compact(plane.coefficients[index])
        return f"If only “{name}” rises by 1, the prediction changes by {change} ({unit})."
    step, change = map(format_compact, (plane.deviations[index], plane.per_deviation[index]))
    return (
        f"If only “{name}” rises by one standard deviation ({step}), "
        f"the prediction changes by {change} ({unit})."
    )


def create_worksheet_cards(worksheet: Worksheet) -> list[Card]:
    _, absolute_sum, squared_sum = format_worksheet_sums(worksheet)
    metrics, count = worksheet.line.train, len(worksheet.line.points)
    return [
        Card(label, format_trimmed(value), calculation, [definition], value)
        for label, value, calculation, definition in (
            ("MAE", metrics.mae, f"= {absolute_sum} / {count}", "Mean absolute error"),
            ("MSE", metrics.mse, f"= {squared_sum} / {count}", "Mean squared error"),
            ("RMSE", metrics.rmse, f"= √({squared_sum} / {count})", "Root mean squared error"),
        )
    ]


def describe_worksheet(worksheet: Worksheet) -> str:
    if not worksheet.distances.any():
        return "Every point is on the line, so every error is 0."
    reason = "Positive and negative residuals cancel in a sum, so we add |e| or e² instead."
    if round(worksheet.sums[0], 1):
        reason = (
            f"The residuals sum to {format_worksheet_sums(worksheet)[0]}, and to 0 for exact "
            "least squares, so we add |e| or e² instead."
        )
    index, absolute_share, squared_share = worksheet.largest_residual
    return (
        f"{reason} Point {index + 1} makes {format_percent(absolute_share)} of the sum of |e|, "
        f"and {format_percent(squared_share)} of the sum of e²."
    )
