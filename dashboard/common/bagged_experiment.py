"""Fits a bagged ensemble and its baselines, for the bagging and forest lessons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.data.split import Split
from core.uncertainty import PairedDifference
from dashboard.common.evidence import Evidence, ModelPair, gather_evidence
from dashboard.common.experiments import bias_variance
from dashboard.common.experiments.budget import check_refit_memory, get_max_members, is_large_table
from dashboard.common.experiments.compared_models import EnsembleModel, VotingModel
from dashboard.common.experiments.estimator_configs import EstimatorConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble, Stage
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.prediction_grid import (
    SMOOTH_RESOLUTION,
    TREE_RESOLUTION,
    GridPredictionJob,
    PredictionGrid,
)
from dashboard.common.experiments.scores import compare_on_test
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.experiments.voting import (
    Voter,
    VoterConfig,
    fit_voter,
    predict_refits_on_grid,
)
from dashboard.common.export.bagged import BaselineEnsemble
from dashboard.common.formatting import format_plural
from dashboard.common.surface import SurfaceSettings
from dashboard.runtime.jobs import GeneratorJob, Job
from dashboard.runtime.scheduler import compute_cached, run_jobs, start_jobs, wait_for_result


@dataclass(frozen=True)
class BaggedExperiment:
    title: str  # the method's name, as the subject of a sentence
    split_settings: SplitSettings
    split: Split
    config: EstimatorConfig
    n_estimators: int
    baseline: BaselineEnsemble | None = None
    single_name: str = "one learner"

    @property
    def single_config(self) -> VoterConfig:
        return VoterConfig.from_config(self.config.estimator, self.config)

    @property
    def pair_with_single(self) -> ModelPair:
        model, single = EnsembleModel(self.config, self.n_estimators), self.single_config
        return ModelPair(self.title, model, self.single_name, VotingModel.from_voter(single))

    @property
    def pair_with_baseline(self) -> ModelPair | None:
        if not self.baseline:
            return None
        baseline = EnsembleModel(self.baseline.config, self.n_estimators, keep_models=False)
        return replace(self.pair_with_single, baseline_name="plain bagging", baseline=baseline)


@dataclass(frozen=True)
class BaggedResult:
    """The ensemble as far as it is fitted. `single` and `baseline` are None until they are."""

    experiment: BaggedExperiment
    ensemble: IncrementalEnsemble
    stage: Stage
    single: Voter | None  # one base learner, on all training rows
    baseline: Stage | None
    evidence: Evidence | None = None  # against `single`; see `attach_evidence`
    baseline_evidence: Evidence | None = None

    @property
    def split(self) -> Split:
        return self.experiment.split

    def compare_with(self, other: Voter | Stage | None) -> PairedDifference | None:
        if other is None:
            return None
        return compare_on_test(self.split, self.stage.predictions, other.predictions)

    def predict_member_votes(self, X: np.ndarray) -> np.ndarray:
        """Each member's vote on the one row of `X`. Shape (members, classes or 1)."""
        X, members = self.ensemble.prepare_input(X), self.ensemble.members[: self.stage.size]
        return np.concatenate([member.predict_votes(X, self.split.n_classes) for member in members])


def fit_ensemble(experiment: BaggedExperiment, driver: Job | None = None) -> BaggedResult:
    """`driver` is a job that fits the members as it goes, such as their grid predictions.

    Jobs run in the order of their requests, so the baselines come last. On a small table the
    single learner goes first, which keeps the page from changing its layout.
    """
    split, n_estimators = experiment.split, experiment.n_estimators
    ensemble = compute_cached(IncrementalEnsemble, split, experiment.config)
    single = _get_single_learner_job(experiment)
    if not is_large_table(split):
        run_jobs(split, [single])
    size = run_jobs(split, [driver or ensemble], n_estimators)
    start_jobs(split, [single])
    baseline_stage = None
    if pair := experiment.pair_with_baseline:
        (baseline,) = pair.baseline.get_fits(split)
        start_jobs(split, [baseline], n_estimators)
        baseline_stage = baseline.get_stage(size) if baseline.done >= size else None
    stage = ensemble.get_stage(size)
    return BaggedResult(
        experiment, ensemble, stage, next(iter(single.results), None), baseline_stage
    )


def attach_evidence(result: BaggedResult) -> BaggedResult:
    """For a view that ranks the models. Its conclusion, cards and script then use the evidence."""
    split, pair = result.split, result.experiment.pair_with_baseline
    return replace(
        result,
        evidence=gather_evidence(split, result.experiment.pair_with_single),
        baseline_evidence=gather_evidence(split, pair) if pair else None,
    )


def fit_ensemble_on_grid(
    experiment: BaggedExperiment, surface: SurfaceSettings
) -> tuple[BaggedResult, GridPredictionJob]:
    split, config = experiment.split, experiment.config
    resolution = TREE_RESOLUTION if LEARNERS[config.estimator].tunable else SMOOTH_RESOLUTION
    ensemble = compute_cached(IncrementalEnsemble, split, config)
    grid_job = compute_cached(GridPredictionJob, ensemble, surface.get_grid(split, resolution))
    return fit_ensemble(experiment, grid_job), grid_job


def fit_sweep(
    experiment: BaggedExperiment, configs: Sequence[EstimatorConfig]
) -> tuple[BaggedResult, list[IncrementalEnsemble], int]:
    """The page's ensemble, the sweep's complete ensembles, and their size within one budget."""
    split = experiment.split
    check_refit_memory(split)
    result = fit_ensemble(experiment)
    max_members = get_max_members(split, configs[0].estimator, len(configs))
    size = min(experiment.n_estimators, max_members)
    ensembles = [compute_cached(IncrementalEnsemble, split, c, False, max_members) for c in configs]
    start_jobs(split, ensembles, size)
    return result, [ensemble for ensemble in ensembles if ensemble.done >= size], size


def decompose_errors(
    experiment: BaggedExperiment, grid: PredictionGrid
) -> tuple[bias_variance.Decomposition, bias_variance.Decomposition]:
    """Bias and variance of one learner and of the ensemble, over the fresh samples done so far."""
    split, size = experiment.split, get_decomposition_size(experiment)
    run_jobs(split, [single := _get_single_learner_job(experiment)])
    samples = compute_cached(bias_variance.generate_fresh_samples, split)
    single_curves = wait_for_result(split, predict_refits_on_grid, single.results[0], samples, grid)
    ensembles = [compute_cached(IncrementalEnsemble, s, experiment.config) for s in samples]
    jobs = [compute_cached(GridPredictionJob, ensemble, grid) for ensemble in ensembles]
    run_jobs(split, jobs[: bias_variance.MIN_SAMPLES], size, min_done=size)
    start_jobs(split, jobs, size)
    curves = [job.get_mean_votes(size) for job in jobs if job.done >= size]
    title = format_plural("{n} member", "{n} members", size)
    return (
        bias_variance.decompose_error("One learner", single_curves[: len(curves)], grid),
        bias_variance.decompose_error(title, curves, grid),
    )


def get_decomposition_size(experiment: BaggedExperiment) -> int:
    return min(experiment.n_estimators, bias_variance.MAX_DECOMPOSITION_MEMBERS)


def _get_single_learner_job(experiment: BaggedExperiment) -> GeneratorJob[Voter]:
    return compute_cached(fit_voter, experiment.split, experiment.single_config)
