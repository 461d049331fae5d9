"""A tree's split lines on its prediction surface, and the region and rows of one node."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.common.experiments.prediction_grid import PredictionGrid
from dashboard.common.experiments.tree_nodes import Node
from dashboard.common.figures.chart import Chart, Spec, create_line_trace, create_marker_trace
from dashboard.common.figures.palette import INK, PAPER, TEST, TRAIN
from dashboard.common.figures.prediction_surface import (
    format_surface_sample_note,
    get_row_coordinates,
    select_surface_rows,
)
from dashboard.common.figures.tree_diagram import HIGHLIGHT
from dashboard.common.figures.tree_labels import format_prediction
from dashboard.common.formatting import join_sentences
from dashboard.common.surface import get_vertical_range
from dashboard.lessons.tree.partition import (
    Region,
    compute_node_region,
    compute_split_lines,
    get_grid_region,
)
from dashboard.lessons.tree.plane_figures import get_target_colors
from dashboard.lessons.tree.selection import Selection

MAX_SPLIT_LINES = 20  # more lines would hide the rows
MAX_LABELED_LEAVES = 8


def add_partition(surface: Chart, selection: Selection) -> Chart:
    """Add the split lines to `surface`, and highlight what is selected."""
    grid, root, node = selection.grid, selection.path_nodes[0], selection.node
    level_count = len(root.collect_levels(2 * MAX_SPLIT_LINES + 1)) - 1
    lines = [_project_region(grid, e)[:2] for e in compute_split_lines(grid, root, level_count)]
    region = _project_region(grid, compute_node_region(grid, selection.path_nodes))
    node_rows = np.intersect1d(select_surface_rows(grid, selection.tree.bag_counts), node.rows)
    traces, layout = surface.figure["data"], surface.figure["layout"]
    if node.path:
        traces = [
            *(trace for trace in traces if trace.get("mode") != "lines"),
            *_create_region_traces(grid, region),
            *_create_row_traces(grid, node_rows),
            *(trace for trace in traces if trace.get("mode") == "lines"),
        ]
        # The decision boundary is an image above the traces, and would hide the region's outline.
        layout = layout | {"images": [i for i in layout.get("images", ()) if i["layer"] == "below"]}
    is_plane = len(grid.column_indices) == 2 and not grid.split.n_classes
    cuts = _create_path_trace(_join_lines(lines), INK, 2 if is_plane else 1)
    # A plane has no decision boundary, so its cuts are drawn above the rows.
    traces = [*traces, cuts] if is_plane else [cuts | {"opacity": 0.55}, *traces]
    if is_plane and root.tree.n_leaves <= MAX_LABELED_LEAVES:
        layout = layout | {"annotations": _create_leaf_labels(grid, root)}
    if selection.target:
        x, y = selection.target.position
        traces.append(
            create_marker_trace("", [x], [y], INK, 22, symbol="circle-open", line={"width": 4})
        )
    note = join_sentences(
        _describe_slice(surface, selection),
        f"Thin lines: cuts to depth {level_count}." if level_count < root.tree.max_depth else "",
        "" if len(region) else "This node's region misses the slice.",
    )

    def create_table() -> pd.DataFrame:
        shapes = {f"cut {number}": ends for number, ends in enumerate(lines, start=1)}
        table = pd.DataFrame(surface.create_table() if surface.create_table else {})
        if node.path:
            shapes["chosen region"] = region
            numbers = grid.split.get_row_numbers(node_rows)
            table["reaches the node"] = table["row"].isin(numbers).where(table["row"].notna())
        corners = [(name, *corner) for name, shape in shapes.items() for corner in shape]
        return pd.concat([table, pd.DataFrame(corners, columns=["shape", "across", "up"])])

    figure = {"data": traces, "layout": layout}
    return replace(surface, figure=figure, note=note, create_table=create_table)


def _project_region(grid: PredictionGrid, region: Region) -> np.ndarray:
    """Corners in chart coordinates. An interval of one feature becomes a full-height band."""
    corners = region[:, list(grid.column_indices)]
    if len(grid.column_indices) == 2 or not len(corners):
        return corners.reshape(-1, 2)
    left, right, (bottom, top) = corners.min(), corners.max(), get_vertical_range(grid)
    return np.array([(left, top), (left, bottom), (right, bottom), (right, top)])


def _describe_slice(surface: Chart, selection: Selection) -> str:
    """A picture is no mere slice if the tree asks about no hidden feature."""
    grid, tree, features = selection.grid, selection.tree, selection.tree.model.tree_.feature
    if not (grid.n_hidden and set(features[features >= 0]) <= set(grid.column_indices)):
        return surface.note
    sample_note = format_surface_sample_note(grid, tree.bag_counts)
    return join_sentences("The tree asks about no other feature.", sample_note)


def _create_leaf_labels(grid: PredictionGrid, root: Node) -> list[Spec]:
    """Each leaf's prediction, in the middle of its region."""
    labels = []
    nodes = (node for level in root.collect_levels(2 * MAX_LABELED_LEAVES) for node in level)
    for leaf in (node for node in nodes if node.is_leaf):
        if len(region := compute_node_region(grid, root.follow_path(leaf.path))):
            corners = _project_region(grid, region)
            x, y = (corners.min(axis=0) + corners.max(axis=0)) / 2
            style = {"showarrow": False, "bgcolor": PAPER, "opacity": 0.85}
            labels.append({"x": x, "y": y, "text": f"<b>{format_prediction(leaf)}</b>", **style})
    return labels


def _join_lines(lines: Sequence[np.ndarray]) -> np.ndarray:
    return np.reshape([(*ends, (np.nan, np.nan)) for ends in lines], (-1, 2))


def _create_path_trace(points: np.ndarray, color: str, width: float) -> Spec:
    return create_line_trace("", points[:, 0], points[:, 1], color, width=width)


def _create_region_traces(grid: PredictionGrid, region: np.ndarray) -> list[Spec]:
    outline, frame = np.r_[region, region[:1]], _project_region(grid, get_grid_region(grid))
    # The frame and the outline wind in opposite directions, which leaves a hole in the mask.
    mask = _create_path_trace(np.r_[frame, frame[:1], outline[::-1], frame[:1]], PAPER, 0)
    mask |= {"fill": "toself", "fillcolor": PAPER, "opacity": 0.7}
    return [mask, _create_path_trace(outline, HIGHLIGHT, 4)]


def _create_row_traces(grid: PredictionGrid, rows: np.ndarray) -> list[Spec]:
    split, traces = grid.split, []
    is_train = rows < split.n_train
    for subset, color, symbol in (
        (rows[is_train], TRAIN, "circle"),
        (rows[~is_train], TEST, "diamond"),
    ):
        has_colors = split.n_classes or len(grid.column_indices) == 2
        colors = get_target_colors(split, split.y[subset]) if has_colors else {"color": color}
        x, y = get_row_coordinates(grid, subset)
        border = {"color": INK, "width": 0.7}
        traces.append(create_marker_trace("", x, y, size=8, symbol=symbol, line=border, **colors))
    return traces
