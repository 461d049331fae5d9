"""Each feature's best cut agrees with a direct search, and claims about hiding are true."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.experiments.tree_cuts import round_between, search_node_cuts
from dashboard.common.experiments.tree_nodes import Node
from dashboard.common.figures.tree_gains import describe_node_cuts, plot_node_cuts


def search_top_nodes(data, model, seed=0):
    """Yields each node, its cuts, and its rows with one entry for each draw."""
    split = split_dataset(load_dataset(DataSettings(data=data)), 0.25, 0)
    bag = np.random.default_rng(seed).integers(0, split.n_train, 60)
    counts = np.bincount(bag, minlength=split.n_train)
    model.set_params(random_state=seed).fit(split.X[split.train], split.y[split.train], counts)
    for level in Node.from_model(split, model).collect_levels(7):
        for node in level:
            result = search_node_cuts(node, model, counts).finish(1).results[0]
            yield node, result, bag[np.isin(bag, node.rows)]


def compute_gain(split, rows, column, threshold):
    targets = np.eye(split.n_classes)[split.y[rows]] if split.n_classes else split.y[rows, None]
    is_low = split.X[rows, column] <= threshold
    after = sum(side.mean() * targets[side].var(axis=0).sum() for side in (is_low, ~is_low))
    return targets.var(axis=0).sum() - after  # Gini is the variance of the class indicators


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("data", "tree_type"), [("iris", DecisionTreeClassifier), ("diabetes", DecisionTreeRegressor)]
)
def test_best_cuts_match_exhaustive_search(data, tree_type, seed):
    for node, result, rows in search_top_nodes(data, tree_type(max_features=1), seed):
        for column, threshold, gain in result.cuts:
            thresholds = np.unique(node.split.X[rows, column])[:-1]
            expected = max(compute_gain(node.split, rows, column, each) for each in thresholds)
            assert gain == pytest.approx(expected, abs=1e-9)
            assert gain == pytest.approx(compute_gain(node.split, rows, column, threshold))
        assert node.is_leaf or node.column not in [cut.column for cut in result.hidden]


@pytest.mark.parametrize("max_features", [1, 6, 12])
def test_hidden_features_never_outnumber_those_withheld(max_features):
    model = DecisionTreeClassifier(max_features=max_features)
    counts = [len(result.hidden) for _, result, _ in search_top_nodes("wine", model)]
    assert max(counts) <= 13 - max_features
    assert max(counts) > 0 or max_features > 1


def test_random_cuts_prove_nothing_about_hiding():
    node, result, _ = next(search_top_nodes("wine", ExtraTreeClassifier(max_features=None)))
    assert result.better
    assert not result.hidden
    assert "hidden" not in describe_node_cuts(node, result) + str(plot_node_cuts(node, result))


@pytest.mark.parametrize(("low", "high"), [(0.1, 0.2), (1.7e9, 1.7e9 + 1), (-3e-9, 2e-9), (5, 900)])
def test_rounded_threshold_separates_neighbors(low, high):
    assert low < round_between(low, high) < high


def test_claim_of_best_cut_names_minimum_leaf_size():
    node, result, _ = next(search_top_nodes("iris", DecisionTreeClassifier(min_samples_leaf=20)))
    assert "20+ rows a side" in describe_node_cuts(node, result)
