import json
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from bagged_scripts import create_upload, fit_ensemble
from exported_scripts import assert_script_prints, capture_output, run_script
from scipy import stats
from sklearn.datasets import load_diabetes, load_wine
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import permutation_importance

from dashboard.common.experiments.estimator_configs import ForestConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.tree_nodes import Node
from dashboard.lessons.forest import export
from dashboard.lessons.forest.diversity import create_max_features_sweep, measure_diversity
from dashboard.lessons.forest.experiment import ImportanceJob, count_root_split_features

CONFIG = ForestConfig(max_features=2)


@pytest.fixture(
    params=[(RandomForestClassifier, load_wine), (RandomForestRegressor, load_diabetes)],
    ids=["classifier", "regressor"],
)
def forest_and_test_rows(request):
    forest, load = request.param
    X, y = load(return_X_y=True)
    X = X[:, :4]
    return forest(6, max_depth=3, random_state=0).fit(X[::2], y[::2]), X[1::2], y[1::2]


def read_arrays(capsys):
    return [json.loads(line.split(": ")[1]) for line in capsys.readouterr().out.splitlines()]


def compute_interval_margin(values, confidence):
    low, high = stats.ttest_1samp(values, 0).confidence_interval(confidence)
    return (high - low) / 2


@pytest.mark.parametrize(
    ("data", "splitter", "all_rows"),
    [
        ("iris", "random", False),
        ("iris", "best", True),
        ("boston", "best", False),
        ("penguin_mass", "random", True),
    ],
)
def test_diversity_script_prints_cards_and_every_point_of_sweep(data, splitter, all_rows):
    own_config = replace(CONFIG, splitter=splitter)
    fitted = fit_ensemble(data, own_config, all_rows=all_rows)
    own = measure_diversity(fitted.ensemble, 5)
    expected = {
        "Mean score of its trees": own.strength,
        "Correlation of their errors": own.correlation,
    }
    if splitter == "random":
        best = measure_diversity(IncrementalEnsemble(fitted.split, CONFIG).finish(5), 5)
        expected["Mean score with best cuts"] = best.strength
        expected["Correlation with best cuts"] = best.correlation
    for config in create_max_features_sweep(fitted.split, own_config):
        point = measure_diversity(IncrementalEnsemble(fitted.split, config).finish(3), 3)
        prefix = f"splitter={point.splitter}, max_features={point.max_features},"
        expected[f"{prefix} OOB score"] = point.oob_score
        expected[f"{prefix} trees' mean score"] = point.strength
        expected[f"{prefix} error correlation"] = point.correlation
        if not all_rows:
            expected[f"{prefix} test score"] = point.test_score
    text = fitted.write_script(partial(export.add_diversity, member_count=3))
    assert_script_prints(text, expected)


def test_measure_trees_matches_scikit_learn_and_scipy(forest_and_test_rows):
    forest, X, y = forest_and_test_rows
    is_classifier = isinstance(forest, RandomForestClassifier)
    errors = [1.0 * (t.predict(X) != y) if is_classifier else t.predict(X) - y for t in forest]
    pairs = [stats.pearsonr(a, b).statistic for i, a in enumerate(errors) for b in errors[:i]]
    expected = np.mean([tree.score(X, y) for tree in forest]), np.mean(pairs)
    assert export.measure_trees(forest, X, y) == pytest.approx(expected)


def test_tree_script_prints_depth_leaves_and_every_leaf():
    fitted = fit_ensemble("boston", CONFIG)
    tree = fitted.ensemble.members[2].model.tree_
    text = fitted.write_script(partial(export.add_tree, member_index=2))
    expected = {
        "Depth": tree.max_depth,
        "Leaves": tree.n_leaves,
        "Features in first splits": count_root_split_features(fitted.ensemble, 5),
    }
    assert_script_prints(text, expected)
    assert tree.max_depth > 10  # export_text's default limit
    assert capture_output(text).count("--- value:") == tree.n_leaves


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_tree_script_uses_names_and_units_of_upload(scale):
    name, labels = 'a"b {x}\\', ["=1+1"] * 10 + ["it's"] * 10
    frame = pd.DataFrame({name: scale * np.arange(100, 120), "y": labels})
    fitted = fit_ensemble(create_upload(frame, is_classification=True), ForestConfig())
    output = capture_output(fitted.write_script(partial(export.add_tree, member_index=1)))
    (threshold,) = re.findall(rf"--- {re.escape(name)} <= (.*)", output)
    root = Node.from_model(fitted.split, fitted.ensemble.members[1].model)
    assert float(threshold) == pytest.approx(root.threshold, rel=1e-4)
    assert re.findall(r"class: (.*)", output) == ["=1+1", "it's"]


@pytest.mark.parametrize("data", ["penguins", "boston", "screening", "patients", "prices"])
def test_importance_script_prints_both_importances(data):
    fitted = fit_ensemble(data, CONFIG)
    job = ImportanceJob(fitted.ensemble).finish(5)
    printed = run_script(fitted.write_script(export.add_importance))
    for name, result in {
        "Impurity": job.get_impurity(5),
        "Permutation": job.get_permutation(5),
    }.items():
        assert json.loads(printed[f"{name} importance"]) == pytest.approx(result.values)
        assert json.loads(printed[f"{name} margin"]) == pytest.approx(result.margins)


def test_impurity_margin_matches_scipy(forest_and_test_rows, capsys):
    forest, _, _ = forest_and_test_rows
    export.print_impurity_importance(forest, np.arange(4))
    _, margins = read_arrays(capsys)
    by_tree = [tree.feature_importances_ for tree in forest]
    assert margins == pytest.approx(compute_interval_margin(by_tree, 0.95))


def test_permutation_importance_matches_scikit_learn_and_scipy(forest_and_test_rows, capsys):
    forest, X, y = forest_and_test_rows
    loss = export.compute_prediction_losses
    export.print_permutation_importance(forest, np.arange(4), X, y, loss, len(y) - 1)
    importances, margins = read_arrays(capsys)
    losses = []

    def record_losses(model, X, y):
        losses.append(export.compute_losses(model, y, model.predict(X)))
        return model.score(X, y)

    result = permutation_importance(
        forest, X, y, scoring=record_losses, n_repeats=3, random_state=0
    )
    increases = np.reshape(losses[1:], (4, 3, -1)).mean(axis=1) - losses[0]
    assert importances == pytest.approx(result.importances_mean)
    assert margins == pytest.approx(compute_interval_margin(increases.T, 1 - 0.05 / 4))
