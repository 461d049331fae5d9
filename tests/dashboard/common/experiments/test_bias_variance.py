import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from core.data.catalog import DataSettings, load_dataset
from core.data.generators import make_sine
from core.data.split import split_dataset
from dashboard.common.experiments.bias_variance import decompose_error, generate_fresh_samples
from dashboard.common.experiments.prediction_grid import create_prediction_grid


@pytest.mark.parametrize("max_depth", [1, None])
def test_decomposition_matches_larger_simulation(max_depth):
    split = split_dataset(load_dataset(DataSettings("sine")), 0.25, 42)
    grid = create_prediction_grid(split, "x", "", 48)

    def predict_curves(samples):
        tree = DecisionTreeRegressor(max_depth=max_depth)
        return np.array([tree.fit(X, y).predict(grid.X) for X, y in samples])

    curves = predict_curves((sample.X, sample.y) for sample in generate_fresh_samples(split))
    decomposition = decompose_error("", curves[..., None], grid)
    bias_squared, variance = decomposition.bias_squared, decomposition.variance

    x = grid.X[:, 0]
    reference_curves = predict_curves(make_sine(375, 0.3, seed) for seed in range(1000, 1800))
    errors = (reference_curves - np.sin(x))[:, (x >= split.X.min()) & (x <= split.X.max())]
    expected_bias_squared = np.mean(errors.mean(axis=0) ** 2)
    assert bias_squared.value == pytest.approx(expected_bias_squared, abs=bias_squared.margin)
    assert variance.value == pytest.approx(errors.var(axis=0).mean(), abs=variance.margin)
    assert bias_squared.is_about_zero == (max_depth is None)
