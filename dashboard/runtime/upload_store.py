"""Visitors' files, in memory only: who may reach each, how long it lives, and their total size.

A file belongs to the browser that uploaded it. Each session references its own table, so one tab
never replaces another tab's table.
"""

import math
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

lazy from core.data.reading import MAX_BYTES
lazy from core.data.upload import ParsedUpload, Upload
lazy from core.errors import InputError
lazy from dashboard.runtime.cache import CACHE

MEGABYTE = 2**20
MAX_TOTAL_BYTES = 300 * MEGABYTE  # of files and their parsed tables, over all visitors
CLOSED_TIMEOUT_SECONDS = 45  # after a tab has closed, since it may only be reloading
DISCONNECTED_TIMEOUT_SECONDS = 15 * 60

# `dataclass` evaluates annotations, which would import scikit-learn before the server listens.
type LazyUpload = Upload


@dataclass(eq=False)
class StoredTable:
    upload: LazyUpload
    parsed_bytes: int = 0
    link: dict[str, str] = field(default_factory=dict)  # the latest choices, for a new session

    @property
    def nbytes(self) -> int:
        return len(self.upload.data) + self.parsed_bytes


@dataclass(eq=False)
class TableReference:
    """One session's files. Without a cookie, `browser_id` is random and so matches no other."""

    browser_id: str = field(default_factory=secrets.token_hex)
    on_expiry: Callable[[], None] = lambda: None
    table: StoredTable | None = None
    candidate: StoredTable | None = None  # replaces `table` once it has been read
    second_files: tuple[StoredTable, ...] = ()  # rows to predict; a newer one follows until read
    expiry_time: float = math.inf
    may_reconnect: bool = False


class UploadStore:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.RLock()
        self._references: list[TableReference] = []  # those with a file; most recently used last
        self._incoming_bytes = 0
        self._connection_counts: dict[str, int] = {}  # open websockets, by browser
        self._closing_browser_id = ""  # set if the last websocket ended because its tab closed

    def count_free_bytes(self) -> int:
        with self._lock:
            stored_bytes = sum(table.nbytes for table in self._collect_tables())
            return max(0, MAX_TOTAL_BYTES - stored_bytes - self._incoming_bytes)

    @contextmanager
    def reserve_bytes(self, byte_count: int) -> Iterator[None]:
        """Count a file while it is being received. Raises InputError if it does not fit."""
        with self._lock:
            self._require_free_bytes(byte_count)
            self._incoming_bytes += byte_count
        try:
            yield
        finally:
            with self._lock:
                self._incoming_bytes -= byte_count

    def add_candidate(self, reference: TableReference, upload: Upload) -> None:
        _check_file_size(upload)
        with self._lock:
            self.drop_candidate(reference)
            self._require_free_bytes(len(upload.data))
            self._assign(reference, reference.table, StoredTable(upload))

    def drop_candidate(self, reference: TableReference) -> None:
        with self._lock:
            self._assign(reference, reference.table, None)

    def add_second_file(self, reference: TableReference, upload: Upload) -> None:
        _check_file_size(upload)
        with self._lock:
            self._require_free_bytes(len(upload.data))
            self.keep_second_files(reference, (*reference.second_files[:1], StoredTable(upload)))

    def keep_second_files(self, reference: TableReference, files: tuple[StoredTable, ...]) -> None:
        with self._lock:
            for unused in set(reference.second_files) - set(files):
                CACHE.evict_upload(unused.upload)
            reference.second_files = files
            self._assign(reference, reference.table, reference.candidate)

    def keep_parsed(
        self, reference: TableReference, table: StoredTable, parsed: ParsedUpload
    ) -> None:
        """Count and pin `parsed`. If `table` is the candidate, it becomes the session's table."""
        with self._lock:
            if table not in (reference.table, reference.candidate):
                return
            freed_bytes = table.parsed_bytes
            if table is reference.candidate and (previous := reference.table):
                is_shared = sum(other.table is previous for other in self._references) > 1
                freed_bytes += 0 if is_shared else previous.nbytes
            self._require_free_bytes(parsed.nbytes - freed_bytes)
            table.parsed_bytes = parsed.nbytes
            CACHE.pin_table(table.upload, parsed)
            if table is reference.candidate:
                self._assign(reference, table, None)

    def attach_table(self, reference: TableReference, fingerprint: str = "") -> None:
        """Reference the browser's table with `fingerprint`, or by default its most recent one."""
        with self._lock:
            for other in reversed(self._references):
                table = other.table if other.browser_id == reference.browser_id else None
                if table and fingerprint in ("", table.upload.fingerprint):
                    self._assign(reference, table, reference.candidate)
                    return

    def mark_connected(self, reference: TableReference) -> None:
        with self._lock:
            reference.expiry_time, reference.may_reconnect = math.inf, False
            if reference in self._references:
                self._references.remove(reference)
                self._references.append(reference)

    def mark_disconnected(self, reference: TableReference) -> None:
        """Streamlit reports this directly after `close_connection`, in the same task."""
        with self._lock:
            is_closed = reference.browser_id == self._closing_browser_id
            timeout = CLOSED_TIMEOUT_SECONDS if is_closed else DISCONNECTED_TIMEOUT_SECONDS
            reference.expiry_time, reference.may_reconnect = self._clock() + timeout, not is_closed

    def open_connection(self, browser_id: str) -> None:
        with self._lock:
            self._connection_counts[browser_id] = self._connection_counts.get(browser_id, 0) + 1

    def close_connection(self, browser_id: str, is_tab_closed: bool) -> None:
        with self._lock:
            self._closing_browser_id = browser_id if is_tab_closed else ""
            if count := self._connection_counts.pop(browser_id) - 1:
                self._connection_counts[browser_id] = count

    def release_expired(self) -> None:
        with self._lock:
            now = self._clock()
            for reference in list(self._references):
                # A session can resume without a run, so any connection of its browser may be its.
                if reference.may_reconnect and reference.browser_id in self._connection_counts:
                    reference.expiry_time = now + DISCONNECTED_TIMEOUT_SECONDS
                elif reference.expiry_time < now:
                    reference.on_expiry()
                    self.keep_second_files(reference, ())
                    self._assign(reference, None, None)

    def _assign(
        self, reference: TableReference, table: StoredTable | None, candidate: StoredTable | None
    ) -> None:
        """Evicts the files that no session references any more, with all their results."""
        previous_tables = self._collect_tables()
        reference.table, reference.candidate = table, candidate
        self._references = [other for other in self._references if other is not reference]
        if table or candidate or reference.second_files:
            self._references.append(reference)
        for unused in previous_tables - self._collect_tables():
            CACHE.evict_upload(unused.upload)

    def _collect_tables(self) -> set[StoredTable]:
        files = ((r.table, r.candidate, *r.second_files) for r in self._references)
        return {table for each in files for table in each if table}

    def _require_free_bytes(self, byte_count: int) -> None:
        if byte_count > (free_bytes := self.count_free_bytes()):
            raise InputError(
                f"This computer keeps {MAX_TOTAL_BYTES // MEGABYTE} MB of tables for all its "
                f"visitors, and {free_bytes // MEGABYTE} MB is free. Try fewer rows or columns."
            )


def _check_file_size(upload: Upload) -> None:
    if len(upload.data) > MAX_BYTES:
        raise InputError(
            f"It has {math.ceil(10 * len(upload.data) / MEGABYTE) / 10:,} MB, and the limit is "
            f"{MAX_BYTES // MEGABYTE} MB. Try fewer rows or columns."
        )


STORE = UploadStore()
