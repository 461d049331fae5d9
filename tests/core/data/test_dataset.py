"""`Dataset` and `DataFactory`."""

import numpy as np
import pytest

from core.data.catalog import DataSettings, load_dataset


def test_built_in_row_numbers_start_at_one():
    assert load_dataset(DataSettings("boston")).row_numbers.tolist() == list(range(1, 491))


@pytest.mark.parametrize("name", ["moons", "circles", "blobs", "xor", "sine", "iris", "diabetes"])
def test_factory_reproduces_dataset(name):
    dataset = load_dataset(DataSettings(name, n_samples=30, noise=0.1, data_seed=7))
    X, y = dataset.factory()
    np.testing.assert_array_equal(X, dataset.features)
    np.testing.assert_array_equal(y, dataset.target)


def test_factory_overrides_apply_to_one_call():
    factory = load_dataset(DataSettings("circles", n_samples=30)).factory
    assert len(factory(n_samples=12)[1]) == 12
    assert len(factory()[1]) == 30
