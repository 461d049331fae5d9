"""A boosted ensemble, and the baseline that it is compared with."""

from dataclasses import dataclass

import numpy as np

from core.data.split import Split
from dashboard.common.evidence import ModelPair
from dashboard.common.experiments.budget import MAX_MEMBERS, get_default_members, get_max_stages
from dashboard.common.experiments.compared_models import EnsembleModel
from dashboard.common.experiments.estimator_configs import (
    AdaBoostConfig,
    EstimatorConfig,
    ForestConfig,
    GradientBoostingConfig,
    count_member_models,
    get_default_max_features,
)
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble, Stage
from dashboard.common.experiments.prediction_grid import GridPredictionJob, PredictionGrid
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.runtime.scheduler import compute_cached, run_jobs

# The error curves end at one of these, so that their axis rarely moves during a drag.
CURVE_SIZES = (300, 1_000, 2_000)
MIN_FOREST_SIZE = 100  # scikit-learn's default

type BoostingConfig = AdaBoostConfig | GradientBoostingConfig


@dataclass(frozen=True)
class Baseline:
    title: str  # starts a label
    name: str  # stands in a sentence
    description: str
    config: EstimatorConfig
    min_size: int = 1

    def get_size(self, stage_count: int) -> int:
        """One tree for each stage of boosting, from `min_size` to MAX_MEMBERS."""
        return min(max(stage_count, self.min_size), MAX_MEMBERS)


def create_baseline(key: str, split: Split, config: BoostingConfig) -> Baseline:
    """`key` is "bagging" or "forest"."""
    if key == "bagging":
        description = "Bagging has trees of the same depth, each on its own bag of rows."
        return Baseline("Bagging", "bagging", description, config.to_bagging_config())
    forest = ForestConfig(
        max_features=get_default_max_features(split), random_state=config.random_state
    )
    min_size = get_default_stages(split, type(config), MIN_FOREST_SIZE)
    return Baseline("Forest", "the forest", "The forest's trees are fully grown.", forest, min_size)


@dataclass(frozen=True)
class BoostingExperiment:
    split_settings: SplitSettings
    split: Split
    config: BoostingConfig
    n_estimators: int

    @property
    def trees_per_stage(self) -> int:
        return count_member_models(self.split, type(self.config))

    @property
    def max_stages(self) -> int:
        return get_max_stages(self.split, self.trees_per_stage)

    @property
    def curve_size(self) -> int:
        """The stage at which the error curves end: `n_estimators` or later."""
        sizes = (get_default_stages(self.split, type(self.config), CURVE_SIZES[0]), *CURVE_SIZES)
        return min([self.max_stages, *(size for size in sizes if size >= self.n_estimators)])

    def get_boosting(self) -> IncrementalEnsemble:
        return compute_cached(IncrementalEnsemble, self.split, self.config)


@dataclass(frozen=True)
class BoostingComparison:
    """Boosting and its baseline, as far as they are fitted."""

    experiment: BoostingExperiment
    baseline: Baseline
    boosting: IncrementalEnsemble
    baseline_ensemble: IncrementalEnsemble
    stage: Stage
    baseline_stage: Stage
    grid_jobs: list[GridPredictionJob]  # of both, if there is a grid

    @property
    def pair(self) -> ModelPair:
        return ModelPair(
            "Boosting",
            EnsembleModel(self.experiment.config, self.stage.size),
            self.baseline.name,
            EnsembleModel(self.baseline.config, self.baseline_stage.size),
        )

    @property
    def predictions(self) -> dict[str, np.ndarray]:
        baseline_column = self.baseline.title.casefold()  # a CSV column, which is never translated
        return {
            "boosting": self.stage.predictions,
            baseline_column: self.baseline_stage.predictions,
        }


def fit_comparison(
    experiment: BoostingExperiment,
    baseline: Baseline,
    grid: PredictionGrid | None = None,
    wait: bool = False,
) -> BoostingComparison:
    """The baseline's size follows the stages that boosting has, also after an early stop."""
    boosting = experiment.get_boosting()
    other = compute_cached(IncrementalEnsemble, experiment.split, baseline.config)
    stage = boosting.get_stage(fit_ensemble(boosting, experiment.n_estimators, grid, wait))
    other_stage = other.get_stage(fit_ensemble(other, baseline.get_size(stage.size), grid, wait))
    grid_jobs = [get_grid_job(each, grid) for each in (boosting, other) if grid]
    return BoostingComparison(experiment, baseline, boosting, other, stage, other_stage, grid_jobs)


def fit_ensemble(
    ensemble: IncrementalEnsemble, size: int, grid: PredictionGrid | None = None, wait: bool = False
) -> int:
    """Return the size that is fitted, and predicted on `grid`. With `wait`, that is `size`."""
    job = get_grid_job(ensemble, grid) if grid else ensemble
    return run_jobs(ensemble.split, [job], size, min_done=size if wait else 1)


def get_grid_job(ensemble: IncrementalEnsemble, grid: PredictionGrid) -> GridPredictionJob:
    return compute_cached(GridPredictionJob, ensemble, grid)


def get_default_stages(split: Split, config_class: type[BoostingConfig], requested: int) -> int:
    tree_count = count_member_models(split, config_class) + 1  # the baseline gets one too
    return get_default_members(split, "tree", requested, tree_count)


def compute_error_curve(split: Split, stage: Stage, subset: str) -> np.ndarray:
    """The share of "train" or "test" rows wrong, or their MSE, after each stage.

    The subset "test_auc" gives 1 - AUC, if a class is rare.
    """
    scale = 1 if split.n_classes else split.y[getattr(split, subset)].var()
    return (1 - stage.curves[subset]) * scale
