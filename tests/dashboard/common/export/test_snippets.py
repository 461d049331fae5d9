"""Where a script and its page share a formula, they cannot check each other."""

import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from dashboard.common.export.snippets import compute_r2, print_bias_variance, unscale_thresholds


class MeanRegressor(BaseEstimator):
    def fit(self, X, y):
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


@pytest.mark.parametrize("y", [[5, 5, 5], [0.1, 0.1, 0.1], [3]])
def test_compute_r2_is_nan_for_constant_target(y):
    assert np.isnan(compute_r2(np.array(y), np.zeros(len(y))))


def test_bias_and_variance_are_unbiased_estimates_of_theory(capsys):
    """The mean of 4 draws from N(1, 2²) has variance 1, and bias 1 against a true value of 0."""
    estimates, distribution = [], stats.norm(1, 2)
    for draws in distribution.rvs((2000, 3, 4), random_state=0):
        samples = [(np.zeros((4, 1)), y) for y in draws]
        print_bias_variance("Mean", MeanRegressor(), samples, np.zeros(2), np.zeros(2))
        lines = capsys.readouterr().out.splitlines()
        estimates.append([float(line.split(": ")[1]) for line in lines])
    expected = [distribution.mean() ** 2, distribution.var() / 4]
    np.testing.assert_allclose(np.mean(estimates, axis=0), expected, atol=0.1)  # uncorrected: 1.33


def test_unscaled_tree_predicts_from_original_units():
    random_state = np.random.RandomState(0)
    X, y = random_state.rand(40, 2) * [1000, 0.1] + [50, -3], random_state.rand(40)
    scaler = StandardScaler().fit(X)
    tree = DecisionTreeRegressor(random_state=0).fit(scaler.transform(X), y)
    np.testing.assert_array_equal(unscale_thresholds(tree, scaler).predict(X), y)
    np.testing.assert_array_equal(tree.predict(scaler.transform(X)), y)
