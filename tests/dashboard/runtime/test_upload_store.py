import pytest

from core import InputError
from core.data.upload import ReadingSettings, Upload, read_upload
from dashboard.runtime import upload_store
from dashboard.runtime.upload_store import (
    CLOSED_TIMEOUT_SECONDS,
    DISCONNECTED_TIMEOUT_SECONDS,
    MAX_TOTAL_BYTES,
    MEGABYTE,
    TableReference,
    UploadStore,
)


class ManualStore(UploadStore):
    def __init__(self):
        self.time = 0
        super().__init__(lambda: self.time)

    def advance_time(self, seconds):
        self.time += seconds
        self.release_expired()

    def add_table(self, reference, data=b"x,y\n1,2\n3,4\n"):
        self.add_candidate(reference, upload := Upload("table.csv", data))
        self.keep_parsed(reference, reference.candidate, read_upload(upload, ReadingSettings()))
        return reference

    def disconnect(self, reference, is_tab_closed):
        self.open_connection(reference.browser_id)
        self.close_connection(reference.browser_id, is_tab_closed)
        self.mark_disconnected(reference)


@pytest.fixture
def store():
    return ManualStore()


@pytest.mark.parametrize(
    ("is_tab_closed", "timeout"),
    [(True, CLOSED_TIMEOUT_SECONDS), (False, DISCONNECTED_TIMEOUT_SECONDS)],
)
def test_table_expires_after_timeout(store, is_tab_closed, timeout):
    reference = store.add_table(TableReference())
    store.advance_time(10 * DISCONNECTED_TIMEOUT_SECONDS)
    store.disconnect(reference, is_tab_closed)
    store.advance_time(timeout)
    assert reference.table
    store.advance_time(1)
    assert not reference.table
    assert store.count_free_bytes() == MAX_TOTAL_BYTES


def test_table_stays_if_session_resumes_without_run(store):
    reference = store.add_table(TableReference("browser"))
    store.disconnect(reference, is_tab_closed=False)
    store.open_connection("browser")
    store.advance_time(2 * DISCONNECTED_TIMEOUT_SECONDS)
    assert reference.table


def test_reloaded_tab_keeps_table_of_its_previous_session(store):
    first, second = store.add_table(TableReference("browser")), TableReference("browser")
    table = first.table
    store.disconnect(first, is_tab_closed=True)
    store.attach_table(second, table.upload.fingerprint)
    store.advance_time(2 * CLOSED_TIMEOUT_SECONDS)
    assert (first.table, second.table) == (None, table)
    assert store.count_free_bytes() == MAX_TOTAL_BYTES - table.nbytes


@pytest.mark.parametrize("other", [TableReference("other"), TableReference()])
def test_attach_table_ignores_other_browsers(store, other):
    for owner in (TableReference("browser"), TableReference()):
        store.attach_table(other, store.add_table(owner).table.upload.fingerprint)
        store.attach_table(other)
    assert not other.table


def test_reserved_bytes_count_against_limit(store):
    with store.reserve_bytes(MAX_TOTAL_BYTES), pytest.raises(InputError, match="0 MB is free"):
        store.add_table(TableReference())
    assert store.add_table(TableReference()).table


def test_parsed_table_over_limit_keeps_previous_table(store, monkeypatch):
    reference = store.add_table(TableReference())
    table, data = reference.table, b"x,y\n" + b"1,2\n" * 100
    monkeypatch.setattr(upload_store, "MAX_TOTAL_BYTES", table.nbytes + len(data))
    with pytest.raises(InputError, match="is free"):
        store.add_table(reference, data)
    assert reference.table is table


def test_add_candidate_refuses_file_over_50_megabytes(store):
    with pytest.raises(InputError, match=r"50\.1 MB, and the limit is 50 MB"):
        store.add_candidate(TableReference(), Upload("huge.csv", bytes(50 * MEGABYTE + 1)))
