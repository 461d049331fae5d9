import random

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from core.data.catalog import DataSettings, load_dataset
from dashboard.lessons.majority.experiment import (
    estimate_best_accuracy,
    predict_majority,
    simulate_vote,
)


@pytest.mark.parametrize("n_voters", [1, 2, 61, 62, 63, 64, 500, 501, 10_000, 10_001])
def test_winning_bins_sum_to_accuracy(n_voters):
    generator = random.Random(n_voters)
    p, correlation = generator.uniform(0.4, 0.6), generator.choice([0, 0.2])
    majority = predict_majority(n_voters, p, "lose", correlation)
    lower, upper, probabilities = majority.compute_bins()
    assert len(probabilities) <= 63
    assert (np.sign(2 * lower - n_voters) == np.sign(2 * upper - n_voters)).all()
    assert probabilities.sum() == pytest.approx(1)
    assert probabilities[2 * lower > n_voters].sum() == pytest.approx(majority.accuracy)


@pytest.mark.parametrize("correlation", [0, 0.3, 1])
def test_simulated_votes_follow_theoretical_distribution(correlation):
    counts = [simulate_vote(4, 0.6, correlation, seed)[1].sum() for seed in range(800)]
    expected = 800 * predict_majority(4, 0.6, "lose", correlation).probabilities
    observed, is_possible = np.bincount(counts, minlength=5), expected > 0
    assert stats.chisquare(observed[is_possible], expected[is_possible]).pvalue > 0.01


@pytest.mark.parametrize("data", ["moons", "circles"])
@pytest.mark.parametrize("noise", [0.3, 1.0])
def test_best_accuracy_matches_classifier_from_true_densities(data, noise):
    dataset = load_dataset(DataSettings(data, noise=noise))
    centers, labels = dataset.factory(n_samples=200, noise=0)
    X, y = dataset.factory(n_samples=60_000)
    densities = np.exp(-cdist(X, centers, "sqeuclidean") / (2 * noise**2))
    predictions = (densities @ np.eye(2)[labels]).argmax(axis=1)
    assert estimate_best_accuracy(dataset) == pytest.approx(np.mean(predictions == y), abs=0.005)


@pytest.mark.parametrize("noise", [0, 0.01, 0.3, 1.0])
def test_best_accuracy_on_xor_matches_sign_rule(noise):
    same_sign = stats.norm.cdf(np.linspace(0, 1.5, 9999)[1:] / (noise or 1e-9)).mean()
    actual = estimate_best_accuracy(load_dataset(DataSettings("xor", noise=noise)))
    assert actual == pytest.approx(same_sign**2 + (1 - same_sign) ** 2, abs=0.003)
