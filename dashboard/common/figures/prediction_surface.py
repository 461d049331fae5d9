"""A model's predictions over the data: decision regions, or a curve for regression."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from core.data.split import Split
from dashboard.common.experiments.prediction_grid import PredictionGrid
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_callout,
    create_curve_trace,
    create_figure,
    create_legend_entry,
    create_line_trace,
    create_marker_trace,
    escape_text,
    format_sample_note,
    select_plotted_rows,
)
from dashboard.common.figures.decision_regions import (
    create_disagreement_image,
    create_region_images,
)
from dashboard.common.figures.palette import (
    BASELINE,
    INK,
    MUTED,
    PANEL,
    TEST,
    TRAIN,
    get_class_color,
    get_translucent_color,
)
from dashboard.common.figures.votes import create_share_columns
from dashboard.common.formatting import format_list, format_plural, join_sentences, shorten_all

LARGE_PIXELS, SMALL_PIXELS = 360, 240
MAX_AXIS_TITLE_LENGTH, MAX_CLASS_LABEL_LENGTH = 42, 20
MAX_MEMBER_CURVES = 25
type Probe = tuple[tuple[float, float], Sequence[str]]  # a marker's position, and its text lines


def get_class_labels(split: Split) -> list[str]:
    return shorten_all(split.classes, MAX_CLASS_LABEL_LENGTH)


def format_surface_sample_note(grid: PredictionGrid, draw_counts: np.ndarray | None) -> str:
    n_rows = len(grid.split.y) if draw_counts is None else int(np.count_nonzero(draw_counts))
    return format_sample_note(len(select_surface_rows(grid, draw_counts)), n_rows)


def format_slice_note(grid: PredictionGrid, draw_counts: np.ndarray | None = None) -> str:
    """Describe the features and rows that the plot omits. `draw_counts` selects one bag."""
    sample_note = format_surface_sample_note(grid, draw_counts)
    if not grid.n_hidden:
        return sample_note
    shown_count, column_count = len(grid.column_indices), len(grid.split.columns)
    return join_sentences(
        f"A slice along {shown_count} of {column_count} features; the others follow their trend."
        if grid.anchor_row is None
        else f"A slice along {shown_count} of {column_count} features; the others are held as "
        f"in row {grid.split.get_row_numbers(grid.anchor_row):,}.",
        "Scores and mistakes use all features.",
        sample_note,
    )


def format_anchor_note(grid: PredictionGrid) -> str:
    """For a small chart of a tree, whose slice differs from that of the chart beside it."""
    if grid.anchor_row is None:
        return ""
    return f"Sliced at row {grid.split.get_row_numbers(grid.anchor_row):,}."


def plot_prediction_surface(
    title: str,
    grid: PredictionGrid,
    votes: np.ndarray,
    *,
    predictions: np.ndarray | None = None,
    members: Sequence[np.ndarray] = (),
    probe: Probe | None = None,
    highlighted_row: int | None = None,
    draw_counts: np.ndarray | None = None,
) -> Chart:
    """Plot `votes` on `grid`, with the rows of the split as points.

    `predictions` covers every row, and misclassified rows are circled. `members` are plotted behind
    a regression curve. `draw_counts` restricts the points to one bag.
    """
    layout: dict[str, Any] = {"showlegend": False}
    traces = _create_row_traces(grid, draw_counts)
    legend = _create_legend(grid, is_bag=draw_counts is not None)
    if grid.split.n_classes:
        layout["images"] = create_region_images(grid, votes, LARGE_PIXELS)
        if predictions is not None:
            traces.append(_create_mistake_trace(grid, predictions))
            legend.append(
                create_legend_entry(
                    traces[-1]["name"], traces[-1]["marker"]["color"], "circle-open"
                )
            )
    else:
        traces += _create_member_traces(grid, members)
        traces.append(create_curve_trace("Prediction", grid.points[:, 0], votes[:, 0], INK))
        if len(members):
            legend.append(
                create_legend_entry(
                    format_plural("{n} member", "{n} members", len(members)),
                    BASELINE,
                    "line-ew-open",
                )
            )
        legend.append(create_legend_entry("Prediction", INK, "line-ew-open"))
    if highlighted_row is not None:
        coordinates = get_row_coordinates(grid, np.array([highlighted_row]))
        traces.append(
            create_marker_trace("", *coordinates, INK, 22, symbol="circle-open", line={"width": 4})
        )
        legend.append(create_legend_entry("This row", INK, "circle-open"))
    if probe:
        layout["annotations"] = _create_probe_callout(grid, probe)
    feature_names = [grid.split.columns[column].name for column in grid.column_indices]
    alt = f"{title}. It is drawn over {format_list(feature_names)}."
    spec = create_figure(traces, *create_grid_axes(grid), **layout)
    spec["layout"]["margin"] |= {"r": 10, "t": 6}

    def create_table() -> pd.DataFrame:
        member_columns = {f"member {n}": values[:, 0] for n, values in enumerate(members, start=1)}
        points = _create_grid_table(grid, votes).assign(
            **({} if grid.split.n_classes else member_columns)
        )
        return pd.concat([_create_row_table(grid, draw_counts, predictions), points])

    note = format_slice_note(grid, draw_counts)
    return Chart(
        title, alt, spec, click="probe", note=note, legend=legend, create_table=create_table
    )


def plot_thumbnail(
    title: str,
    grid: PredictionGrid,
    votes: np.ndarray,
    other: np.ndarray | None = None,
    predictions: np.ndarray | None = None,
) -> Chart:
    """Plot `votes` in a small chart; with `other`, only where the predicted classes differ."""
    x, y = (spec | {"visible": False, "fixedrange": True} for spec in create_grid_axes(grid))
    layout: dict[str, Any] = {"showlegend": False, "margin": dict.fromkeys("lrtb", 2)}
    if other is not None or not grid.split.n_classes:
        layout["plot_bgcolor"] = PANEL
    plotted_rows = select_surface_rows(grid)
    traces = _create_point_traces(
        grid, plotted_rows[plotted_rows >= grid.split.n_train], 5, symbol="diamond"
    )
    for trace in traces:
        trace.pop("hovertext", None)
    if other is not None:
        layout["images"] = [create_disagreement_image(grid, votes, other, SMALL_PIXELS)]
    elif grid.split.n_classes:
        layout["images"] = create_region_images(grid, votes, SMALL_PIXELS)
        if predictions is not None:
            traces.append(_create_mistake_trace(grid, predictions, size=9, width=1))
    else:
        traces.append(create_line_trace("", grid.points[:, 0], votes[:, 0], INK, width=2))
    spec = create_figure(traces, x, y, **layout | {"hovermode": False})

    def create_table() -> pd.DataFrame:
        if other is None:
            rows = _create_row_table(grid, None, predictions).query("set == 'test'")
            return pd.concat([rows, _create_grid_table(grid, votes)])
        differs = votes.argmax(axis=1) != other.argmax(axis=1)
        return pd.DataFrame(
            create_coordinate_columns(grid, grid.points) | {"rules differ": differs}
        )

    alt = f"{title}. It has the same axes, and shows the test rows."
    note = format_anchor_note(grid)
    return Chart(title, alt, spec, "small", "probe", note=note, create_table=create_table)


def plot_refit_curves(
    title: str, grid: PredictionGrid, curves: np.ndarray, truth: np.ndarray
) -> Chart:
    """Plot one model's `curves` from many samples, their mean, and `truth`."""
    xs = grid.points[:, 0]
    traces = [
        *_create_member_traces(grid, list(curves[..., None]), "Each sample's fit"),
        create_curve_trace("Mean fit", xs, curves.mean(axis=0), INK),
        create_curve_trace("Truth", xs, truth, BASELINE, "dash"),
    ]
    columns = {"truth": truth, "mean fit": curves.mean(axis=0)}
    columns |= {f"fit to sample {n}": values for n, values in enumerate(curves, start=1)}
    return Chart(
        title,
        f"{title}. Samples: {len(curves)}.",
        create_figure(traces, *create_grid_axes(grid)),
        create_table=lambda: create_coordinate_columns(grid, grid.points) | columns,
    )


def create_coordinate_columns(grid: PredictionGrid, points: np.ndarray) -> Spec:
    names = (grid.split.columns[column].name for column in grid.column_indices)
    return {f"feature {name}": values for name, values in zip(names, points.T, strict=True)}


def _create_grid_table(grid: PredictionGrid, votes: np.ndarray) -> pd.DataFrame:
    split, columns = grid.split, create_coordinate_columns(grid, grid.points)
    if not split.n_classes:
        return pd.DataFrame(columns | {"prediction": votes[:, 0]})
    # GridPredictionJob quantizes probabilities to 1/240, so two decimals are exported.
    columns["prediction"] = np.take(split.classes, votes.argmax(axis=1))
    return pd.DataFrame(columns | create_share_columns(split.classes, votes.round(2)))


def _create_row_table(
    grid: PredictionGrid, draw_counts: np.ndarray | None, predictions: np.ndarray | None
) -> pd.DataFrame:
    split, rows = grid.split, select_surface_rows(grid, draw_counts)
    extra = {} if draw_counts is None else {"draws": draw_counts[rows]}
    if predictions is not None and split.n_classes:
        extra["prediction"] = np.take(split.classes, predictions[rows])
    actual = np.take(split.classes, split.y[rows]) if split.n_classes else split.y[rows]
    return pd.DataFrame(
        {
            "row": split.get_row_numbers(rows),
            "set": np.where(rows < split.n_train, "train", "test"),
            **create_coordinate_columns(grid, split.X[rows][:, list(grid.column_indices)]),
            "actual": actual,
            **extra,
        }
    )


def select_surface_rows(grid: PredictionGrid, draw_counts: np.ndarray | None = None) -> np.ndarray:
    """Return the indices of the plotted rows. `draw_counts` restricts them to one bag."""
    rows = select_plotted_rows(np.arange(len(grid.split.y)) >= grid.split.n_train)
    return rows if draw_counts is None else np.intersect1d(rows, np.flatnonzero(draw_counts))


def create_grid_axes(grid: PredictionGrid) -> tuple[Spec, Spec]:
    split = grid.split
    titles = [split.columns[column].title for column in grid.column_indices]
    axis_ranges = [*grid.axis_ranges]
    if not split.n_classes and len(titles) == 1:
        titles.append(split.dataset.target_title)
        axis_ranges.append(split.target_axis_range)
    axes = [
        create_axis(title, axis_range, showgrid=not split.n_classes)
        for title, axis_range in zip(
            shorten_all(titles, MAX_AXIS_TITLE_LENGTH), axis_ranges, strict=True
        )
    ]
    axes.append(create_axis("Spread out to be seen", (0, 1), showgrid=False, showticklabels=False))
    return axes[0], axes[1]


def get_row_coordinates(grid: PredictionGrid, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    split = grid.split
    x = split.X[rows, grid.column_indices[0]]
    if len(grid.column_indices) == 2:
        return x, split.X[rows, grid.column_indices[1]]
    if not split.n_classes:
        return x, split.y[rows]
    return x, 0.05 + 0.9 * (rows * 0.618034 % 1)  # golden-ratio jitter spreads evenly


def _create_point_traces(
    grid: PredictionGrid, rows: np.ndarray, size: Any, **marker: Any
) -> list[Spec]:
    """Use one trace for all classes, since each trace costs the browser about 1 ms."""
    split, coordinates = grid.split, get_row_coordinates(grid, rows)
    if not len(rows):
        return []
    if not split.n_classes:
        color = TEST if marker.get("symbol") == "diamond" else TRAIN
        return [create_marker_trace("", *coordinates, color, size, **marker)]
    colors = np.array([get_class_color(class_index) for class_index in range(len(split.classes))])
    names = np.array([escape_text(name) for name in get_class_labels(split)])
    trace = create_marker_trace("", *coordinates, colors[split.y[rows]], size, **marker)
    hover = "%{x}, %{y} <b>%{hovertext}</b><extra></extra>"
    return [trace | {"hovertext": names[split.y[rows]], "hovertemplate": hover}]


def _create_row_traces(grid: PredictionGrid, draw_counts: np.ndarray | None) -> list[Spec]:
    split, plotted_rows = grid.split, select_surface_rows(grid, draw_counts)
    train, test = (
        plotted_rows[plotted_rows < split.n_train],
        plotted_rows[plotted_rows >= split.n_train],
    )
    outline = {"line": {"color": MUTED, "width": 0.7}}
    if draw_counts is not None:
        sizes = 7 * np.sqrt(draw_counts[train].clip(max=9))
        return _create_point_traces(grid, train, sizes, opacity=1, **outline)
    test_outline = outline if split.n_classes else {}
    train_points = _create_point_traces(grid, train, 5, opacity=0.7)
    return [*train_points, *_create_point_traces(grid, test, 7, symbol="diamond", **test_outline)]


def _create_mistake_trace(
    grid: PredictionGrid, predictions: np.ndarray, size: int = 13, width: float = 1.5
) -> Spec:
    """Circle misclassified test rows if there are test rows; training errors reward overfitting."""
    split, rows = grid.split, select_surface_rows(grid)
    name, color = ("Test mistake", TEST) if split.n_test else ("Training mistake", MUTED)
    rows = rows[rows >= split.n_train] if split.n_test else rows
    coordinates = get_row_coordinates(grid, rows[predictions[rows] != split.y[rows]])
    trace = create_marker_trace(
        name, *coordinates, color, size, symbol="circle-open", line={"width": width}
    )
    return trace | {"hoverinfo": "skip", "hovertemplate": ""}


def _create_legend(grid: PredictionGrid, is_bag: bool) -> list[Spec]:
    split = grid.split
    legend = [
        create_legend_entry(name, get_class_color(class_index))
        for class_index, name in enumerate(get_class_labels(split))
    ]
    legend.append(
        create_legend_entry("Drawn (larger: more often)" if is_bag else "Train", TRAIN, "circle")
    )
    if split.n_test and not is_bag:
        legend.append(create_legend_entry("Test", MUTED if split.n_classes else TEST, "diamond"))
    return legend


def _create_member_traces(
    grid: PredictionGrid, members: Sequence[np.ndarray], name: str = ""
) -> list[Spec]:
    if not len(members):
        return []
    xs = np.tile(np.r_[grid.points[:, 0], np.nan], len(members))
    ys = np.concatenate([np.r_[votes[:, 0], np.nan] for votes in members])
    return [
        create_line_trace(
            name,
            _round_for_display(xs),
            _round_for_display(ys),
            get_translucent_color("baseline", 0.3 if len(members) > 5 else 0.8),
            width=1.2,
        )
        | {"hoverinfo": "skip"}
    ]


def _round_for_display(values: np.ndarray) -> np.ndarray:
    """Round to about four digits of the range of `values`, to shrink the JSON payload."""
    span = np.nanmax(values) - np.nanmin(values)
    return values.round(4 - int(np.log10(span))) if span else values


def _create_probe_callout(grid: PredictionGrid, probe: Probe) -> list[Spec]:
    (x, y), lines = probe
    text = "<br>".join(escape_text(line) for line in lines)
    return create_callout(x, y, text, is_low=y < sum(create_grid_axes(grid)[1]["range"]) / 2)
