"""Is any method best? Ranks the methods by their mean test score, and tests the gaps."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.data.split import Split
from core.uncertainty import SCORE_TOLERANCE, compute_corrected_margin
from dashboard.common.experiments.metrics import Metric
from dashboard.lessons.compare.experiment import Trial
from dashboard.lessons.compare.methods import SINGLE_LEARNER, Method


@dataclass(frozen=True)
class Gap:
    """The mean difference of two methods' scores on the same splits, and its 95% margin."""

    mean: float
    margin: float  # NaN after one split, or if every split has the same difference in R²

    @property
    def is_significant(self) -> bool:
        return abs(self.mean) > self.margin + SCORE_TOLERANCE


@dataclass(frozen=True, eq=False)
class Entry:
    """One method, and its trial on each split that has a score."""

    method: Method
    trials: Sequence[Trial]
    metric: Metric

    @property
    def scores(self) -> np.ndarray:
        return np.array([trial.scores[self.metric.key] for trial in self.trials])

    @property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def standard_deviation(self) -> float:
        return float(self.scores.std(ddof=1)) if len(self.trials) > 1 else 0.0

    @property
    def fit_seconds(self) -> float:
        return float(np.mean([trial.fit_seconds for trial in self.trials]))

    @property
    def mean_found_rows(self) -> float:
        return float(np.mean([trial.found_row_count for trial in self.trials]))

    @property
    def mean_rare_rows(self) -> float:
        return float(np.mean([trial.rare_row_count for trial in self.trials]))

    @property
    def min_member_count(self) -> int:
        return min(trial.n_members for trial in self.trials)


@dataclass(frozen=True)
class Ranking:
    entries: Mapping[str, Entry]  # by descending mean
    margin_options: Mapping[str, Any]  # the arguments of `compute_corrected_margin`
    split_indices: Sequence[int] = ()  # of the splits that have a score
    skipped_split_count: int = 0
    pending_methods: Sequence[Method] = ()  # still being fitted

    @property
    def n_splits(self) -> int:
        return len(self.leader.trials)

    @property
    def metric(self) -> Metric:
        return self.leader.metric

    @property
    def baseline_score(self) -> float:
        return float(np.mean([t.baseline_scores[self.metric.key] for t in self.leader.trials]))

    @property
    def lacks_skill(self) -> bool:
        """Whether even the highest mean is no higher than that of a constant prediction."""
        return self.leader.mean < self.baseline_score + SCORE_TOLERANCE

    @property
    def leader(self) -> Entry:
        return next(iter(self.entries.values()))

    @property
    def leaders(self) -> list[Entry]:
        """Those with the highest mean: more than one in a tie."""
        return [e for e in self.entries.values() if self.leader.mean - e.mean <= SCORE_TOLERANCE]

    @property
    def inseparable_entries(self) -> list[Entry]:
        """The other entries whose gap to `leader` is not significant."""
        leader, *others = self.entries.values()
        return [entry for entry in others if not self.compute_gap(leader, entry).is_significant]

    def compute_gap(self, first: Entry, second: Entry) -> Gap:
        differences = first.scores - second.scores
        mean = float(differences.mean())
        margin = compute_corrected_margin(differences, **self.margin_options)
        return Gap(mean if abs(mean) > SCORE_TOLERANCE else 0.0, margin)


def rank_methods(
    split: Split, methods: Mapping[str, Method], trials: Mapping[str, list[Trial]], metric: Metric
) -> Ranking:
    """Splits without a score are skipped. Those of `methods` without trials are pending."""
    scores = [trial.scores[metric.key] for trial in trials[SINGLE_LEARNER]]
    indices = [index for index, score in enumerate(scores) if not math.isnan(score)]
    entries = {
        key: Entry(method, [trials[key][index] for index in indices], metric)
        for key, method in methods.items()
        if key in trials
    }
    margin_options = {
        "test_size": split.test_size,
        "n_comparisons": max(2, len(methods) - 1),  # of two methods, either may lead
        "resolution": 1 / split.n_test if split.n_classes else 0,  # one test row; R² is continuous
        "is_time_split": split.strategy == "time",
    }
    return Ranking(
        dict(sorted(entries.items(), key=lambda item: -round(item[1].mean, 9))),
        margin_options,
        indices,
        len(scores) - len(indices),
        [method for key, method in methods.items() if key not in trials],
    )
