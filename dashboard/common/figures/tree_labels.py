"""Text for the conditions and predictions of a tree's nodes."""

from collections.abc import Iterable

import numpy as np

from core.data.split import Split
from dashboard.common.experiments.tree_nodes import MAX_UNROUNDED_INTEGER, Node
from dashboard.common.formatting import format_compact, format_number, shorten_all, shorten_text


def format_condition(node: Node, max_length: int = 200) -> str:
    """Format the condition of `node` without the feature's name."""
    if node.category is None:
        return f"≤ {format_threshold(node.short_threshold)}?"
    feature_index, prefix = node.split.columns[node.column].feature_index, f"{node.feature} = "
    names = (
        column.name.removeprefix(prefix)
        for column in node.split.columns
        if column.feature_index == feature_index
    )
    return f"= {shorten_distinctly(node.category, names, max_length - 3)}?"


def format_question(node: Node) -> str:
    return f"{node.feature} {format_condition(node)}"


def format_cut(split: Split, column: int, threshold: float, max_length: int = 200) -> str:
    """Format a cut that is no node of a tree. A category's column is named "feature = category"."""
    condition = "" if split.columns[column].is_indicator else f" ≤ {format_threshold(threshold)}"
    names = [each.name for each in split.columns]
    return shorten_distinctly(names[column], names, max(8, max_length - len(condition))) + condition


def format_impurity(value: float) -> str:
    return format_number(value, 3)


def format_node_impurity(node: Node) -> str:
    value = format_impurity(node.impurity)
    return f"Gini impurity {value}" if node.split.n_classes else f"Squared error {value}"


def format_prediction(node: Node) -> str:
    if node.split.n_classes:
        return node.split.classes[node.value.argmax()]
    return format_compact(node.value[0])


def shorten_distinctly(name: str, names: Iterable[str], max_length: int) -> str:
    """Shorten `name` to `max_length` characters, keeping it distinct from the other `names`."""
    shortened = shorten_text(name, max_length)
    colliding = sorted({name, *(n for n in names if shorten_text(n, max_length) == shortened)})
    return shorten_all(colliding, max_length)[colliding.index(name)]


def format_threshold(value: float) -> str:
    """Return the shortest text that parses back to `value`."""
    if abs(value) >= MAX_UNROUNDED_INTEGER:
        text = np.format_float_scientific(value, trim="-")
    else:
        text = repr(value + 0.0).removesuffix(".0")  # adding 0.0 turns -0.0 into 0.0
    return text.replace("-", "−")
