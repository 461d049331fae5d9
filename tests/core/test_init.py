"""The data functions that `core` exports lazily."""

import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.datasets import load_iris

import core
from core.data.catalog import CATALOG

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", CATALOG)
def test_load_data_loads_every_built_in_dataset(name):
    features, target = core.load_data(name)
    assert features.index.equals(target.index)
    assert target.name not in features


def test_load_data_returns_all_rows_and_rejects_unknown_names():
    assert core.load_data("boston")[0].shape == (506, 12)
    assert core.load_data("iris")[1].tolist() == load_iris().target.tolist()
    with pytest.raises(core.InputError, match=r"'bostn'.*moons.*boston"):
        core.load_data("bostn")


def test_importing_core_does_not_load_the_table_reader():
    code = "import sys, core; assert 'core.data' not in sys.modules; core.read_table"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
