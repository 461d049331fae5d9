"""R² as a picture: the line's residuals, the mean's residuals, and the mean square of each."""

import math
from dataclasses import replace

import numpy as np

from dashboard.common.experiments.scores import RegressionMetrics
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_figure,
    create_line_trace,
    create_text_trace_from_items,
)
from dashboard.common.figures.palette import BASELINE, INK, PAPER, get_translucent_color
from dashboard.common.formatting import format_score
from dashboard.lessons.regression.experiment import Line
from dashboard.lessons.regression.figures.points import (
    Axes,
    add_edit_gestures,
    create_fit_trace,
    plot_points,
    select_plotted_indices,
)

MIN_LABELED_SIDE = 0.16  # of the larger square's side


def plot_r2(model: Line, baseline: Line, axes: Axes, residuals: str) -> list[Chart]:
    rows, axes = "test" if model.test else "train", replace(axes, aspect=0.8)
    sides = (
        (model, "The line's residuals", "Line", "line", INK, "solid", rows),
        (baseline, "The mean's residuals", "Mean", "mean", BASELINE, "dash", "baseline"),
    )
    indices = select_plotted_indices(model.points)
    shown, charts = model.points[indices[model.is_scored[indices]]], []
    for fit, title, name, column, color, dash, role in sides:
        traces, predictions = (
            [create_fit_trace(name, fit, axes, color, dash)],
            {column: fit.predicted},
        )
        base_chart = plot_points(
            title, fit, axes, residuals, traces, predictions, role=role, scored_only=True
        )
        charts.append(add_edit_gestures(base_chart, shown, "move"))
    return [*charts, plot_mean_squares(model.scored, rows)]


def plot_mean_squares(errors: RegressionMetrics, role: str) -> Chart:
    """The larger square has side 1, so that only points move while a row is dragged."""
    areas = np.array([errors.variance, errors.mse])
    sides = np.sqrt(areas / (areas.max() or 1)).tolist()
    squares = [
        _create_square_trace(side, each)
        for side, each in zip(sides, ("baseline", role), strict=True)
    ]
    names, inner = ["Var(y)", "MSE"], min(sides)
    if is_worse := errors.mse > errors.variance:
        squares, names = squares[::-1], names[::-1]
    labels = [(0.5, 1.07, names[0])] if areas.max() else []
    if inner >= MIN_LABELED_SIDE:
        labels.append((inner / 2, inner / 2, names[1]))
    if not is_worse and errors.variance and 1 - inner >= MIN_LABELED_SIDE:
        labels.append((0.5, (1 + inner) / 2, "R²: the share removed"))
    text = create_text_trace_from_items(labels, size=15)
    hidden = {"visible": False, "fixedrange": True, "constrain": "domain"}
    # The inner square lies on plain paper, or its colour would mix with the outer one's.
    spec = create_figure(
        [squares[0], squares[1] | {"fillcolor": PAPER}, squares[1], text],
        create_axis("", (-0.02, 1.02), **hidden),
        create_axis("", (-0.02, 1.14), **hidden, scaleanchor="x"),
        showlegend=False,
        margin={"l": 10, "r": 10, "t": 4, "b": 10},
    )
    alt = (
        f"Two squares, one inside the other, with areas MSE and Var(y). "
        f"R² is {format_score(errors.r2)}."
    )
    table = {"square": ["Var(y)", "MSE"], "area": areas, "side": list(map(math.sqrt, areas))}
    return Chart("The mean square of each", alt, spec, "small", create_table=lambda: table)


def _create_square_trace(side: float, role: str) -> Spec:
    outline = create_line_trace("", [0, side, side, 0, 0], [0, 0, side, side, 0], f"var(--{role})")
    return outline | {
        "fill": "toself",
        "fillcolor": get_translucent_color(role, 0.2 if role == "baseline" else 0.45),
    }
