"""The node, row or point that is selected in a tree, and the clicks that select it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dashboard.common.experiments.prediction_grid import (
    ANCHOR_CANDIDATES,
    VOTER_RESOLUTION,
    PredictionGrid,
)
from dashboard.common.experiments.tree_nodes import Node
from dashboard.common.figures.tree_layout import find_path_at
from dashboard.common.gestures import Gesture
from dashboard.common.surface import (
    ProbeTarget,
    SurfaceSettings,
    get_axis_spans,
    locate_probe,
    move_probe,
)
from dashboard.common.tree_navigation import find_top_node, move_top
from dashboard.lessons.tree.experiment import FittedTree, predict_tree_slice
from dashboard.lessons.tree.partition import compute_node_region
from dashboard.runtime.scheduler import compute_cached

# A share of each axis. It is part of the link format: a `probe` this near to a row is that row.
SNAP_RADIUS = 0.025


@dataclass(frozen=True)
class Selection:
    tree: FittedTree
    grid: PredictionGrid
    votes: np.ndarray  # the tree's, on the grid
    top: Node  # the first node of the diagram
    path_nodes: list[Node]  # from the root to the selected node; only the root if none is
    target: ProbeTarget | None  # the clicked row or point

    @property
    def node(self) -> Node:
        return self.path_nodes[-1]


def create_selection(
    tree: FittedTree, surface: SurfaceSettings, node_path: str, top_path: str
) -> Selection:
    """A probe selects its leaf, and overrides `node_path`."""
    base_grid = surface.get_grid(tree.split, VOTER_RESOLUTION)
    grid, votes = compute_cached(predict_tree_slice, tree, base_grid)
    root, target = Node.from_model(tree.split, tree.model), None
    if surface.probe:
        radius = SNAP_RADIUS * get_axis_spans(grid)
        click = Gesture(surface.probe[0], surface.probe[1], hit_radius=tuple(radius))
        probe = move_probe(grid, click, tree.bag_counts)["probe"]
        target = locate_probe(grid, probe, votes, tree.bag_counts)
        node_path = root.find_leaf(target.X[0]).path
    path_nodes = root.follow_path(node_path)
    if grid.anchor_row is not None and not len(compute_node_region(grid, path_nodes)):
        # A slice through any row of the node crosses its region.
        rows = path_nodes[-1].rows[:ANCHOR_CANDIDATES].tolist()
        if target and target.row_index is not None:
            rows = [target.row_index]
        grid, votes = compute_cached(predict_tree_slice, tree, base_grid, tuple(rows))
    return Selection(tree, grid, votes, find_top_node(root, top_path), path_nodes, target)


def select_node(selection: Selection, click: Gesture) -> dict[str, Any]:
    """A first click selects a node. A second starts the diagram there, or deselects a leaf."""
    path = find_path_at(selection.top, click.x, click.y)
    if path is None:
        return move_top(selection.top, click)
    if path != selection.node.path or selection.target:
        return {"node": path, "probe": ()}
    return {"node": ""} if selection.node.is_leaf or path == selection.top.path else {"top": path}


def select_point(selection: Selection, click: Gesture) -> dict[str, Any]:
    return {**move_probe(selection.grid, click, selection.tree.bag_counts), "node": "", "top": ""}
