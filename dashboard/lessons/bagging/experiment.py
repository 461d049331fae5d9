"""What the bagging lesson computes beyond the ensemble itself."""

import numpy as np

from core.data.split import Split
from dashboard.common.experiments.estimator_configs import BaggingConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.metrics import compute_auc


def get_method_name(split: Split, config: BaggingConfig) -> str:
    """The textbook's name for this way of drawing rows and features."""
    leaves_rows_out = config.bootstrap or config.max_samples != split.n_train
    if config.bootstrap_features or config.max_features != len(split.columns):
        return "Random patches" if leaves_rows_out else "Random subspaces"
    if config.bootstrap:
        return "Bagging"
    if not leaves_rows_out:
        return "The ensemble"
    return "Disjoint pasting" if config.disjoint else "Pasting"


def select_nearby_rows(split: Split, row_index: int, page_size: int) -> np.ndarray:
    """The indices of one page of training rows, in the file's order, among them `row_index`."""
    order = np.argsort(split.get_row_numbers(split.train))
    start = int(np.flatnonzero(order == row_index)[0]) // page_size * page_size
    return order[start : start + page_size]


def compute_member_auc(ensemble: IncrementalEnsemble, member_index: int) -> float:
    """On the test rows."""
    split = ensemble.split
    X = ensemble.prepare_input(split.X[split.test])
    votes = ensemble.members[member_index].predict_votes(X, split.n_classes)
    return compute_auc(split.y[split.test], votes)
