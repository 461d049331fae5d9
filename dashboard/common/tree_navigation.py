"""Navigation in a tree diagram. A node's path lists its branches: "yn" is yes, then no."""

from dashboard.common.experiments.tree_nodes import NO, YES, Node
from dashboard.common.figures.tree_layout import BOX_LEVELS, find_path_at
from dashboard.common.gestures import Gesture

MAX_PATH_LENGTH = 500


def parse_path(text: str) -> str:
    if len(text) > MAX_PATH_LENGTH or not set(text) <= {YES, NO}:
        raise ValueError(f"{text!r} is not a path of up to {MAX_PATH_LENGTH} branches")
    return text


def find_top_node(root: Node, path: str) -> Node:
    """The node at which a diagram starts: the last internal node on `path`."""
    return next((node for node in reversed(root.follow_path(path)) if not node.is_leaf), root)


def move_top(top: Node, click: Gesture) -> dict[str, str]:
    """The gesture handler that starts the diagram at the clicked node, or goes back up."""
    path = find_path_at(top, click.x, click.y)
    return {"top": top.path[:-BOX_LEVELS] if path is None else path}
