"""Nodes and their conditions agree with scikit-learn's decision paths."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from core.data.preprocessing import prepare_table
from core.data.split import split_dataset
from dashboard.common.experiments.tree_nodes import Node


def create_mixed_scale_split(generator):
    table = pd.DataFrame(
        {
            "timestamp": 1_700_000_000 + generator.integers(0, 9, 120),
            "tiny": generator.normal(size=120) * 1e-6,
            "pay": generator.integers(0, 90_000, 120),
            "town": generator.choice(["Ayr", "Bath", "Cork"], 120),
            "target": generator.choice(["a", "b", "c"], 120),
        }
    )
    dataset = prepare_table(table, "target", list(table)[:-1], is_classification=True)
    return split_dataset(dataset, 0.25, 0)


@pytest.mark.parametrize("seed", range(4))
def test_conditions_route_table_rows_like_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    split = create_mixed_scale_split(generator)
    X = split.transform_features(split.X, False)
    draw_counts = generator.poisson(size=split.n_train) if seed else np.ones(split.n_train)
    model = DecisionTreeClassifier(random_state=0)
    model.fit(X[split.train], split.y[split.train], sample_weight=draw_counts)
    table = split.dataset.features.iloc[split.row_indices]
    decision_path = model.decision_path(X).toarray()
    levels = Node.from_model(split, model).collect_levels(10_000)
    for node in (node for level in levels for node in level):
        assert node.rows.tolist() == np.flatnonzero(decision_path[:, node.node_id]).tolist()
        assert node.n_draws == draw_counts[node.rows[node.rows < split.n_train]].sum()
        if not node.is_leaf:
            cells = table[node.feature].to_numpy()[node.rows]
            is_yes = cells == node.category if node.category else cells <= node.short_threshold
            assert node.rows[is_yes].tolist() == node.children[0].rows.tolist()
