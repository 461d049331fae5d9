from functools import partial

import numpy as np
import pandas as pd
import pytest
from bagged_scripts import create_upload, fit_ensemble, get_labeled_scores
from exported_scripts import assert_script_prints, run_script
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from core import InputError
from dashboard.common.experiments import bias_variance
from dashboard.common.experiments.estimator_configs import BaggingConfig, ForestConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.learners import list_available_learners
from dashboard.common.experiments.prediction_grid import GridPredictionJob, create_prediction_grid
from dashboard.common.experiments.scores import (
    compute_majority_baseline,
    find_misclassified_rows,
)
from dashboard.common.experiments.voting import VoterConfig, fit_voter
from dashboard.common.export.bagged import (
    BaselineEnsemble,
    add_bias_variance,
    add_mistakes,
)


def fit_single(fitted):
    config = fitted.ensemble.config
    return (
        fit_voter(fitted.split, VoterConfig.from_config(config.estimator, config))
        .finish(1)
        .results[0]
    )


def assert_script_prints_scores(fitted):
    stage, split = fitted.stage, fitted.split
    expected = (
        get_labeled_scores("Train", stage.train)
        | get_labeled_scores("Test", stage.test)
        | get_labeled_scores("OOB", stage.oob)
        | get_labeled_scores("One learner's test", fit_single(fitted).test)
    )
    if split.n_classes and split.n_test:
        expected["No skill"] = compute_majority_baseline(split, split.test)[1]
    assert_script_prints(fitted.write_script(), expected)


def create_tiny_table(row_count, class_count, seed, has_text=False):
    random_state = np.random.RandomState(seed)
    frame = pd.DataFrame({"a": random_state.rand(row_count), "b": random_state.rand(row_count)})
    if has_text:
        frame.loc[0, "a"] = np.nan
        frame["c"] = random_state.choice(["u", "v", None], row_count)
    frame["y"] = random_state.rand(row_count)
    if class_count:
        frame["y"] = [f'"{index % class_count}' for index in random_state.permutation(row_count)]
    return create_upload(frame, is_classification=class_count > 0)


@pytest.mark.parametrize(
    ("data", "config", "options"),
    [
        ("moons", BaggingConfig(max_samples=20), {}),
        ("xor", BaggingConfig(bootstrap=False), {"all_rows": True}),
        ("iris", BaggingConfig("svm", max_samples=3), {}),
        ("iris", BaggingConfig("knn", max_samples=6), {}),
        ("blobs", BaggingConfig(bootstrap=False, disjoint=True, max_samples=6, max_features=1), {}),
        ("sine", BaggingConfig("knn", max_samples=2), {}),
        ("boston", BaggingConfig("svm", max_features=3, bootstrap_features=True), {}),
        ("penguins", ForestConfig(max_features=2), {}),
        ("sine", ForestConfig(max_depth=2), {"all_rows": True}),
    ],
)
def test_script_prints_scores_of_page(data, config, options):
    assert_script_prints_scores(fit_ensemble(data, config, **options))


@pytest.mark.parametrize("class_count", [0, 2])
def test_script_runs_when_one_bag_holds_every_row(class_count):
    fitted = fit_ensemble(create_tiny_table(10, class_count, 0), BaggingConfig(), 60, test_size=0.5)
    assert fitted.stage.has_oob.all()
    assert not all(member.get_oob_mask().any() for member in fitted.ensemble.members)
    assert_script_prints_scores(fitted)


@settings(max_examples=80)
@given(st.data())
def test_script_prints_scores_of_page_on_tiny_tables(data):
    draw, seeds = data.draw, st.integers(0, 1000)
    dataset = create_tiny_table(
        draw(st.integers(10, 14)),
        draw(st.sampled_from([0, 2, 3])),
        draw(seeds),
        draw(st.booleans()),
    )
    options = {
        "all_rows": draw(st.sampled_from([False, False, True])),
        "test_size": draw(st.sampled_from([0.1, 0.25, 0.5])),
        "split_seed": draw(seeds),
    }
    try:
        split = fit_ensemble(dataset, BaggingConfig(), 1, **options).split
    except InputError:  # the training rows have one class
        assume(False)
    size, feature_count = draw(st.integers(1, 20)), draw(st.integers(1, len(split.columns)))
    config = ForestConfig(max_features=feature_count, random_state=draw(seeds))
    if sampling := draw(st.sampled_from(["bagging", "bagging", "pasting", "disjoint", None])):
        config = BaggingConfig(
            draw(st.sampled_from(list(list_available_learners(split, for_voting=False)[0]))),
            random_state=config.random_state,
            bootstrap=sampling == "bagging",
            disjoint=sampling == "disjoint",
            max_samples=draw(st.integers(1, split.n_train)),
            max_features=feature_count,
            bootstrap_features=draw(st.booleans()),
        )
        size = min(size, split.n_train // config.max_samples) if config.disjoint else size
    assert_script_prints_scores(fit_ensemble(dataset, config, size, **options))


def test_script_fits_scikit_learn_model_before_any_helper():
    text = fit_ensemble("moons", BaggingConfig()).write_script()
    assert text.index("model = BaggingClassifier(") < text.index("model.fit(") < text.index("def ")


def test_script_prints_score_of_baseline_ensemble():
    config = ForestConfig(max_features=1)
    baseline = BaselineEnsemble(config.to_bagging_config(), "Plain bagging's test")
    expected = get_labeled_scores(baseline.label, fit_ensemble("wine", baseline.config).stage.test)
    assert_script_prints(fit_ensemble("wine", config).write_script(baseline=baseline), expected)


def test_script_counts_mistakes():
    fitted = fit_ensemble("digits", BaggingConfig(max_samples=300), 3)
    mistakes = find_misclassified_rows(
        fitted.split, fitted.stage.predictions, fit_single(fitted).predictions
    )
    addition = partial(add_mistakes, labels=["Single: {}", "Both: {}", "Ensemble: {}"])
    rows = {
        "Single": mistakes.only_baseline,
        "Both": mistakes.both,
        "Ensemble": mistakes.only_model,
    }
    expected = {label: len(indices) for label, indices in rows.items()}
    assert_script_prints(fitted.write_script(addition), expected)


@pytest.mark.parametrize("max_members", [3, 50])
def test_script_prints_bias_and_variance(max_members, monkeypatch):
    monkeypatch.setattr(bias_variance, "MAX_DECOMPOSITION_MEMBERS", max_members)
    config, size = BaggingConfig(max_samples=20), min(4, max_members)
    fitted = fit_ensemble("sine", config, 4)
    grid = create_prediction_grid(fitted.split, fitted.split.columns[0].key, "", 10)
    curves = [
        GridPredictionJob(IncrementalEnsemble(sample, config), grid)
        .finish(size)
        .get_mean_votes(size)
        for sample in bias_variance.generate_fresh_samples(fitted.split)
    ]
    result = bias_variance.decompose_error("Ensemble", curves, grid)
    expected = {
        "Ensemble bias²": result.bias_squared.value,
        "Ensemble variance": result.variance.value,
    }
    printed = assert_script_prints(fitted.write_script(add_bias_variance), expected)
    assert float(printed["One learner variance"]) > result.variance.value


@pytest.mark.parametrize(
    ("data", "config"),
    [
        ("penguins", BaggingConfig(max_features=2)),
        ("moons", BaggingConfig("svm")),
        ("xor", ForestConfig(max_features=1)),
        ("sine", BaggingConfig("knn")),
        ("sine", ForestConfig()),
    ],
)
def test_script_prints_oob_score_of_scikit_learn(data, config):
    text = fit_ensemble(data, config, 25).write_script()
    text += 'print("Expected:", model.set_params(oob_score=True).fit(X_train, y_train).oob_score_)'
    printed = run_script(text)
    score = printed["OOB R2" if data == "sine" else "OOB accuracy"]
    assert float(score) == pytest.approx(float(printed["Expected"]))
