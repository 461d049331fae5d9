from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from bagged_scripts import create_upload
from exported_scripts import assert_script_prints

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common import evidence as evidence_module
from dashboard.common.evidence import Comparison, ModelPair, gather_evidence, plan_evidence
from dashboard.common.evidence_summaries import (
    classify_result,
    describe_evidence,
    describe_misleading_test,
)
from dashboard.common.experiments.budget import WORK_BUDGET
from dashboard.common.experiments.compared_models import EnsembleModel, VotingModel
from dashboard.common.experiments.estimator_configs import (
    AdaBoostConfig,
    BaggingConfig,
    ForestConfig,
    GradientBoostingConfig,
)
from dashboard.common.experiments.held_out_scores import Scores, assign_batches
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.experiments.voting import VoterConfig
from dashboard.common.export.evidence import add_evidence_step, build_model
from dashboard.common.export.script import Script
from dashboard.common.export.steps import add_split_steps

TREE, LINEAR, BAYES = (
    VoterConfig.from_config(key, BaggingConfig()) for key in ("tree", "linear", "bayes")
)
BAGGING = EnsembleModel(BaggingConfig(), 4)
VOTERS = (TREE, LINEAR, BAYES), (1, 2, 1.5)


def create_split(data, **settings):
    if isinstance(data, str):
        data = load_dataset(DataSettings(data, **settings))
    return split_dataset(data, 0.25, 42)


def create_pair(model):
    return ModelPair("A", model, "one tree", VotingModel.from_voter(TREE))


def create_rare_table(row_count):
    rng = np.random.default_rng(0)
    is_ill = np.arange(row_count) % 12 == 0
    table = pd.DataFrame(rng.normal(size=(row_count, 2)) + is_ill[:, None], columns=["a", "b"])
    return create_upload(table.assign(y=np.where(is_ill, "ill", "well")), True)


def assert_script_reproduces(evidence):
    split, pair = evidence.split, evidence.pair
    script, result = Script("Evidence"), evidence.result
    add_split_steps(script, split, SplitSettings())
    if evidence.source != "splits":
        first, second = (build_model(split, each, False) for each in (pair.model, pair.baseline))
        script.add_code(t"a = {first}.fit(X_train, y_train)", t"b = {second}.fit(X_train, y_train)")
    add_evidence_step(script, evidence, t"a", t"b")
    expected = {
        "Score of A": result.model.value,
        "Gap to one tree": result.gap,
        "Margin of the gap to one tree": result.margin,
    }
    if len(result.test_set_gaps):
        expected["Wins against one tree"] = result.win_count
        expected["Losses against one tree"] = result.loss_count
    assert_script_prints(script.render(), expected)


@pytest.mark.parametrize("wait", [False, True])
@pytest.mark.parametrize(
    ("data", "model", "source", "metric"),
    [
        ("moons", BAGGING, "fresh", "accuracy"),
        ("blobs", EnsembleModel(AdaBoostConfig(), 4), "fresh", "accuracy"),
        ("moons", EnsembleModel(AdaBoostConfig(max_depth=None), 4), "fresh", "accuracy"),
        ("sine", EnsembleModel(GradientBoostingConfig(), 4), "fresh", "r2"),
        ("screening", EnsembleModel(GradientBoostingConfig(), 4), "fresh", "roc_auc"),
        ("screening", VotingModel(*VOTERS, "hard"), "fresh", "balanced_accuracy"),
        ("penguins", VotingModel(*VOTERS, "soft"), "splits", "accuracy"),
        ("diabetes", EnsembleModel(BaggingConfig("knn", max_samples=3), 2), "splits", "r2"),
        ("patients", EnsembleModel(BaggingConfig(max_samples=450), 2), "splits", "accuracy"),
        ("prices", EnsembleModel(BaggingConfig(max_samples=300), 2), "splits", "r2"),
        (create_rare_table(96), BAGGING, "splits", "roc_auc"),
        (create_rare_table(1200), BAGGING, "test", "roc_auc"),
    ],
)
def test_script_reproduces_evidence(data, model, source, metric, wait):
    split, pair = create_split(data), create_pair(model)
    with mock.patch.multiple(evidence_module, MAX_SPLITS=6, LARGE_TEST_ROWS=300):
        evidence = gather_evidence(split, pair, wait)
    assert (evidence.source, evidence.metric.key) == (source, metric)
    assert_script_reproduces(evidence)


@pytest.mark.parametrize("data", ["patients", "prices"])
def test_script_reproduces_margin_of_related_test_rows(data):
    with mock.patch.object(evidence_module, "LARGE_TEST_ROWS", 1):
        evidence = gather_evidence(create_split(data), create_pair(BAGGING))
    assert evidence.source == "test"
    assert_script_reproduces(evidence)


def test_rows_of_one_group_share_batch():
    groups = np.tile(np.arange(60), 3)
    assert (pd.Series(assign_batches(groups)).groupby(groups).nunique() == 1).all()


def test_fresh_gap_and_margin_agree_with_larger_sample():
    split, pair = create_split("moons"), create_pair(BAGGING)
    result = gather_evidence(split, pair).result
    X, y = split.dataset.factory(n_samples=300_000, random_state=7)
    train = split.X[split.train], split.y[split.train]
    first, second = (build_model(split, m, False).fit(*train) for m in (BAGGING, pair.baseline))
    gains = (first.predict(X) == y).astype(int) - (second.predict(X) == y)
    assert abs(result.gap - gains.mean()) < result.margin
    assert result.margin == pytest.approx(1.96 * gains.std() / 100, rel=0.4)


def test_forest_gain_on_breast_cancer_is_significant():
    pair = create_pair(EnsembleModel(ForestConfig(max_features=5), 100))
    evidence = gather_evidence(create_split("breast_cancer"), pair)
    wins = evidence.result.win_count
    assert wins >= 25
    assert describe_evidence(evidence).startswith(f"A beats one tree. It wins {wins} of 30 splits")


def test_gain_is_seldom_claimed_on_noise():
    outcomes = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(80, 2)), columns=["a", "b"])
        split = create_split(create_upload(table.assign(y=rng.choice(["u", "v"], 80)), True))
        evidence = gather_evidence(split, create_pair(BAGGING))
        outcomes.append(classify_result(evidence, evidence.result))
    assert outcomes.count("open") >= 7


@pytest.mark.parametrize("size", [1, 101, 500])
@pytest.mark.parametrize("data", ["iris", "breast_cancer", "digits"])
def test_refits_stay_within_work_budget(data, size):
    split, model = create_split(data), EnsembleModel(BaggingConfig(), size)
    evidence = plan_evidence(split, create_pair(model))
    assert evidence.split_count * model.estimate_cost(split) <= WORK_BUDGET
    assert (evidence.source == "test") == ((data, size) == ("digits", 500))


@pytest.mark.parametrize(
    ("gap", "margin", "expected"),
    [
        (0.05, 0.01, "A beats"),
        (-0.05, 0.01, "A loses to"),
        (0.004, 0.002, "A narrowly beats"),
        (0.001, 0.002, "A is level with"),
        (0.02, 0.03, "A shows no clear difference"),
        (0.02, np.nan, "A shows no clear difference"),
        (np.nan, np.nan, "A cannot be ranked"),
    ],
)
def test_outcome_follows_gap_and_margin(gap, margin, expected):
    result = Comparison(Scores(0.8 + gap, np.empty(0)), Scores(0.8, np.empty(0)), margin)
    evidence = replace(plan_evidence(create_split("moons"), create_pair(BAGGING)), result=result)
    assert describe_evidence(evidence).startswith(expected)
    assert bool(describe_misleading_test(evidence, -1)) == ("beats" in expected)
