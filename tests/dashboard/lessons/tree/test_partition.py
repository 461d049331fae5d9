import numpy as np
import pytest

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.experiments.prediction_grid import create_prediction_grid
from dashboard.common.experiments.tree_nodes import Node
from dashboard.lessons.tree.experiment import TreeConfig, fit_tree
from dashboard.lessons.tree.partition import compute_node_region


@pytest.mark.parametrize("data", ["moons", "sine", "penguins", "penguin_mass", "wine"])
def test_leaf_regions_tile_grid_and_contain_own_points(data):
    split = split_dataset(load_dataset(DataSettings(data=data)), 0.25, 0)
    model = fit_tree(split, TreeConfig(max_depth=5)).finish(1).results[0].model
    root = Node.from_model(split, model)
    grid = create_prediction_grid(split, *[*split.ranked_column_keys, ""][:2], resolution=48)
    leaves = [node for level in root.collect_levels(10_000) for node in level if node.is_leaf]
    covered_area = 0
    for leaf in leaves:
        if len(region := compute_node_region(grid, root.follow_path(leaf.path))):
            center = region.mean(axis=0)
            assert model.apply([center])[0] == leaf.node_id == root.find_leaf(center).node_id
            x, y = region[:, grid.column_indices[0]], region[:, grid.column_indices[-1]]
            area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
            covered_area += area if len(grid.column_indices) == 2 else np.ptp(x)
    assert covered_area == pytest.approx(np.ptp(grid.axis_ranges, axis=1).prod())
