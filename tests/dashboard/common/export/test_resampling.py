from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.data.catalog import DataSettings, load_dataset
from core.data.dataset import SplitColumn
from core.data.resampling import create_folds, create_resplit
from core.data.split import split_dataset
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.export.resampling import add_folds_step, add_resplits_step
from dashboard.common.export.script import Script
from dashboard.common.export.steps import add_split_steps


@pytest.mark.parametrize("data", ["penguins", "boston"])
@pytest.mark.parametrize("strategy", ["random", "time", "group"])
def test_script_reproduces_split_resplits_and_folds(data, strategy):
    dataset = load_dataset(DataSettings(data))
    if strategy != "random":
        values = pd.Series(np.arange(len(dataset.target)) % 37, name="key")
        dataset = replace(dataset, split_column=SplitColumn.from_series(strategy, values))
    split, script, variables = split_dataset(dataset, 0.25, 42), Script("Test"), {}
    add_split_steps(script, split, SplitSettings(data))
    add_resplits_step(script, split, 3)
    add_folds_step(script, split, 4)
    exec(script.render(), variables)
    assert np.array_equal(np.r_[variables["X_train"], variables["X_test"]], split.X)
    for index, (X_train, X_test, _, _) in enumerate(variables["splits"]):
        assert np.array_equal(np.r_[X_train, X_test], create_resplit(split, index, 3).X)
    np.testing.assert_equal(variables["folds"], create_folds(split, 4))
