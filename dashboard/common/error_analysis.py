"""The Errors view of any ensemble: its confusion matrix, its residuals, or bias and variance."""

from dataclasses import replace

import numpy as np

from core.data.split import Split
from dashboard.common.cards import Card
from dashboard.common.experiments.bias_variance import (
    Decomposition,
    JackknifeEstimate,
    compute_true_curve,
)
from dashboard.common.experiments.prediction_grid import PredictionGrid
from dashboard.common.experiments.scores import ConfusionMatrix
from dashboard.common.figures.chart import (
    MAX_TEST_POINTS,
    Chart,
    create_axis,
    create_figure,
    create_line_trace,
    create_marker_trace,
    format_sample_note,
)
from dashboard.common.figures.palette import INK, TEST
from dashboard.common.figures.prediction_surface import plot_refit_curves
from dashboard.common.figures.votes import plot_confusion_matrix
from dashboard.common.formatting import format_compact, format_plural, join_sentences

# Links may name these views, which the Errors view contains.
ERROR_VIEW_ALIASES = frozendict(confusion="errors", bias_variance="errors")
BIAS_VARIANCE_HINT = (
    "Fit again and again on fresh data. Do the fits scatter (variance), or all miss (bias)?"
)


def get_test_error_hint(split: Split) -> str:
    if split.n_classes:
        return "Test rows by their actual and predicted class. Right answers lie on the diagonal."
    return "Each point is a test row. Its height above the diagonal is its residual."


def plot_test_errors(title: str, split: Split, predictions: np.ndarray) -> Chart:
    """A confusion matrix, or actual against predicted. `predictions` cover all rows."""
    if split.n_classes:
        return plot_confusion_matrix(title, ConfusionMatrix.from_test_rows(split, predictions))
    rows = np.arange(split.n_train, len(split.y))[:MAX_TEST_POINTS]
    actual, predicted, axis_range = split.y[rows], predictions[rows], split.target_axis_range
    traces = [
        create_line_trace("", axis_range, axis_range, INK, "dash", 2),
        create_marker_trace("Test", predicted, actual, TEST, symbol="diamond"),
    ]
    x = create_axis(f"Predicted {split.dataset.target_title}", axis_range)
    y = create_axis(f"Actual {split.dataset.target_title}", axis_range)
    columns = {"row": split.get_row_numbers(rows), "actual": actual, "prediction": predicted}
    return Chart(
        title,
        f"{title}: each test row's actual value against its prediction.",
        create_figure(traces, x, y, showlegend=False),
        note=format_sample_note(len(rows), split.n_test),
        create_table=lambda: columns,
    )


def describe_test_errors(name: str, split: Split, predictions: np.ndarray) -> str:
    if split.n_classes:
        return describe_confusion(name, ConfusionMatrix.from_test_rows(split, predictions))
    residuals = np.abs(split.y[split.test] - predictions[split.test])
    row_number = split.get_row_numbers(split.n_train + int(residuals.argmax()))
    return (
        f"{name} misses the test rows by {format_compact(float(np.median(residuals)))} in the "
        f"median. Its largest miss is {format_compact(residuals.max())}, on row {row_number:,}."
    )


def describe_confusion(name: str, matrix: ConfusionMatrix) -> str:
    actual, predicted, count = matrix.most_frequent_error
    if not matrix.n_incorrect:
        return f"{name} gets no test row wrong."
    if matrix.predicts_one_class:
        return f"{name} answers “{predicted}” for every test row."
    return format_plural(
        "{name} answers “{predicted}” for a row of “{actual}” in its only mistake.",
        "{name} answers “{predicted}” for a row of “{actual}” in {count:,} of its {n} mistakes.",
        matrix.n_incorrect,
        name=name,
        predicted=predicted,
        actual=actual,
        count=count,
    )


def plot_decomposition(grid: PredictionGrid, decomposition: Decomposition) -> Chart:
    bias, variance = decomposition.bias_squared, decomposition.variance
    title = (
        f"{decomposition.title}: bias² {_format_bias(bias)}, "
        f"variance {format_squared_error(variance.value)}"
    )
    note = (
        f"Margin on bias²: {format_squared_error(bias.margin)}. The mean of only "
        f"{len(decomposition.curves)} fits still varies; that is not counted as bias."
    )
    chart = plot_refit_curves(title, grid, decomposition.curves, compute_true_curve(grid))
    return replace(chart, note=note)


def create_decomposition_cards(single: Decomposition, ensemble: Decomposition) -> list[Card]:
    return [
        Card(
            "Ensemble variance",
            format_squared_error(ensemble.variance.value),
            f"{single.title}: {format_squared_error(single.variance.value)}",
            ["How far the fits scatter around their mean"],
            ensemble.variance.value,
        ),
        Card(
            "Ensemble bias²",
            _format_bias(ensemble.bias_squared),
            f"{single.title}: {_format_bias(single.bias_squared)}",
            ["How far their mean lies from the truth"],
            ensemble.bias_squared.value,
        ),
    ]


def describe_decomposition(single: Decomposition, ensemble: Decomposition) -> str:
    return join_sentences(
        _describe_variance_change(single.variance, ensemble.variance),
        _describe_bias_change(single.bias_squared, ensemble.bias_squared),
    )


def format_squared_error(value: float) -> str:
    return f"{value:.4f}" if value >= 0.0001 else "< 0.0001"


def _format_bias(estimate: JackknifeEstimate) -> str:
    return "about zero" if estimate.is_about_zero else format_squared_error(estimate.value)


def _describe_variance_change(before: JackknifeEstimate, after: JackknifeEstimate) -> str:
    old, new = format_squared_error(before.value), format_squared_error(after.value)
    if old == new or (after - before).is_within_margin:
        return f"Variance does not clearly change: {old} for one learner, {new} for the ensemble."
    if after.value < before.value:
        return f"Variance falls from {old} for one learner to {new} for the ensemble."
    return f"Variance rises from {old} for one learner to {new} for the ensemble."


def _describe_bias_change(before: JackknifeEstimate, after: JackknifeEstimate) -> str:
    old, new = _format_bias(before), _format_bias(after)
    if old == new:
        return f"Bias² is {old} for both."
    if (after - before).is_within_margin:
        return f"Bias² does not clearly change: {old} for one learner, {new} for the ensemble."
    if after.value < before.value:
        return f"Bias² falls from {old} to {new}."
    return f"Bias² rises from {old} to {new}."
