"""Breiman's strength and correlation of a forest, by features per split."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.data.split import Split
from core.uncertainty import compute_error_correlation, compute_row_losses
from dashboard.common.experiments.bags import compute_oob_mask
from dashboard.common.experiments.estimator_configs import ForestConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.metrics import find_rare_class
from dashboard.common.experiments.sweeps import get_log_spaced_counts

MAX_OOB_CORRELATED_TREES = 30  # each pair has its own rows, so the cost is quadratic


@dataclass(frozen=True)
class Diversity:
    """Measured on the test rows, or without any, on each tree's out-of-bag rows."""

    splitter: str
    max_features: int
    strength: float  # one tree's mean score; all scores are AUCs where a class is rare
    correlation: float  # between two trees' errors
    test_score: float  # of the forest; NaN without such rows
    oob_score: float


def create_max_features_sweep(split: Split, config: ForestConfig) -> list[ForestConfig]:
    """Random cuts are swept together with best cuts, which come first."""
    return [
        replace(config, max_features=count, splitter=splitter)
        for splitter in dict.fromkeys(["best", config.splitter])
        for count in get_log_spaced_counts(1, len(split.columns))
    ]


def measure_diversity(ensemble: IncrementalEnsemble, size: int) -> Diversity:
    split, curves = ensemble.split, ensemble.get_stage(size).curves
    rows = split.test if split.n_test else split.train
    y, predictions = split.y[rows], np.array([p[rows] for p in ensemble.member_predictions[:size]])
    losses = compute_row_losses(y, predictions, split.n_classes)
    errors = predictions != y if split.n_classes else predictions - y
    is_oob = None if split.n_test else compute_oob_mask(ensemble, size)
    strength, correlation = summarize_trees(losses, errors, is_oob)
    suffix = ""
    if find_rare_class(split) is not None:
        strength, suffix = compute_answer_auc(y, predictions, is_oob), "_auc"
    return Diversity(
        ensemble.config.splitter,
        ensemble.config.max_features or len(split.columns),
        strength,
        correlation,
        test_score=float(curves[f"test{suffix}"][-1]),
        oob_score=float(curves[f"oob{suffix}"][-1]),
    )


def summarize_trees(
    losses: np.ndarray, errors: np.ndarray, is_oob: np.ndarray | None
) -> tuple[float, float]:
    """The trees' mean score, and the mean correlation of two trees' errors. Shapes (trees, rows).

    With `is_oob`, a tree counts only on the rows that it never drew, and a pair where neither did.
    """
    if is_oob is None:
        return float(1 - losses.mean()), compute_error_correlation(errors)
    oob_errors = np.where(is_oob, errors, np.nan)[:MAX_OOB_CORRELATED_TREES]
    matrix = pd.DataFrame(oob_errors.T).corr().to_numpy()
    correlation = pd.Series(matrix[np.triu_indices(len(matrix), k=1)]).mean()  # skips NaN
    return float(1 - pd.Series(losses[is_oob]).mean()), float(correlation)


def compute_answer_auc(y: np.ndarray, predictions: np.ndarray, is_oob: np.ndarray | None) -> float:
    """The trees' mean AUC, where an answer scores 1 for its class and 0 for the others.

    For such scores, a class's AUC is the mean of the shares right inside and outside it.
    """
    is_scored = np.ones(predictions.shape, bool) if is_oob is None else is_oob
    shares = []
    for label in np.unique(y):
        is_right = (predictions == label) == (y == label)
        for side in (is_scored & (y == label), is_scored & (y != label)):
            shares.append(is_right[side].mean() if side.any() else np.nan)
    return float(np.mean(shares))


def find_best_max_features(points: Sequence[Diversity]) -> int | None:
    """The first with the highest out-of-bag score. The test rows have no part in the choice."""
    scored = [point for point in points if not math.isnan(point.oob_score)]
    return max(scored, key=lambda point: point.oob_score).max_features if len(scored) > 1 else None
