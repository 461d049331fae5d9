"""One decision tree: at each depth, and on one bag of rows after another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState

from core._internal.aggregation import predict_votes
from core.data.split import Split
from dashboard.common.experiments.budget import estimate_node_bytes
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.metrics import find_rare_class
from dashboard.common.experiments.prediction_grid import PredictionGrid, Slice, predict_slice
from dashboard.common.experiments.scores import Score, get_scored_rows, score_votes
from dashboard.common.experiments.tree_cuts import NodeCuts, search_node_cuts
from dashboard.common.experiments.tree_nodes import Node
from dashboard.runtime.jobs import GeneratorJob, create_single_step_job
from dashboard.runtime.scheduler import compute_cached, run_jobs, start_jobs

MAX_DEPTH = 20


@dataclass(frozen=True)
class TreeConfig:
    max_depth: int | None = 3
    min_samples_leaf: int = 1
    random_state: int = 42
    bag: int = 0  # the seed of a draw with replacement; 0 is every training row, once
    max_leaf_nodes: int | None = None
    ccp_alpha: float = 0.0

    def build(self, split: Split) -> Any:
        tree = LEARNERS["tree"].build(split, **vars(self))
        return tree.set_params(max_leaf_nodes=self.max_leaf_nodes, ccp_alpha=self.ccp_alpha)


@dataclass(frozen=True, eq=False)
class FittedTree:
    split: Split
    config: TreeConfig
    model: Any
    draw_counts: np.ndarray  # the sample weight of each training row
    predictions: np.ndarray  # on every row of the split
    train: Score  # on the rows with a nonzero draw count
    test: Score | None

    @property
    def bag_counts(self) -> np.ndarray | None:
        """`draw_counts`, or None if the tree was fitted on all training rows."""
        return self.draw_counts if self.config.bag else None

    @property
    def depth(self) -> int:
        return self.model.get_depth()

    @property
    def n_leaves(self) -> int:
        return int(self.model.get_n_leaves())

    @property
    def nbytes(self) -> int:
        nodes = self.model.tree_.node_count * estimate_node_bytes(self.split.n_classes)
        return self.draw_counts.nbytes + self.predictions.nbytes + nodes


def sample_draw_counts(n_rows: int, bag: int) -> np.ndarray:
    """Count each row in `n_rows` draws with replacement. `bag` is the seed."""
    return np.bincount(RandomState(bag).randint(0, n_rows, n_rows), minlength=n_rows)


def fit_tree(split: Split, config: TreeConfig) -> GeneratorJob[FittedTree]:
    def fit() -> FittedTree:
        X, y, n_rows = LEARNERS["tree"].prepare_rows(split), split.y, split.n_train
        draw_counts = (
            sample_draw_counts(n_rows, config.bag) if config.bag else np.ones(n_rows, dtype=int)
        )
        model = config.build(split).fit(X[split.train], y[split.train], sample_weight=draw_counts)
        predictions = model.predict(X)
        votes = None if find_rare_class(split) is None else model.predict_proba(X)
        train, test = (
            score_votes(split, rows, predictions, votes)
            for rows in (np.flatnonzero(draw_counts), split.test)
        )
        if not train:
            raise ValueError("split must have training rows.")
        return FittedTree(split, config, model, draw_counts, predictions, train, test)

    return create_single_step_job(fit)


def predict_tree_slice(tree: FittedTree, grid: PredictionGrid, rows: tuple[int, ...] = ()) -> Slice:
    """The slice passes through one of `rows`, or else through a training row."""

    def predict(X: np.ndarray) -> np.ndarray:
        X = tree.split.transform_features(X, needs_scaling=False)
        return predict_votes(tree.model, X, tree.split.n_classes)

    return predict_slice(grid, tree.model, predict, np.array(rows) if rows else None)


def search_tree_cuts(tree: FittedTree, path: str) -> GeneratorJob[NodeCuts]:
    node = Node.from_model(tree.split, tree.model).follow_path(path)[-1]
    return search_node_cuts(node, tree.model, tree.draw_counts)


def fit_depth_sweep(tree: FittedTree, depths: Sequence[int]) -> list[FittedTree]:
    """`tree` refitted with each of `depths`, up to the first fit that is still running."""
    configs = [replace(tree.config, max_depth=depth) for depth in depths]
    jobs = [compute_cached(fit_tree, tree.split, config) for config in configs]
    run_jobs(tree.split, jobs[:1])
    start_jobs(tree.split, jobs)
    return [job.results[0] for job in takewhile(lambda job: job.done, jobs)]


class PredictionChange(NamedTuple):
    mean: float  # the share of rows that get another class, or how far a prediction changes
    n_rows: int  # the rows that get another prediction


def measure_prediction_change(first: FittedTree, second: FittedTree) -> PredictionChange:
    """On the test rows, or on all rows if there are none."""
    rows = get_scored_rows(first.split)
    old, new = first.predictions[rows], second.predictions[rows]
    changes = old != new if first.split.n_classes else np.abs(old - new)
    return PredictionChange(float(changes.mean()), int(np.count_nonzero(changes)))
