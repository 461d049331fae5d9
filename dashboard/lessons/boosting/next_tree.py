"""The tree that boosting adds next, and the row weights or residuals that it is fitted to."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dashboard.common.experiments.estimator_configs import AdaBoostConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.prediction_grid import PredictionGrid, predict_slice


@dataclass(frozen=True)
class NextTree:
    """The tree that follows the first `size` stages."""

    ensemble: IncrementalEnsemble
    size: int

    @property
    def member(self) -> Any:
        return self.ensemble.members[self.size]

    @property
    def model(self) -> Any:
        return self.member.model

    @property
    def predictions(self) -> np.ndarray:
        """On the training rows: class indices in AdaBoost, and else the tree's leaf values."""
        return self.ensemble.member_predictions[self.size][self.ensemble.split.train]

    @property
    def first_column(self) -> int | None:
        """The column index of the root split, or None if the tree is a single leaf."""
        tree = self.model.tree_
        return int(tree.feature[0]) if tree.node_count > 1 else None

    def get_axis_keys(self, grid: PredictionGrid) -> tuple[str, str]:
        """The keys of `grid`'s columns. `first_column` replaces the last if it is not plotted."""
        shown, first = list(grid.column_indices), self.first_column
        if first is not None and first not in shown:
            shown[-1] = first
        return grid.split.columns[shown[0]].key, grid.split.columns[shown[-1]].key

    def anchor_grid(self, grid: PredictionGrid) -> PredictionGrid:
        """The slice of `grid` on which this tree's cuts are parallel to the axes."""
        return predict_slice(grid, self.model, lambda X: self.predict(X)[:, None]).grid

    def predict(self, X: np.ndarray) -> np.ndarray:
        """`X` is in the table's units."""
        return self.model.predict(self.ensemble.prepare_input(X))


class AdaBoostTree(NextTree):
    @property
    def is_wrong(self) -> np.ndarray:
        split = self.ensemble.split
        return self.predictions != split.y[split.train]

    @property
    def n_incorrect(self) -> int:
        return int(self.is_wrong.sum())

    @property
    def relative_weights(self) -> np.ndarray:
        """Each training row's weight, as a multiple of the equal weight that all began with."""
        return self.member.row_weights * self.ensemble.split.n_train

    @property
    def weight_factor(self) -> float:
        """What the weights of the rows that it gets wrong are multiplied by."""
        return float(np.exp(self.member.weight))

    @property
    def guessing_error(self) -> float:
        """The weighted error of a class drawn at random."""
        return 1 - 1 / self.ensemble.split.n_classes


@dataclass(frozen=True)
class ClassScoreTree(NextTree):
    """In gradient boosting of classes, the tree that changes the score of class `class_index`."""

    class_index: int

    @property
    def model(self) -> Any:
        return self.member.models[self.tree_index]

    @property
    def predictions(self) -> np.ndarray:
        split = self.ensemble.split
        return self.predict(split.X[split.train])

    @property
    def residuals(self) -> np.ndarray:
        """For each training row: 1 if it has the class, else 0, minus the class's probability."""
        return self.member.residuals[:, self.tree_index]

    @property
    def tree_index(self) -> int:
        """With two classes, only the second has a tree."""
        return self.class_index if len(self.member.models) > 1 else 0


def find_next_tree(ensemble: IncrementalEnsemble, size: int, class_index: int) -> NextTree | None:
    """Return None if `ensemble` has no stage after the first `size`."""
    if len(ensemble.members) <= size:
        return None
    if isinstance(ensemble.config, AdaBoostConfig):
        return AdaBoostTree(ensemble, size)
    if ensemble.split.n_classes:
        return ClassScoreTree(ensemble, size, class_index)
    return NextTree(ensemble, size)
