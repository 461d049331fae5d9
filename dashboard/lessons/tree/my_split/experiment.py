"""A tree that is cut by hand on a few rows, and the greedy tree of the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState
from scipy.stats import entropy
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dashboard.common.experiments.prediction_grid import PredictionGrid
from dashboard.common.experiments.tree_cuts import GAIN_TOLERANCE, round_between
from dashboard.common.experiments.tree_nodes import NO, YES
from dashboard.common.export.snippets import unscale_thresholds
from dashboard.common.gestures import count_axis_decimals

SAMPLE_SIZE = 20


class Cut(NamedTuple):
    path: str  # of the leaf that it divides
    axis: int  # 0 for the horizontal feature, 1 for the vertical one
    threshold: float


def compute_impurity(y: np.ndarray, criterion: str) -> float:
    """How mixed the targets are. It is 0 if they are all the same."""
    if criterion == "squared_error":
        return float(np.var(y - y[0]))
    shares = np.unique(y, return_counts=True)[1] / len(y)
    return float(1 - np.sum(shares**2) if criterion == "gini" else entropy(shares, base=2))


def compute_mean_impurity(y: np.ndarray, leaves: np.ndarray, criterion: str) -> float:
    """The leaves' impurities, each weighted by its share of the rows."""
    masks = [leaves == leaf for leaf in np.unique(leaves)]
    return float(sum(mask.mean() * compute_impurity(y[mask], criterion) for mask in masks))


def find_leaves(X: np.ndarray, cuts: Sequence[tuple[str, int, float]]) -> np.ndarray:
    """Each row's leaf, as a path: "yn" is yes, then no. A cut is (leaf, column, threshold)."""
    leaves = np.full(len(X), "", dtype=object)
    for path, column, threshold in cuts:
        is_inside, is_yes = leaves == path, X[:, column] <= threshold
        leaves[is_inside & is_yes] = path + YES
        leaves[is_inside & ~is_yes] = path + NO
    return leaves


def fit_greedy_cuts(
    X: np.ndarray, y: np.ndarray, criterion: str, n_leaves: int
) -> list[tuple[str, int, float]]:
    """scikit-learn's tree, which always makes the cut that gains most, as a list of cuts."""
    tree_type = DecisionTreeClassifier
    if criterion == "squared_error":
        tree_type, y = DecisionTreeRegressor, (y - y.mean()) / (y.std() or 1)
    scaler = StandardScaler().fit(X)  # trees compare in float32, which large values would exceed
    tree = tree_type(criterion=criterion, max_leaf_nodes=n_leaves, random_state=0)
    nodes = unscale_thresholds(tree.fit(scaler.transform(X), y), scaler).tree_
    cuts, paths = [], {0: ""}
    for node in np.flatnonzero(nodes.feature >= 0).tolist():
        paths[nodes.children_left[node]] = paths[node] + YES
        paths[nodes.children_right[node]] = paths[node] + NO
        cuts.append((paths[node], int(nodes.feature[node]), float(nodes.threshold[node])))
    return cuts


@dataclass(frozen=True, eq=False)
class Sample:
    """A few training rows, with only the features that `grid` plots."""

    grid: PredictionGrid
    rows: np.ndarray  # indices in the split

    @cached_property
    def X(self) -> np.ndarray:
        return self.grid.split.X[np.ix_(self.rows, self.grid.column_indices)]

    @cached_property
    def y(self) -> np.ndarray:
        return self.grid.split.y[self.rows]

    def select_leaf(self, cuts: Sequence[Cut], path: str) -> Sample:
        return Sample(self.grid, self.rows[find_leaves(self.X, cuts) == path])

    def is_divided_by(self, cut: Cut) -> bool:
        return len(np.unique(self.X[:, cut.axis] <= cut.threshold)) == 2


def draw_sample(grid: PredictionGrid, seed: int) -> Sample:
    """SAMPLE_SIZE training rows. If they share one target value, the last is exchanged."""
    split = grid.split
    order = RandomState(seed).permutation(split.n_train)
    rows, different = (
        order[:SAMPLE_SIZE].copy(),
        np.flatnonzero(split.y[order] != split.y[order[0]]),
    )
    if len(different) and different[0] >= SAMPLE_SIZE:
        rows[-1] = order[different[0]]
    return Sample(grid, np.sort(rows))


@dataclass(frozen=True)
class SampleTree:
    sample: Sample
    cuts: tuple[Cut, ...]  # each divides the rows of its leaf
    criterion: str

    @cached_property
    def leaves(self) -> np.ndarray:
        """The leaf of each row of `sample`."""
        return find_leaves(self.sample.X, self.cuts)

    @cached_property
    def leaf_predictions(self) -> dict[str, float]:
        """By leaf: the commonest class, or the mean."""
        groups = {path: self.sample.y[self.leaves == path] for path in np.unique(self.leaves)}
        if self.sample.grid.split.n_classes:
            return {path: int(np.bincount(y).argmax()) for path, y in groups.items()}
        return {path: float(y.mean()) for path, y in groups.items()}

    @property
    def impurity(self) -> float:
        return compute_mean_impurity(self.sample.y, self.leaves, self.criterion)

    def predict_all_rows(self) -> np.ndarray:
        grid = self.sample.grid
        leaves = find_leaves(grid.split.X[:, list(grid.column_indices)], self.cuts)
        return np.array([self.leaf_predictions[leaf] for leaf in leaves])

    def get_bounds(self, path: str) -> np.ndarray:
        """The (low, high) of the node `path` on each plotted feature."""
        bounds = np.array(self.sample.grid.axis_ranges, dtype=float)
        for cut in self.cuts:
            if path.startswith(cut.path) and path != cut.path:
                bounds[cut.axis, int(path[len(cut.path)] == YES)] = cut.threshold
        return bounds

    def fit_greedy_tree(self) -> SampleTree:
        """On the same rows and features, with at most as many leaves."""
        X, y, leaf_count = self.sample.X, self.sample.y, max(2, len(self.cuts) + 1)
        cuts = fit_greedy_cuts(X, y, self.criterion, leaf_count)
        return SampleTree(self.sample, tuple(Cut(*cut) for cut in cuts), self.criterion)


@dataclass(frozen=True)
class Trial:
    """A cut that is being tried in one leaf of `tree`."""

    tree: SampleTree  # the kept cuts
    cut: Cut

    @cached_property
    def leaf(self) -> Sample:
        return self.tree.sample.select_leaf(self.tree.cuts, self.cut.path)

    @property
    def is_yes(self) -> np.ndarray:
        return self.leaf.X[:, self.cut.axis] <= self.cut.threshold

    @property
    def divides_rows(self) -> bool:
        return self.leaf.is_divided_by(self.cut)

    @property
    def before(self) -> float:
        return compute_impurity(self.leaf.y, self.tree.criterion)

    @property
    def after(self) -> float:
        return compute_mean_impurity(self.leaf.y, self.is_yes, self.tree.criterion)

    @property
    def gain(self) -> float:
        gain = self.before - self.after
        return gain if gain > GAIN_TOLERANCE**2 * self.before else 0.0

    @property
    def extended_tree(self) -> SampleTree:
        """`tree` with this cut too, unless it leaves one side empty."""
        cuts = (*self.tree.cuts, self.cut) if self.divides_rows else self.tree.cuts
        return SampleTree(self.tree.sample, cuts, self.tree.criterion)

    def compute_gain_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct values of the cut's feature, and the gain of a cut at or just above each."""
        values = np.unique(self.leaf.X[:, self.cut.axis])
        cuts = (self.cut._replace(threshold=value) for value in values)
        return values, np.array([Trial(self.tree, cut).gain for cut in cuts])

    def find_best(self) -> Trial | None:
        """scikit-learn's cut of this leaf, on any plotted feature. None if it makes none."""
        cuts = fit_greedy_cuts(self.leaf.X, self.leaf.y, self.tree.criterion, n_leaves=2)
        if not cuts:
            return None
        _, axis, threshold = cuts[0]
        gaps = pairwise(np.unique(self.leaf.X[:, axis]))
        low, high = next(gap for gap in gaps if gap[1] > threshold)
        return Trial(self.tree, Cut(self.cut.path, axis, round_between(low, high)))


def count_threshold_decimals(sample: Sample, axis: int) -> int:
    return count_axis_decimals(np.ptp(sample.grid.axis_ranges[axis]))


def get_default_threshold(leaf: Sample, axis: int) -> float:
    """Halfway along the leaf's distinct values, so that both sides have rows if they can."""
    values = np.unique(leaf.X[:, axis])
    if len(values) == 1:
        return float(values[0])
    return round_between(values[len(values) // 2 - 1], values[len(values) // 2])
