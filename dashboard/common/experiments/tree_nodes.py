"""The nodes of a fitted tree, with conditions in the table's names and units."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from core.data.split import Split

YES, NO = "y", "n"
MAX_UNROUNDED_INTEGER = 1e12  # a larger threshold may be rounded to tens, hundreds and so on


@dataclass(frozen=True, eq=False)
class Node:
    """A node of a fitted tree, and the rows of `split` that reach it."""

    split: Split
    tree: Any  # scikit-learn's `tree_`
    rows: np.ndarray  # indices of the training and test rows that reach this node
    node_id: int = 0
    path: str = ""  # the branches from the root, each YES or NO

    @classmethod
    def from_model(cls, split: Split, model: Any) -> Node:
        return cls(split, model.tree_, np.arange(len(split.y)))

    @property
    def is_leaf(self) -> bool:
        return bool(self.tree.children_left[self.node_id] < 0)

    @property
    def n_draws(self) -> int:
        """The number of training rows in this node, counting each bootstrap draw."""
        return round(self.tree.weighted_n_node_samples[self.node_id])

    @property
    def value(self) -> np.ndarray:
        """The class shares or the mean target of the training rows in this node."""
        return self.tree.value[self.node_id, 0]

    @property
    def impurity(self) -> float:
        """Gini impurity, or the variance of a number target, which rounding can make negative."""
        return max(0.0, float(self.tree.impurity[self.node_id]))

    @property
    def column(self) -> int:
        return int(self.tree.feature[self.node_id])

    @property
    def feature(self) -> str:
        column = self.split.columns[self.column]
        if not column.is_indicator:
            return column.name
        return self.split.dataset.features.columns[column.feature_index]

    @property
    def category(self) -> str | None:
        """The category that the condition tests for, or None for a numeric threshold."""
        column = self.split.columns[self.column]
        if not column.is_indicator:
            return None
        return column.name.removeprefix(f"{self.feature} = ")

    @property
    def threshold(self) -> float:
        shift, scale = self._scaling
        return float(self.tree.threshold[self.node_id] * scale + shift)

    @cached_property
    def short_threshold(self) -> float:
        """A threshold with few digits that sends each of `rows` down the same branch."""
        low, high = (self.split.X[child.rows, self.column] for child in self.children)
        max_yes, min_no = float(low.max()), float(high.min())
        min_decimals = 2 - math.floor(math.log10(high.max() - low.min()))
        if abs(self.threshold) < MAX_UNROUNDED_INTEGER:
            min_decimals = max(0, min_decimals)
        max_decimals = max(min_decimals, 2 - math.floor(math.log10(min_no - max_yes)))
        # A row that the tree was not fitted on can lie on the threshold, up to float32 error.
        # Then no short rounding of the threshold separates the rows, but the gap's midpoint does.
        candidates = (
            round(value, decimals)
            for value in (self.threshold, (max_yes + min_no) / 2)
            for decimals in range(min_decimals, max_decimals + 1)
        )
        return next((value for value in candidates if max_yes <= value < min_no), max_yes)

    def evaluate_condition(self, values: np.ndarray) -> np.ndarray:
        """Return which `values` of `column` take the YES branch. Trees compare in float32."""
        shift, scale = self._scaling
        is_low = ((values - shift) / scale).astype(np.float32) <= self.tree.threshold[self.node_id]
        return is_low if self.category is None else ~is_low

    @cached_property
    def children(self) -> tuple[Node, ...]:
        """The YES child and the NO child, or () for a leaf."""
        if self.is_leaf:
            return ()
        yes, no = self.tree.children_left[self.node_id], self.tree.children_right[self.node_id]
        if self.category is not None:  # rows of the category hold 1, which is the high value
            yes, no = no, yes
        is_yes = self.evaluate_condition(self.split.X[self.rows, self.column])
        return (
            Node(self.split, self.tree, self.rows[is_yes], yes, self.path + YES),
            Node(self.split, self.tree, self.rows[~is_yes], no, self.path + NO),
        )

    def follow_path(self, path: str) -> list[Node]:
        """Return this node and the nodes along `path`, stopping at a leaf."""
        nodes = [self]
        for branch in path:
            if not nodes[-1].is_leaf:
                nodes.append(nodes[-1].children[branch == NO])
        return nodes

    def find_leaf(self, point: np.ndarray) -> Node:
        node = self
        while not node.is_leaf:
            node = node.children[not node.evaluate_condition(point[[node.column]])[0]]
        return node

    def collect_levels(self, max_nodes: int) -> list[list[Node]]:
        """Return the complete levels from this node down, up to `max_nodes` nodes in total."""
        levels = [[self]]
        while next_level := [child for node in levels[-1] for child in node.children]:
            if sum(map(len, levels)) + len(next_level) > max_nodes:
                break
            levels.append(next_level)
        return levels

    @property
    def _scaling(self) -> tuple[float, float]:
        if not self.split.should_scale(needs_scaling=False):
            return 0.0, 1.0
        return self.split.scaler.mean_[self.column], self.split.scaler.scale_[self.column]
