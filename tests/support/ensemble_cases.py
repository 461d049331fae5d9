"""Small splits, and a config of each ensemble method to fit on them."""

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.experiments.estimator_configs import (
    AdaBoostConfig,
    BaggingConfig,
    ForestConfig,
    GradientBoostingConfig,
)

BLOBS, MOONS, SINE = (
    split_dataset(load_dataset(DataSettings(name, 80, 0.5)), 0.25, 0)
    for name in ("blobs", "moons", "sine")
)
ENSEMBLE_CASES = [
    (BLOBS, BaggingConfig(max_samples=20, max_features=1)),
    (BLOBS, BaggingConfig("knn", bootstrap=False, max_samples=20)),
    (BLOBS, ForestConfig(max_features=1, min_samples_leaf=3)),
    (BLOBS, AdaBoostConfig(learning_rate=0.5)),
    (BLOBS, ForestConfig(splitter="random")),
    (BLOBS, GradientBoostingConfig()),
    (MOONS, GradientBoostingConfig()),
    (SINE, BaggingConfig()),
    (SINE, ForestConfig(splitter="random")),
    (SINE, ForestConfig(max_depth=2)),
    (SINE, GradientBoostingConfig()),
]


def get_training_data(split):
    return split.X[split.train], split.y[split.train]
