import os
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from sklearn import config_context, get_config

from core._internal.parallel import map_chunks, map_slices


@given(st.integers(0, 70), st.integers(1, 5))
def test_each_item_is_processed_once_in_order(size, n_jobs):
    items = list(range(size))
    assert map_chunks(list, items, n_jobs) == items
    parts = map_slices(items.__getitem__, size, n_jobs)
    assert [item for part in parts for item in part] == items


def test_worker_error_propagates_and_threads_exit():
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        map_chunks(lambda chunk: [1 / item for item in chunk], range(-20, 20), 2)
    assert set(threading.enumerate()) <= before


def test_workers_inherit_scikit_learn_config():
    with config_context(assume_finite=True):
        flags = map_chunks(lambda _: [get_config()["assume_finite"]], "ab", 2)
    assert flags == [True, True]


def test_parallel_config_selects_backend():
    def get_worker_ids():
        return set(map_chunks(lambda _: [(os.getpid(), threading.get_ident())], "ab", 2))

    caller_id = os.getpid(), threading.get_ident()
    assert caller_id not in get_worker_ids()
    assert {process for process, _ in get_worker_ids()} == {caller_id[0]}
    with parallel_config("sequential"):
        assert get_worker_ids() == {caller_id}
    with parallel_config("loky"):
        assert caller_id[0] not in {process for process, _ in get_worker_ids()}
