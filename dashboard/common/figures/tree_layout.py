"""Node positions in a tree diagram. x runs from 0 to 1, and y downward in levels."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from dashboard.common.experiments.tree_nodes import NO, Node

BOX_LEVELS = 3  # levels that show conditions; the next has eight small boxes
MAX_NODES = 400
BOX_HEIGHT = 0.66
DEEP_LEVELS_HEIGHT, MAX_DEEP_LEVEL_HEIGHT, MAX_DEEP_NODE_SPACING = 1.25, 0.3, 1 / 24
BACK_BUTTON_POSITION = (0.1, 0.0)


@dataclass(frozen=True)
class NodePosition:
    node: Node
    level: int  # depth relative to the top node of the diagram
    x: float
    y: float

    @property
    def is_box(self) -> bool:
        return self.level <= BOX_LEVELS

    @property
    def shows_condition(self) -> bool:
        return self.level < BOX_LEVELS and not self.node.is_leaf

    @property
    def width(self) -> float:
        max_width = 0.46 if self.shows_condition else 0.2
        return min(max_width, 0.5**self.level - 0.012) if self.is_box else 0

    @property
    def height(self) -> float:
        return BOX_HEIGHT if self.is_box else 0


def compute_layout(top: Node) -> dict[str, NodePosition]:
    """Return positions by path. Boxes have fixed positions; deeper nodes are spaced to fit."""
    levels = top.collect_levels(MAX_NODES)
    nodes = {node.path: node for level in levels for node in level}
    deep_nodes = [node for level in levels[BOX_LEVELS + 1 :] for node in level]
    xs = _compute_terminal_xs(top, [n.path for n in deep_nodes if n.path + NO not in nodes])
    for node in reversed(deep_nodes):
        if node.path not in xs:
            xs[node.path] = sum(xs[child.path] for child in node.children) / 2
    step = min(MAX_DEEP_LEVEL_HEIGHT, DEEP_LEVELS_HEIGHT / max(1, len(levels) - 1 - BOX_LEVELS))
    positions = {}
    for path, node in nodes.items():
        level = len(path) - len(top.path)
        if level <= BOX_LEVELS:
            positions[path] = NodePosition(node, level, _get_box_x(path[len(top.path) :]), level)
        else:
            y = BOX_LEVELS + BOX_HEIGHT / 2 + 0.1 + step * (level - BOX_LEVELS)
            positions[path] = NodePosition(node, level, xs[path], y)
    return positions


def find_path_at(top: Node, x: float, y: float) -> str | None:
    """Return the path of the node nearest to (`x`, `y`), or None on the back button."""
    if top.path and x < 2.5 * BACK_BUTTON_POSITION[0] and y < BOX_HEIGHT / 2:
        return None

    def compute_distance(position: NodePosition) -> float:
        dx = max(0, abs(x - position.x) - position.width / 2)
        dy = max(0, abs(y - position.y) - position.height / 2)
        return float(np.hypot(7 * dx, dy))  # the diagram is about seven levels wide

    return min(compute_layout(top).values(), key=compute_distance).node.path


def _get_box_x(path: str) -> float:
    return 0.5 + sum(
        (1 if branch == NO else -1) / 2 ** (depth + 2) for depth, branch in enumerate(path)
    )


def _compute_terminal_xs(top: Node, paths: list[str]) -> dict[str, float]:
    """Place each of `paths` as near to its ancestor box as order and minimum spacing allow."""
    if not paths:
        return {}
    paths = sorted(paths, reverse=True)  # yes before no
    spacing = min(MAX_DEEP_NODE_SPACING, 0.98 / len(paths))
    targets = np.array([_get_box_x(path[len(top.path) :][:BOX_LEVELS]) for path in paths])
    offsets = spacing * (np.arange(len(paths)) + 0.5)
    xs = isotonic_regression(targets - offsets).x.clip(0.01, 0.99 - spacing * len(paths)) + offsets
    return dict(zip(paths, xs.tolist(), strict=True))
