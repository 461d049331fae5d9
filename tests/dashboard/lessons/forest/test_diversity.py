from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from bagged_scripts import fit_ensemble
from sklearn.metrics import roc_auc_score

from dashboard.common.experiments.estimator_configs import ForestConfig
from dashboard.lessons.forest.diversity import (
    compute_answer_auc,
    measure_diversity,
    summarize_trees,
)


def test_oob_summary_uses_rows_that_both_trees_left_out():
    generator = np.random.default_rng(0)
    errors, is_oob = generator.normal(size=(4, 200)), generator.random((4, 200)) < 0.37
    pairs = [
        np.corrcoef(errors[[a, b]][:, is_oob[a] & is_oob[b]])[0, 1]
        for a, b in combinations(range(4), 2)
    ]
    expected = 1 - (errors**2)[is_oob].mean(), np.mean(pairs)
    assert summarize_trees(errors**2, errors, is_oob) == pytest.approx(expected)


def test_oob_diversity_agrees_with_diversity_on_test_rows():
    config = ForestConfig(max_features=8)
    on_test, out_of_bag = (
        measure_diversity(fit_ensemble("digits", config, 20, all_rows=all_rows).ensemble, 20)
        for all_rows in (False, True)
    )
    assert out_of_bag.strength == pytest.approx(on_test.strength, abs=0.03)
    assert out_of_bag.correlation == pytest.approx(on_test.correlation, abs=0.03)


@pytest.mark.parametrize("seed", range(6))
def test_random_cuts_lower_strength_and_correlation_on_digits(seed):
    config = ForestConfig(max_features=8, random_state=seed)
    best, random = (
        measure_diversity(fit_ensemble("digits", each, 30, split_seed=seed).ensemble, 30)
        for each in (config, replace(config, splitter="random"))
    )
    assert random.strength < best.strength
    assert random.correlation < best.correlation
    assert random.test_score == pytest.approx(best.test_score, abs=0.025)


@pytest.mark.parametrize("class_count", [2, 3])
def test_compute_answer_auc_matches_scikit_learn(class_count):
    y, *predictions = np.random.default_rng(0).integers(class_count, size=(5, 40))
    one_hot = np.eye(class_count)
    expected = np.mean([roc_auc_score(one_hot[y], one_hot[each]) for each in predictions])
    assert compute_answer_auc(y, np.array(predictions), None) == pytest.approx(expected)
