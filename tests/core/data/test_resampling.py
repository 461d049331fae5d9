from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from core.data.catalog import DataSettings, load_dataset
from core.data.dataset import SplitColumn
from core.data.resampling import create_folds, create_resplit
from core.data.split import split_dataset
from core.errors import InputError


def create_split(strategy, value_count=25, seed=0):
    dataset = load_dataset(DataSettings("sine", n_samples=120))
    values = np.random.default_rng(seed).geometric(0.05, 120) % value_count
    column = SplitColumn.from_series(strategy, pd.Series(values, name="key"))
    return split_dataset(replace(dataset, split_column=column), 0.25, seed), values


def test_random_resplit_uses_consecutive_seeds():
    split = split_dataset(load_dataset(DataSettings("iris")), 0.3, 42)
    expected = np.concatenate(train_test_split(np.arange(150), test_size=0.3, random_state=45))
    assert create_resplit(split, 0, 5) is split
    assert np.array_equal(create_resplit(split, 3, 5).row_indices, expected)


@pytest.mark.parametrize("value_count", [2, 3, 25])
@pytest.mark.parametrize("seed", range(3))
def test_time_resplits_test_after_training(value_count, seed):
    split, times = create_split("time", value_count, seed)
    assert sorted(split.row_indices) == list(range(120))
    for index in range(10):
        resplit = create_resplit(split, index, 10)
        ordered = times[resplit.row_indices]
        assert ordered[resplit.train].max() < ordered[resplit.test].min()


@pytest.mark.parametrize("seed", range(3))
def test_group_resplits_differ_and_share_no_group(seed):
    split, groups = create_split("group", seed=seed)
    tested = set()
    for index in range(5):
        resplit = create_resplit(split, index, 5)
        ordered = groups[resplit.row_indices]
        assert set(ordered[resplit.train]).isdisjoint(ordered[resplit.test])
        tested.add(frozenset(ordered[resplit.test]))
    assert len(tested) == 5


def test_time_folds_validate_after_training():
    split, times = create_split("time")
    ordered, folds = times[split.row_indices[split.train]], create_folds(split, 4)
    assert len(folds) == 4
    assert all(ordered[train].max() < ordered[validation].min() for train, validation in folds)


def test_group_folds_partition_training_rows_by_group():
    split, groups = create_split("group")
    ordered, folds = groups[split.row_indices], create_folds(split, 4)
    assert sorted(np.concatenate([rows for _, rows in folds])) == list(range(split.n_train))
    assert all(set(ordered[train]).isdisjoint(ordered[rows]) for train, rows in folds)


@pytest.mark.parametrize("strategy", ["time", "group"])
def test_create_folds_rejects_too_few_values(strategy):
    with pytest.raises(InputError, match="too few"):
        create_folds(create_split(strategy, value_count=4)[0], 5)
