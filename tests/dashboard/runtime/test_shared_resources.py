"""What sessions share: the executors, the upload store and the cache."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from page_driver import PageDriver

from core.data.reading import MAX_BYTES
from core.data.split import Split
from core.data.upload import ReadingSettings, Upload, read_upload
from core.errors import InputError
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.pages import PAGES, list_lessons
from dashboard.runtime import upload_store
from dashboard.runtime.cache import CACHE, CacheLimits
from dashboard.runtime.scheduler import compute_cached
from dashboard.runtime.upload_store import STORE, TableReference, UploadStore
from dashboard.runtime.workload import OUT_OF_MEMORY

UPLOAD_LINK = "/bagging?data=upload&n_estimators=3"


def create_csv(row_count=60, is_regression=False):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(row_count, 3)), columns=[*"aby"])
    if not is_regression:
        rows["y"] = np.where(rows.y > 0, "u", "d")
    return rows.to_csv(index=False)


def create_driver(is_regression=False):
    return PageDriver("/data").upload_table("table.csv", create_csv(is_regression=is_regression))


def get_reference(driver):
    return driver.app.session_state["fv_table_session"].reference


def list_views(name):
    views = import_module(PAGES[name][1]).VIEWS
    return [each for key, view in views.items() for each in getattr(view, "variants", [key])]


def test_slow_table_reads_do_not_block_other_sessions():
    is_started, is_released = threading.Event(), threading.Event()

    def read_slowly(upload):
        is_started.set()
        is_released.wait(120)
        return read_upload(upload, ReadingSettings())

    uploads = [Upload("table.csv", create_csv(12).encode()) for _ in range(20)]
    with ThreadPoolExecutor(len(uploads)) as sessions:
        reads = [sessions.submit(compute_cached, read_slowly, upload) for upload in uploads]
        try:
            assert is_started.wait(60)
            assert PageDriver("/bagging?n_estimators=3&random_state=173205").cards
            assert not any(read.done() for read in reads)
        finally:
            is_released.set()
    assert all(read.result().column_names for read in reads)


def test_file_in_transit_counts_against_total(monkeypatch):
    monkeypatch.setattr(upload_store, "MAX_TOTAL_BYTES", 100)
    store, upload = UploadStore(), Upload("table.csv", bytes(60))
    with store.reserve_bytes(60), pytest.raises(InputError, match="is free"):
        store.add_candidate(TableReference(), upload)
    store.add_candidate(TableReference(), upload)
    assert store.count_free_bytes() == 40


def test_size_just_over_limit_is_not_rounded_to_limit():
    store = UploadStore()
    with store.reserve_bytes(MAX_BYTES), pytest.raises(InputError, match=r"50\.1 MB.* 50 MB"):
        store.add_candidate(TableReference(), Upload("table.csv", bytes(MAX_BYTES + 1)))


def test_other_reading_options_count_against_total(monkeypatch):
    driver = create_driver()
    link = f"/data?file={driver.query['file']}"
    used_bytes = upload_store.MAX_TOTAL_BYTES - STORE.count_free_bytes()
    monkeypatch.setattr(upload_store, "MAX_TOTAL_BYTES", used_bytes)
    assert "is free" in driver.open(f"{link}&as_text=1").page.error
    assert not driver.open(link).page.error


def test_table_is_not_parsed_again_after_other_data_was_shown(monkeypatch):
    def list_parsed_tables():
        entries = CACHE._entries.values()
        return [e.value for e in entries if e.key[0] is read_upload and e.upload is upload]

    driver = create_driver()
    upload = get_reference(driver).table.upload
    monkeypatch.setitem(CACHE._limits, True, CacheLimits(0, 10**9))
    driver.open(UPLOAD_LINK)
    (parsed,) = list_parsed_tables()
    driver.open("/bagging?n_estimators=3").open(UPLOAD_LINK)
    assert list_parsed_tables()[0] is parsed


def test_view_is_refused_only_while_upload_cache_is_full(monkeypatch):
    driver = create_driver()
    with monkeypatch.context() as patch:
        patch.setitem(CACHE._limits, True, CacheLimits(0, 0))
        assert driver.open(UPLOAD_LINK).page.error == OUT_OF_MEMORY
        assert PageDriver("/bagging?n_estimators=3&random_state=161803").cards
    assert driver.run().cards


@pytest.mark.parametrize("is_regression", [False, True])
def test_no_view_retains_split_after_session_and_table_expire(is_regression):
    driver, splits = create_driver(is_regression), weakref.WeakSet()
    reference = get_reference(driver)
    for name in list_lessons():
        for view in list_views(name):
            driver.open(f"/{name}?data=upload&view={view}&n_estimators=2&n_splits=3")
            splits.update(
                entry.value
                for entry in list(CACHE._entries.values())
                if entry.upload is reference.table.upload and isinstance(entry.value, Split)
            )
    assert splits
    del driver  # a session's widget callbacks reference their data
    PageDriver("/bagging?view=draw")  # replaces AppTest's `__main__`, which references the driver
    reference.expiry_time = -np.inf
    STORE.release_expired()
    gc.collect()
    assert not splits


def test_failed_fit_shows_its_message(monkeypatch):
    def raise_error(self, goal):
        raise InputError("These rows cannot be fitted.")

    monkeypatch.setattr(IncrementalEnsemble, "_step", raise_error)
    app = PageDriver("/bagging?random_state=141421").app
    assert [warning.value for warning in app.warning] == ["These rows cannot be fitted."]
