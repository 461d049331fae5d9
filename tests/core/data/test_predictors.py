"""The few features that explain a nearly perfect score."""

import numpy as np
import pandas as pd
import pytest

from core.data.predictors import find_perfect_predictors

RNG = np.random.default_rng(0)
FEATURES = pd.DataFrame(RNG.normal(size=(300, 4)), columns=[*"abcd"]).assign(
    shop=RNG.choice([*"pqrstu"], 300), empty=np.nan
)
A, B, C, D = (FEATURES[name] for name in "abcd")
NOISE = pd.Series(RNG.normal(size=300))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (B**2 + 0.01 * NOISE, [["b"]]),
        (A + B - D + 0.1 * NOISE, [["a", "b", "d"]]),
        ((A > 1) | (C > 1), [["a", "c"]]),
        (A + D > 0, [["a", "d"]]),
        (FEATURES["shop"].map(ord) ** 5 % 13 + 0.1 * NOISE, [["shop"]]),
        (A + 0.5 * NOISE, []),
        (NOISE > 1.9, []),  # the majority class alone is 97% right
        (0 * NOISE, []),
    ],
)
def test_finds_minimal_group(target, expected):
    assert find_perfect_predictors(FEATURES, target, target.dtype == bool) == expected


def test_finds_each_of_redundant_features():
    groups = find_perfect_predictors(FEATURES.assign(copy=A + 0.05 * NOISE), A**3 + 9 * A, False)
    assert sorted(groups) == [["a"], ["copy"]]


@pytest.mark.parametrize("seed", range(3))
def test_finds_nothing_in_wide_noise(seed):
    features = pd.DataFrame(np.random.default_rng(seed).normal(size=(30, 300)))
    assert not find_perfect_predictors(features, pd.Series(np.arange(30) % 2), True)
