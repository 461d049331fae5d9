"""Whether one model beats another, where one small test set cannot decide.

    pair = ModelPair(
        "Bagging", EnsembleModel(config, 100), "one learner", VotingModel.from_voter(voter_config)
    )
    evidence = gather_evidence(split, pair)       # after the page's own jobs
    describe_evidence(evidence)                   # common/evidence_summaries.py
    add_evidence_line(card, evidence)             # likewise; `is_baseline=True` for the other
    add_evidence_step(script, evidence, t"model", t"single")   # common/export/evidence.py
    render_score_scatter(...)                     # ui/evidence_view.py: a whole view

`gather_evidence` never waits. Until the result is in, `evidence.result` is None, the summaries give
an interim text, and the page runs again by itself. Scores are cached for each model, so several
pairs that share a model cost little more than one.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from core.data.split import Split
from core.uncertainty import SCORE_TOLERANCE, compute_corrected_margin, compute_mean_margin
from dashboard.common.experiments import held_out_scores
from dashboard.common.experiments.budget import WORK_BUDGET
from dashboard.common.experiments.compared_models import EnsembleModel, Model
from dashboard.common.experiments.held_out_scores import Scores
from dashboard.common.experiments.metrics import (
    ACCURACY,
    BALANCED_ACCURACY,
    Metric,
    get_leading_metric,
)
from dashboard.common.formatting import subtract_rounded
from dashboard.runtime.scheduler import compute_cached, defer_jobs, run_jobs

MIN_SPLITS, MAX_SPLITS = 5, 30
MAX_REFITTED_MEMBERS = 3_030  # on a small table, a fit's overhead outweighs its cells
LARGE_TEST_ROWS = 2_000  # this many test rows decide without a refit

type Source = Literal["fresh", "splits", "test"]


@dataclass(frozen=True)
class ModelPair:
    """`name` starts a sentence ("The forest"), and `baseline_name` stands in one ("one tree")."""

    name: str
    model: Model
    baseline_name: str
    baseline: Model


@dataclass(frozen=True)
class Comparison:
    model: Scores
    baseline: Scores
    margin: float  # half the 95% confidence interval of `gap`; NaN if undefined
    split_indices: tuple[int, ...] = ()  # of the repeated splits on which both have a score

    @property
    def gap(self) -> float:
        return self.model.value - self.baseline.value

    @property
    def rounded_gap(self) -> float:
        return subtract_rounded(self.model.value, self.baseline.value)

    @property
    def is_significant(self) -> bool:
        """A gap that is shown as 0.000 never counts."""
        return abs(self.gap) > self.margin + SCORE_TOLERANCE and self.rounded_gap != 0

    @property
    def test_set_gaps(self) -> np.ndarray:
        """The gap on each split, or on each fresh test set, where it is defined."""
        gaps = self.model.test_set_scores - self.baseline.test_set_scores
        return gaps[~np.isnan(gaps)]

    @property
    def win_count(self) -> int:
        return int(np.sum(self.test_set_gaps > SCORE_TOLERANCE))

    @property
    def loss_count(self) -> int:
        return int(np.sum(self.test_set_gaps < -SCORE_TOLERANCE))


@dataclass(frozen=True)
class Evidence:
    split: Split
    pair: ModelPair
    metric: Metric
    source: Source
    split_count: int  # as planned; 0 unless `source` is "splits"
    result: Comparison | None = None


def gather_evidence(
    split: Split, pair: ModelPair, wait: bool = False, metric: Metric | None = None
) -> Evidence | None:
    """None for real data without test rows. With `wait`, the evidence is the view's picture:
    it is computed at once, also during a drag, and fresh rows give `test_set_scores` too.
    """
    if not (evidence := plan_evidence(split, pair, metric)):
        return None
    requests = [_request_scores(evidence, model, wait) for model in (pair.model, pair.baseline)]
    jobs, goals = zip(*requests, strict=True)
    if wait:
        goals = (run_jobs(split, jobs, goals[0], min_done=MIN_SPLITS),) * 2
    else:
        are_done = [defer_jobs(split, [job], goal) for job, goal in requests]
        if not all(are_done):
            return evidence
    results = [job.results[:goal] for job, goal in zip(jobs, goals, strict=True)]
    if evidence.source == "splits":
        return replace(evidence, result=compare_split_scores(evidence, *results))
    model, baseline = results[0][-1], results[1][-1]
    margin = float(compute_mean_margin(model.samples - baseline.samples))
    return replace(evidence, result=Comparison(model, baseline, margin))


def plan_evidence(split: Split, pair: ModelPair, metric: Metric | None = None) -> Evidence | None:
    """Choose the source, and `metric` if it is None. Each model's refits get one work budget."""
    models = pair.model, pair.baseline
    if metric is None:
        metric = get_leading_metric(split)
        if metric.needs_probabilities and not all(m.has_probabilities(split) for m in models):
            metric = BALANCED_ACCURACY
    if split.dataset.origin == "generated":
        return Evidence(split, pair, metric, "fresh", 0)
    if not split.n_test:
        return None
    split_count = min(
        MAX_SPLITS,
        *(WORK_BUDGET // model.estimate_cost(split) for model in models),
        *(MAX_REFITTED_MEMBERS // model.size for model in models),
    )
    if split_count < MIN_SPLITS or split.n_test >= LARGE_TEST_ROWS:
        return Evidence(split, pair, metric, "test", 0)
    return Evidence(split, pair, metric, "splits", split_count)


def get_margin_options(evidence: Evidence) -> dict[str, Any]:
    """The arguments of `compute_corrected_margin`. Two comparisons make it two-sided."""
    split = evidence.split
    resolution = 1 / split.n_test if evidence.metric == ACCURACY else 0
    return {
        "test_size": split.n_test / len(split.y),
        "n_comparisons": 2,
        "resolution": resolution,
        "is_time_split": split.strategy == "time",
    }


def _request_scores(evidence: Evidence, model: Model, wait: bool) -> tuple[Any, int]:
    """Return a job and its goal."""
    split, metric, count = evidence.split, evidence.metric, evidence.split_count
    if evidence.source == "splits":
        return compute_cached(held_out_scores.score_resplits, split, model, metric, count), count
    fits = model.get_fits(split)
    if evidence.source == "test":
        return compute_cached(held_out_scores.score_test_rows, split, model, metric, *fits), 1
    if isinstance(model, EnsembleModel) and not wait:
        return compute_cached(held_out_scores.FreshCurveJob, *fits, metric), model.size
    size = split.n_test if wait else 0
    return compute_cached(held_out_scores.score_fresh_rows, split, model, metric, size, *fits), 1


def compare_split_scores(evidence: Evidence, *results: list[Scores]) -> Comparison:
    values = np.array([[scores.value for scores in each] for each in results])
    indices = np.flatnonzero(~np.isnan(values).any(axis=0))
    values = values[:, indices]
    model, baseline = (
        Scores(
            float(row.mean()) if len(row) else math.nan,
            row,
            test_set_scores=row,
            needs_workaround=any(scores.needs_workaround for scores in each),
        )
        for row, each in zip(values, results, strict=True)
    )
    margin = compute_corrected_margin(values[0] - values[1], **get_margin_options(evidence))
    return Comparison(model, baseline, margin, tuple(indices.tolist()))
