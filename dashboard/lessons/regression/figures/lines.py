"""Charts of one straight line: least squares, my line, an outlier, and six points."""

import re
from dataclasses import replace

import numpy as np

from core.data.dataset import AxisRange
from dashboard.common.figures.chart import (
    Chart,
    create_axis,
    create_curve_trace,
    create_figure,
    create_line_trace,
    create_marker_trace,
)
from dashboard.common.figures.palette import BASELINE, INK, PAPER, TEST, TRAIN
from dashboard.common.formatting import format_compact, format_number
from dashboard.lessons.regression.experiment import Line, Outlier
from dashboard.lessons.regression.figures.points import (
    Axes,
    add_edit_gestures,
    create_fit_trace,
    plot_points,
    plot_residuals,
    select_plotted_indices,
)
from dashboard.lessons.regression.six_points import MAX_COORDINATE, Worksheet

HANDLE_X_FRACTIONS = (0.2, 0.8)  # of the way along the x axis
HANDLE_Y_LIMITS = (0.04, 0.96)  # their limits on the y axis, within which they show whole
MIN_HANDLE_DISTANCE = 0.05  # of the x axis


def format_trimmed(value: float) -> str:
    """Without zeros at the end of its decimals."""
    return re.sub(r"(\.\d*?)0+$", r"\1", format_number(value)).removesuffix(".")


def format_equation(fit: Line, feature: str) -> str:
    sign = "−" if fit.intercept < 0 else "+"
    return (
        f"ŷ = {format_trimmed(fit.slope)} × {feature} {sign} {format_trimmed(abs(fit.intercept))}"
    )


def plot_line(fit: Line, axes: Axes, residuals: str, title: str, tool: str) -> list[Chart]:
    traces = [create_fit_trace("Least squares", fit, axes, INK)]
    base_chart = plot_points(title, fit, axes, residuals, traces, {"least squares": fit.predicted})
    shown = fit.points[select_plotted_indices(fit.points)]
    return [
        add_edit_gestures(replace(base_chart, size="wide"), shown, tool),
        plot_residuals(fit, axes),
    ]


def compute_handle_positions(
    slope: float, intercept: float, x_range: AxisRange, y_range: AxisRange
) -> tuple[np.ndarray, np.ndarray]:
    """They slide along the line to stay on the chart, or wait at the edge if it is off."""
    xs, min_distance = (
        np.interp(HANDLE_X_FRACTIONS, (0, 1), x_range),
        MIN_HANDLE_DISTANCE * np.ptp(x_range),
    )
    low, high = np.interp(HANDLE_Y_LIMITS, (0, 1), y_range)
    if slope:
        visible_range = np.clip(sorted((y - intercept) / slope for y in (low, high)), *x_range)
        choices = (np.clip(xs, *visible_range), visible_range)
        xs = next((pair for pair in choices if np.ptp(pair) >= min_distance), xs)
    return xs, np.clip(slope * xs + intercept, low, high)


def plot_my_line(
    my_line: Line, least_squares: Line | None, axes: Axes, residuals: str, title: str
) -> Chart:
    xs, ys = compute_handle_positions(my_line.slope, my_line.intercept, axes.x_range, axes.y_range)
    traces = [
        create_fit_trace("My line", my_line, axes, BASELINE, "dash"),
        create_marker_trace("", xs, ys, PAPER, 20, line={"color": BASELINE, "width": 5}),
    ]
    predictions = {"my line": my_line.predicted}
    if least_squares:
        traces.insert(0, create_fit_trace("Least squares", least_squares, axes, INK))
        predictions["least squares"] = least_squares.predicted
    handles = [
        {"id": index, "x": x, "y": y, "drag": "drag_handle", "on_line": True}
        for index, (x, y) in enumerate(zip(xs.tolist(), ys.tolist(), strict=True))
    ]
    base_chart = plot_points(
        title, my_line, replace(axes, aspect=2.4), residuals, traces, predictions, role="train"
    )
    return replace(base_chart, handles=handles)


def plot_outlier(
    outlier: Outlier, shift: float, axes: Axes, residuals: str, unit: str
) -> list[Chart]:
    fit, errors = outlier.line, outlier.line.scored
    point = fit.points[np.array([outlier.outlier_index])]
    ring = create_marker_trace(
        "Outlier", point.x, point.y, INK, 28, symbol="circle-open", line={"width": 3}
    )
    residual_trace = create_line_trace(
        "", point.x.repeat(2), np.r_[point.y, fit.predict(point.x)], TEST, width=2
    )
    traces = [create_fit_trace("Line", fit, axes, INK), residual_trace, ring]
    handle = {"id": 0, "x": point.x.item(), "y": point.y.item(), "drag": "drag_outlier"}
    title, predictions = (
        f"One test row: row {point.numbers.item()}",
        {"least squares": fit.predicted},
    )
    left = plot_points(title, fit, replace(axes, aspect=1.3), residuals, traces, predictions)
    error_curves = create_figure(
        [
            create_curve_trace("RMSE", outlier.shifts, outlier.rmse, TEST),
            create_curve_trace("MAE", outlier.shifts, outlier.mae, TEST, "dot"),
            create_marker_trace("", [shift] * 2, [errors.rmse, errors.mae], INK, 12),
        ],
        create_axis(f"Raised by ({unit})", (0, 1.03 * outlier.shifts[-1])),
        create_axis(f"Test error ({unit})", (0, 1.1 * outlier.rmse.max())),
    )
    alt = (
        f"RMSE and MAE as one row rises: "
        f"now {format_compact(errors.rmse)} and {format_compact(errors.mae)}."
    )
    table = {
        f"raised by ({unit})": np.r_[outlier.shifts, shift],
        "test RMSE": np.r_[outlier.rmse, errors.rmse],
        "test MAE": np.r_[outlier.mae, errors.mae],
        "drawn as": [*["curve"] * len(outlier.shifts), "dot"],
    }
    right = Chart("RMSE and MAE as that row rises", alt, error_curves, create_table=lambda: table)
    return [replace(left, handles=[handle]), right]


def plot_six_points(worksheet: Worksheet, residuals: str) -> Chart:
    fit, note = worksheet.line, "This is the least-squares line."
    title = format_equation(fit, "x")
    if worksheet.is_simplified:
        note = f"Simplified from least squares, {format_equation(worksheet.least_squares, 'x')}."
    axis_range, points = (-0.8, MAX_COORDINATE + 0.8), fit.points
    axes = Axes("x", "y", axis_range, axis_range, aspect=1)
    numbered = create_marker_trace("", points.x, points.y, TRAIN, 24) | {
        "mode": "markers+text",
        "text": points.numbers.astype(str),
        "textfont": {"color": PAPER, "size": 16, "weight": 700},
    }
    traces = [create_fit_trace("", fit, axes, INK), numbered]
    base_chart = plot_points(title, fit, axes, residuals, traces, {"line": fit.predicted})
    layout = base_chart.figure["layout"]
    layout["hovermode"] = False
    for name in ("xaxis", "yaxis"):
        layout[name] |= {"tickvals": list(range(MAX_COORDINATE + 1))}
    return replace(add_edit_gestures(base_chart, points, "move"), legend=(), note=note)
