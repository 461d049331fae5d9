"""The best cut that each feature offers at one node of a fitted tree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.tree_nodes import Node
from dashboard.runtime.jobs import GeneratorJob

GAIN_TOLERANCE = 1e-6  # a share of the node's impurity; a smaller difference is a rounding error


class BestCut(NamedTuple):
    column: int
    threshold: float  # in the table's units
    gain: float


@dataclass(frozen=True)
class NodeCuts:
    """scikit-learn does not store which features a node was offered, so that is not here."""

    cuts: list[BestCut]  # by falling gain; without the columns that cannot divide the node
    chosen: BestCut | None  # the node's own cut; None for a leaf
    better: list[BestCut]  # those with more gain than `chosen`
    is_random: bool  # extra-trees draw their thresholds, so they can miss an offered cut
    min_samples_leaf: int  # a cut that leaves fewer rows on one side is not considered

    @property
    def hidden(self) -> list[BestCut]:
        """The cuts that the node would have preferred, had it been offered their features."""
        return [] if self.is_random else self.better

    @property
    def nbytes(self) -> int:
        return 150 * len(self.cuts)


def compute_node_gain(nodes: Any, node_id: int = 0) -> float:
    """A node's impurity, minus the weighted mean of its children's. `nodes` is a `tree_`."""
    children = [nodes.children_left[node_id], nodes.children_right[node_id]]
    after = np.average(nodes.impurity[children], weights=nodes.weighted_n_node_samples[children])
    return max(0.0, float(nodes.impurity[node_id] - after))


def fit_stump(tree: Any, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
    """The best single cut on the feature `x`, by the rules of `tree`. Returns a `tree_`."""
    stump = clone(tree).set_params(
        max_depth=1, max_features=None, max_leaf_nodes=None, ccp_alpha=0, splitter="best"
    )
    return stump.set_params(random_state=0).fit(x[:, None], y, sample_weight=weights).tree_


def round_between(low: float, high: float) -> float:
    """The midpoint, with no more digits than it needs to stay well inside the interval."""
    return round(float(low + high) / 2, 1 - math.floor(math.log10(high - low)))


def search_node_cuts(node: Node, model: Any, draw_counts: np.ndarray) -> GeneratorJob[NodeCuts]:
    """`model` is the tree of `node`, and `draw_counts` the weight of each training row in it."""
    rows = np.intersect1d(node.rows, np.flatnonzero(draw_counts))
    return GeneratorJob(_iterate_columns(node, model, rows, draw_counts[rows]))


def _iterate_columns(
    node: Node, model: Any, rows: np.ndarray, weights: np.ndarray
) -> Iterator[NodeCuts | None]:
    split, cuts = node.split, []
    X = LEARNERS["tree"].prepare_rows(split)
    for column in range(X.shape[1]):
        stump = fit_stump(model, X[rows, column], split.y[rows], weights)
        if stump.node_count > 1:
            values, is_low = split.X[rows, column], X[rows, column] <= stump.threshold[0]
            threshold = round_between(values[is_low].max(), values[~is_low].min())
            cuts.append(BestCut(column, threshold, compute_node_gain(stump)))
        yield None
    del X  # a finished job stays in the cache
    yield _compare_with_chosen(node, model, sorted(cuts, key=lambda cut: -cut.gain))


def _compare_with_chosen(node: Node, model: Any, cuts: list[BestCut]) -> NodeCuts:
    is_random = model.splitter == "random"
    if node.is_leaf:
        return NodeCuts(cuts, None, [], is_random, model.min_samples_leaf)
    threshold = node.short_threshold if node.category is None else node.threshold
    chosen = BestCut(node.column, threshold, compute_node_gain(node.tree, node.node_id))
    has_restriction = is_random or model.max_features_ < model.n_features_in_
    limit = chosen.gain + GAIN_TOLERANCE * node.impurity
    better = [cut for cut in cuts if cut.gain > limit and has_restriction]
    return NodeCuts(cuts, chosen, better, is_random, model.min_samples_leaf)
