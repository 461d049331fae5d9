"""Decision thresholds on class probabilities."""

import numpy as np
import pytest

from dashboard.common.experiments.thresholds import apply_threshold


@pytest.mark.parametrize("n_classes", [2, 3, 10])
def test_apply_threshold_is_monotonic_and_gives_the_likeliest_class_at_one_half(n_classes):
    probabilities = np.random.default_rng(n_classes).dirichlet([1] * n_classes, 300)
    for positive in range(n_classes):
        predictions = np.array(
            [apply_threshold(probabilities, positive, t / 10) for t in range(11)]
        )
        assert (predictions[5] == probabilities.argmax(axis=1)).all()
        assert (predictions[0] == positive).all()
        assert (np.diff((predictions == positive).astype(int), axis=0) <= 0).all()


def test_apply_threshold_ignores_rounding_errors():
    assert apply_threshold(np.array([[0.2, 0.1 + 0.7]]), 1, 0.8).tolist() == [1]
