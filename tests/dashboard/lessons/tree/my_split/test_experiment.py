"""Impurities and gains agree with scikit-learn's trees on random tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from core.data.preprocessing import prepare_table
from core.data.split import split_dataset
from dashboard.common.experiments.prediction_grid import create_prediction_grid
from dashboard.common.experiments.tree_cuts import compute_node_gain
from dashboard.lessons.tree.my_split.experiment import Cut, SampleTree, Trial, draw_sample

CRITERIA = ["gini", "entropy", "squared_error"]


def create_sample(a, b, y, is_classification=True, seed=0):
    table = pd.DataFrame({"a": a, "b": b, "y": y})
    split = split_dataset(prepare_table(table, "y", ["a", "b"], is_classification), 0, 0)
    return draw_sample(create_prediction_grid(split, "x1", "x2", 12, is_plane=True), seed)


def create_random_sample(criterion, seed, offset=0, scale=1):
    """One feature has ties."""
    generator, has_classes = np.random.default_rng(seed), criterion != "squared_error"
    y = generator.integers(0, 2 + seed % 3, 40) if has_classes else scale * generator.random(40)
    a, b = offset + generator.integers(0, 6, 40), scale * generator.normal(size=40)
    return create_sample(a, b, y, has_classes)


def fit_reference(sample, criterion, **parameters):
    tree_type = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    return tree_type(criterion=criterion, random_state=0, **parameters).fit(sample.X, sample.y)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("criterion", CRITERIA)
def test_each_node_of_scikit_learn_has_same_impurity_and_maximal_gain(criterion, seed):
    sample = create_random_sample(criterion, seed)
    nodes, paths, cuts = fit_reference(sample, criterion, max_depth=3).tree_, {0: ""}, ()
    for node in np.flatnonzero(nodes.feature >= 0):
        paths[nodes.children_left[node]] = paths[node] + "y"
        paths[nodes.children_right[node]] = paths[node] + "n"
        cut = Cut(paths[node], nodes.feature[node], nodes.threshold[node])
        trial = Trial(SampleTree(sample, cuts, criterion), cut)
        curves = [Trial(trial.tree, cut._replace(axis=n)).compute_gain_curve() for n in (0, 1)]
        gains = [trial.gain, trial.find_best().gain, max(curve[1].max() for curve in curves)]
        assert trial.before == pytest.approx(nodes.impurity[node])
        assert gains == pytest.approx([compute_node_gain(nodes, node)] * 3, abs=1e-12)
        cuts += (cut,)
    assert cuts


@pytest.mark.parametrize("criterion", CRITERIA)
def test_greedy_tree_matches_scikit_learn_at_any_scale(criterion):
    reference = fit_reference(create_random_sample(criterion, 1), criterion, max_leaf_nodes=3).tree_
    is_leaf = reference.feature < 0
    expected = np.average(reference.impurity[is_leaf], weights=reference.n_node_samples[is_leaf])
    sample = create_random_sample(criterion, 1, offset=1_700_000_000, scale=1e-9)
    greedy = SampleTree(sample, (Cut("", 1, 0), Cut("y", 1, -5e-10)), criterion).fit_greedy_tree()
    assert len(greedy.leaf_predictions) == 3
    assert greedy.impurity * (1e18 if criterion == "squared_error" else 1) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("seed", range(5))
def test_sample_has_two_classes_even_if_one_is_rare(seed):
    sample = create_sample(np.arange(400), np.arange(400) % 7, np.arange(400) < 3, seed=seed)
    assert len(set(sample.rows)) == 20
    assert len(set(sample.y)) == 2
