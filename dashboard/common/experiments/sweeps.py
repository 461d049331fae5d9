"""Parameter sweeps: the same ensemble refitted with one parameter varied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.data.split import Split
from core.uncertainty import compute_paired_difference
from dashboard.common.experiments.estimator_configs import BaggingConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.scores import get_leading_value, get_rare_score

SWEEP_POINTS = 7
MIN_OOB_SHARE = 0.9  # of the most rows that any ensemble of a sweep scores out of bag


@dataclass(frozen=True)
class SweepBest:
    """The ensemble of a sweep with the highest out-of-bag score."""

    config: BaggingConfig
    score: float
    n_competitors: int
    n_outperformed: int | None  # significantly, in a paired comparison; AUC gets no such test


def select_best_index(scores: Sequence[float], row_counts: Sequence[int]) -> int | None:
    """The first highest of the out-of-bag `scores`. One from few rows is too noisy to count."""
    is_eligible = (np.array(row_counts) >= MIN_OOB_SHARE * max(row_counts)) & ~np.isnan(scores)
    return int(np.where(is_eligible, scores, -np.inf).argmax()) if is_eligible.any() else None


def find_sweep_best(ensembles: Sequence[IncrementalEnsemble], size: int) -> SweepBest | None:
    """The test rows are never read. None if no ensemble has an out-of-bag score."""
    split, stages = ensembles[0].split, [ensemble.get_stage(size) for ensemble in ensembles]
    scores = [get_leading_value(stage.oob) if stage.oob else np.nan for stage in stages]
    index = select_best_index(scores, [int(stage.has_oob.sum()) for stage in stages])
    if index is None:
        return None
    best, y = stages[index], split.y[split.train]
    competitors = [stage for stage in stages if stage.oob and stage is not best]
    if get_rare_score(best.oob):
        return SweepBest(ensembles[index].config, scores[index], len(competitors), None)
    differences = [
        compute_paired_difference(
            y[rows],
            best.oob_predictions[rows],
            other.oob_predictions[rows],
            split.n_classes,
            len(competitors),
            split.get_clusters(np.flatnonzero(rows)),
        )
        for other in competitors
        if (rows := best.has_oob & other.has_oob).any()
    ]
    n_outperformed = sum(each.is_significant and each.size > 0 for each in differences)
    return SweepBest(ensembles[index].config, scores[index], len(competitors), n_outperformed)


def create_max_samples_sweep(split: Split, config: BaggingConfig) -> list[BaggingConfig]:
    """Return bagging and pasting configs with `max_samples` from 5 to all training rows."""
    return [
        replace(config, max_samples=rows, bootstrap=bootstrap, disjoint=False)
        for rows in get_log_spaced_counts(min(5, split.n_train), split.n_train)
        for bootstrap in (True, False)
    ]


def get_log_spaced_counts(low: int, high: int, max_count: int = SWEEP_POINTS) -> list[int]:
    """Ascending integers from `low` to `high`. Values that round to the same one count once."""
    return np.unique(np.geomspace(low, high, max_count).round().astype(int)).tolist()
