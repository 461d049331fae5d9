"""Fits and scores the methods on the same repeated splits."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

from core._internal.aggregation import predict_votes
from core.boosting import AdaBoostClassifier
from core.data.resampling import create_resplit
from core.data.split import Split
from core.errors import InputError, reraise_as_input_error
from dashboard.common.experiments.budget import (
    LARGE_MEMBER_COST,
    check_resplit_memory,
    estimate_member_cost,
)
from dashboard.common.experiments.compared_models import (
    EnsembleModel,
    Model,
    Output,
    Steps,
    VotingModel,
)
from dashboard.common.experiments.estimator_configs import count_member_models
from dashboard.common.experiments.learners import wrap_with_scaler
from dashboard.common.experiments.metrics import AUC, R2, Metric, find_rare_class, list_metrics
from dashboard.common.experiments.stacking import StackingModel, get_stacking_unavailable_reason
from dashboard.common.experiments.voting import VoterConfig, combine_votes
from dashboard.lessons.compare.methods import BOOSTED_TREE, SINGLE_LEARNER, Method
from dashboard.runtime.jobs import GeneratorJob
from dashboard.runtime.scheduler import compute_cached, run_jobs, start_jobs

MIN_SPLITS, MAX_SPLITS = 3, 30
# A paused trial holds its own split and model. On a large table, no trial has more members.
MIN_MEMBERS_PER_STEP = 12
UNDEFINED_SCORE_MESSAGES = {
    R2.key: "R² is undefined: each split's test rows all have the same target. Raise the test "
    "share, or use more rows.",
    AUC.key: "AUC is undefined: each split's test rows all have the same class. Raise the test "
    "share, or rank by accuracy.",
}


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model's votes on some rows."""

    votes: np.ndarray
    seconds: float  # CPU time, which excludes other sessions' work
    n_members: int = 1  # of a bagged or boosted ensemble; AdaBoost may stop early
    needs_workaround: bool = False  # scikit-learn's own class cannot fit one of the members

    @property
    def nbytes(self) -> int:
        return self.votes.nbytes


@dataclass(frozen=True)
class Trial:
    """One method on one split. The scores are by metric key, and NaN where undefined."""

    scores: Mapping[str, float]
    baseline_scores: Mapping[str, float]  # of a constant prediction
    fit_seconds: float = 0
    n_members: int = 1
    needs_workaround: bool = False
    rare_row_count: int = 0  # among the test rows
    found_row_count: int = 0  # of the rare rows


def run_trials(
    split: Split,
    methods: Mapping[str, Method],
    keys: Sequence[str],
    n_splits: int,
    metric: Metric,
    required_keys: Sequence[str] = (),
) -> dict[str, list[Trial]]:
    """The trials of the single learner and `required_keys`, and of other `keys` with as many.

    The methods run one after another, so that each result is final when it appears.
    """
    check_resplit_memory(split)
    jobs = {
        key: compute_cached(create_trials_job, split, _get_job_models(methods, key))
        for key in (SINGLE_LEARNER, *keys)
    }
    required_jobs = list(dict.fromkeys(jobs[key] for key in (SINGLE_LEARNER, *required_keys)))
    count = _wait_for_first_score(split, required_jobs, n_splits, metric)
    start_jobs(split, list(dict.fromkeys(jobs.values())), n_splits)
    return {
        key: [trials[methods[key].model] for trials in job.results[:count]]
        for key, job in jobs.items()
        if job.done >= count
    }


def create_trials_job(
    first_split: Split, models: tuple[Model, ...]
) -> GeneratorJob[dict[Model, Trial]]:
    """Each of `models` on each resplit of `first_split`."""
    rare_index = find_rare_class(first_split)
    rare_class = None if rare_index is None else first_split.classes[rare_index]

    def evaluate_split(index: int) -> Steps[dict[Model, Trial]]:
        split = create_resplit(first_split, index, MAX_SPLITS)
        voter_fits: dict[VoterConfig, Fit] = {}
        trials = {}
        for model in models:
            fit = yield from _fit_model(first_split, split, model, split.test, voter_fits)
            trials[model] = _create_trial(split, fit, rare_class)
        return trials

    def iterate_steps() -> Iterator[dict[Model, Trial] | None]:
        for index in range(MAX_SPLITS):
            yield (yield from evaluate_split(index))

    return GeneratorJob(iterate_steps())


def predict_all_rows(first_split: Split, split: Split, model: Model) -> GeneratorJob[Fit]:
    """`split` is a resplit of `first_split`. The model is the same as in that split's trial."""

    def iterate_steps() -> Iterator[Fit | None]:
        yield (yield from _fit_model(first_split, split, model, slice(None), {}))

    return GeneratorJob(iterate_steps())


def _wait_for_first_score(
    split: Split, jobs: Sequence[GeneratorJob[dict[Model, Trial]]], n_splits: int, metric: Metric
) -> int:
    """Return the count of finished splits, once `metric` is defined on one of them."""
    for min_done in range(1, n_splits + 1):
        count = run_jobs(split, jobs, n_splits, min_done)
        trials = (trial for result in jobs[0].results[:count] for trial in result.values())
        if not all(math.isnan(trial.scores[metric.key]) for trial in trials):
            return count
    raise InputError(UNDEFINED_SCORE_MESSAGES[metric.key])


def _get_job_models(methods: Mapping[str, Method], key: str) -> tuple[Model, ...]:
    """Votes share one job with their voters, to share their fits. Any other model has its own."""
    voting = {
        name: method.model
        for name, method in methods.items()
        if type(method.model) is VotingModel and name not in (SINGLE_LEARNER, BOOSTED_TREE)
    }
    return tuple(voting.values()) if key in voting else (methods[key].model,)


def _create_trial(split: Split, fit: Fit, rare_class: str | None) -> Trial:
    y, output = split.y[split.test], Output.from_votes(fit.votes, split.n_classes)
    metrics, baseline_scores = list_metrics(split), {R2.key: 0.0, AUC.key: 0.5}
    if split.n_classes:
        constant = np.full_like(y, np.bincount(split.y[split.train]).argmax())
        baseline_scores |= {m.key: m.compute(y, constant) for m in metrics if m != AUC}
    is_rare = np.zeros(len(y), bool) if rare_class is None else y == split.classes.index(rare_class)
    return Trial(
        {metric.key: output.compute_score(metric, y) for metric in metrics},
        baseline_scores,
        fit.seconds,
        fit.n_members,
        fit.needs_workaround,
        rare_row_count=int(is_rare.sum()),
        found_row_count=int((output.predictions == y)[is_rare].sum()),
    )


def _fit_model(
    first_split: Split, split: Split, model: Model, rows: slice, voter_fits: dict[VoterConfig, Fit]
) -> Steps[Fit]:
    """Fit on the training rows of `split`, and predict its `rows`."""
    if isinstance(model, StackingModel):
        if reason := get_stacking_unavailable_reason(split, model.learners):
            raise InputError(f"{reason} That is on a later split. Choose other methods.")
        return (yield from _fit_with_jobs(split, model, rows))
    if isinstance(model, VotingModel):
        return (yield from _fit_vote(first_split, split, model, rows, voter_fits))
    if count_member_models(split, type(model.config)) > 1:
        return (yield from _fit_with_jobs(split, model, rows))
    return (yield from _fit_ensemble(first_split, split, model, rows))


def _fit_with_jobs(split: Split, model: Model, rows: slice) -> Steps[Fit]:
    """For a model that has no `warm_start`, and is too slow for one step."""
    jobs = model.create_refits(split, AUC)
    output = yield from model.predict_rows(split, jobs, split.X[rows])
    assert output.probabilities is not None
    return Fit(output.probabilities, sum(job.cpu_seconds for job in jobs), model.size)


def _fit_vote(
    first_split: Split,
    split: Split,
    model: VotingModel,
    rows: slice,
    voter_fits: dict[VoterConfig, Fit],
) -> Steps[Fit]:
    """Fits only the voters that are not in `voter_fits`, but counts the time of all."""
    for voter in model.voters:
        if voter not in voter_fits:
            estimator = wrap_with_scaler(first_split, voter.key, voter.build(first_split))
            voter_fits[voter] = _fit_and_predict(split, estimator, rows)
            yield None
    fits = [voter_fits[voter] for voter in model.voters]
    votes = combine_votes([fit.votes for fit in fits], model.weights, model.rule)
    return Fit(votes, sum(fit.seconds for fit in fits))


def _fit_ensemble(
    first_split: Split, split: Split, model: EnsembleModel, rows: slice
) -> Steps[Fit]:
    learner, ensemble = model.config.estimator, model.config.build(first_split, model.size)
    estimator, seconds = wrap_with_scaler(first_split, learner, ensemble), 0.0
    if hasattr(ensemble, "warm_start"):
        cost = estimate_member_cost(first_split, learner)
        step = max(MIN_MEMBERS_PER_STEP, LARGE_MEMBER_COST // cost)
        for size in range(step, model.size, step):
            ensemble.set_params(n_estimators=size, warm_start=True)
            seconds += _fit_with_timing(split, estimator)[1]
            yield None
        ensemble.set_params(n_estimators=model.size)
    fit = _fit_and_predict(split, estimator, rows)
    return replace(fit, seconds=seconds + fit.seconds)


def _fit_and_predict(split: Split, estimator: Any, rows: slice) -> Fit:
    estimator, seconds = _fit_with_timing(split, estimator)
    members = getattr(_get_final_estimator(estimator), "members_", ())
    return Fit(
        predict_votes(estimator, split.X[rows], split.n_classes),
        seconds,
        len(members) or 1,
        isinstance(estimator, DummyClassifier) or any(m.needs_workaround for m in members),
    )


def _fit_with_timing(split: Split, estimator: Any) -> tuple[Any, float]:
    start_time = time.thread_time()
    estimator = _fit_with_fallback(estimator, split.X[split.train], split.y[split.train])
    return estimator, time.thread_time() - start_time


def _fit_with_fallback(estimator: Any, X: np.ndarray, y: np.ndarray) -> Any:
    """If AdaBoost rejects its first tree as no better than chance, predict the majority class."""
    try:
        with reraise_as_input_error():
            return estimator.fit(X, y)
    except InputError:
        if isinstance(_get_final_estimator(estimator), AdaBoostClassifier):
            return DummyClassifier().fit(X, y)
        raise


def _get_final_estimator(estimator: Any) -> Any:
    return estimator[-1] if hasattr(estimator, "steps") else estimator
