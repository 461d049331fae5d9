"""The lesson's claims hold on repeated splits."""

from dataclasses import replace

import numpy as np
import pytest

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from core.uncertainty import compute_corrected_margin
from dashboard.common.evidence import gather_evidence
from dashboard.common.evidence_summaries import classify_result
from dashboard.common.experiments import budget
from dashboard.common.experiments.estimator_configs import AdaBoostConfig, GradientBoostingConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.lessons.boosting import early_stopping
from dashboard.lessons.boosting.experiment import (
    BoostingExperiment,
    compute_error_curve,
    create_baseline,
    fit_comparison,
)
from dashboard.lessons.boosting.page import WHERE_IT_DOES_NOT, WHERE_IT_HELPS


def compute_errors(data, config, size, subset="test"):
    """Shape (stages, splits)."""
    dataset = load_dataset(DataSettings(data))
    splits = [split_dataset(dataset, 0.25, seed) for seed in range(10)]
    stages = [IncrementalEnsemble(split, config).finish(size).get_stage(size) for split in splits]
    return np.transpose(
        [compute_error_curve(*pair, subset) for pair in zip(splits, stages, strict=True)]
    )


def is_significantly_higher(first, second):
    return (first - second).mean() > compute_corrected_margin(first - second, test_size=0.25)


def test_too_many_stages_overfit():
    config = GradientBoostingConfig(max_depth=3, learning_rate=0.5)
    errors = compute_errors("sine", config, 300)
    assert is_significantly_higher(errors[-1], errors[4])
    assert compute_errors("sine", config, 300, "train")[-1].max() < 0.001


@pytest.mark.parametrize(("data", "expected"), [("moons", True), ("xor", False)])
def test_boosted_stumps_beat_bagged_stumps_except_on_xor(data, expected):
    boosted = compute_errors(data, AdaBoostConfig(), 100)[-1]
    bagged = compute_errors(data, AdaBoostConfig().to_bagging_config(), 100)[-1]
    assert is_significantly_higher(bagged, boosted) == expected
    assert expected or boosted.mean() > 0.45


def test_boosted_trees_of_depth_two_learn_xor():
    assert compute_errors("xor", AdaBoostConfig(max_depth=2), 100)[-1].max() < 0.25


def test_low_learning_rate_starts_worse_and_ends_better():
    slow, fast = (
        compute_errors("diabetes", GradientBoostingConfig(max_depth=2, learning_rate=rate), 50)
        for rate in (0.1, 1)
    )
    assert is_significantly_higher(slow[0], fast[0])
    assert is_significantly_higher(fast[-1], slow[-1])


def create_experiment(data, config, data_seed=42):
    settings = SplitSettings(data, data_seed=data_seed)
    split = split_dataset(load_dataset(DataSettings(data, data_seed=data_seed)), 0.25, 42)
    return BoostingExperiment(settings, split, config, 100)


@pytest.mark.parametrize("data_seed", range(0, 100, 10))
def test_presets_hold_on_other_tables(data_seed):
    parameters = {name: WHERE_IT_DOES_NOT[name] for name in ("max_depth", "learning_rate")}
    for data, config, expected in [
        (WHERE_IT_HELPS["data"], AdaBoostConfig(), "win"),
        ("sine", GradientBoostingConfig(**parameters), "loss"),
    ]:
        experiment = create_experiment(data, config, data_seed)
        baseline = create_baseline("bagging", experiment.split, config)
        evidence = gather_evidence(experiment.split, fit_comparison(experiment, baseline).pair)
        assert classify_result(evidence, evidence.result) == expected


def test_early_stopping_ignores_test_rows_and_keeps_to_budget(monkeypatch):
    experiment = create_experiment("sine", GradientBoostingConfig(learning_rate=0.5))
    split = experiment.split
    monkeypatch.setattr(early_stopping, "WORK_BUDGET", 4 * 30 * budget.estimate_member_cost(split))
    changed = replace(split, y=np.r_[split.y[split.train], -split.y[split.test]])
    first, second = (
        early_stopping.request_early_stopping(replace(experiment, split=each))
        for each in (split, changed)
    )
    assert len(first.errors) == 30
    assert 1 < first.best_size == second.best_size < 30


@pytest.mark.parametrize("data", ["sine", "iris", "breast_cancer", "digits"])
@pytest.mark.parametrize("config_class", [AdaBoostConfig, GradientBoostingConfig])
def test_max_stages_and_baseline_fit_in_budget(data, config_class):
    experiment = create_experiment(data, config_class())
    split, stage_count = experiment.split, experiment.max_stages
    baseline_size = create_baseline("forest", split, experiment.config).get_size(stage_count)
    tree_count = stage_count * experiment.trees_per_stage + baseline_size
    assert tree_count * budget.estimate_member_cost(split) <= budget.WORK_BUDGET
    if experiment.trees_per_stage == 1:  # the limit of earlier releases' links
        assert stage_count >= min(300, budget.get_max_members(split, n_ensembles=2))
