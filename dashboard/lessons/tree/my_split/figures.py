"""The charts of "My split"."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_figure,
    create_legend_entry,
    create_line_trace,
    create_marker_trace,
    create_text_trace,
    escape_text,
)
from dashboard.common.figures.palette import (
    BASELINE,
    INK,
    MUTED,
    PAPER,
    TRAIN,
    get_class_color,
)
from dashboard.common.figures.prediction_surface import (
    create_coordinate_columns,
    create_grid_axes,
    get_class_labels,
    get_row_coordinates,
)
from dashboard.common.figures.tree_labels import format_impurity
from dashboard.common.formatting import format_plural, join_sentences
from dashboard.common.surface import get_vertical_range
from dashboard.lessons.tree.my_split.experiment import Cut, Sample, SampleTree, Trial
from dashboard.lessons.tree.my_split.summaries import format_trial
from dashboard.lessons.tree.plane_figures import create_target_scale, get_target_colors

LINE_SYMBOL = "line-ew-open"
HANDLE_POSITION = 0.1  # a share of the cut's length; near its end, the handle hides fewer rows
BEST_LABEL = "scikit-learn's cut"


def plot_trial(trial: Trial, best: Trial | None) -> Chart:
    """The rows, the kept cuts, and the cut that can be dragged. Other leaves are pale."""
    tree, cut = trial.tree, trial.cut
    ends = _get_cut_ends(tree, cut)
    x, y = (ends[0] + HANDLE_POSITION * (ends[1] - ends[0])).tolist()
    traces = [
        _create_cut_trace(tree, [best.cut] if best else [], BASELINE, "dash", 3),
        _create_cut_trace(tree, [cut], INK, "solid", 4),
        _create_side_labels(trial, ends),
        create_marker_trace("", [x], [y], PAPER, 20, line={"color": INK, "width": 5}, opacity=0.8),
    ]
    title = f"My cut: {format_trial(trial)}?"
    chart = _plot_sample(title, trial.extended_tree, tree.cuts, traces, tree.leaves == cut.path)
    legend = [create_legend_entry("My cut", INK, LINE_SYMBOL)]
    if tree.cuts:
        legend.append(create_legend_entry("Kept cuts", TRAIN, LINE_SYMBOL))
    if best:
        legend.append(create_legend_entry(BEST_LABEL, BASELINE, "line-ew"))
    handle = {"id": 0, "x": x, "y": y, "drag": "drag_cut"}
    return replace(chart, click="click_leaf", handles=[handle], legend=[*chart.legend, *legend])


def plot_sample_tree(title: str, tree: SampleTree) -> Chart:
    return _plot_sample(title, tree, tree.cuts, [], np.ones(len(tree.leaves), dtype=bool))


def plot_gain_curve(trial: Trial, best: Trial | None) -> Chart:
    """The gain changes only where the cut passes a row, so the curve has steps."""
    grid, cut = trial.leaf.grid, trial.cut
    values, gains = trial.compute_gain_curve()
    low, high = trial.tree.get_bounds(cut.path)[cut.axis]
    curve = create_line_trace("", np.r_[low, values, high], np.r_[0, gains, 0], INK, width=2)
    traces = [curve | {"line": curve["line"] | {"shape": "hv"}}]
    note = ""
    if best:
        traces.append(create_line_trace("", [low, high], [best.gain] * 2, BASELINE, "dash", 2))
        if best.cut.axis == cut.axis:
            position = [best.cut.threshold], [best.gain]
            traces.append(create_marker_trace(BEST_LABEL, *position, BASELINE, 12))
        else:
            note = "scikit-learn's cut is on the other feature."
    ring = {"symbol": "circle-open", "line": {"width": 3}}
    traces.append(create_marker_trace("My cut", [cut.threshold], [trial.gain], INK, 18, **ring))
    top = max(gains.max(), best.gain if best else 0) or 1
    x = create_grid_axes(grid)[cut.axis] | {"showgrid": True}
    y = create_axis("Gain: impurity removed", (-0.05 * top, 1.1 * top))
    return Chart(
        "The gain of every cut on this feature",
        f"The largest gain on this feature is {format_impurity(gains.max())}.",
        create_figure(traces, x, y, showlegend=False),
        click="pick_cut",
        note=note,
        legend=[create_legend_entry("My cut", INK, LINE_SYMBOL)],
        create_table=lambda: {"threshold": values, "gain": gains},
    )


def _plot_sample(
    title: str,
    tree: SampleTree,
    drawn_cuts: Sequence[Cut],
    overlays: Sequence[Spec],
    is_active: np.ndarray,
) -> Chart:
    sample, grid, split = tree.sample, tree.sample.grid, tree.sample.grid.split
    traces = [
        _create_prediction_trace(tree),
        _create_cut_trace(tree, drawn_cuts, TRAIN, "solid", 2.5),
        *overlays,
        _create_row_trace(sample, is_active),
    ]
    figure = create_figure(traces, *create_grid_axes(grid), showlegend=False)
    labels = get_class_labels(split)
    classes = np.unique(sample.y).tolist() if split.n_classes else []
    legend = [create_legend_entry(labels[n], get_class_color(n), "circle") for n in classes]
    if _is_number_plane(sample):
        figure["layout"] |= create_target_scale(split)
    elif not split.n_classes:
        legend.append(create_legend_entry("Each leaf's mean", MUTED, "line-ew"))

    def create_table() -> Spec:
        actual = np.take(split.classes, sample.y) if split.n_classes else sample.y
        rows = {"row": split.get_row_numbers(sample.rows), "leaf": tree.leaves, "actual": actual}
        return rows | create_coordinate_columns(grid, sample.X)

    note = join_sentences(
        f"{len(sample.rows)} of the {split.n_train:,} training rows."
        if len(sample.rows) < split.n_train
        else "",
        "Only the plotted features are used." if grid.n_hidden else "",
    )
    alt = format_plural(
        "The rows, in {n} leaf.", "The rows, in {n} leaves.", len(tree.leaf_predictions)
    )
    return Chart(title, alt, figure, note=note, legend=legend, create_table=create_table)


def _is_number_plane(sample: Sample) -> bool:
    return not sample.grid.split.n_classes and sample.X.shape[1] == 2


def _get_box(tree: SampleTree, path: str) -> np.ndarray:
    """(left, right) and (bottom, top). With one feature, a box has the chart's full height."""
    return np.r_[tree.get_bounds(path), [get_vertical_range(tree.sample.grid)]][:2]


def _get_cut_ends(tree: SampleTree, cut: Cut) -> np.ndarray:
    box = _get_box(tree, cut.path)
    box[cut.axis] = cut.threshold
    return box.T


def _create_cut_trace(
    tree: SampleTree, cuts: Sequence[Cut], color: str, dash: str, width: float
) -> Spec:
    points = np.reshape([(*_get_cut_ends(tree, cut), (np.nan, np.nan)) for cut in cuts], (-1, 2))
    return create_line_trace("", points[:, 0], points[:, 1], color, dash, width)


def _create_prediction_trace(tree: SampleTree) -> Spec:
    """Each leaf's answer: a tint, or a level line if the target is the vertical axis."""
    sample, predictions = tree.sample, np.array([*tree.leaf_predictions.values()])
    (left, right), (bottom, top) = np.stack(
        [_get_box(tree, path) for path in tree.leaf_predictions], -1
    )
    if not (sample.grid.split.n_classes or _is_number_plane(sample)):
        xs = np.c_[left, right, np.full(len(left), np.nan)].ravel()
        return create_line_trace("", xs, predictions.repeat(3), MUTED, "dash", 2)
    marker = get_target_colors(sample.grid.split, predictions) | {
        "opacity": 0.2,
        "line": {"width": 0},
    }
    shape = {"x": (left + right) / 2, "width": right - left, "base": bottom, "y": top - bottom}
    return {"type": "bar", "marker": marker, "hoverinfo": "skip", **shape}


def _create_row_trace(sample: Sample, is_active: np.ndarray) -> Spec:
    split = sample.grid.split
    has_colors = split.n_classes or _is_number_plane(sample)
    trace = create_marker_trace(
        "",
        *get_row_coordinates(sample.grid, sample.rows),
        size=13,
        opacity=np.where(is_active, 1, 0.3),
        line={"color": MUTED, "width": 1},
        **(get_target_colors(split, sample.y) if has_colors else {"color": TRAIN}),
    )
    labels = np.take(split.classes, sample.y) if split.n_classes else map(format_impurity, sample.y)
    hover = "%{x}, %{y} <b>%{hovertext}</b><extra></extra>"
    return trace | {"hovertext": [*map(escape_text, labels)], "hovertemplate": hover}


def _create_side_labels(trial: Trial, ends: np.ndarray) -> Spec:
    """Beside the end of the cut."""
    grid, axis = trial.leaf.grid, trial.cut.axis
    spans = np.ptp([grid.axis_ranges[0], get_vertical_range(grid)], axis=1)
    step = 0.015 * spans * np.eye(2)[axis]
    center = ends[1] - 0.04 * spans * np.eye(2)[1 - axis]
    x, y = np.transpose([center - step, center + step])
    positions = ["bottom center", "top center"] if axis else ["middle left", "middle right"]
    return create_text_trace(x, y, ["yes", "no"], INK, 16) | {"textposition": positions}
