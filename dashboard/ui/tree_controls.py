"""The settings of a decision tree and of its diagram."""

from collections.abc import Sequence

from dashboard.common.tree_navigation import parse_path
from dashboard.ui.controls import Section, select_number
from dashboard.ui.state import get_page


def select_min_samples_leaf(section: Section = "more") -> int:
    return select_number(
        "min_samples_leaf", "Minimum rows per leaf", 1, 50, default=1, section=section
    )


def select_node_path(name: str, scope: Sequence[str]) -> str:
    """A node that was clicked in a diagram. It has no widget, and "" is the root."""
    return get_page().settings.read(name, "", parse_path, scope=scope)
