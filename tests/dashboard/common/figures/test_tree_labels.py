import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from core.data.preprocessing import prepare_table
from core.data.split import split_dataset
from dashboard.common.experiments.tree_nodes import Node
from dashboard.common.figures.tree_labels import format_condition


def fit_root(table, weights):
    """`weights` follows the rows of `table`. A row of weight 0 does not affect the thresholds."""
    split = split_dataset(prepare_table(table, "y", ["x"], is_classification=False), 0, 0)
    X = split.transform_features(split.X, False)
    model = DecisionTreeRegressor(random_state=0)
    model.fit(X, split.y, sample_weight=np.asarray(weights)[split.row_indices])
    return Node.from_model(split, model)


def test_format_condition_is_short_when_undrawn_row_lies_on_threshold():
    """Rounding to float32 decides which branch 9.6 takes; it varies with the table's scale."""
    conditions = set()
    for minimum in range(9):
        table = pd.DataFrame({"x": [minimum, 9.5, 9.6, 9.7] * 4, "y": [0.0, 0.0, 1.0, 1.0] * 4})
        conditions.add(format_condition(fit_root(table, [1, 1, 0, 1] * 4)))
    assert conditions == {"≤ 9.55?", "≤ 9.6?"}


def test_format_condition_distinguishes_long_category_from_undrawn_categories():
    homes = [f"A shared flat {where} the campus" for where in ("near", "far from", "beyond")]
    table = pd.DataFrame({"x": homes * 30, "y": [0.0, 1.0, 0.0] * 30})
    assert "far" in format_condition(fit_root(table, [1] * 90), max_length=18)


@pytest.mark.parametrize("exponent", [-9, -1, 0, 3, 20])
@pytest.mark.parametrize("seed", range(3))
def test_format_condition_is_short_and_routes_every_row_correctly(exponent, seed):
    generator = np.random.default_rng(seed)
    x = [float(f"{value}e{exponent}") for value in generator.integers(-150, 150, 200)]
    table = pd.DataFrame({"x": x, "y": generator.normal(size=200)})
    levels = fit_root(table, generator.poisson(size=200)).collect_levels(10_000)
    nodes = [node for level in levels for node in level if not node.is_leaf]
    assert len(nodes) > 50
    for node in nodes:
        text = format_condition(node).strip("≤ ?").replace("−", "-")
        assert len(text.partition("e")[0].replace(".", "").strip("-0")) <= 4, text
        yes, no = (node.split.X[child.rows, 0] for child in node.children)
        assert yes.max() <= float(text) < no.min()
