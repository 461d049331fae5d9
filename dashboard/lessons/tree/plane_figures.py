"""A tree's partition of two features, where the target is a number and color shows its value."""

from dataclasses import replace

import numpy as np

from core.data.split import Split
from dashboard.common.experiments.prediction_grid import PredictionGrid
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_figure,
    create_legend_entry,
    create_marker_trace,
    escape_text,
)
from dashboard.common.figures.palette import MUTED, TRAIN, get_class_color
from dashboard.common.figures.prediction_surface import (
    create_grid_axes,
    get_row_coordinates,
    plot_prediction_surface,
    select_surface_rows,
)

COLOR_SCALE, COLOR_LEVELS = "Viridis", 255
MAX_SCALE_TITLE_LENGTH = 30


def get_target_colors(split: Split, values: np.ndarray) -> Spec:
    """A marker's colors for class indices, or for numbers on `create_target_scale`."""
    if split.n_classes:
        return {"color": [get_class_color(index) for index in values]}
    return {"color": values, "coloraxis": "coloraxis"}


def create_target_scale(split: Split) -> Spec:
    """The layout's color scale, which all rows and leaves share."""
    title = {
        "text": escape_text(split.dataset.target_title, MAX_SCALE_TITLE_LENGTH),
        "side": "right",
    }
    bar = {"title": title, "thickness": 12, "outlinewidth": 0, "xpad": 4}
    low, high = split.target_axis_range
    return {"coloraxis": {"colorscale": COLOR_SCALE, "cmin": low, "cmax": high, "colorbar": bar}}


def plot_plane(grid: PredictionGrid, votes: np.ndarray, draw_counts: np.ndarray | None) -> Chart:
    """`draw_counts` restricts the rows to one bag."""
    split, rows = grid.split, select_surface_rows(grid, draw_counts)
    # Whole numbers, since the browser gets one for each grid point.
    levels = np.interp(votes[:, 0], split.target_axis_range, (0, COLOR_LEVELS)).round().astype(int)
    xs, ys = (np.linspace(*bounds, grid.size) for bounds in grid.axis_ranges)
    regions = {"type": "heatmap", "x": xs, "y": ys, "z": levels.reshape(grid.size, grid.size)}
    regions |= {"zmin": 0, "zmax": COLOR_LEVELS, "colorscale": COLOR_SCALE, "showscale": False}
    points = create_marker_trace(
        "",
        *get_row_coordinates(grid, rows),
        size=7,
        symbol=np.where(rows < split.n_train, "circle", "diamond"),
        line={"color": MUTED, "width": 0.7},
        **get_target_colors(split, split.y[rows]),
    )
    traces = [
        regions | {"opacity": 0.5, "hoverinfo": "skip"},
        points | {"hovertemplate": "%{x}, %{y} <b>%{marker.color:,.5~r}</b><extra></extra>"},
    ]
    layout = {"showlegend": False, **create_target_scale(split)}
    legend = [create_legend_entry("Train", TRAIN, "circle")]
    if rows.max() >= split.n_train:
        legend.append(create_legend_entry("Test", TRAIN, "diamond"))
    chart = plot_prediction_surface("Its regions", grid, votes, draw_counts=draw_counts)
    figure = create_figure(traces, *create_grid_axes(grid), **layout)
    return replace(chart, figure=figure, legend=legend)
