"""What the regression charts share: training and test points, straight lines, and residuals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.data.dataset import AxisRange
from dashboard.common.figures import chart
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_figure,
    create_legend_entry,
    create_line_legend,
    create_line_trace,
    create_marker_trace,
)
from dashboard.common.figures.palette import INK, TEST, get_translucent_color
from dashboard.lessons.regression.edits import ADDED_ROW_NUMBER, Points
from dashboard.lessons.regression.experiment import Fit, Line, LineExperiment

Corner = tuple[np.ndarray, np.ndarray]  # x and y, for each of many shapes


@dataclass(frozen=True)
class Axes:
    x_title: str
    y_title: str
    x_range: AxisRange
    y_range: AxisRange
    aspect: float = 1.5  # the plot's usual width over its height

    @property
    def units_per_square(self) -> float:
        """How many units of x are as long on screen as one of y."""
        return float(np.ptp(self.x_range) / np.ptp(self.y_range) / self.aspect)


def create_axes(experiment: LineExperiment) -> Axes:
    split, unit = experiment.split, experiment.unit
    target = split.dataset.target_name
    y_title = target if unit == "units" else f"{target} ({unit})"
    return Axes(split.columns[experiment.column_index].title, y_title, *experiment.axis_ranges)


def select_plotted_indices(points: Points) -> np.ndarray:
    return np.union1d(chart.select_plotted_rows(points.is_test), np.flatnonzero(points.is_edited))


def get_row_numbers(points: Points) -> pd.Series:
    """Blank for an added point, which is in no file."""
    return pd.Series(points.numbers, dtype="Int64").mask(points.numbers == ADDED_ROW_NUMBER)


def get_edit_labels(points: Points) -> np.ndarray:
    return np.select([points.numbers == ADDED_ROW_NUMBER, points.is_edited], ["added", "moved"], "")


def create_point_traces(shown: Points) -> list[Spec]:
    train, test, edited = shown[~shown.is_test], shown[shown.is_test], shown[shown.is_edited]
    size = 8 if len(shown) > 60 else 12
    traces = [
        create_marker_trace(
            "Train", train.x, train.y, get_translucent_color("train", 0.75), size - 1
        ),
        create_marker_trace("Test", test.x, test.y, TEST, size + 1, symbol="diamond"),
        create_marker_trace(
            "Edited", edited.x, edited.y, INK, size + 9, symbol="square-open", line={"width": 2}
        ),
    ]
    return [trace for trace in traces if len(trace["x"])]


def create_points_table(shown: Points, axes: Axes, more: Mapping[str, np.ndarray]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "row": get_row_numbers(shown),
            "set": np.where(shown.is_test, "test", "train"),
            "edit": get_edit_labels(shown),
            f"x: {axes.x_title}": shown.x,
            f"y: {axes.y_title}": shown.y,
            **more,
        }
    )


def create_fit_trace(name: str, fit: Line, axes: Axes, color: str, dash: str = "solid") -> Spec:
    # It runs past the axes, which widen when squares fix their proportions.
    low, high = axes.x_range
    xs = np.array([2 * low - high, 2 * high - low])
    return create_line_trace(name, xs, fit.predict(xs), color, dash) | {"hoverinfo": "skip"}


def plot_points(
    title: str,
    fit: Fit,
    axes: Axes,
    residuals: str,
    traces: Sequence[Spec],
    predictions: Mapping[str, np.ndarray],
    *,
    role: str = "",
    scored_only: bool = False,
) -> Chart:
    """Points under `traces`, whose `predictions` at every point go into the download.

    The scored rows get residuals, or the training rows if `role` says so.
    """
    points, indices = fit.points, select_plotted_indices(fit.points)
    is_marked = ~points.is_test if role == "train" else fit.is_scored
    marked = indices[is_marked[indices]]
    note = chart.format_sample_note(len(indices), len(points))
    if scored_only:
        indices, note = marked, chart.format_sample_note(len(marked), int(is_marked.sum()))
    marks = _create_residual_traces(
        fit, marked, axes, residuals, role or ("test" if fit.test else "train")
    )
    y_axis = create_axis(axes.y_title, axes.y_range)
    if residuals == "squares":
        y_axis |= {"scaleanchor": "x", "scaleratio": axes.units_per_square}
    traces = [*marks, *create_point_traces(points[indices]), *traces]
    return Chart(
        title,
        f"{axes.y_title} against {axes.x_title}. {title}.",
        create_figure(traces, create_axis(axes.x_title, axes.x_range), y_axis, showlegend=False),
        note=note,
        legend=[_create_trace_legend_entry(trace) for trace in traces if trace["name"]],
        create_table=lambda: create_points_table(
            points[indices], axes, {name: each[indices] for name, each in predictions.items()}
        ),
    )


def _create_trace_legend_entry(trace: Spec) -> Spec:
    if marker := trace.get("marker"):
        return create_legend_entry(trace["name"], marker["color"], marker.get("symbol", "circle"))
    return create_line_legend([trace])[0]


def plot_residuals(fit: Fit, axes: Axes) -> Chart:
    # In steps, so that the axis holds still while a point is dragged.
    limits = np.ptp(axes.y_range) * 1.5 ** np.arange(-7, 3)
    required = 1.05 * np.abs(fit.residuals).max()
    limit = float(next((each for each in limits if each >= required), required))
    base_chart = plot_points(
        "Residuals: do they show a pattern?",
        replace(fit, points=replace(fit.points, y=fit.residuals)),
        replace(axes, y_title="Residual: actual − predicted", y_range=(-limit, limit)),
        "none",
        [create_line_trace("", axes.x_range, [0, 0], INK)],
        {},
    )
    return replace(base_chart, alt=f"Each row's residual against {axes.x_title}.")


def add_edit_gestures(base_chart: Chart, shown: Points, tool: str) -> Chart:
    if tool == "add":
        return replace(base_chart, click="add_point")
    gesture = {"drag": "move_point"} if tool == "move" else {"click": "remove_point"}
    indices = zip(shown.rows.tolist(), shown.x.tolist(), shown.y.tolist(), strict=True)
    return replace(
        base_chart, handles=[{"id": row, "x": x, "y": y, **gesture} for row, x, y in indices]
    )


def _create_residual_traces(
    fit: Fit, indices: np.ndarray, axes: Axes, kind: str, role: str
) -> list[Spec]:
    indices = indices[np.argsort(fit.points.x[indices], kind="stable")]
    x, y, predicted = fit.points.x[indices], fit.points.y[indices], fit.predicted[indices]
    if kind == "lines":
        return [
            _create_joined_trace(
                (x, predicted),
                [(x, y)],
                get_translucent_color(role, 0.75),
                1.5 if len(x) > 20 else 3,
            )
        ]
    if kind == "squares":
        opposite_x = x - (y - predicted) * axes.units_per_square
        corners = [(opposite_x, predicted), (opposite_x, y), (x, y)]
        fill = {"fill": "toself", "fillcolor": get_translucent_color(role, 0.16)}
        return [
            _create_joined_trace((x, predicted), corners, get_translucent_color(role, 0.6), 1)
            | fill
        ]
    return []


def _create_joined_trace(
    origins: Corner, corners: Sequence[Corner], color: str, width: float
) -> Spec:
    """From each foot on the line, around its corners and back, then along the line to the next.

    As one stroke this is one element; the browser is slow over hundreds of separate shapes.
    """
    xs, ys = (
        np.column_stack(each).ravel() for each in zip(origins, *corners, origins, strict=True)
    )
    trace = create_line_trace("", xs, ys, color, width=width)
    trace["line"]["simplify"] = False
    return trace
