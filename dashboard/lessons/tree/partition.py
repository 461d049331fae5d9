"""The region of a prediction grid that belongs to each node of a tree.

A region is the list of its corners, each with all features. If the grid is a line along
which the hidden features follow their trend, a split on one of those divides it too.
"""

from collections.abc import Sequence

import numpy as np

from dashboard.common.experiments.prediction_grid import PredictionGrid
from dashboard.common.experiments.tree_nodes import NO, Node

Region = np.ndarray  # shape (corners, features); no corners if the slice misses the node


def get_grid_region(grid: PredictionGrid) -> Region:
    """The corners in cyclic order. A grid along one feature is a line with two ends."""
    return grid.X[[0, grid.size - 1, -1, -grid.size] if len(grid.column_indices) == 2 else [0, -1]]


def split_region(region: Region, node: Node) -> tuple[Region, Region, Region]:
    """The yes part, the no part, and the two ends of the line between them."""
    yes: list[np.ndarray] = []
    no: list[np.ndarray] = []
    ends = []
    values = region[:, node.column]
    is_yes = (values <= node.threshold) == (node.category is None)
    for index, corner in enumerate(region):
        (yes if is_yes[index] else no).append(corner)
        next_index = (index + 1) % len(region)
        if is_yes[index] != is_yes[next_index]:
            share = (node.threshold - values[index]) / (values[next_index] - values[index])
            ends.append(corner + share * (region[next_index] - corner))
            yes.append(ends[-1])
            no.append(ends[-1])
    shape = (-1, region.shape[1])
    return np.array(yes).reshape(shape), np.array(no).reshape(shape), np.array(ends).reshape(shape)


def compute_node_region(grid: PredictionGrid, path_nodes: Sequence[Node]) -> Region:
    """The region of the last of `path_nodes`, which start at the root."""
    region = get_grid_region(grid)
    for node, branch in zip(path_nodes[:-1], path_nodes[-1].path, strict=True):
        region = split_region(region, node)[branch == NO]
    return region


def compute_split_lines(grid: PredictionGrid, root: Node, n_levels: int) -> list[Region]:
    """The end points of the splits in the first `n_levels` levels that cross `grid`."""
    lines, stack = [], [(root, get_grid_region(grid))]
    while stack:
        node, region = stack.pop()
        if len(region) and not node.is_leaf and len(node.path) < n_levels:
            *parts, ends = split_region(region, node)
            stack += zip(node.children, parts, strict=True)
            lines += [ends[:2]] if len(ends) else []
    return lines
