import pytest

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.experiments.tree_nodes import Node
from dashboard.common.figures.tree_layout import MAX_NODES, compute_layout, find_path_at
from dashboard.lessons.tree.experiment import TreeConfig, fit_tree


@pytest.mark.parametrize("data", ["moons", "digits", "sine"])
def test_every_node_has_distinct_position_that_click_finds(data):
    split = split_dataset(load_dataset(DataSettings(data, 800, 0.4)), 0.5, 42)
    root = Node.from_model(split, fit_tree(split, TreeConfig(20)).finish(1).results[0].model)
    positions = compute_layout(root)
    assert len({(p.x, p.y) for p in positions.values()}) == len(positions) <= MAX_NODES
    for path, position in positions.items():
        assert 0 < position.x < 1
        if path.endswith("y"):
            assert position.x < positions[path[:-1] + "n"].x
    for path in list(positions)[::25]:
        assert find_path_at(root, positions[path].x, positions[path].y) == path
