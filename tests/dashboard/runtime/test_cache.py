import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from core.data.reading import MEGABYTE
from core.data.upload import Upload
from dashboard.runtime.cache import Cache, CacheLease, CacheLimits

LIMITS = CacheLimits(soft_bytes=10 * MEGABYTE, hard_bytes=20 * MEGABYTE)


class Block:
    def __init__(self, megabytes, source=None):
        self.nbytes = megabytes * MEGABYTE


def store_block(cache, lease, *arguments):
    entry = cache.get_entry(lease, Block, *arguments)
    entry.compute()
    return entry


def create_expired_lease():
    return CacheLease(expiry_time=0)


def is_cached(cache, entry):
    return cache.get_entry(create_expired_lease(), *entry.key) is entry


@given(st.lists(st.tuples(st.integers(0, 12), st.booleans())))
def test_size_stays_within_limits(results):
    cache, screens = Cache(LIMITS, LIMITS), []
    for megabytes, stays_on_screen in results:
        lease = create_expired_lease()
        assert store_block(cache, lease, megabytes).value.nbytes == megabytes * MEGABYTE
        if stays_on_screen:
            screens.append(lease)
        del lease
        assert cache.enforce_limits(CacheLease())
        limit = LIMITS.hard_bytes if screens else LIMITS.soft_bytes
        assert cache.count_bytes(uploaded=False) <= limit


def test_eviction_removes_dependent_entries():
    cache, lease = Cache(LIMITS, LIMITS), create_expired_lease()
    store_block(cache, lease, 1, store_block(cache, lease, 6).value)
    cache.release_lease(lease)
    newest = store_block(cache, create_expired_lease(), 5)
    cache.enforce_limits(CacheLease())
    assert cache.count_bytes(uploaded=False) == newest.nbytes


def test_entry_on_screen_outlasts_newer_entry():
    cache, screen = Cache(LIMITS, LIMITS), create_expired_lease()
    shown, newer = store_block(cache, screen, 8), store_block(cache, create_expired_lease(), 7)
    cache.enforce_limits(CacheLease())
    assert (is_cached(cache, shown), is_cached(cache, newer)) == (True, False)


def test_upload_evicts_neither_shared_results_nor_its_pinned_table():
    cache, upload, lease = Cache(LIMITS, LIMITS), Upload("a.csv", b""), create_expired_lease()
    shared = store_block(cache, create_expired_lease(), 5)
    table = store_block(cache, lease, 12, upload)
    cache.pin_table(upload, table.value)
    fit = store_block(cache, lease, 100, table.value)
    cache.release_lease(lease)
    cache.enforce_limits(CacheLease())
    assert [is_cached(cache, entry) for entry in (shared, table, fit)] == [True, True, False]


def test_only_largest_active_lease_is_refused():
    cache, small, large = Cache(LIMITS, LIMITS), CacheLease(), CacheLease()
    entries = [store_block(cache, small, 8), store_block(cache, large, 15)]
    assert (cache.enforce_limits(small), cache.enforce_limits(large)) == (True, False)
    assert all(is_cached(cache, entry) for entry in entries)


def test_running_page_stores_nothing_of_evicted_upload():
    cache, upload, lease = Cache(), Upload("a.csv", b""), CacheLease()
    table = store_block(cache, lease, 1, upload)
    cache.evict_upload(upload)
    assert store_block(cache, lease, 2, table.value).value.nbytes
    assert cache.count_bytes(uploaded=True) == 0


def test_simultaneous_callers_share_one_computation():
    cache, calls, barrier = Cache(), [], threading.Barrier(8)

    def compute_array():
        calls.append(1)
        return np.sort(np.random.default_rng(0).random(100_000))

    def get_value(_):
        barrier.wait()
        entry = cache.get_entry(CacheLease(), compute_array)
        entry.compute()
        return entry.value

    with ThreadPoolExecutor(8) as pool:
        assert len({id(value) for value in pool.map(get_value, range(8))}) == len(calls) == 1
