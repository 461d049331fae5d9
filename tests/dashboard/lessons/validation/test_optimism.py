"""The optimism of choosing on test rows, against theory and against a larger simulation."""

import numpy as np
import pytest
from page_driver import PageDriver
from sklearn.datasets import make_moons
from sklearn.tree import DecisionTreeClassifier

from dashboard.lessons.validation.optimism import TREE_SETTINGS, compare_choices, split_test_rows


def simulate_best_tree(seed):
    """The (shown, true) accuracy over 50 test sets of 125 rows, with separate rows for truth."""
    X, y = make_moons(375 + 2 * 6250, noise=0.3, random_state=seed)
    trees = (
        DecisionTreeClassifier(max_depth=depth, min_samples_leaf=leaf, random_state=0)
        for depth, leaf in TREE_SETTINGS
    )
    is_correct = np.array([t.fit(X[:375], y[:375]).predict(X[375:]) == y[375:] for t in trees])
    test_scores = is_correct[:, :6250].reshape(36, 50, 125).mean(axis=2)
    true_scores = is_correct[:, 6250:].mean(axis=1)
    return test_scores.max(axis=0).mean(), true_scores[test_scores.argmax(axis=0)].mean()


def test_page_agrees_with_larger_independent_simulation():
    shown, true = np.mean([simulate_best_tree(seed) for seed in range(1000, 1050)], axis=0)
    cards = PageDriver("/validation?view=optimism").exact_values
    actual = cards["Best test score"], cards["Its true score"]
    assert actual == pytest.approx((shown, true), abs=0.006)
    assert actual[0] - actual[1] == pytest.approx(shown - true, abs=0.003)


@pytest.mark.parametrize(("n_tried", "expected_maximum"), [(1, 0), (2, 0.564), (36, 2.118)])
def test_optimism_of_equal_models_is_expected_maximum_of_normals(n_tried, expected_maximum):
    generator = np.random.default_rng(0)
    scores, cv_means = generator.normal(size=(36, 4000)), generator.normal(size=36)
    actual = compare_choices(scores, cv_means, n_tried)
    assert actual == pytest.approx([expected_maximum, 0, 0], abs=0.04)


def test_optimism_vanishes_without_choice_or_without_test_set_noise():
    cards = PageDriver("/validation?view=optimism&n_iter=1&n_splits=2").exact_values
    assert cards["Best test score"] == pytest.approx(cards["Its true score"])
    noiseless_scores = np.tile(np.linspace(0.5, 0.9, 36)[:, None], 4)
    shown, true, _ = compare_choices(noiseless_scores, np.zeros(36), 36)
    assert shown == pytest.approx(true)


def test_undefined_test_set_is_left_out():
    scores = np.array([[0.9, 0.5, np.nan], [0.6, 0.8, np.nan]])
    assert compare_choices(scores, np.array([0, 1]), 2) == pytest.approx([0.85, 0.55, 0.7])
    assert np.isnan(compare_choices(scores[:, 1:], np.array([0, 1]), 2)).all()


def test_halves_follow_dates_or_groups():
    halves = split_test_rows(np.arange(4), 2, codes=np.array([7, 3, 7, 3]))
    assert [half.tolist() for half in halves] == [[1, 3], [0, 2]]
