"""A forest's feature importances. A text feature's columns count as one feature."""

from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from core._internal.aggregation import select_predictions
from core._internal.members import Member
from core.data.split import Split
from core.forest import compute_impurity_importance
from core.uncertainty import (
    aggregate_clusters,
    compute_auc_losses,
    compute_mean_margin,
    compute_row_losses,
)
from dashboard.common.experiments.bags import compute_draw_counts
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.metrics import AUC, find_rare_class, get_leading_metric
from dashboard.common.experiments.tree_cuts import NodeCuts, search_node_cuts
from dashboard.common.experiments.tree_nodes import Node
from dashboard.runtime.jobs import GeneratorJob, Job

PERMUTATION_COUNT = 3
MAX_PERMUTATION_ROWS = 2_000
MAX_PERMUTED_CELLS = 20_000_000
MAX_RANKED_CELLS = 600_000  # AUC sorts this many probabilities for each tree


@dataclass(frozen=True)
class Importances:
    """One value for each feature, with the margin of its 95% interval."""

    values: np.ndarray
    margins: np.ndarray

    @property
    def significant_indices(self) -> list[int]:
        """The features whose interval lies above 0, the highest first."""
        order = np.argsort(-self.values, kind="stable")
        return order[(self.values > self.margins)[order]].tolist()


class ImportanceJob(Job):
    """Follows a forest tree by tree, so that every size is known. `done` counts trees.

    Permutation importance is the test score lost when one feature's values are shuffled: AUC
    if a class is rare. Its margin is over the test rows, or their groups or periods, and allows
    for the number of features.
    """

    def __init__(self, ensemble: IncrementalEnsemble) -> None:
        super().__init__()
        self.ensemble = ensemble
        split = ensemble.split
        self._sources = np.array([column.feature_index for column in split.columns])
        self.n_features = int(self._sources.max()) + 1
        self.n_rows = get_permutation_row_count(split)
        self.metric = get_leading_metric(split)
        self.degrees_of_freedom = get_degrees_of_freedom(split)
        self._y = split.y[split.test][: self.n_rows]
        self._clusters = get_permutation_clusters(split)
        self._shuffled: np.ndarray | None = None
        self._totals = np.zeros((_count_copies(split), self.n_rows, max(1, split.n_classes)))
        self._per_tree: list[np.ndarray] = []
        self._permutations: list[Importances] = []

    def get_impurity(self, size: int) -> Importances:
        """Its margin is over the trees: other training rows could move it further."""
        per_tree = np.array([np.bincount(self._sources, each) for each in self._per_tree[:size]])
        splitting = per_tree[per_tree.any(axis=1)]
        return Importances(compute_impurity_importance(per_tree), compute_mean_margin(splitting.T))

    def get_permutation(self, size: int) -> Importances | None:
        """None if there are too few test rows; see `get_degrees_of_freedom`."""
        return self._permutations[size - 1] if self.degrees_of_freedom else None

    def _step(self, goal: int) -> None:
        if self.done == self.ensemble.done:
            self.ensemble.advance(goal)
            return
        member = self.ensemble.members[self.done]
        if self.degrees_of_freedom:
            self._add_votes(member)
            self._permutations.append(self._measure_permutation(self._totals / (self.done + 1)))
        self._per_tree.append(member.model.feature_importances_)
        self.done += 1

    def _add_votes(self, member: Member) -> None:
        if self._shuffled is None:
            self._shuffled = self._create_permuted_copies()
            self.nbytes += self._shuffled.nbytes + self._totals.nbytes
        votes = member.predict_votes(self._shuffled, self.ensemble.split.n_classes)
        self._totals += votes.reshape(self._totals.shape)

    def _measure_permutation(self, votes: np.ndarray) -> Importances:
        n_classes = self.ensemble.split.n_classes
        if self.metric == AUC:
            losses = compute_auc_losses(self._y, votes)
        else:
            losses = compute_row_losses(self._y, select_predictions(votes, n_classes), n_classes)
        increases = (
            losses[1:].reshape(self.n_features, PERMUTATION_COUNT, -1).mean(axis=1) - losses[0]
        )
        samples = aggregate_clusters(increases, self._clusters)
        margins = compute_mean_margin(samples, len(increases), self.degrees_of_freedom)
        return Importances(increases.mean(axis=1), margins)

    def _create_permuted_copies(self) -> np.ndarray:
        """The test rows intact, then once for each feature and shuffle."""
        split = self.ensemble.split
        X = self.ensemble.prepare_input(split.X[split.test][: self.n_rows])
        orders = generate_permutations(self.n_rows, self.ensemble.config.random_state)
        shuffled = (
            np.where(self._sources == feature, X[order], X)
            for feature in range(self.n_features)
            for order in orders
        )
        return np.concatenate([X, *shuffled])


def count_root_split_features(ensemble: IncrementalEnsemble, size: int) -> int:
    """The number of distinct features in the root splits of the first `size` trees."""
    trees = (member.model.tree_ for member in ensemble.members[:size])
    return len(
        {ensemble.split.columns[tree.feature[0]].feature_index for tree in trees if tree.max_depth}
    )


def get_permutation_row_count(split: Split) -> int:
    max_rows = MAX_PERMUTED_CELLS // (_count_copies(split) * len(split.columns))
    if get_leading_metric(split) == AUC:
        max_rows = min(max_rows, MAX_RANKED_CELLS // (_count_copies(split) * (split.n_classes - 1)))
    return min(split.n_test, MAX_PERMUTATION_ROWS, max(20, max_rows))


def get_permutation_clusters(split: Split) -> np.ndarray | None:
    """The group or period of each permuted row. None if the rows are independent."""
    row_count = get_permutation_row_count(split)
    return split.get_clusters(split.n_train + np.arange(row_count)) if row_count else None


def get_degrees_of_freedom(split: Split) -> int:
    """Of the permutation margins; 0 if there are none. An AUC rests on the rare class's rows."""
    y = split.y[split.test][: get_permutation_row_count(split)]
    clusters = get_permutation_clusters(split)
    units = np.arange(len(y)) if clusters is None else clusters
    rare_class = find_rare_class(split)
    sides = [units] if rare_class is None else [units[y == rare_class], units[y != rare_class]]
    return max(0, min(len(np.unique(side)) for side in sides) - 1)


def _count_copies(split: Split) -> int:
    return 1 + split.dataset.features.shape[1] * PERMUTATION_COUNT


def generate_permutations(n_rows: int, seed: int) -> list[np.ndarray]:
    """The orders that scikit-learn's `permutation_importance` uses, so that it agrees with us."""
    random_state = RandomState(RandomState(seed).randint(2**31, dtype=np.int64))
    step, orders = np.arange(n_rows), [np.arange(n_rows)]
    for _ in range(PERMUTATION_COUNT):
        random_state.shuffle(step)
        orders.append(orders[-1][step])
    return orders[1:]


def search_member_cuts(
    ensemble: IncrementalEnsemble, index: int, path: str
) -> GeneratorJob[NodeCuts]:
    """Each feature's best cut at the node `path` of tree `index`, on the rows of its bag."""
    model = ensemble.members[index].model
    node = Node.from_model(ensemble.split, model).follow_path(path)[-1]
    return search_node_cuts(node, model, compute_draw_counts(ensemble, range(index, index + 1))[0])
